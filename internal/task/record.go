package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

// State is how far a task has come.
type State string

// The states. A task that was killed stays Running until the same command resumes it.
const (
	Queued      State = "queued"
	Running     State = "running"
	Finished    State = "finished"
	Failed      State = "failed"
	Interrupted State = "interrupted"
	Cancelled   State = "cancelled"
)

func columnsOf(t *model.Table, names ...string) []*model.Column {
	columns := make([]*model.Column, len(names))
	for i, name := range names {
		columns[i] = t.Column(name)
	}
	return columns
}

// record takes over the unfinished task with the same key, or adds a new one. Holding the
// locks proves that no process is still at work on the old one.
func (t *Task) record(ctx context.Context, tx store.Tx) (err error) {
	t.ID, t.resumed = 0, false
	if t.ticket != nil {
		return t.takeOver(ctx, tx)
	}
	if t.spec.ResumeKey != "" && !t.DryRun {
		unfinished := store.Select{
			Table: tasks, Columns: tasks.ID,
			By: columnsOf(tasks, "RESUME_KEY"), Keys: []value.Row{{value.Value(t.spec.ResumeKey)}},
		}
		err := tx.Select(ctx, unfinished, func(row value.Row) error {
			t.ID, t.resumed = row[0].Int(), true
			return nil
		})
		if err != nil {
			return err
		}
	}
	switch {
	case t.resumed:
		return t.resume(ctx, tx)
	case t.DryRun:
		// Any id will do that another dry run is not waiting on.
		t.ID = 9e11 + rand.Int64N(1e11)
	default:
		if t.ID, err = schema.Advance(ctx, tx, "last_task", 1); err != nil {
			return err
		}
	}
	return tx.Insert(ctx, columnsOf(tasks, "ID", "COMMAND", "STATE", "STARTED", "KEPT_SINCE", "STARTED_BY", "RESUME_KEY"), []value.Row{{
		value.Int(t.ID), value.Value(t.spec.Command), value.Value(Running), timestamp(t.started), timestamp(t.started),
		value.Value(t.spec.User), value.Value(t.spec.ResumeKey),
	}})
}

func (t *Task) resume(ctx context.Context, tx store.Tx) error {
	t.notify(Event{Notice: fmt.Sprintf("resuming task %d", t.ID)})
	sequences, err := journalSequences(ctx, tx, t.ID)
	if err != nil {
		return err
	}
	if len(sequences) > 0 {
		t.sequence.Store(sequences[len(sequences)-1])
	}
	return tx.Update(ctx, store.Update{
		Columns: columnsOf(tasks, "ID", "STATE", "ENDED", "KEPT_SINCE"),
		Rows:    []value.Row{{value.Int(t.ID), value.Value(Running), value.Null, timestamp(t.started)}},
	})
}

// finishTimeout bounds the wait for a database that has stopped answering.
const finishTimeout = time.Minute

// finish makes the report and stores it.
func (t *Task) finish(ctx context.Context, failure error) (*Report, error) {
	ctx, cancel := context.WithTimeout(ctx, finishTimeout)
	defer cancel()
	report := t.report(failure)
	_, final := errors.AsType[finalError](failure)
	save := func() error {
		return store.In(ctx, t.DB, store.Write, func(tx store.Tx) error {
			if err := t.countChanges(ctx, tx, report); err != nil {
				return err
			}
			if err := t.warnOfDeleteTriggers(ctx, tx, report.Changes); err != nil {
				return err
			}
			report.Warnings = t.warnings
			if t.DryRun {
				return t.preview(ctx, tx, report)
			}
			return t.save(ctx, tx, report, failure == nil || final)
		})
	}
	if failure != nil {
		return report, save()
	}
	return report, t.retry(ctx, save)
}

func (t *Task) save(ctx context.Context, tx store.Tx, report *Report, over bool) error {
	text, err := json.Marshal(report)
	if err != nil {
		return err
	}
	key := value.Value(t.spec.ResumeKey)
	if over {
		key = value.Null
		if err := tx.Delete(ctx, checkpoints.ID[:1], []value.Row{{value.Int(t.ID)}}, nil); err != nil {
			return err
		}
	}
	return tx.Update(ctx, store.Update{
		Columns: columnsOf(tasks, "ID", "STATE", "ENDED", "RESUME_KEY", "REPORT", "LOG"),
		Rows: []value.Row{{
			value.Int(t.ID), value.Value(report.State), timestamp(time.Now()), key, value.Value(text), value.Value(t.Log.String()),
		}},
	})
}
