package exporter

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"eim/internal/engine/lookup"
	"eim/internal/engine/scope"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// scan shelves the target's rows of the chosen records. It calls large once they fill a chunk.
func (p *plan) scan(ctx context.Context, records *shelf, large func()) error {
	t := p.target.rows
	q := store.Select{Table: t.Table, Columns: t.Columns, Borrowed: true}
	if d := p.from.Dialect(); p.IDs == nil {
		q.Where, q.OrderBy = scope.Search(d, p.Interface, p.Matches), order(t)
	} else {
		q.Where, q.By, q.Keys = scope.Where(d, p.Interface, p.Matches), t.Table.ID, p.IDs
	}
	count := 0
	err := p.from.Select(ctx, q, func(row value.Row) error {
		if count++; count == chunkRows {
			large()
		}
		return records.add(row)
	})
	return cmp.Or(err, records.end())
}

// order lists the columns that put a table's rows in order: its id or, without one, all that
// are read and that a database can compare.
func order(t *lookup.Table) []*model.Column {
	if len(t.Table.ID) > 0 {
		return t.Table.ID
	}
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *model.Column) bool {
		return c.Type.Kind == value.KindJSON || c.Type.Kind == value.KindOther
	})
}

// scanAndFetch sends the chunks of the chosen records. It completes them during the scan if a
// second connection can share the snapshot, and otherwise afterwards.
func (p *plan) scanAndFetch(ctx context.Context, out chan<- *chunk) (err error) {
	var begin store.Twin
	if sharer, ok := p.from.(store.Sharer); ok && p.IDs == nil {
		if begin, err = sharer.Share(ctx); err != nil {
			return err
		}
	}
	records := newShelf(len(p.target.rows.Columns))
	defer records.close()
	large, scanned := make(chan struct{}), make(chan struct{})
	var scanFailure error
	work, workCtx := errgroup.WithContext(ctx)
	work.Go(func() error {
		defer close(scanned)
		scanFailure = p.scan(workCtx, records, func() { close(large) })
		return scanFailure
	})
	work.Go(func() error {
		select {
		case <-large:
			if begin == nil {
				break
			}
			if twin := begin(workCtx, append(p.finder.Tables(), p.target.rows.Table)); twin != nil {
				defer twin.Rollback(ctx) //nolint:errcheck // It has written nothing.
				return p.fetchAll(workCtx, twin, records, out)
			}
		case <-scanned:
		}
		if <-scanned; scanFailure != nil {
			return scanFailure
		}
		return p.fetchAll(workCtx, p.from, records, out)
	})
	return work.Wait()
}
