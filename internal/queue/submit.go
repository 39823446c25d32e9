package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"eim"
	"eim/internal/auth"
	"eim/internal/serverdb"
	"eim/internal/store"
	"eim/internal/task"
)

// Submit queues work as a task of the user's, if the user's role allows all that it asks.
func (q *Queue) Submit(ctx context.Context, user auth.User, work Work) (Task, error) {
	return q.SubmitLogged(ctx, user, work, "")
}

// admit checks work, and returns its entry, which has no number yet.
func (q *Queue) admit(ctx context.Context, user auth.User, work Work) (entry, *plan, error) {
	e := entry{User: user.Name, Role: user.Role, Work: work.clone(), Folder: q.options.Files, Keep: q.options.Keep, Inputs: map[string]storedFile{}}
	e.Work.User = ""
	if err := user.Need(auth.Operator, "starting a task"); err != nil {
		return e, nil, err
	}
	db, err := q.DB(ctx)
	if err != nil {
		return e, nil, err
	}
	p, err := e.Work.plan(db.Model())
	if err != nil {
		return e, nil, err
	}
	// Paths are judged before anything is read from them.
	if err := q.admitFiles(ctx, user, p, &e); err != nil {
		return e, nil, err
	}
	if err := inspect(ctx, db, p, e); err != nil {
		return e, nil, err
	}
	if p.privileged != "" {
		err = user.Need(auth.Admin, p.privileged)
	}
	return e, p, err
}

func (q *Queue) admitFiles(ctx context.Context, user auth.User, p *plan, e *entry) error {
	place := func(location *string) (string, error) {
		if err := user.Need(auth.Admin, "a path on the server or a storage URL, in place of an upload or a plain name,"); err != nil && *location != "" {
			return "", err
		}
		return settle(location)
	}
	e.Command = p.command
	for _, in := range p.inputs {
		var f storedFile
		var err error
		if strings.HasPrefix(*in.name, uploadPrefix) {
			f, err = q.renew(ctx, user, *in.name, e.Work.Run != nil)
			e.Inputs[f.ID] = f
		} else {
			f.Name, err = place(in.name)
		}
		if err != nil {
			return err
		}
		e.Command += " " + f.Name
	}
	if e.Work.DryRun {
		e.Command += " --dry-run"
	}
	for _, out := range p.outputs {
		var err error
		if out.kept() {
			err = checkName(*out.name)
		} else if *out.name != "" {
			_, err = place(out.name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func inspect(ctx context.Context, db *eim.DB, p *plan, e entry) error {
	if p.inspect == nil {
		return nil
	}
	release, err := p.openUploads(ctx, e.Inputs)
	defer release()
	if err != nil {
		return err
	}
	return p.inspect(ctx, db, e.User)
}

// openUploads gives the request the names and the content of its uploads, until release.
func (p *plan) openUploads(ctx context.Context, uploads map[string]storedFile) (release func(), err error) {
	var undo []func()
	release = func() {
		for _, restore := range undo {
			restore()
		}
	}
	for _, in := range p.inputs {
		if f, uploaded := uploads[*in.name]; uploaded {
			content, err := f.open(ctx)
			if err != nil {
				return release, err
			}
			*in.name, *in.reader = f.Name, content
			undo = append(undo, func() {
				content.Close()
				*in.name, *in.reader = f.ID, nil
			})
		}
	}
	return release, nil
}

// Turns that are new wait behind those that were rescued.
const (
	rescuedPriority = 1
	usualPriority   = 2
)

// enqueueTimeout bounds the time from a task's number to its entry.
const enqueueTimeout = time.Minute

func (q *Queue) enqueue(ctx context.Context, e entry) (int64, error) {
	err := q.write(ctx, func(tx store.Tx) (err error) {
		e.Task, err = task.Reserve(ctx, tx, e.Command, e.User)
		return err
	})
	if err != nil {
		return 0, err
	}
	// The task has its number, so a caller that gives up now must not leave it half made.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), enqueueTimeout)
	defer cancel()
	if err := q.entries.Put(ctx, key(e.Task), e, serverdb.Forever); err != nil {
		return 0, errors.Join(err, q.conclude(ctx, e, nil, fmt.Errorf("it could not be queued: %w", err)))
	}
	// If this fails, a worker finds the entry without a job, and gives it one.
	_, err = q.client.Insert(ctx, e.turn(), &river.InsertOpts{Priority: usualPriority})
	q.complain(ctx, "hand a task to the workers", err)
	return e.Task, nil
}

// Cancel stops a task for good. One that is running stops within moments, and keeps what it
// has committed, which can be undone.
func (q *Queue) Cancel(ctx context.Context, user auth.User, id int64) (Task, error) {
	if err := user.Need(auth.Operator, "cancelling a task"); err != nil {
		return Task{}, err
	}
	t, err := q.Task(ctx, id)
	if err != nil {
		return t, err
	}
	e, err := q.entries.Change(ctx, key(id), func(e *entry) (time.Duration, error) {
		if e.Closed || t.State.Over() {
			return 0, ErrOver
		}
		e.CancelledBy = user.Name
		return serverdb.Forever, nil
	})
	switch missing := errors.Is(err, ErrNotFound); {
	case errors.Is(err, ErrOver), missing && t.State.Over():
		return t, fmt.Errorf("cannot cancel task %d: %w", id, ErrOver)
	case missing && t.State != task.Queued:
		return t, fmt.Errorf("cannot cancel task %d: %w", id, ErrNotOurs)
	case missing:
		e = entry{Task: id, Command: t.Command, User: t.User, CancelledBy: user.Name}
	case err != nil:
		return t, err
	}
	workers, err := q.Workers(ctx)
	if err != nil {
		return t, err
	}
	if !lists(workers, e.Worker) {
		// If another task keeps SQLite busy, the worker that takes this one records its end.
		brief, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		q.complain(brief, "record a cancelled task", q.conclude(brief, e, nil, e.cancellation()))
	}
	return q.Task(ctx, id)
}
