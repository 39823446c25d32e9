package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// awaitIdle returns once the worker has retired or ctx has ended. As nobody may be there to
// stop such a worker, it fails when the database stays out of reach.
func (w *worker) awaitIdle(ctx context.Context) (lost error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	patience := 3 * w.options.Silence
	answered := time.Now()
	w.every(ctx, beat, "look for tasks", func(ctx context.Context) error {
		look, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		retired, err := w.retireIfIdle(look)
		switch {
		case retired || ctx.Err() != nil:
			done()
		case err == nil:
			answered = time.Now()
		case time.Since(answered) >= patience:
			lost = fmt.Errorf("the database has been out of reach for %s: %w", patience, err)
			done()
		}
		return err
	})
	return lost
}

// retireIfIdle leaves the list of workers before its last look, so that whoever submits a
// task and then finds this worker listed can rely on it.
func (w *worker) retireIfIdle(ctx context.Context) (bool, error) {
	if err := w.filesRemain(); err != nil {
		return false, err
	}
	if open, err := w.entries.Lasting(ctx); err != nil || len(open) > 0 {
		return false, err
	}
	w.listing.Lock()
	defer w.listing.Unlock()
	if err := w.workers.Delete(ctx, w.ID); err != nil {
		return false, err
	}
	if open, err := w.entries.Lasting(ctx); err != nil || len(open) > 0 {
		return false, errors.Join(err, w.workers.Put(ctx, w.ID, w.Worker, w.options.Silence))
	}
	w.retired = true
	return true, nil
}

// filesRemain is needed as SQLite goes on answering from a file that has been removed.
func (w *worker) filesRemain() error {
	if w.shared.Path == "" {
		return nil
	}
	_, data := os.Stat(w.eim.Backend().Location)
	_, shared := os.Stat(w.shared.Path)
	return errors.Join(data, shared)
}
