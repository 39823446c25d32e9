// Package task gives the engine's work what makes it safe to run: locks, a record in the
// database, an undo journal, checkpoints from which a killed command resumes, retries, dry
// run, a log and a report.
package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Spec describes a task before it runs.
type Spec struct {
	// Command says what was asked, for the history. It must hold no password.
	Command string
	// ResumeKey is a digest of the command, its options and its input. A task that did not
	// finish is resumed by the next one with the same key. Without a key it never is.
	ResumeKey string
	User      string
	Reach     Reach
	// DryRun does all the work in one transaction, and rolls it back.
	DryRun bool
	// NoUndo keeps no old values in the journal.
	NoUndo bool
	Log    LogOptions
	// Docking takes the DX file of LOG TRANSACTIONS TO FILE.
	Docking txnlog.Docking
	// Events, if set, hears of progress. It is called from several goroutines.
	Events func(Event)
}

// Reach lists the base tables that a task may write, and those that it only reads.
type Reach struct{ Write, Read []*model.Table }

// Add returns the reach of both.
func (r Reach) Add(other Reach) Reach {
	return Reach{Write: union(r.Write, other.Write), Read: union(r.Read, other.Read)}
}

func union(a, b []*model.Table) []*model.Table {
	var all []*model.Table
	for _, t := range slices.Concat(a, b) {
		if !slices.Contains(all, t) {
			all = append(all, t)
		}
	}
	return all
}

// presence is shared by the tasks that lock no table, such as exports. It only shows that they live.
const presence = "tasks without tables"

// AllLocks lists locks that can be held together only while no task is at work.
func AllLocks(m *model.Model) []store.Locks {
	return []store.Locks{{Write: m.TableNames()}, {Write: []string{presence}, Realm: presence}}
}

func (r Reach) locks() store.Locks {
	if len(r.Write)+len(r.Read) == 0 {
		return store.Locks{Read: []string{presence}, Realm: presence}
	}
	var locks store.Locks
	for _, t := range union(r.Write, r.Read) {
		if slices.Contains(r.Write, t) {
			locks.Write = append(locks.Write, t.Name)
		} else {
			locks.Read = append(locks.Read, t.Name)
		}
	}
	return locks
}

// Event is news of a running task.
type Event struct {
	Task int64
	// Activity says what is going on, and Done of Total how far it has come. Total is zero
	// when it is not known.
	Activity    string
	Done, Total int
	// Notice is something that the user should be told now, such as a wait for a lock.
	Notice string
}

// Task is a running task.
type Task struct {
	ID int64
	// DB is pinned to one transaction in a dry run.
	DB     store.DB
	Model  *model.Model
	Writer *change.Writer
	Log    *Log
	DryRun bool

	spec     Spec
	held     store.Held
	started  time.Time
	resumed  bool
	recorder *txnlog.Recorder
	ticket   *Ticket
	// sequence numbers the rows of the journal.
	sequence atomic.Int64

	mu       sync.Mutex
	ids      idBlock
	steps    []*Step
	seen     map[string]uint64
	warnings []string
	stages   []Stage
}

// Work is what a task does.
type Work func(context.Context, *Task) error

// Run does work as a task. It returns a report whenever the task began, with an error too
// if it failed.
func Run(ctx context.Context, db store.DB, m *model.Model, spec Spec, work Work) (report *Report, err error) {
	log := &Log{options: spec.Log}
	t := &Task{Model: m, DryRun: spec.DryRun, spec: spec, Log: log, seen: map[string]uint64{}}
	ctx = t.takeTicket(ctx)
	held, err := db.Lock(ctx, spec.Reach.locks(), func(holder string) {
		t.notify(Event{Notice: "waiting for " + holder})
	})
	if err != nil {
		return nil, err
	}
	defer held.Release()
	db = traced(held, log)
	t.DB, t.held = db, held
	if spec.DryRun {
		tx, err := db.Begin(ctx, store.Write)
		if err != nil {
			return nil, err
		}
		defer tx.Rollback(ctx) //nolint:errcheck // Whatever happens, nothing was committed.
		t.DB = store.Pinned(tx)
	}
	if err := t.repeat(ctx, held.Recover, func() error { return t.begin(ctx) }); err != nil {
		return nil, err
	}
	if !spec.DryRun {
		t.DB = t.recorder.Watch(db)
	}
	defer t.close()
	failure := work(ctx, t)
	if t.ticket != nil && ctx.Err() == nil {
		failure = t.ticket.keep(ctx, failure)
	}
	if failure != nil && ctx.Err() != nil {
		failure = interruption(ctx)
	}
	if failure == nil && !spec.DryRun && len(spec.Reach.Write) > 0 {
		t.expireJournals(ctx)
	}
	t.writeDX(ctx)
	report, err = t.finish(context.WithoutCancel(ctx), failure)
	if failure != nil {
		return report, failure
	}
	return report, err
}

// ErrInterrupted is the error of a task whose context was cancelled.
var ErrInterrupted = errors.New("interrupted; the same command finishes the job")

// Final marks an error that running the command again would meet again, or that the user
// must mend first, so that its task is over and will not be resumed.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return finalError{err}
}

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

func (t *Task) begin(ctx context.Context) error {
	t.started = time.Now().UTC()
	return store.In(ctx, t.DB, store.Write, func(tx store.Tx) error {
		tables, err := schema.Check(ctx, tx, union(t.spec.Reach.Write, t.spec.Reach.Read))
		if err != nil {
			return err
		}
		if err := schema.CheckConstraints(ctx, tx, tables, t.spec.Reach.Write); err != nil {
			return err
		}
		t.Writer = &change.Writer{Tables: tables, Stamp: change.Stamp{Time: timestamp(t.started.Truncate(time.Second))}}
		if err := t.record(ctx, tx); err != nil {
			return err
		}
		if !t.DryRun {
			if t.recorder, err = txnlog.NewRecorder(ctx, tx, t.ID); err != nil {
				return err
			}
		}
		t.ids, err = t.reserve(ctx, tx, usualIDs)
		return err
	})
}

func (t *Task) close() {
	for _, step := range t.steps {
		step.outcomes.close()
		step.dropChosen()
	}
}

// Resuming reports whether the task is finishing one that was interrupted.
func (t *Task) Resuming() bool { return t.resumed }

// Warn notes something that did not stop the task, in its report and its log.
func (t *Task) Warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	t.mu.Lock()
	defer t.mu.Unlock()
	// Work that is tried again comes to the same warnings.
	if !slices.Contains(t.warnings, warning) {
		t.Log.Printf(Warnings, "%s", warning)
		t.warnings = append(t.warnings, warning)
	}
}

// WarnNow is Warn for what the user may want to stop the task for.
func (t *Task) WarnNow(format string, args ...any) {
	t.notify(Event{Notice: fmt.Sprintf(format, args...)})
	t.Warn(format, args...)
}

func (t *Task) notify(e Event) {
	if t.spec.Events != nil {
		e.Task = t.ID
		t.spec.Events(e)
	}
}

// FileBatch is the batch number of the task's nth file, from 0. It has 16 digits, so no
// IFB can reach it.
func (t *Task) FileBatch(n int) int64 { return firstFileBatch + int64(n)*fileBatchStride + t.ID }

const firstFileBatch, fileBatchStride int64 = 1e15, 1e12

const timestampLayout = "2006-01-02 15:04:05.999999"

func timestamp(t time.Time) value.Value { return value.Value(t.UTC().Format(timestampLayout)) }
