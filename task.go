package eim

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os/user"
	"strings"

	"eim/internal/job"
	"eim/internal/task"
)

type (
	// Report is what a task did.
	Report = task.Report
	// StepReport is what one process did with one batch.
	StepReport = task.StepReport
	// Cause is a group of rows with the same problem.
	Cause = task.Cause
	// Change counts the rows written in one base table.
	Change = task.Change
	// RowChange is one base row that a dry run would write.
	RowChange = task.RowChange
	// Event is news of a running task.
	Event = task.Event
	// Status says what happened to a row.
	Status = job.Status
)

// ErrInterrupted is the error of a task whose context was cancelled. The same requests resume it.
var ErrInterrupted = task.ErrInterrupted

// TaskOptions apply to a task as a whole.
type TaskOptions struct {
	// DryRun gives the same statuses and counts, and keeps nothing.
	DryRun bool `json:"dry_run,omitempty" yaml:"dry_run"`
	// NoUndo keeps no old values, so the task cannot be undone.
	NoUndo bool `json:"no_undo,omitempty" yaml:"no_undo"`
	// User is shown in the history. It defaults to the user of this process.
	User string `json:"user,omitempty" yaml:"user"`

	// LogLevel runs from 0 to 5, and defaults to the preference log-level. The flags add
	// their lines to the task's log whatever the level.
	LogLevel   *int `json:"log_level,omitempty" yaml:"log_level"`
	ErrorFlags int  `json:"error_flags,omitempty" yaml:"error_flags"`
	SQLFlags   int  `json:"sql_flags,omitempty" yaml:"sql_flags"`
	TraceFlags int  `json:"trace_flags,omitempty" yaml:"trace_flags"`

	// ResumeKey narrows what counts as the same task, to one job of a queue for instance.
	ResumeKey string `json:"-" yaml:"-"`
	// Events, if set, hears of progress. It is called from several goroutines.
	Events func(Event) `json:"-" yaml:"-"`
}

const highestLogLevel = 5

// Check reports an option that is out of its range.
func (o TaskOptions) Check() error {
	if o.LogLevel != nil && (*o.LogLevel < 0 || *o.LogLevel > highestLogLevel) {
		return badOption("--log-level runs from 0 to %d", highestLogLevel)
	}
	if min(o.ErrorFlags, o.SQLFlags, o.TraceFlags) < 0 {
		return badOption("--error-flags, --sql-flags and --trace-flags cannot be negative")
	}
	return nil
}

// Request is something that a task can do, such as an [ImportRequest].
type Request interface {
	// prepare checks the request and reads its input, without writing to the database. It
	// fills in w, whose resources are released even if it fails.
	prepare(ctx context.Context, db *DB, w *work) error
}

// work is a request that is ready to run.
type work struct {
	// command says what was asked, for the history. It holds no password.
	command string
	// key is the digest of the options and the input.
	key   string
	reach task.Reach
	run   task.Work
	// after, if set, writes the files that tell what run did. It follows a failed run too.
	after func() error

	// rows counts those of the input file, and processes are those of an IFB job.
	rows      int
	processes []*job.Process

	// place is the work's position in its task, and numbers the batch of its file. Work
	// that has parts moves it on.
	place int
	// traceFlags adds to those of the task.
	traceFlags int
	// dryRun, user and events are those of the TaskOptions.
	dryRun  bool
	user    string
	events  func(Event)
	closers []func()
}

// onClose releases something when the task is over, or will not start.
func (w *work) onClose(release func()) { w.closers = append(w.closers, release) }

func (w *work) close() {
	for _, release := range w.closers {
		release()
	}
}

func (w *work) do(ctx context.Context, t *task.Task) error {
	err := w.run(ctx, t)
	if w.after == nil {
		return err
	}
	if ctx.Err() != nil {
		// Without its files the task is not finished, even if all its rows are in.
		return cmp.Or(err, ctx.Err())
	}
	return errors.Join(err, w.after())
}

// Do runs requests in order, as one task. It checks them all and reads their files before it
// writes anything. It returns a report whenever the task began, and an error too if it failed.
//
// If the same requests, on the same input, were interrupted before, it finishes that task.
func (db *DB) Do(ctx context.Context, o TaskOptions, requests ...Request) (*Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	works := make([]*work, len(requests))
	place := 0
	for i, r := range requests {
		works[i] = &work{place: place, dryRun: o.DryRun, user: o.User, events: o.Events}
		defer works[i].close()
		if err := r.prepare(ctx, db, works[i]); err != nil {
			return nil, err
		}
		place = works[i].place + 1
	}
	return db.runTask(ctx, o, works...)
}

// runTask runs prepared works in order, until one fails.
func (db *DB) runTask(ctx context.Context, o TaskOptions, works ...*work) (*Report, error) {
	log, err := db.logOptions(ctx, o)
	if err != nil {
		return nil, err
	}
	spec := task.Spec{
		User: cmp.Or(o.User, currentUser()), DryRun: o.DryRun, NoUndo: o.NoUndo, Events: o.Events,
		Log: log,
	}
	var commands, keys []string
	for _, w := range works {
		commands, keys = append(commands, w.command), append(keys, w.key)
		spec.Reach = spec.Reach.Add(w.reach)
		spec.Log.TraceFlags |= w.traceFlags
	}
	spec.Docking = db.docking()
	spec.Command = strings.Join(commands, "; ")
	spec.ResumeKey = digest(keys, o.NoUndo, o.ResumeKey)
	return task.Run(ctx, db.store, db.model, spec, func(ctx context.Context, t *task.Task) error {
		for _, w := range works {
			if err := w.do(ctx, t); err != nil {
				return err
			}
		}
		return nil
	})
}

// digest sums up plain data for a resume key.
func digest(parts ...any) string {
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(parts); err != nil {
		panic(err) // Only a type that JSON cannot hold gets here.
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

func currentUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return ""
}
