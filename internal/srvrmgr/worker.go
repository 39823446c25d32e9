package srvrmgr

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"eim/internal/queue"
)

// joinQueue is put off until a command needs it, as it creates the queue's tables.
func (s *session) joinQueue(ctx context.Context) (err error) {
	if s.queue == nil {
		s.queue, err = queue.Open(ctx, s.DB, queue.Options{})
	}
	return err
}

// ensureWorker returns once a worker is listed, or has already done all that was queued.
func (s *session) ensureWorker(ctx context.Context) error {
	if err := s.joinQueue(ctx); err != nil {
		return err
	}
	if found, err := s.hasWorker(ctx); found || err != nil {
		return err
	}
	worker, err := s.Worker()
	if err == nil {
		worker.SysProcAttr = detached()
		err = worker.Start()
	}
	if err != nil {
		return fmt.Errorf("no worker could be started: %w", err)
	}
	ended := make(chan struct{})
	s.workerEnded = ended
	var failure error
	go func() {
		failure = worker.Wait()
		close(ended)
	}()
	for {
		select {
		case <-ended:
			if failure != nil {
				return fmt.Errorf("the worker ended with %w; `eim worker --until-idle` shows why", failure)
			}
			return nil
		case <-time.After(20 * time.Millisecond):
			if found, err := s.hasWorker(ctx); found || err != nil {
				return err
			}
		}
	}
}

// hasWorker passes over a worker of this host that was killed a moment ago, and is still listed.
func (s *session) hasWorker(ctx context.Context) (bool, error) {
	workers, err := s.queue.Workers(ctx)
	here, _ := os.Hostname()
	return slices.ContainsFunc(workers, func(w queue.Worker) bool {
		host, pid := w.Process()
		return host != here || alive(pid)
	}), err
}

// lingering bounds the wait for a worker that found another task just as it was to end.
const lingering = 5 * time.Second

// leaveQueue waits for the session's worker if that has nothing more to do, so that a script
// can go on to copy or drop the database.
func (s *session) leaveQueue(ctx context.Context) error {
	if s.queue == nil {
		return nil
	}
	if load, err := s.queue.Load(ctx); err == nil && s.workerEnded != nil && load.Queued == 0 && !s.leftRunning(ctx, load) {
		select {
		case <-s.workerEnded:
		case <-time.After(lingering):
		case <-ctx.Done():
		}
	}
	return s.queue.Close()
}

// leftRunning looks at the tasks, as the queue's count includes one that has only just ended.
func (s *session) leftRunning(ctx context.Context, load queue.Load) bool {
	if load.Running == 0 {
		return false
	}
	tasks, err := s.queue.Tasks(ctx, listedTasks, 0)
	return err != nil || slices.ContainsFunc(tasks, func(t queue.Task) bool { return t.Worker != "" })
}
