package task

import (
	"context"
	"errors"
	"fmt"
	"time"

	"eim/internal/store"
	"eim/internal/value"
)

// The waits between tries double from firstWait, and add up to about half a minute.
const (
	firstWait = 30 * time.Millisecond
	tries     = 11
)

// Read runs work on a snapshot of the database, and again if the database interrupts it.
func (t *Task) Read(ctx context.Context, work func(store.Tx) error) error {
	// It must not take lost locks again: its caller may go on from what it read under the old ones.
	noRecovery := func(context.Context) error { return nil }
	return t.repeat(ctx, noRecovery, func() error { return store.In(ctx, t.DB, store.Snapshot, work) })
}

// retry repeats work that writes, and that starts afresh from what the database holds.
func (t *Task) retry(ctx context.Context, work func() error) error {
	return t.repeat(ctx, t.reclaim, work)
}

// repeat runs work again while the database interrupts it, or rows change under it. After an
// interruption, recovery comes first.
func (t *Task) repeat(ctx context.Context, recovery func(context.Context) error, work func() error) error {
	var err error
	for try := 1; ; try++ {
		if interrupted := errors.Is(err, store.ErrTransient); !interrupted {
			err = work()
		} else if err = recovery(ctx); err == nil {
			err = work()
		}
		if try == 1 && store.Recoverable(err) {
			// Savepoints are costly, so a first try may go without, and leave refusals to the second.
			continue
		}
		if try == tries || !errors.Is(err, store.ErrStale) && (t.DryRun || !errors.Is(err, store.ErrTransient)) {
			return err
		}
		t.Log.Printf(Warnings, "trying again: %v", err)
		wait := firstWait << (try - 1)
		if wait >= store.LongWait {
			t.notify(Event{Notice: fmt.Sprintf("%v; trying again in %.0f seconds", err, wait.Seconds())})
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

// ErrTakenOver is the error of a task that has left its work to another command.
var ErrTakenOver = errors.New("the task lost its locks, and another command has resumed, undone or purged it meanwhile; `eim tasks` shows how it stands")

// reclaim makes sure that the task has its locks, and that it is still this process's to finish.
func (t *Task) reclaim(ctx context.Context) error {
	if err := t.held.Recover(ctx); err != nil {
		return err
	}
	ours := false
	q := store.Select{Table: tasks, Columns: columnsOf(tasks, "KEPT_SINCE", "RESUME_KEY", "STATE"), By: tasks.ID, Keys: []value.Row{{value.Int(t.ID)}}}
	err := store.In(ctx, t.DB, store.Snapshot, func(tx store.Tx) error {
		return tx.Select(ctx, q, func(row value.Row) error {
			// Whoever resumes a task stamps it anew, and an undo or a purge takes its key.
			normal := q.Columns[0].Type.Normal
			ours = normal(row[0]) == normal(timestamp(t.started)) && (string(row[1]) == t.spec.ResumeKey || State(row[2]) == Finished)
			return nil
		})
	})
	if err == nil && !ours {
		// Without the locks it can write nothing more, not even that it failed.
		t.held.Release()
		return ErrTakenOver
	}
	return err
}
