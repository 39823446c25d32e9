package sqlite

import (
	"context"
	"time"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"eim/internal/model"
	"eim/internal/store"
)

const twinPatience = 100 * time.Millisecond

// Share gives a twin only if nothing has been committed since this snapshot began.
func (t *tx) Share(ctx context.Context) (store.Twin, error) {
	if t.mode != store.Snapshot || t.savepoint != "" {
		return nil, nil
	}
	var mark string
	err := t.do(ctx, func() (err error) {
		mark, err = t.conn.snapshotMark()
		return err
	})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, _ []*model.Table) store.Tx {
		// Without a write-ahead log, a writer that waits for the sharer keeps new readers out.
		ctx, stop := context.WithTimeout(ctx, twinPatience)
		defer stop()
		twin, err := t.db.begin(ctx, store.Snapshot)
		if err != nil {
			return nil
		}
		if own, err := twin.conn.snapshotMark(); err != nil || own != mark {
			_ = twin.Rollback(ctx)
			return nil
		}
		return twin
	}, nil
}

// snapshotMark tells the connection's snapshot from any other that is open. It is empty if the
// write-ahead log is, or there is none; the database file cannot change under such a reader.
func (c *conn) snapshotMark() (string, error) {
	name, handleAt := c.arena+pointerSize, c.arena
	copy(libc.GoBytes(name, len("main\x00")), "main\x00")
	switch code := lib.Xsqlite3_snapshot_get(c.tls, c.handle, name, handleAt); code {
	case lib.SQLITE_ERROR:
		return "", nil
	case lib.SQLITE_OK:
		handle := libc.AtomicLoadPUintptr(handleAt)
		defer lib.Xsqlite3_snapshot_free(c.tls, handle)
		return string(libc.GoBytes(handle, len(lib.Tsqlite3_snapshot{}.Fhidden))), nil
	default:
		return "", c.failure(code)
	}
}
