package eim_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/job"
	"eim/internal/task"
)

// failedImport is an import whose open rows a test fixes.
type failedImport struct {
	t     *testing.T
	db    *eim.DB
	task  int64
	batch eim.StagedBatch
}

func (f *failedImport) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func importFailing(t *testing.T, location, content string) *failedImport {
	f := &failedImport{t: t}
	_, err := eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{})
	f.check(err)
	f.db, err = eim.Open(t.Context(), location, eim.Options{})
	f.check(err)
	t.Cleanup(func() { f.db.Close() })
	report, err := f.db.Import(t.Context(), eim.ImportRequest{Table: "accounts", Source: eim.Source{File: "a.csv", Reader: strings.NewReader(content)}}, eim.TaskOptions{})
	f.check(err)
	f.task, f.batch = report.Task, eim.StagedBatch{Table: report.Steps[0].Table, Batch: report.Steps[0].Batch}
	return f
}

// fix wants exactly one row to change.
func (f *failedImport) fix(fix eim.Fix) {
	f.t.Helper()
	if got, err := f.db.FixRows(f.t.Context(), f.batch, fix); err != nil || got != 1 {
		f.t.Fatalf("%v changed %d rows (%v)", fix, got, err)
	}
}

func (f *failedImport) retry(want map[eim.Status]int) {
	f.t.Helper()
	report, err := f.db.Do(f.t.Context(), eim.TaskOptions{}, eim.RetryRequest{Task: f.task})
	if f.check(err); !maps.Equal(report.Statuses, want) {
		f.t.Fatalf("the retry gave %v, want %v", report.Statuses, want)
	}
}

func TestAFixTakesItsValueLiterally(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		texts := []string{`5%`, `5_`, `5*`, `5?`, `5[`, `it's`, `a\b`, `<b>&`, `$1?`, `x`, `X`}
		file := "Name,Emp Count,Cust Stat Cd\n"
		for _, text := range texts {
			file += "n" + text + "," + text + ",\ns" + text + ",," + text + "\n"
		}
		f := importFailing(t, location, file)
		for _, text := range texts {
			f.fix(eim.Fix{Filter: eim.RowFilter{Holding: eim.Cells{"EMP_COUNT": text}}, Set: eim.Cells{"EMP_COUNT": "5"}})
			f.fix(eim.Fix{Filter: eim.RowFilter{Holding: eim.Cells{"CUST_STAT_CD": text}}, Set: eim.Cells{"CUST_STAT_CD": "Active"}})
		}
		f.retry(map[eim.Status]int{job.Imported: 2 * len(texts)})
	})
}

func TestARetryLeavesOutRepeatsUntilTheyAreAccepted(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		f := importFailing(t, location, "Name,Emp Count\nAcme,1\nAcme,2\n,3\nRagged,4,5\nUnwanted,x\n")
		_, err := f.db.FixRows(t.Context(), f.batch, eim.Fix{Row: "0000000004"}, eim.Fix{Row: "0000000005", Set: eim.Cells{"EMP_COUNT": "y"}})
		if _, refused := errors.AsType[*eim.OptionError](err); !refused {
			t.Fatalf("a text that does not fit gave %v", err)
		}
		f.fix(eim.Fix{Filter: eim.RowFilter{Holding: eim.Cells{"NAME": ""}}, Set: eim.Cells{"NAME": "Named"}})
		f.fix(eim.Fix{Filter: eim.RowFilter{Holding: eim.Cells{"EMP_COUNT": "2"}}, Set: eim.Cells{"EMP_COUNT": "22"}})
		f.fix(eim.Fix{Row: "0000000005", LeaveOut: true})
		if tally, err := f.db.TallyRows(t.Context(), f.batch); err != nil || tally.Open != 3 || tally.Fixed != 1 || tally.Repeats != 1 {
			t.Fatalf("the tally is %+v (%v)", tally, err)
		}
		f.retry(map[eim.Status]int{job.Imported: 1, job.InvalidValue: 1})
		f.fix(eim.Fix{Row: "0000000002"})
		f.retry(map[eim.Status]int{job.Imported: 1})
	})
}

func TestACancelledRetryGivesItsRowsBack(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		f := importFailing(t, location, "Name,Emp Count\nAcme,x\n")
		f.fix(eim.Fix{Set: eim.Cells{"EMP_COUNT": "1"}})
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		onStart := func(e eim.Event) {
			if e.Total > 0 {
				cancel(task.ErrCancelled)
			}
		}
		if _, err := f.db.Do(ctx, eim.TaskOptions{Events: onStart}, eim.RetryRequest{Task: f.task}); !errors.Is(err, task.ErrCancelled) {
			t.Fatalf("the retry ended with %v", err)
		}
		f.retry(map[eim.Status]int{job.Imported: 1})
	})
}
