package importer

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// connection lets several goroutines take turns at one transaction.
type connection struct {
	mu sync.Mutex
	tx store.Tx
}

func (c *connection) use(work func(store.Tx) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return work(c.tx)
}

func (c *connection) Select(ctx context.Context, q store.Select, each store.Each) error {
	return c.use(func(tx store.Tx) error { return tx.Select(ctx, q, each) })
}

func (c *connection) Estimate(ctx context.Context, t *model.Table) (rows int64, err error) {
	err = c.use(func(tx store.Tx) error {
		rows, err = tx.Estimate(ctx, t)
		return err
	})
	return rows, err
}

func (c *connection) Respell(ctx context.Context, column *model.Column, values []value.Value) (spelt []value.Value, err error) {
	err = c.use(func(tx store.Tx) error {
		spelt, err = tx.Respell(ctx, column, values)
		return err
	})
	return spelt, err
}

// begin does all that comes before the first chunk. Only --create-missing writes.
func (im *importer) begin(ctx context.Context, conn *connection) (*survey, error) {
	if err := im.recallRenamed(ctx, conn); err != nil {
		return nil, err
	}
	for created := false; ; created = true {
		if err := im.readPicklists(ctx, conn); err != nil {
			return nil, err
		}
		s, err := im.survey(ctx, conn)
		if err != nil || created || len(im.creators) == 0 {
			return s, err
		}
		if err := im.createMissing(ctx, conn, s); err != nil {
			return nil, err
		}
		im.forget()
	}
}

// runIn imports the whole batch in one transaction.
func (im *importer) runIn(ctx context.Context, conn *connection) error {
	s, err := im.begin(ctx, conn)
	if err != nil {
		return err
	}
	return im.load(ctx, conn, slices.Concat(s.cut(1)...))
}

// runInParts imports the batch in several transactions, on several connections if it can.
func (im *importer) runInParts(ctx context.Context) error {
	var s *survey
	var indexes []model.Index
	begin := func(tx store.Tx) (err error) {
		if s, err = im.begin(ctx, &connection{tx: tx}); err == nil {
			indexes, err = s.postponable(ctx, tx)
		}
		return err
	}
	var err error
	if len(im.creators) > 0 {
		err = im.step.In(ctx, begin)
	} else {
		err = store.In(ctx, im.step.DB, store.Snapshot, begin)
	}
	if err != nil {
		return err
	}
	im.step.Postpone(ctx, indexes)
	lanes := im.lanes()
	return im.loadAll(ctx, s.cut(lanes), lanes)
}

// lanes is 1 where the order of writes could matter in ways that the survey cannot see.
func (im *importer) lanes() int {
	for _, t := range im.tables {
		table := t.model()
		keyLacksOwner := t.mapping.Owner != nil &&
			(len(table.Unique) > 0 || len(table.Key) > 0 && !t.mapping.Owner.Columns[0].InKey())
		if keyLacksOwner || im.hasFiles || im.step.Writer.Reactive(table) || im.process.TransactionSQL != nil {
			return 1
		}
	}
	return min(im.step.DB.Writers(), cmp.Or(im.tuning.Lanes, max(2, runtime.GOMAXPROCS(0))))
}

func (im *importer) loadAll(ctx context.Context, transactions [][]*chunk, lanes int) error {
	group, running := errgroup.WithContext(ctx)
	free := make(chan struct{}, lanes)
	for _, chunks := range transactions {
		select {
		case free <- struct{}{}:
		case <-running.Done():
			return cmp.Or(group.Wait(), ctx.Err())
		}
		group.Go(func() error {
			err := im.commit(running, chunks)
			if err != nil {
				return err
			}
			<-free
			if before := chunks[0].previous; before != nil {
				err = await(running, before.committed)
			}
			for i := 0; err == nil && i < len(chunks); i++ {
				close(chunks[i].committed)
			}
			return err
		})
	}
	return group.Wait()
}

func await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// commit writes chunks in one transaction, once those that they need are committed.
func (im *importer) commit(ctx context.Context, chunks []*chunk) error {
	for _, c := range chunks {
		if needed := c.needsCommitted(chunks[0]); needed != nil {
			if err := await(ctx, needed.committed); err != nil {
				return err
			}
		}
	}
	return im.step.In(ctx, func(tx store.Tx) error { return im.load(ctx, &connection{tx: tx}, chunks) })
}

// prepared is a chunk that is ready to be written, and the arena that it lives in.
type prepared struct {
	work  *work
	plan  *plan
	arena *value.Arena
}

// load writes chunks in order, and prepares each while the one before is written.
func (im *importer) load(ctx context.Context, conn *connection, chunks []*chunk) error {
	ready := make(chan prepared)
	// Statements run under ctx, not running: cancelling one would cost the transaction.
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(ready)
		for _, c := range chunks {
			if c.after != nil && c.after.first >= chunks[0].first {
				if err := await(running, c.after.applied); err != nil {
					return err
				}
			}
			arena := im.arenas.Take()
			w, p, err := im.prepare(ctx, conn, c, arena)
			if err != nil {
				return err
			}
			select {
			case ready <- prepared{w, p, arena}:
			case <-running.Done():
				return running.Err()
			}
		}
		return nil
	})
	group.Go(func() error { return im.writeAll(ctx, conn, ready) })
	return group.Wait()
}

func (im *importer) writeAll(ctx context.Context, conn *connection, ready <-chan prepared) error {
	series := im.step.Series(conn.tx)
	// packing holds the rows whose journal the series is still at work on.
	packing := im.arenas.Take()
	for next := range ready {
		if !im.careful && !im.hasFiles && len(next.plan.set) > 0 {
			next.plan.series, next.arena, packing = series, packing, next.arena
		}
		if err := im.write(ctx, next.work, next.plan); err != nil {
			return err
		}
		im.arenas.Give(next.arena)
		close(next.work.applied)
	}
	defer im.arenas.Give(packing)
	return conn.use(func(store.Tx) error { return series.Finish(ctx) })
}
