package queue

import (
	"context"
	"errors"
	"strconv"
	"time"

	"eim/internal/auth"
	"eim/internal/serverdb"
	"eim/internal/store"
	"eim/internal/task"
)

// entry is what the queue knows of a task. It lasts for ever while the task is open, and as
// long as its files once it is closed.
type entry struct {
	Task    int64  `json:"task"`
	Command string `json:"command"`
	User    string `json:"user"`
	// Role is the user's, when the task was submitted.
	Role auth.Role `json:"role"`
	Work Work      `json:"work"`
	// Schedule names the schedule that submitted the task.
	Schedule string `json:"schedule,omitempty"`
	// Inputs are the uploads that Work names, by their references.
	Inputs map[string]storedFile `json:"inputs,omitempty"`
	// Folder is where Outputs go, and Keep is how long they stay.
	Folder  string          `json:"folder"`
	Keep    time.Duration   `json:"keep"`
	Outputs map[Output]File `json:"outputs,omitempty"`
	// LogFolder, if set, gets a copy of the log.
	LogFolder string `json:"log_folder,omitempty"`

	// FeedRun and FeedBatches let a later turn go on with a bulk load that is planned.
	FeedRun     int64 `json:"feed_run,omitempty"`
	FeedBatches int   `json:"feed_batches,omitempty"`

	Turn int `json:"turn"`
	// Worker is empty until a worker has claimed this turn.
	Worker      string   `json:"worker,omitempty"`
	Progress    Progress `json:"progress,omitzero"`
	CancelledBy string   `json:"cancelled_by,omitempty"`
	Closed      bool     `json:"closed,omitempty"`
}

// errTurnOver reports an entry that is closed, or has gone to a later turn.
var errTurnOver = errors.New("the task's turn is over")

func key(task int64) string { return strconv.FormatInt(task, 10) }

func (e *entry) turn() turn { return turn{e.Task, e.Turn} }

// edit changes the entry of a turn, unless that is over.
func (q *Queue) edit(ctx context.Context, t turn, edit func(*entry)) (entry, error) {
	e, err := q.entries.Change(ctx, key(t.Task), func(e *entry) (time.Duration, error) {
		if e.Closed || e.Turn != t.Turn {
			return 0, errTurnOver
		}
		if edit(e); e.Closed {
			return e.Keep, nil
		}
		return serverdb.Forever, nil
	})
	if errors.Is(err, serverdb.ErrNotFound) {
		err = errTurnOver
	}
	return e, err
}

// conclude closes an entry, and records the task's end unless the task has done so itself.
// The report may be nil.
func (q *Queue) conclude(ctx context.Context, e entry, report *task.Report, failure error) error {
	if report == nil {
		sofar, err := q.eim.Task(ctx, e.Task)
		if err != nil {
			return err
		}
		report = &sofar.Report
	}
	report.Task, report.Command, report.User, report.State = e.Task, e.Command, e.User, task.Finished
	report.Error, report.DryRun = "", e.Work.DryRun
	if failure != nil {
		report.State, report.Error = task.Failed, failure.Error()
	}
	if errors.Is(failure, task.ErrCancelled) {
		report.State = task.Cancelled
	}
	err := q.write(ctx, func(tx store.Tx) error { return task.Conclude(ctx, tx, report) })
	if err != nil && !errors.Is(err, task.ErrOver) {
		return err
	}
	_, err = q.edit(ctx, e.turn(), func(e *entry) { e.Closed, e.Progress = true, Progress{} })
	if errors.Is(err, errTurnOver) {
		return nil
	}
	return err
}

// write waits for as long as another task keeps a SQLite database busy.
func (q *Queue) write(ctx context.Context, work func(store.Tx) error) error {
	for {
		err := store.In(ctx, q.db, store.Write, work)
		if !errors.Is(err, store.ErrTransient) || q.db.Writers() > 1 || ctx.Err() != nil {
			return err
		}
	}
}
