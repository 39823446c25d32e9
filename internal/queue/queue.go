// Package queue runs tasks in the background, on any number of workers.
//
// A task has one number from Submit to its report. Its row in the task table says how it
// stands, an entry here holds what it is to do and how far it has come, and a River job
// hands it to a worker. The roles' rules are kept here too, so that every way in obeys them.
package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/riverqueue/river"

	"eim"
	"eim/internal/serverdb"
	"eim/internal/storage"
	"eim/internal/store"
)

var (
	// ErrNotFound marks a task, file or schedule that does not exist, or has expired.
	ErrNotFound = serverdb.ErrNotFound
	// ErrOver reports a task that cannot be cancelled, as it has ended.
	ErrOver = errors.New("the task has ended")
	// ErrNotOurs reports a task that cannot be cancelled, as a command is running it.
	ErrNotOurs = errors.New("a command started the task, not the queue; stop that command")
)

// invalidf reports work that cannot be done as it is asked.
func invalidf(format string, args ...any) error {
	return &eim.OptionError{Err: fmt.Errorf(format, args...)}
}

// DefaultKeep is how long uploads and result files stay.
const DefaultKeep = 7 * 24 * time.Hour

// Options qualify a queue. A zero takes the default.
type Options struct {
	// Files is the folder or storage URL for the uploads and result files of the tasks that
	// this process submits. Workers learn it from each task.
	Files string
	// Keep is how long those files stay after their last use.
	Keep time.Duration
	// Log hears of tasks that start and end, and of trouble.
	Log *slog.Logger
}

// Queue is the queue of one database. It is safe for concurrent use.
type Queue struct {
	eim     *eim.DB
	db      store.DB
	shared  *serverdb.DB
	pool    *riverPool
	client  riverClient
	options Options
	log     *slog.Logger
	records
}

// records are what the queue keeps in the shared state.
type records struct {
	entries   serverdb.Collection[entry]
	workers   serverdb.Collection[Worker]
	files     serverdb.Collection[storedFile]
	schedules serverdb.Collection[recurrence]
}

func recordsOf(shared *serverdb.DB) records {
	return records{
		serverdb.Of[entry](shared, "task"), serverdb.Of[Worker](shared, "worker"),
		serverdb.Of[storedFile](shared, "file"), serverdb.Of[recurrence](shared, "schedule"),
	}
}

// Open opens db's queue, and creates its tables the first time.
func Open(ctx context.Context, db *eim.DB, options Options) (*Queue, error) {
	backend := db.Backend()
	shared, err := serverdb.Open(ctx, backend.Store, backend.Location)
	if err != nil {
		return nil, err
	}
	options.Keep = cmp.Or(options.Keep, DefaultKeep)
	q := &Queue{
		eim: db, db: backend.Store, shared: shared, options: options, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		records: recordsOf(shared),
	}
	if err := q.open(ctx, backend); err != nil {
		return nil, errors.Join(err, q.Close())
	}
	return q, nil
}

func (q *Queue) open(ctx context.Context, backend eim.Backend) (err error) {
	if q.options.Files, err = q.filesLocation(); err != nil {
		return err
	}
	if q.pool, err = q.openRiver(ctx, backend); err != nil {
		return err
	}
	if err := q.shared.Extend(ctx, riverObjects, func() error { return q.pool.migrate(ctx) }); err != nil {
		return err
	}
	q.client, err = q.pool.client(river.Config{})
	return err
}

// filesLocation is absolute, as workers have working directories of their own.
func (q *Queue) filesLocation() (string, error) {
	switch location := q.options.Files; {
	case storage.IsURL(location):
		return location, storage.Check(location)
	case location != "":
		return filepath.Abs(location)
	case q.shared.Path != "":
		return filepath.Join(filepath.Dir(q.shared.Path), "files"), nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for uploads (%w); name one with --files", err)
	}
	return filepath.Join(cache, "eim", "files", q.shared.Name), nil
}

// Close leaves the database itself open.
func (q *Queue) Close() error {
	if q.pool != nil {
		q.pool.close()
	}
	return q.shared.Close()
}

// DB returns the database, with the model that it holds now. It is not to be closed.
func (q *Queue) DB(ctx context.Context) (*eim.DB, error) { return q.eim.Latest(ctx) }

// Shared returns the store for what else servers must remember.
func (q *Queue) Shared() *serverdb.DB { return q.shared }
