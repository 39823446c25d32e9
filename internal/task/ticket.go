package task

import (
	"context"
	"errors"
	"fmt"
	"time"

	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

var (
	// ErrCancelled stops a task for good, when it is the cause of its context's end.
	ErrCancelled = errors.New("cancelled")
	// ErrOver reports a reserved task that has ended already, so that nothing was done again.
	ErrOver = errors.New("the task is over")
)

// Over reports whether a task in this state has ended, well or not.
func (s State) Over() bool { return s == Finished || s == Failed || s == Cancelled }

// Ticket has Run work under a number that Reserve gave out.
type Ticket struct {
	ID int64
	// Keep, if set, is told how the work ended before the task is recorded as over, so that
	// a kill cannot leave a finished task without its files.
	Keep func(ctx context.Context, failure error) error
}

type ticketKey struct{}

// WithTicket returns a context in which Run uses the ticket, unless it is a dry run.
func WithTicket(ctx context.Context, ticket *Ticket) context.Context {
	return context.WithValue(ctx, ticketKey{}, ticket)
}

// takeTicket keeps the ticket from any task that this one starts.
func (t *Task) takeTicket(ctx context.Context) context.Context {
	if !t.DryRun {
		t.ticket, _ = ctx.Value(ticketKey{}).(*Ticket)
	}
	return WithTicket(ctx, nil)
}

func (k *Ticket) keep(ctx context.Context, failure error) error {
	if k.Keep == nil {
		return failure
	}
	if err := k.Keep(ctx, failure); failure == nil {
		return err
	}
	return failure
}

func interruption(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, ErrCancelled) {
		return Final(cause)
	}
	return ErrInterrupted
}

// Reserve records a task that will run later, and returns its number.
func Reserve(ctx context.Context, tx store.Tx, command, user string) (int64, error) {
	id, err := schema.Advance(ctx, tx, "last_task", 1)
	if err != nil {
		return 0, err
	}
	return id, tx.Insert(ctx, columnsOf(tasks, "ID", "COMMAND", "STATE", "STARTED", "STARTED_BY"), []value.Row{{
		value.Int(id), value.Value(command), value.Value(Queued), timestamp(time.Now()), value.Value(user),
	}})
}

// reserved reads a task's state and resume key, and holds its row.
func reserved(ctx context.Context, tx store.Tx, id int64) (state State, key string, err error) {
	q := store.Select{
		Table: tasks, Columns: columnsOf(tasks, "STATE", "RESUME_KEY"), By: tasks.ID, Keys: []value.Row{{value.Int(id)}}, ForUpdate: true,
	}
	err = tx.Select(ctx, q, func(row value.Row) error {
		state, key = State(row[0]), string(row[1])
		return nil
	})
	if err == nil && (state == "" || state.Over()) {
		err = ErrOver
	}
	return state, key, err
}

// takeOver starts or resumes a reserved task. It looks at the state while it holds the
// task's locks, so of two workers that were both given the task, the later finds it over.
func (t *Task) takeOver(ctx context.Context, tx store.Tx) error {
	state, key, err := reserved(ctx, tx, t.ticket.ID)
	if err != nil {
		return err
	}
	t.ID, t.resumed = t.ticket.ID, state != Queued
	if t.resumed && key != t.spec.ResumeKey {
		return fmt.Errorf("task %d cannot be resumed, as it was undone or purged, or its input changed, after it began", t.ID)
	}
	if t.resumed {
		return t.resume(ctx, tx)
	}
	return tx.Update(ctx, store.Update{
		Columns: columnsOf(tasks, "ID", "STATE", "STARTED", "KEPT_SINCE", "RESUME_KEY"),
		Rows:    []value.Row{{value.Int(t.ID), value.Value(Running), timestamp(t.started), timestamp(t.started), value.Value(t.spec.ResumeKey)}},
	})
}

// Conclude ends a reserved task that Run did not end: a dry run, one that could not begin,
// one that nobody is running. It returns ErrOver if the task had ended.
func Conclude(ctx context.Context, tx store.Tx, report *Report) error {
	if _, _, err := reserved(ctx, tx, report.Task); err != nil {
		return err
	}
	t := &Task{ID: report.Task, Log: &Log{}}
	if report.Error != "" {
		t.Log.Printf(Fatal, "%s", report.Error)
	}
	if report.Changes == nil {
		if err := t.countChanges(ctx, tx, report); err != nil {
			return err
		}
	}
	return t.save(ctx, tx, report, true)
}
