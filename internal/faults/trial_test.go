//go:build unix

package faults

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// data spells every base row without its ids, which differ from run to run.
var data = []string{
	`SELECT 'company', c.NAME, c.CODE, CAST(c.REVENUE AS int), p.NAME, s.CITY, s.NAME, c.MODIFICATION_NUM
	FROM COMPANY c LEFT JOIN COMPANY p ON p.ROW_ID = c.PARENT_ID LEFT JOIN SITE s ON s.ROW_ID = c.PR_SITE_ID`,
	`SELECT 'site', c.NAME, s.NAME, s.CITY, s.MODIFICATION_NUM FROM SITE s LEFT JOIN COMPANY c ON c.ROW_ID = s.COMPANY_ID`,
	`SELECT 'note', c.NAME, n.BODY, n.MODIFICATION_NUM FROM NOTE n LEFT JOIN COMPANY c ON c.ROW_ID = n.COMPANY_ID`,
}

var statuses = []string{
	"SELECT 'company', ROW_ID, IF_ROW_STAT FROM EIM_COMPANY",
	"SELECT 'rename', ROW_ID, IF_ROW_STAT FROM EIM_COMPANY_UK",
	"SELECT 'note', ROW_ID, IF_ROW_STAT FROM EIM_NOTE",
}

// trial holds the runs of one scenario against a clean one.
type trial struct {
	*world
	scenario
	start, end, statuses, results []string
	// earlier lists the tasks that came before the command.
	earlier []string
	// These count the calls of a clean run, and those of them that are of one kind.
	calls, commits, storageCalls int
	// struck counts the faults whose call was reached. Where calls overlap, their number varies.
	struck int
}

// sample is the first scenario, which is the hardest, and some others. With -long it is all.
func sample(t *testing.T, others int) []scenario {
	chosen := scenarios[:1:1]
	for _, i := range random(t).Perm(len(scenarios) - 1)[:effort(others, len(scenarios)-1)] {
		chosen = append(chosen, scenarios[1+i])
	}
	return chosen
}

// eachScenario runs test for some scenarios, on size companies.
func eachScenario(t *testing.T, some []scenario, server func(testing.TB) string, size int, test func(*trial)) {
	for _, s := range some {
		t.Run(s.name, func(t *testing.T) { test(newTrial(newWorld(t, server), s, size)) })
	}
}

func newTrial(w *world, s scenario, size int) *trial {
	for name, text := range inputs(size) {
		w.write(name, text)
	}
	w.init()
	w.ok(slices.Concat(setUp, []string{"remote add copy " + w.remote, "remote extract copy"}, s.before)...)
	w.save()
	tr := &trial{world: w, scenario: s, start: w.query(w.db, data...)}
	tr.earlier = tr.tasks("")
	var mu sync.Mutex
	count := hook(func(call string) error {
		mu.Lock()
		defer mu.Unlock()
		if tr.calls++; call == committed {
			tr.commits++
		} else if strings.HasPrefix(call, inStorage) {
			tr.storageCalls++
		}
		return nil
	})
	if r := w.eim(count.in(w.Context()), s.command); r.status != s.status {
		w.Fatalf("a clean run exits with %d:\n%s", r.status, r.output)
	}
	tr.end, tr.statuses, tr.results = w.query(w.db, data...), w.query(w.db, statuses...), tr.resultsFile()
	if len(tr.tasks("")) > 0 && slices.Equal(tr.start, tr.end) {
		w.Fatal("a clean run changes nothing")
	}
	return tr
}

// tasks lists the tasks that the command has begun.
func (tr *trial) tasks(where string) []string {
	ids := tr.query(tr.db, "SELECT ID FROM EIM__TASK "+where)
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(tr.earlier, id) })
}

func (tr *trial) resultsFile() []string {
	text, _ := os.ReadFile("results.csv")
	return strings.Split(string(text), "\n")
}

// try starts afresh, has faulty run the command, and then runs it again if it did not finish.
// It reports whether that was needed.
func (tr *trial) try(fault string, faulty func() result) (again bool) {
	tr.Helper()
	tr.restore()
	r := faulty()
	outputs, failedBefore := r.output, tr.Failed()
	defer func() {
		if tr.Failed() && !failedBefore {
			tr.Logf("that was after %s, and eim said:\n%s", fault, outputs)
		}
	}()
	if r.status == 2 || r.status == 3 && tr.status == 0 && !tr.feeds() || strings.Contains(r.output, "SQL_ERROR") {
		tr.Fatalf("the fault is taken for the user's, with status %d", r.status)
	}
	// A task can be over although its command failed. The next would be a task of its own.
	if again = r.status != tr.status && len(tr.tasks("WHERE STATE = 'finished'")) == 0; again {
		r = tr.eim(tr.Context(), tr.command)
		if outputs += "and then:\n" + r.output; r.status != tr.status {
			tr.Fatalf("the same command exits with %d", r.status)
		}
	}
	tr.judge()
	return again
}

func (tr *trial) judge() {
	tr.Helper()
	tr.same("the data and those of a clean run", tr.query(tr.db, data...), tr.end)
	tr.same("the unfinished tasks", tr.tasks("WHERE STATE <> 'finished'"), nil)
	tasks := tr.tasks("")
	if len(tasks) == 1 {
		tr.same("the statuses", tr.query(tr.db, statuses...), tr.statuses)
		tr.same("the results", tr.resultsFile(), tr.results)
	}
	tr.ok("verify")
	if len(tasks) > 0 {
		// The log holds just what was committed.
		tr.ok("remote sync", "feed sync")
	}
	if !tr.feeds() {
		tr.same("the copy and its source", tr.query(tr.remote, data...), tr.end)
	}
	if tr.name != "remote sync" {
		tr.expectFed()
	}
	if len(tasks) > 0 {
		// So does the journal.
		tr.ok("undo " + tasks[0])
		tr.same("the data after an undo and those before", tr.query(tr.db, data...), tr.start)
	}
}

func (tr *trial) expectFed() {
	tr.same("the feed and its source", tr.consumed(),
		tr.query(tr.db, "SELECT c.ROW_ID, c.NAME, p.NAME FROM COMPANY c LEFT JOIN COMPANY p ON p.ROW_ID = c.PARENT_ID"))
}

// consumed is what a reader of the feed's published runs ends up with.
func (tr *trial) consumed() []string {
	manifests, err := filepath.Glob("lake/*/manifest.json")
	must(tr.T, err)
	records := map[string]string{}
	for _, path := range manifests {
		var manifest struct{ Files []struct{ Name string } }
		text, err := os.ReadFile(path)
		must(tr.T, err)
		must(tr.T, json.Unmarshal(text, &manifest))
		for _, file := range manifest.Files {
			text, err := os.ReadFile(filepath.Join(filepath.Dir(path), file.Name))
			must(tr.T, err)
			rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
			must(tr.T, err)
			for _, row := range rows[1:] {
				if records[row[0]] = fmt.Sprint(row[0], " ", row[1], " ", row[2]); row[len(row)-1] == "Y" {
					delete(records, row[0])
				}
			}
		}
	}
	return slices.Collect(maps.Values(records))
}

// moments picks some of the numbers below count.
func (tr *trial) moments(count, wanted int) []int {
	return random(tr.T).Perm(count)[:min(count, wanted)]
}
