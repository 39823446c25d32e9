package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"modernc.org/libc"
	_ "modernc.org/sqlite" // Importing the driver prepares the library for some platforms.
	lib "modernc.org/sqlite/lib"

	"eim/internal/store"
)

const (
	// patience is how long a connection waits for another program's lock.
	patience = 30 * time.Second
	// cacheBudget bounds the text of the statements that a connection keeps prepared. A
	// statement takes about a hundred times as much memory as its text.
	cacheBudget = 256 << 10
	arenaSize   = 1 << 20
	pointerSize = 8
)

// conn is one connection, which runs one statement at a time. Every uintptr in it points
// to memory that Go's collector does not manage.
type conn struct {
	path   string
	tls    *libc.TLS
	handle uintptr

	// arena holds the text that is bound to the current statement, in its first used bytes.
	arena uintptr
	used  int

	cache     map[string]*stmt
	cacheSize int

	// catalogue describes tables as they are at catalogueVersion of the schema. committedVersion
	// is one that was seen before its transaction had run any plain SQL.
	catalogue                          map[string]*tableFacts
	catalogueVersion, committedVersion int64
}

func connect(path string) (*conn, error) {
	c := &conn{path: path, tls: libc.NewTLS(), cache: map[string]*stmt{}}
	c.arena = libc.Xmalloc(c.tls, arenaSize)
	name, err := libc.CString(path)
	if err != nil || c.arena == 0 {
		c.close()
		return nil, errors.New("out of memory")
	}
	defer libc.Xfree(c.tls, name)
	const flags = lib.SQLITE_OPEN_READWRITE | lib.SQLITE_OPEN_NOMUTEX | lib.SQLITE_OPEN_EXRESCODE
	code := lib.Xsqlite3_open_v2(c.tls, name, c.arena, flags, 0)
	c.handle = libc.AtomicLoadPUintptr(c.arena)
	if code != lib.SQLITE_OK {
		defer c.close()
		return nil, c.failure(code)
	}
	// Without a stable planner, binding new values can prepare a statement all over again.
	lib.Xsqlite3_db_config(c.tls, c.handle, lib.SQLITE_DBCONFIG_ENABLE_QPSG, libc.VaList(c.arena, int32(1), uintptr(0)))
	return c, nil
}

func (c *conn) close() {
	c.forget()
	lib.Xsqlite3_close_v2(c.tls, c.handle)
	libc.Xfree(c.tls, c.arena)
	c.tls.Close()
}

// prepare returns the statement for sql, which is good until the next call.
func (c *conn) prepare(sql string) (*stmt, error) {
	c.used = 0
	if s := c.cache[sql]; s != nil {
		return s, nil
	}
	if c.cacheSize > cacheBudget {
		c.forget()
	}
	text, err := libc.CString(sql)
	if err != nil {
		return nil, err
	}
	defer libc.Xfree(c.tls, text)
	handle, rest, err := c.compile(text)
	if err != nil {
		return nil, err
	}
	if next, _, err := c.compile(rest); handle == 0 || next != 0 || err != nil {
		lib.Xsqlite3_finalize(c.tls, handle)
		lib.Xsqlite3_finalize(c.tls, next)
		return nil, errors.New("give exactly one SQL statement")
	}
	s := &stmt{conn: c, handle: handle}
	c.cache[sql] = s
	c.cacheSize += len(sql)
	return s, nil
}

// compile prepares the first statement of text. The handle is zero if there is none.
func (c *conn) compile(text uintptr) (handle, rest uintptr, err error) {
	handleAt, restAt := c.arena, c.arena+pointerSize
	if code := lib.Xsqlite3_prepare_v3(c.tls, c.handle, text, -1, lib.SQLITE_PREPARE_PERSISTENT, handleAt, restAt); code != lib.SQLITE_OK {
		return 0, 0, c.failure(code)
	}
	return libc.AtomicLoadPUintptr(handleAt), libc.AtomicLoadPUintptr(restAt), nil
}

func (c *conn) discard(sql string) {
	c.cache[sql].reset()
	lib.Xsqlite3_finalize(c.tls, c.cache[sql].handle)
	delete(c.cache, sql)
	c.cacheSize -= len(sql)
}

func (c *conn) forget() {
	for sql := range c.cache {
		c.discard(sql)
	}
}

func (c *conn) exec(sql string) error {
	s, err := c.prepare(sql)
	if err != nil {
		return err
	}
	_, err = s.run(nil, nil)
	return err
}

// await runs statements that take a lock, and tries each again while the database is busy.
// SQLite's own busy timeout would sleep through a cancellation.
func (c *conn) await(ctx context.Context, statements ...string) error {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; len(statements) > 0; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		switch err := c.exec(statements[0]); {
		case err == nil:
			statements = statements[1:]
		case !errors.Is(err, store.ErrTransient) || time.Now().After(deadline):
			return err
		default:
			time.Sleep(pause)
			pause = min(2*pause, 20*time.Millisecond)
		}
	}
	return nil
}

// interruptOn stops the connection's statements once ctx is cancelled, until stop is called.
func (c *conn) interruptOn(ctx context.Context) (stop func()) {
	stopped := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		tls := libc.NewTLS()
		defer tls.Close()
		// An interruption that falls between two statements is lost, so it is repeated.
		for {
			lib.Xsqlite3_interrupt(tls, c.handle)
			select {
			case <-stopped:
				return
			case <-time.After(time.Millisecond):
			}
		}
	})
	return func() {
		if !unwatch() {
			stopped <- struct{}{}
		}
	}
}

func (c *conn) inTransaction() bool { return lib.Xsqlite3_get_autocommit(c.tls, c.handle) == 0 }

// owesForeignKeys reports whether a deferred foreign key is violated now.
func (c *conn) owesForeignKeys() bool { return c.status(lib.SQLITE_DBSTATUS_DEFERRED_FKS, false) != 0 }

// status reads one of the connection's counters.
func (c *conn) status(counter int32, reset bool) int {
	current, highest := c.arena, c.arena+pointerSize
	lib.Xsqlite3_db_status(c.tls, c.handle, counter, current, highest, libc.Bool32(reset))
	return int(libc.AtomicLoadPInt32(current))
}

// failure turns the result code of the last call into one of the store's errors.
func (c *conn) failure(code int32) error {
	message := libc.GoString(lib.Xsqlite3_errmsg(c.tls, c.handle))
	switch code & 0xff {
	case lib.SQLITE_CONSTRAINT, lib.SQLITE_MISMATCH, lib.SQLITE_TOOBIG:
		duplicate := code == lib.SQLITE_CONSTRAINT_UNIQUE || code == lib.SQLITE_CONSTRAINT_PRIMARYKEY || code == lib.SQLITE_CONSTRAINT_ROWID
		return &store.Refusal{Message: message, Duplicate: duplicate}
	case lib.SQLITE_BUSY, lib.SQLITE_PROTOCOL: // The second is a race for a WAL's locks that was lost again and again.
		return fmt.Errorf("%w: another program keeps %s locked", store.ErrTransient, c.path)
	case lib.SQLITE_NOTADB:
		return fmt.Errorf("%s is not a SQLite database; check the path", c.path)
	case lib.SQLITE_CANTOPEN, lib.SQLITE_READONLY, lib.SQLITE_CORRUPT, lib.SQLITE_FULL, lib.SQLITE_IOERR:
		return fmt.Errorf("%s: %s", c.path, message)
	}
	if table, missing := strings.CutPrefix(message, "no such table: "); missing {
		return fmt.Errorf("%w: %s", store.ErrNoTable, table)
	}
	return errors.New(message)
}
