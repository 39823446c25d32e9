// Package sqlite is the store on a SQLite file.
//
// It calls SQLite's C interface, as modernc.org/sqlite translates it to Go, and not
// database/sql, which allocates for every value and turns dates into time.Time.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"eim/internal/store"
)

// Settings of each connection, and of a database that eim creates. A negative cache size
// is in KiB, and the allocator takes about twice as much.
var (
	// FAST blanks deleted values in the pages that are written anyway; a purge sees to the rest.
	writerSettings = []string{
		"PRAGMA foreign_keys = ON", "PRAGMA secure_delete = FAST", "PRAGMA cache_size = -40960", "PRAGMA wal_autocheckpoint = " + longestLog,
	}
	readerSettings   = []string{"PRAGMA foreign_keys = ON", "PRAGMA query_only = ON", "PRAGMA cache_size = -8192"}
	databaseSettings = []string{"PRAGMA page_size = 8192", "PRAGMA journal_mode = WAL"}
)

var errClosed = errors.New("the database is closed")

type db struct {
	path string
	// turn is held for the life of each write transaction.
	turn         chan struct{}
	ids          store.Counter
	checkpointer checkpointer

	mu     sync.Mutex
	idle   map[store.Mode][]*conn
	closed bool
}

// Open opens the database at path. With create, it makes one where there is none.
func Open(ctx context.Context, path string, create bool) (store.DB, error) {
	file, err := locate(path, create)
	if err != nil {
		return nil, err
	}
	d := &db{path: file, turn: make(chan struct{}, 1), idle: map[store.Mode][]*conn{}}
	c, err := d.take(ctx, store.Write)
	if err != nil {
		return nil, err
	}
	if info, failure := os.Stat(file); failure == nil && create && info.Size() == 0 {
		err = c.await(ctx, databaseSettings...)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	d.put(c, store.Write)
	return d, nil
}

type missingError struct{ path string }

func (e missingError) Error() string {
	return fmt.Sprintf("there is no database at %s; check the path, or run `eim init` to create it", e.path)
}

func (missingError) Unwrap() error { return store.ErrNoTable }

// locate returns the file's one true path, so that every process finds the same lock, and
// SQLite takes no name for a URI or for a database in memory.
func locate(path string, create bool) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && create:
		err = createPrivate(path)
	case errors.Is(err, fs.ErrNotExist):
		return "", missingError{path}
	case err == nil && !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file; give the path of a SQLite database", path)
	}
	if err != nil {
		return "", fmt.Errorf("cannot open the database: %w", err)
	}
	file, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", fmt.Errorf("cannot open the database: %w", err)
	}
	return filepath.Abs(file)
}

// createPrivate never opens a file that exists, as closing it would drop SQLite's locks.
func createPrivate(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

func (d *db) Writers() int           { return 1 }
func (d *db) Dialect() store.Dialect { return dialect{} }

func (d *db) Begin(ctx context.Context, mode store.Mode) (store.Tx, error) {
	t, err := d.begin(ctx, mode)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (d *db) begin(ctx context.Context, mode store.Mode) (*tx, error) {
	// A snapshot dates from its first read.
	begin := []string{"BEGIN", "SELECT 1 FROM sqlite_schema LIMIT 1"}
	if mode == store.Write {
		begin = []string{"BEGIN IMMEDIATE"}
		select {
		case d.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	s := &session{db: d, mode: mode}
	var err error
	if s.conn, err = d.take(ctx, mode); err == nil {
		err = s.conn.await(ctx, begin...)
	}
	if err != nil {
		s.end()
		return nil, err
	}
	return &tx{session: s}, nil
}

func (d *db) Alone(ctx context.Context, q store.Query, each store.Each) (int64, error) {
	c, err := d.take(ctx, store.Write)
	if err != nil {
		return 0, err
	}
	defer c.close()
	defer c.interruptOn(ctx)()
	return (&tx{session: &session{db: d, conn: c}}).query(q, each)
}

// take returns an idle connection, or a new one.
func (d *db) take(ctx context.Context, mode store.Mode) (*conn, error) {
	d.mu.Lock()
	closed, idle := d.closed, d.idle[mode]
	if last := len(idle) - 1; last >= 0 {
		defer d.mu.Unlock()
		d.idle[mode] = idle[:last]
		return idle[last], nil
	}
	d.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	c, err := connect(d.path)
	if err != nil {
		return nil, err
	}
	settings := writerSettings
	if mode == store.Snapshot {
		settings = readerSettings
	}
	if err := c.await(ctx, settings...); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// put takes a connection back. Closing one rolls back whatever it has left open.
func (d *db) put(c *conn, mode store.Mode) {
	const mostIdle = 2
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed || c.inTransaction() || len(d.idle[mode]) == mostIdle {
		c.close()
		return
	}
	d.idle[mode] = append(d.idle[mode], c)
}

// Close leaves each open transaction its connection until it ends.
func (d *db) Close() error {
	d.checkpointer.running.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, idle := range d.idle {
		for _, c := range idle {
			c.close()
		}
	}
	d.closed, d.idle = true, nil
	return nil
}
