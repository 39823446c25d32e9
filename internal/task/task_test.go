package task_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"eim/internal/batch"
	"eim/internal/change"
	"eim/internal/dbtest"
	"eim/internal/engine/undo"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/task"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

const shop = `
version: 1
tables:
  ITEM: {key: [NAME], columns: {NAME: {type: text(20), required: true}}}
`

type fixture struct {
	*testing.T
	db    store.DB
	model *model.Model
	item  *model.Table
}

func each(t *testing.T, test func(*fixture)) {
	dbtest.Each(t, func(t *testing.T, location string) {
		f := &fixture{T: t}
		var err error
		f.db, err = connect.Open(t.Context(), location, connect.Options{Create: true})
		f.must(err)
		defer f.db.Close()
		_, err = schema.Init(t.Context(), f.db, []model.Source{{Name: "shop.yaml", Text: []byte(shop)}}, slices.Concat(task.Tables(), batch.Tables))
		f.must(err)
		f.model, err = schema.Load(t.Context(), f.db)
		f.must(err)
		f.item = f.model.Table("ITEM")
		test(f)
	})
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) expect(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (f *fixture) names() (names []string) {
	f.must(store.In(f.Context(), f.db, store.Snapshot, func(tx store.Tx) error {
		return tx.Select(f.Context(), store.Select{Table: f.item, Columns: f.item.Key, OrderBy: f.item.Key}, func(row value.Row) error {
			names = append(names, row[0].String())
			return nil
		})
	}))
	return names
}

// load is a small import of the names a, b and c, with a transaction for each.
type load struct {
	spec    task.Spec
	process job.Process
	// bad is a name that fails.
	bad value.Value
	// stop, if it returns an error, fails the transaction that has just written a name.
	stop func(name value.Value) error
}

func (f *fixture) run(ctx context.Context, l load) (*task.Report, error) {
	l.process.Name, l.process.Type, l.process.Interface = "load", job.Import, f.model.InterfaceFor(f.item)
	l.spec.Reach.Write = []*model.Table{f.item}
	file, err := batch.FromFile(ctx, l.process.Interface, "items.csv", strings.NewReader("NAME\na\nb\nc\n"), batch.FileOptions{})
	f.must(err)
	defer file.Close()
	return task.Run(ctx, f.db, f.model, l.spec, func(ctx context.Context, t *task.Task) error {
		file.SetNumber(t.FileBatch(0))
		_, err := t.Step(ctx, &l.process, t.FileBatch(0), file, l.work)
		return err
	})
}

func (l load) work(ctx context.Context, s *task.Step) error {
	ids, err := s.ReserveIDs(ctx, 3)
	if err != nil {
		return err
	}
	item := s.Process.Interface.Target.Table
	write := func(tx store.Tx, position int32) error {
		name, outcome := value.Value('a'+position), job.Outcome{Status: job.Imported}
		if name == l.bad {
			outcome = job.Failed(job.Problem{Status: job.NotAllowed, Column: "NAME", Value: string(name), Cause: "is bad"})
		} else if err := s.Apply(ctx, tx, change.Set{{
			Op: change.Insert, Columns: slices.Concat(item.ID, item.Key), Rows: []value.Row{{ids.Take(int(position), 1)[0], name}},
		}}); err != nil {
			return err
		}
		err := s.Settle(ctx, tx, []int32{position}, []job.Outcome{outcome})
		if err == nil && l.stop != nil {
			return l.stop(name)
		}
		return err
	}
	if s.Process.Atomic || s.Process.MaxErrors != nil {
		return s.Whole(ctx, func(tx store.Tx) (err error) {
			for position := int32(0); err == nil && position < 3; position++ {
				err = write(tx, position)
			}
			return err
		})
	}
	for position := int32(0); err == nil && position < 3; position++ {
		if !s.Done(position) {
			err = s.In(ctx, func(tx store.Tx) error { return write(tx, position) })
		}
	}
	return err
}

// interruptedAtB commits a alone.
func (f *fixture) interruptedAtB() *task.Report {
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	report, err := f.run(ctx, load{spec: task.Spec{ResumeKey: "key"}, stop: func(name value.Value) error {
		if name == "b" {
			cancel()
		}
		return ctx.Err()
	}})
	f.expect("interrupted", errors.Is(err, task.ErrInterrupted), true)
	f.expect("the report", fmt.Sprintf("%s %v %v", report.State, report.Statuses, report.Changes), "interrupted map[IMPORTED:1] [{ITEM 1 0 0}]")
	return report
}

func TestTheSameCommandResumesOnlyAnUnfinishedTask(t *testing.T) {
	each(t, func(f *fixture) {
		first := f.interruptedAtB()
		again := load{spec: task.Spec{ResumeKey: "key"}}
		report, err := f.run(f.Context(), again)
		f.must(err)
		f.expect("the task", report.Task, first.Task)
		f.expect("the report", fmt.Sprint(report.Resumed, report.Statuses, report.Changes), "true map[IMPORTED:3] [{ITEM 3 0 0}]")
		f.expect("names", f.names(), "[a b c]")

		report, err = f.run(f.Context(), again)
		_, refused := errors.AsType[*store.Refusal](err)
		f.expect("a finished task runs anew", refused && report.Task != first.Task, true)
	})
}

func TestAnUndoneTaskIsNotResumed(t *testing.T) {
	each(t, func(f *fixture) {
		first := f.interruptedAtB()
		plan, err := undo.Prepare(f.Context(), f.db, f.model, first.Task)
		f.must(err)
		_, err = task.Run(f.Context(), f.db, f.model, task.Spec{Reach: plan.Reach}, plan.Run)
		f.must(err)
		f.expect("names after the undo", f.names(), "[]")
		report, err := f.run(f.Context(), load{spec: task.Spec{ResumeKey: "key"}})
		f.must(err)
		f.expect("resumed", report.Resumed, false)
		f.expect("names", f.names(), "[a b c]")
	})
}

func TestATaskThatWasPurgedHalfWayResumesButCannotBeUndone(t *testing.T) {
	each(t, func(f *fixture) {
		first := f.interruptedAtB()
		_, err := task.Purge(f.Context(), f.db, f.model, task.PurgeOptions{All: true}, func(string) {})
		f.must(err)
		_, err = f.run(f.Context(), load{spec: task.Spec{ResumeKey: "key"}})
		f.must(err)
		_, err = undo.Prepare(f.Context(), f.db, f.model, first.Task)
		f.expect("no journal", errors.Is(err, task.ErrNoJournal), true)
	})
}

func TestATransientFailureIsRetriedFromTheCheckpoint(t *testing.T) {
	each(t, func(f *fixture) {
		var tried []value.Value
		report, err := f.run(f.Context(), load{stop: func(name value.Value) error {
			if tried = append(tried, name); len(tried) == 2 {
				return store.ErrTransient
			}
			return nil
		}})
		f.must(err)
		f.expect("tries", tried, "[a b b c]")
		f.expect("the report", fmt.Sprint(report.Statuses, report.Changes), "map[IMPORTED:3] [{ITEM 3 0 0}]")
	})
}

func TestADryRunKeepsNothing(t *testing.T) {
	each(t, func(f *fixture) {
		report, err := f.run(f.Context(), load{spec: task.Spec{DryRun: true}, bad: "b"})
		f.must(err)
		f.expect("statuses", report.Statuses, "map[IMPORTED:2 NOT_ALLOWED:1]")
		var shown []string
		for _, row := range report.Preview {
			shown = append(shown, fmt.Sprintf("%s %s %s=%s", row.Op, row.Record, row.Columns[0].Column, row.Columns[0].New))
		}
		f.expect("the preview", shown, "[insert a NAME=a insert c NAME=c]")
		f.expect("the cause", report.Steps[0].Causes[0].Example, `line 3: NAME "b" is bad`)
		f.expect("names", f.names(), "[]")
		report, err = f.run(f.Context(), load{})
		f.must(err)
		f.expect("the first real task", report.Task, 1)
	})
}

func TestAllOrNothing(t *testing.T) {
	each(t, func(f *fixture) {
		report, err := f.run(f.Context(), load{process: job.Process{Atomic: true}, bad: "b"})
		f.must(err)
		f.expect("atomic", fmt.Sprint(report.Statuses, report.Changes), "map[NOT_ALLOWED:1 ROLLBACK:2] []")

		report, err = f.run(f.Context(), load{process: job.Process{MaxErrors: new(0)}, bad: "b"})
		f.expect("over the limit", fmt.Sprint(err != nil, report.Statuses), "true map[NOT_ALLOWED:1 ROLLBACK:2]")
		f.expect("names", f.names(), "[]")

		_, err = f.run(f.Context(), load{process: job.Process{MaxErrors: new(1)}, bad: "b"})
		f.must(err)
		f.expect("names at the limit", f.names(), "[a c]")
	})
}

func TestIDsAscendAcrossBlocksAndTasks(t *testing.T) {
	each(t, func(f *fixture) {
		var all []value.Value
		for range 2 {
			_, err := task.Run(f.Context(), f.db, f.model, task.Spec{Reach: task.Reach{Write: f.model.Tables}}, func(ctx context.Context, t *task.Task) error {
				for _, count := range []int{40, 1 << 25, 2} {
					ids, err := t.ReserveIDs(ctx, count)
					f.must(err)
					all = append(all, ids.Take(0, 1)[0], ids.Take(count-1, 1)[0])
				}
				return nil
			})
			f.must(err)
		}
		f.expect("ascending and distinct", slices.IsSorted(all) && len(slices.Compact(slices.Clone(all))) == len(all), true)
		f.expect("a ROW_ID holds it", len(all[0]) <= 15, true)
	})
}
