package srvrmgr

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// orders gives, for what follows "run task for ", the file, the variables and the three flags.
var orders = map[string]string{
	`comp eim server siebserver with config=account2.ifb, ExtendedParams="NUM_IFTABLE_LOAD_CUTOFF=1", traceflags=1`: `account2.ifb ["NUM_IFTABLE_LOAD_CUTOFF=1"] 0 0 1`,

	`component EIM with Config="C:\my jobs\A.IFB",ErrorFlags=1,SQLFlags=8,TraceFlags=3`: `C:\my jobs\A.IFB [] 1 8 3`,
	`server s component Eim with CONFIG = '/srv/a,b.ifb' , LogDir="C:\logs\",`:          `/srv/a,b.ifb [] 0 0 0`,
	`comp eim with "Configuration File"=a.ifb, SQL Trace Flags="4"`:                     `a.ifb [] 0 4 0`,
	`comp eim`: ` [] 0 0 0`,

	`comp eim with ExtendedParams=\"BatchNum1=200001,BatchNum2=200002-200003\"`: ` ["BatchNum1=200001" "BatchNum2=200002-200003"] 0 0 0`,
	`comp eim with ExtendedParams=\”NUM_IFTABLE_LOAD_CUTOFF=-1”`:                ` ["NUM_IFTABLE_LOAD_CUTOFF=-1"] 0 0 0`,
	`comp eim with ExtendedParams='a='x, y' ,b=1,2', traceflags=2`:              ` ["a='x, y'" "b=1,2"] 0 0 2`,
	`comp eim with ExtendedParams="a="x" ,b="y"" ,config=a.ifb`:                 `a.ifb ["a=\"x\"" "b=\"y\""] 0 0 0`,
	`comp eim with ExtendedParams="name=O'Brien (UK),w=with show for"`:          ` ["name=O'Brien (UK)" "w=with show for"] 0 0 0`,
	`comp eim with ExtendedParams=a=1, config=a.ifb`:                            `a.ifb ["a=1"] 0 0 0`,
}

func TestOrders(t *testing.T) {
	for line, want := range orders {
		o, err := read("run task for " + line)
		got := fmt.Sprintf("%s %q %d %d %d", o.job.File, o.job.Param, o.options.ErrorFlags, o.options.SQLFlags, o.options.TraceFlags)
		if err != nil || got != want {
			t.Errorf("%s\ngives %s, %v\nwant  %s", line, got, err, want)
		}
	}
}

func read(line string) (order, error) {
	c, err := parse(line)
	if err == nil {
		err = c.checkComponent()
	}
	if err != nil {
		return order{}, err
	}
	return orderOf(c.settings)
}

var refusals = map[string]string{
	`hunter2`:                           "no such command",
	`stamt task for comp eim`:           "did you mean start task",
	`shutdown comp eim`:                 "no such command",
	`run task`:                          "component is missing",
	`run task for comp`:                 "name is missing",
	`run task for comp WfProcMgr`:       "EIM is the only one",
	`stop task`:                         "incomplete",
	`list task 5 hunter2`:               "out of place",
	`stop task 5 show TK_PID`:           "out of place",
	`change evtloglvl SQL for comp eim`: "NAME=VALUE",

	`run task for comp eim with`:                               "NAME=VALUE",
	`run task for comp eim with password=a,hunter2`:            "parameter 2",
	`run task for comp eim with confg=a.ifb`:                   "did you mean Config",
	`run task for comp eim with config=a, Config=b`:            "given twice",
	`run task for comp eim with traceflags=hunter2`:            "whole number",
	`run task for comp eim with ExtendedParams=a=1,pw=hunter2`: "goes in ExtendedParams",
	`run task for comp eim with ExtendedParams="pw=hunter2`:    "do not close",
	`run task for comp eim with ExtendedParams="hunter2"`:      "name=value",
}

func TestRefusals(t *testing.T) {
	for line, want := range refusals {
		if _, err := read(line); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngives %v, want %q and no password", line, err, want)
		}
	}
}

func TestFlags(t *testing.T) {
	got, err := ParseFlags(strings.Fields("/g gate -e ent –s one /U ada -p /c /m /i /tmp/in /b -k | --db=a=b --schema crm"))
	want := Flags{Server: "one", User: "ada", Input: "/tmp/in", Break: true, Delimiter: "|", Location: "a=b", Schema: "crm"}
	if err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, line := range []string{"/p", "/x hunter2", "-phunter2", "-p=hunter2", "/p a hunter2", "/c exit /i file", "--help=hunter2"} {
		if _, err := ParseFlags(strings.Fields(line)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", line, err)
		}
	}
}

func FuzzCommand(f *testing.F) {
	for line := range orders {
		f.Add("run task for " + line)
	}
	for line := range refusals {
		f.Add(line)
	}
	f.Add("list tasks for server % comp eim show TK_TASKID, TK_STATUS(80)")
	f.Add(`run task for comp eim with "Config "=a.ifb`)
	f.Add("change evtloglvl SQL Tracing=4,%=3 for comp eim")
	f.Fuzz(func(t *testing.T, line string) {
		_, _ = ParseFlags(strings.Fields(line))
		c, err := parse(line)
		if err != nil {
			return
		}
		_, _ = orderOf(c.settings)
		_, _, _ = pick(taskColumns, c.columns)
		if c.takes != parameters || c.settings == nil || strings.ContainsAny(line, `\“”`) {
			return
		}
		// The parameters must be the same when they are written out plainly.
		var plain []string
		for _, s := range c.settings {
			plain = append(plain, s.name+"="+s.value)
		}
		again, err := parse("run task with " + strings.Join(plain, ","))
		if err != nil || !slices.Equal(again.settings, c.settings) {
			t.Errorf("%q has %q, which read as %q, %v", line, c.settings, again.settings, err)
		}
	})
}
