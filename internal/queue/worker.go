package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"eim/internal/task"
)

// WorkerOptions tune a worker. A zero takes the default.
type WorkerOptions struct {
	// Tasks is the most that run at once: 2, or on SQLite, which has one writer, 1.
	Tasks int
	// Grace is how long running tasks may go on after the worker is told to stop. The next
	// worker resumes those that need longer.
	Grace time.Duration
	// Silence is how long the worker may go unheard before others take over its tasks.
	Silence time.Duration
	// UntilIdle stops the worker once no task is queued or running. It also fails the worker
	// once its database has been out of reach for three times Silence.
	UntilIdle bool
	// Ready, if set, is called when the worker has begun to take tasks.
	Ready func()
	// Ended, if set, hears of each task that the worker has ended.
	Ended func(*task.Report)
}

// The defaults of a worker.
const (
	DefaultGrace   = 10 * time.Second
	DefaultSilence = 20 * time.Second
)

// Worker is a process that takes tasks.
type Worker struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
}

// Process returns the host and the process id that the worker's id holds.
func (w Worker) Process() (host string, pid int) {
	host, rest, _ := strings.Cut(w.ID, ":")
	number, _, _ := strings.Cut(rest, ":")
	pid, _ = strconv.Atoi(number)
	return host, pid
}

// Workers lists the workers that have been heard lately.
func (q *Queue) Workers(ctx context.Context) ([]Worker, error) { return q.workers.List(ctx) }

type worker struct {
	*Queue
	Worker
	options WorkerOptions

	listing sync.Mutex
	// retired is set once the worker has left the list for want of tasks.
	retired bool
}

// Work takes tasks until ctx ends.
func (q *Queue) Work(ctx context.Context, options WorkerOptions) error {
	options.Tasks = cmp.Or(options.Tasks, min(2, q.db.Writers()))
	options.Grace = cmp.Or(options.Grace, DefaultGrace)
	options.Silence = cmp.Or(options.Silence, DefaultSilence)
	host, _ := os.Hostname()
	id := fmt.Sprintf("%.60s:%d:%s", host, os.Getpid(), strings.ToLower(rand.Text()[:6]))
	w := &worker{Queue: q, Worker: Worker{id, time.Now().UTC()}, options: options}
	client, err := w.newClient()
	if err != nil {
		return err
	}

	// The worker is announced before it takes a task, and until it has put down the last.
	if err := w.announce(ctx); err != nil {
		return err
	}
	alive, die := context.WithCancel(context.WithoutCancel(ctx))
	ctx, stop := context.WithCancel(ctx)
	var chores sync.WaitGroup
	defer func() {
		stop()
		die()
		chores.Wait()
		farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		w.complain(farewell, "leave the list of workers", q.workers.Delete(farewell, id))
	}()
	chores.Go(func() { w.every(alive, options.Silence/5, "send a heartbeat", w.announce) })
	if err := client.Start(ctx); err != nil {
		return err
	}
	chores.Go(func() { w.every(ctx, options.Silence/5, "look for abandoned tasks", (&rescuer{worker: w}).sweep) })
	chores.Go(func() { w.every(ctx, time.Second, "run the schedules", q.submitDue) })
	lost := make(chan error, 1)
	if options.UntilIdle {
		chores.Go(func() {
			lost <- w.awaitIdle(ctx)
			stop()
		})
	} else {
		lost <- nil
	}
	if options.Ready != nil {
		options.Ready()
	}
	<-client.Stopped()
	stop()
	return <-lost
}

func (w *worker) newClient() (riverClient, error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[turn]) error { return w.take(ctx, job.Args) }))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[cleanUp]) error { return w.cleanUp(ctx) }))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[feedBatch]) error { return w.exportBatch(ctx, job.Args) }))
	hourly := river.NewPeriodicJob(river.PeriodicInterval(time.Hour), func() (river.JobArgs, *river.InsertOpts) {
		return cleanUp{}, &river.InsertOpts{Queue: choreQueue, MaxAttempts: 1}
	}, &river.PeriodicJobOpts{RunOnStart: true})
	return w.pool.client(river.Config{
		ID: w.ID, Workers: workers, PeriodicJobs: []*river.PeriodicJob{hourly},
		Queues: map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: w.options.Tasks}, batchQueue: {MaxWorkers: w.options.Tasks},
			choreQueue: {MaxWorkers: 1, FetchPollInterval: time.Second},
		},
		// A LISTEN would stay on a pooler's connection when that goes to another client.
		PollOnly: true, FetchPollInterval: 200 * time.Millisecond,
		JobTimeout: -1, SoftStopTimeout: w.options.Grace, FetchCooldown: 10 * time.Millisecond,
	})
}

func (w *worker) announce(ctx context.Context) error {
	w.listing.Lock()
	defer w.listing.Unlock()
	if w.retired {
		return nil
	}
	return w.workers.Put(ctx, w.ID, w.Worker, w.options.Silence)
}

// every does a chore now and then at each interval, until ctx ends.
func (q *Queue) every(ctx context.Context, interval time.Duration, purpose string, chore func(context.Context) error) {
	for ticks := time.Tick(interval); ctx.Err() == nil; {
		q.complain(ctx, purpose, chore(ctx))
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

func (q *Queue) complain(ctx context.Context, purpose string, err error) {
	if err != nil && ctx.Err() == nil {
		q.log.Warn("cannot "+purpose, "error", err)
	}
}

// riverLog passes on River's warnings and errors.
func (q *Queue) riverLog() *slog.Logger { return slog.New(warningsOnly{q.log.Handler()}) }

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
