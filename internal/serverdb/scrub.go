package serverdb

import (
	"context"
	"errors"
	"time"

	"eim/internal/store"
	"eim/internal/task"
)

// Scrub leaves nothing of deleted records in the files of a second database, which is small enough
// to write anew. It reports whether a reader prevented that.
func (d *DB) Scrub(ctx context.Context) (kept bool, err error) {
	if d.Path == "" {
		return false, nil
	}
	for deadline := time.Now().Add(store.LongWait); ; time.Sleep(20 * time.Millisecond) {
		_, err := d.db.Alone(ctx, store.Query{SQL: "VACUUM"}, nil)
		switch {
		case err == nil:
			return task.EmptyWAL(ctx, d.db)
		case !errors.Is(err, store.ErrTransient):
			return false, err
		case time.Now().After(deadline):
			return true, nil
		}
	}
}
