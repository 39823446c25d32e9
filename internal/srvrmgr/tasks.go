package srvrmgr

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strconv"
	"time"

	"eim"
	"eim/internal/auth"
	"eim/internal/ifb"
	"eim/internal/queue"
)

// admin is who gives a command. Whoever can open the database can do all that an admin may.
func (s *session) admin(name string) auth.User {
	name = cmp.Or(name, s.User)
	if own, err := user.Current(); err == nil {
		name = cmp.Or(name, own.Username)
	}
	return auth.User{Name: name, Role: auth.Admin}
}

// submit queues the task that a command asks for, and sees that it has a worker.
func (s *session) submit(ctx context.Context, c command) (t queue.Task, o order, err error) {
	if o, err = orderOf(c.settings); err != nil {
		return t, o, err
	}
	if o.job.File, err = findConfig(cmp.Or(o.job.File, eim.DefaultJob)); err != nil {
		return t, o, err
	}
	if t, err = s.enqueue(ctx, o); err != nil {
		return t, o, codedError{processFailed, err}
	}
	if err := s.ensureWorker(ctx); err != nil {
		return t, o, codedError{processFailed, fmt.Errorf("task %d is queued, but %w", t.Task, err)}
	}
	return t, o, nil
}

func (s *session) enqueue(ctx context.Context, o order) (t queue.Task, err error) {
	if s.DefaultDB {
		job := o.job
		if header, err := job.Header(ctx); err != nil || header.Connect != "" {
			return t, cmp.Or(err, errors.New("the job has a CONNECT, so it does not run on the default database; set EIM_DB"))
		}
	}
	if o.job.Directory, err = os.Getwd(); err != nil {
		return t, err
	}
	if o.job.SHA256, err = sumOf(o.job.File); err != nil {
		return t, err
	}
	if err := s.joinQueue(ctx); err != nil {
		return t, err
	}
	return s.queue.SubmitLogged(ctx, s.admin(o.options.User), queue.Work{Run: &o.job, TaskOptions: o.options}, o.logDir)
}

// sumOf pins a job. The queue cannot keep a copy, as the file may hold a password.
func sumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, io.LimitReader(file, ifb.MaxFileBytes))
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

func (s *session) startTask(ctx context.Context, c command) error {
	t, _, err := s.submit(ctx, c)
	if err != nil {
		return err
	}
	return s.printTasks(c, t)
}

func (s *session) runTask(ctx context.Context, c command) error {
	t, o, err := s.submit(ctx, c)
	if err != nil {
		return err
	}
	id := t.Task
	if t, err = s.await(ctx, id); ctx.Err() != nil {
		return errors.Join(ctx.Err(), s.abandon(ctx, id))
	}
	if err == nil && o.logDir != "" {
		// The worker does so too, but the caller may look for the log before it has.
		err = queue.SaveLog(o.logDir, &t.TaskEntry)
	}
	if err != nil {
		return codedError{processFailed, err}
	}
	fmt.Fprintln(s)
	s.PrintReport(s, &t.Report)
	if failure := failureOf(t); failure != "" {
		return codedError{processFailed, fmt.Errorf("task %d exited with error: %s", id, failure)}
	}
	fmt.Fprintf(s, "\nTask %d completed successfully.\n", id)
	return nil
}

// await returns a task when it is over. If its worker dies meanwhile, it starts another.
func (s *session) await(ctx context.Context, id int64) (queue.Task, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t, err := s.queue.Wait(ctx, id, func(t queue.Task) {
		if t.Notice == queue.NoWorker {
			if err := s.ensureWorker(ctx); err != nil {
				stop(err)
			}
		}
	})
	return t, cmp.Or(context.Cause(ctx), err)
}

// abandon stops the task of a "run task" that was interrupted.
func (s *session) abandon(ctx context.Context, id int64) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_, err := s.queue.Cancel(ctx, s.admin(""), id)
	return err
}

func (s *session) stopTask(ctx context.Context, c command) error {
	id, err := taskNumber(c.operand)
	if err != nil {
		return err
	}
	if err := s.joinQueue(ctx); err != nil {
		return err
	}
	if _, err := s.queue.Cancel(ctx, s.admin(""), id); err != nil {
		return err
	}
	t, err := s.await(ctx, id)
	if err != nil {
		return err
	}
	return s.printTasks(c, t)
}

func taskNumber(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("a task is named by its number")
	}
	return id, nil
}
