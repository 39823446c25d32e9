package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"eim"
	"eim/internal/auth"
	"eim/internal/serverdb"
	"eim/internal/task"
)

// Progress is how far a running task has come.
type Progress struct {
	Activity string `json:"activity,omitempty"`
	// Total is zero when it is not known.
	Done  int `json:"done"`
	Total int `json:"total"`
	// Notice becomes the task's.
	Notice string `json:"notice,omitempty"`
}

// Task is a task of the history, with what the queue knows of it.
type Task struct {
	eim.TaskEntry
	// Notice says what a task that is not over is waiting for.
	Notice   string    `json:"notice,omitempty"`
	Progress *Progress `json:"progress,omitempty"`
	Worker   string    `json:"worker,omitempty"`
	// Work and Files are there until the task's files expire.
	Work  *Work           `json:"work,omitempty"`
	Files map[Output]File `json:"files,omitempty"`
}

// NoWorker is the notice of a task that nobody is there to run.
const NoWorker = "no worker is running; start `eim worker` or `eim serve`"

// cutShort is the notice of a task whose server died between numbering it and storing its work.
const cutShort = "its submission was cut short, so it will never run; cancel it, and submit it again"

// Task returns one task, whether the queue or a command started it.
func (q *Queue) Task(ctx context.Context, id int64) (Task, error) {
	// Files are listed before a task is over, so read in this order it never lacks them.
	recorded, err := q.eim.Task(ctx, id)
	if err != nil {
		return Task{}, err
	}
	tasks, err := q.complete(ctx, []eim.TaskEntry{*recorded})
	if err != nil {
		return Task{}, err
	}
	return tasks[0], nil
}

// Tasks lists up to limit tasks, newest first. If before is not zero, it starts below that id.
func (q *Queue) Tasks(ctx context.Context, limit int, before int64) ([]Task, error) {
	recorded, err := q.eim.Tasks(ctx, limit, before)
	if err != nil {
		return nil, err
	}
	return q.complete(ctx, recorded)
}

// Standing adds what the queue knows to those tasks of the history that are not over, and
// marks those that were killed. It creates no queue where there is none.
func Standing(ctx context.Context, db *eim.DB, recorded ...eim.TaskEntry) ([]Task, error) {
	tasks, err := withQueue(ctx, db, recorded)
	if err != nil {
		return nil, err
	}
	return tasks, markKilled(ctx, db, tasks)
}

func withQueue(ctx context.Context, db *eim.DB, recorded []eim.TaskEntry) ([]Task, error) {
	tasks := make([]Task, len(recorded))
	for i, r := range recorded {
		tasks[i].TaskEntry = r
	}
	if !slices.ContainsFunc(recorded, func(r eim.TaskEntry) bool { return !r.State.Over() }) {
		return tasks, nil
	}
	shared, err := serverdb.Find(ctx, db.Backend().Store, db.Backend().Location)
	if shared == nil {
		return tasks, err
	}
	defer shared.Close()
	return recordsOf(shared).complete(ctx, recorded)
}

func (all records) complete(ctx context.Context, recorded []eim.TaskEntry) ([]Task, error) {
	keys := make([]string, len(recorded))
	for i, r := range recorded {
		keys[i] = key(r.Task)
	}
	found, err := all.entries.Some(ctx, keys)
	if err != nil {
		return nil, err
	}
	entries := map[int64]*entry{}
	for _, e := range found {
		entries[e.Task] = &e
	}
	workers, err := all.workers.List(ctx)
	tasks := make([]Task, len(recorded))
	for i, r := range recorded {
		if tasks[i].TaskEntry = r; r.Statuses == nil {
			tasks[i].Statuses = map[eim.Status]int{}
		}
		if e := entries[r.Task]; e != nil {
			tasks[i].complete(e, workers)
		} else if r.State == task.Queued && time.Since(r.Started) > enqueueTimeout {
			tasks[i].Notice = cutShort
		}
	}
	return tasks, err
}

func (t *Task) complete(e *entry, workers []Worker) {
	t.Work, t.Files, t.DryRun = &e.Work, e.Outputs, e.Work.DryRun
	if t.State.Over() {
		return
	}
	// The record lags: it says queued while a file is read, and running after a worker died.
	t.Error, t.Resumable = "", false
	switch {
	case lists(workers, e.Worker):
		t.State, t.Worker, t.Notice = task.Running, e.Worker, e.Progress.Notice
		t.Progress = &Progress{Activity: e.Progress.Activity, Done: e.Progress.Done, Total: e.Progress.Total}
	case len(workers) == 0:
		t.State, t.Notice = task.Queued, NoWorker
	case t.State != task.Queued:
		t.State, t.Notice = task.Queued, "its worker has stopped, and another will resume it"
	}
	if e.CancelledBy != "" {
		t.Notice = "being cancelled by " + e.CancelledBy
	}
}

// Wait returns a task once it is over. If ctx ends first, it returns the task as it last
// stood, with the context's error. Seen, if not nil, is shown the task at each look.
func (q *Queue) Wait(ctx context.Context, id int64, seen func(Task)) (Task, error) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		look, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		t, err := q.Task(look, id)
		cancel()
		if err != nil || t.State.Over() || t.State == task.Interrupted {
			return t, err
		}
		if seen != nil {
			seen(t)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return t, ctx.Err()
		}
	}
}

// OpenOutput reads a file that a task made.
func (q *Queue) OpenOutput(ctx context.Context, id int64, output Output) (File, io.ReadCloser, error) {
	e, err := q.entries.Get(ctx, key(id))
	f, made := e.Outputs[output]
	if errors.Is(err, ErrNotFound) || err == nil && !made {
		return f, nil, fmt.Errorf("the %s file of task %d is %w; the task is not over, did not ask for one, or its files have expired", output, id, ErrNotFound)
	} else if err != nil {
		return f, nil, err
	}
	// A task's own files are for everybody who can see the task.
	return q.OpenFile(ctx, auth.User{Role: auth.Viewer}, f.ID)
}

// Load is how busy a queue is.
type Load struct {
	Queued  int      `json:"queued"`
	Running int      `json:"running"`
	Workers []Worker `json:"workers"`
}

// Load counts the tasks that are not over, and lists the workers.
func (q *Queue) Load(ctx context.Context) (Load, error) {
	open, err := q.entries.Lasting(ctx)
	workers, failure := q.Workers(ctx)
	load := Load{Workers: workers}
	for _, e := range open {
		if lists(workers, e.Worker) {
			load.Running++
		} else {
			load.Queued++
		}
	}
	return load, cmp.Or(err, failure)
}
