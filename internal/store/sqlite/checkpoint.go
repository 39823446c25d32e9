package sqlite

import (
	"context"
	"sync"

	lib "modernc.org/sqlite/lib"

	"eim/internal/store"
)

// The write-ahead log is copied to the database once it has gained checkpointPages, which is
// SQLite's own rule, but beside the next transaction and not before it. A log that is never idle
// cannot start over, so at longestLog SQLite has the writer do that itself.
const (
	checkpointPages = 1000
	longestLog      = "32768"
)

// checkpointer runs one checkpoint at a time, on a connection of its own.
type checkpointer struct {
	mu      sync.Mutex
	pages   int
	busy    bool
	running sync.WaitGroup
}

// committed is told of each transaction that a writer has committed.
func (d *db) committed(writer *conn) {
	k := &d.checkpointer
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.pages += writer.pagesWritten(); k.pages >= checkpointPages && !k.busy {
		k.busy = true
		k.running.Go(func() {
			for k.due() {
				d.checkpoint()
			}
		})
	}
}

func (k *checkpointer) due() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.busy = k.pages >= checkpointPages; k.busy {
		k.pages = 0
	}
	return k.busy
}

// checkpoint reports no failure: the log still holds every page, and a later one copies them.
func (d *db) checkpoint() {
	if c, err := d.take(context.Background(), store.Snapshot); err == nil {
		_ = c.exec("PRAGMA wal_checkpoint(PASSIVE)")
		d.put(c, store.Snapshot)
	}
}

// pagesWritten counts those since the last call.
func (c *conn) pagesWritten() int { return c.status(lib.SQLITE_DBSTATUS_CACHE_WRITE, true) }
