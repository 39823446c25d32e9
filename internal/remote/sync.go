package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Sync brings a copy up to date, in one transaction.
func (s *Source) Sync(ctx context.Context, name string) (Result, error) {
	return s.update(ctx, name, func(n *node, r *replica, box outbox, to sink) error {
		// The copy is held before the snapshot is taken, so no other sync can be ahead of it.
		return txnlog.View(ctx, s.DB, s.Model, func(snapshot *txnlog.Snapshot) error {
			// An application may have changed its tables, and the copy would then differ unseen.
			adopted := slices.DeleteFunc(slices.Clone(s.Model.Tables), func(t *model.Table) bool { return !t.Adopted })
			if _, err := schema.Check(ctx, snapshot.Tx, adopted); err != nil {
				return err
			}
			if !box.limited {
				if _, err := box.route(ctx, snapshot, r.state.Position); err != nil {
					return err
				}
			}
			if err := box.deliver(s.Model, r, to); err != nil || !box.limited {
				return err
			}
			return limit(ctx, snapshot, n, r, to)
		})
	})
}

// limit takes a limited copy up to a snapshot.
func limit(ctx context.Context, s *txnlog.Snapshot, n *node, r *replica, to sink) error {
	l, err := newLimiter(s, n, r, to)
	if err != nil {
		return err
	}
	after := r.state.Position
	r.state.Position = s.Head
	return changed(ctx, s, after, func(t *model.Table, ids keys) error { return l.follow(ctx, t, ids) })
}

// Apply gives a copy one file from its outbox. One that it has had changes nothing.
func (s *Source) Apply(ctx context.Context, name, path string) (Result, error) {
	return s.update(ctx, name, func(_ *node, r *replica, box outbox, to sink) error { return box.apply(s.Model, r, path, to) })
}

// update runs work on a copy, and then tells the log how far it is.
func (s *Source) update(ctx context.Context, name string, work func(*node, *replica, outbox, sink) error) (Result, error) {
	n, err := s.node(ctx, name)
	if err != nil {
		return Result{}, err
	}
	result, used := Result{Name: n.Name}, outbox{}
	err = s.inCopy(ctx, n, func(r *replica, box outbox) error {
		err := work(n, r, box, result.counting(r.sink(ctx)))
		result.Position, used = r.state.Position, box
		return err
	})
	if err == nil {
		err = store.In(ctx, s.DB, store.Write, func(tx store.Tx) error { return n.reader().Advance(ctx, tx, result.Position) })
	}
	if err == nil {
		err = used.clear(result.Position)
	}
	switch {
	case errors.Is(err, txnlog.ErrNeedsBulk):
		return Result{}, fmt.Errorf("the copy %s %w; run `eim remote extract %[1]s`", n.Name, err)
	case err != nil:
		return Result{}, fmt.Errorf("the copy %s: %w", n.Name, err)
	}
	return result, nil
}

// inCopy runs work in one transaction of a copy that holds its last extract.
func (s *Source) inCopy(ctx context.Context, n *node, work func(*replica, outbox) error) error {
	var box outbox
	err := store.In(ctx, s.DB, store.Snapshot, func(tx store.Tx) (err error) {
		if _, err = s.cursor(ctx, tx, n); err == nil {
			box, err = s.outbox(ctx, tx, n)
		}
		return err
	})
	if err != nil {
		return err
	}
	db, err := connect.Open(ctx, n.Location, connect.Options{Schema: n.Schema})
	if errors.Is(err, store.ErrNoTable) {
		return fmt.Errorf("%w: there is no database at %s", txnlog.ErrNeedsBulk, n.Location)
	} else if err != nil {
		return err
	}
	defer db.Close()
	return inReplica(ctx, db, func(r *replica) error {
		if r.state == nil || r.state.Extract != n.Extract {
			return fmt.Errorf("%w: %s does not hold its last extract", txnlog.ErrNeedsBulk, n.Location)
		}
		return work(r, box)
	})
}

func (o outbox) apply(m *model.Model, r *replica, path string, to sink) error {
	file, err := txnlog.OpenFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	switch at := r.state.Position; {
	case file.Extract != r.state.Extract:
		return fmt.Errorf("%s was not written for this copy, or is older than its last extract", path)
	case file.Through <= at:
		return nil
	case !o.fits(file.After, at):
		return fmt.Errorf("%s follows position %d, and the copy is at %d", path, file.After, at)
	}
	r.state.Position = file.Through
	m = &model.Model{Tables: append(slices.Clip(m.Tables), borrowed)}
	return file.Each(func(_ txnlog.Summary, entries []txnlog.Entry) error {
		for _, e := range entries {
			if err := replay(m, &e, to); err != nil {
				return fmt.Errorf("cannot apply %s: %w", path, err)
			}
		}
		return nil
	})
}

func replay(m *model.Model, e *txnlog.Entry, to sink) error {
	columns, err := e.Resolve(m)
	if err != nil {
		return err
	}
	t := columns[0].Table
	if !slices.Equal(columns, map[txnlog.Code][]*model.Column{txnlog.Replace: change.IDFirst(t), txnlog.DeleteSet: t.ID}[e.Code]) {
		return value.ErrDamaged
	}
	var rows []value.Row
	err = e.Each(func(before, after value.Row) error {
		rows = append(rows, slices.Concat(before, after))
		return nil
	})
	if err != nil {
		return err
	}
	return to(e.Code, columns, rows)
}
