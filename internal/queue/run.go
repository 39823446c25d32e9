package queue

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"eim"
	"eim/internal/store"
	"eim/internal/task"
)

// beat is how often a running task shares its progress, and looks whether it is cancelled.
const beat = 400 * time.Millisecond

// run is one worker's turn at one task.
type run struct {
	*worker
	entry entry
	// current is the database with the model that it held when the turn began.
	current *eim.DB
	outputs map[Output]*newFile

	mu     sync.Mutex
	latest Progress
}

// take does a turn. An error makes River give the same turn out again later.
func (w *worker) take(ctx context.Context, t turn) error {
	e, err := w.edit(ctx, t, func(e *entry) { e.Worker = w.ID })
	if errors.Is(err, errTurnOver) {
		return nil
	} else if err != nil {
		return err
	}
	w.log.Info("task started", "task", e.Task, "command", e.Command, "user", e.User)
	r := &run{worker: w, entry: e, outputs: map[Output]*newFile{}}
	report, failure := r.watch(ctx)

	interrupted := failure != nil && ctx.Err() != nil && !errors.Is(failure, task.ErrCancelled)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	switch {
	case errors.Is(failure, errTurnOver):
		return nil
	case interrupted:
		return w.putBack(ctx, t, failure, 0)
	case report == nil && errors.Is(failure, store.ErrTransient):
		return w.putBack(ctx, t, failure, 5*time.Second)
	case report != nil && report.State == task.Finished && !report.DryRun && failure != nil:
		// The work is done, and only its report could not be saved.
		return failure
	}
	if err := w.conclude(ctx, e, report, failure); err != nil {
		return err
	}
	ended, err := w.eim.Task(ctx, e.Task)
	if err != nil {
		return err
	}
	if e.LogFolder != "" {
		w.complain(ctx, "write the task's log", SaveLog(e.LogFolder, ended))
	}
	w.log.Info("task ended", "task", e.Task, "state", ended.State)
	if w.options.Ended != nil {
		w.options.Ended(&ended.Report)
	}
	return nil
}

func (w *worker) putBack(ctx context.Context, t turn, reason error, pause time.Duration) error {
	w.log.Info("task put back in the queue", "task", t.Task, "reason", reason)
	_, err := w.edit(ctx, t, func(e *entry) { e.Worker = "" })
	w.complain(ctx, "put the task back", err)
	return river.JobSnooze(pause)
}

// watch does the work, and stops it when the task is cancelled or given to another worker.
func (r *run) watch(ctx context.Context) (*eim.Report, error) {
	if r.entry.CancelledBy != "" {
		return nil, r.entry.cancellation()
	}
	ctx, stop := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop(nil)
	watcher.Go(func() {
		r.every(ctx, beat, "share a task's progress", func(ctx context.Context) error {
			e, err := r.edit(ctx, r.entry.turn(), func(e *entry) { e.Progress = r.progress() })
			if e.CancelledBy != "" {
				stop(e.cancellation())
			} else if errors.Is(err, errTurnOver) {
				stop(err)
			}
			return err
		})
	})
	report, err := r.do(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return report, err
}

func (e *entry) cancellation() error { return fmt.Errorf("%w by %s", task.ErrCancelled, e.CancelledBy) }

func (r *run) progress() Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest
}

func (r *run) hear(event eim.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest.Notice = event.Notice; event.Activity != "" {
		r.latest.Activity, r.latest.Done, r.latest.Total = event.Activity, event.Done, event.Total
	}
}

func (r *run) do(ctx context.Context) (report *eim.Report, err error) {
	defer func() {
		// A panic would meet every worker that tried again.
		if cause := recover(); cause != nil {
			r.log.Error("a task panicked", "task", r.entry.Task, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in eim stopped the task: %v", cause)
		}
	}()
	// The last worker may have died between the task's end and the entry's.
	if t, err := r.eim.Task(ctx, r.entry.Task); err != nil || t.State.Over() {
		return nil, err
	}
	if r.current, err = r.DB(ctx); err != nil {
		return nil, err
	}
	work := r.entry.Work.clone()
	p, err := work.plan(r.current.Model())
	if err != nil {
		return nil, err
	}
	release, err := p.openUploads(ctx, r.entry.Inputs)
	defer release()
	defer r.discardOutputs()
	if err := errors.Join(err, r.createOutputs(ctx, p)); err != nil {
		return nil, err
	}
	report, err = p.do(ctx, r)
	// A dry run takes no ticket.
	if ctx.Err() == nil && report != nil {
		err = errors.Join(err, r.keep(ctx, err))
	}
	return report, err
}

func (r *run) taskOptions() eim.TaskOptions {
	options := r.entry.Work.TaskOptions
	options.User, options.Events = r.entry.User, r.hear
	return options
}

// createOutputs starts the files that stay with the task.
func (r *run) createOutputs(ctx context.Context, p *plan) error {
	for role, out := range p.outputs {
		if out.kept() {
			f, err := createFile(ctx, r.entry.Folder, *out.name, r.entry.Keep)
			if err != nil {
				return err
			}
			*out.writer, r.outputs[role] = f, f
		}
	}
	return nil
}

func (r *run) discardOutputs() {
	for _, f := range r.outputs {
		f.content.Discard()
	}
	clear(r.outputs)
}

// keep publishes the files that were written. Rejects and results are whole even when the
// task failed, but an export is not.
func (r *run) keep(ctx context.Context, failure error) error {
	defer r.discardOutputs()
	kept := map[Output]File{}
	for role, f := range r.outputs {
		if role == Exported && (failure != nil || r.entry.Work.DryRun) || failure != nil && f.Size == 0 {
			continue
		}
		if err := r.commit(ctx, f); err != nil {
			return fmt.Errorf("cannot keep %s: %w", f.Name, err)
		}
		kept[role] = f.File
	}
	if len(kept) == 0 {
		return nil
	}
	_, err := r.edit(ctx, r.entry.turn(), func(e *entry) { e.Outputs = kept })
	return err
}
