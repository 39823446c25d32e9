package remote

import (
	"context"
	"errors"

	"eim/internal/model"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Route fills the outbox of each copy that can be synced, and returns the new files. It changes no copy.
func (s *Source) Route(ctx context.Context) (paths []string, err error) {
	var limited []*node
	err = txnlog.View(ctx, s.DB, s.Model, func(snapshot *txnlog.Snapshot) error {
		all, err := readNodes(ctx, snapshot.Tx)
		if err != nil {
			return err
		}
		for _, n := range all {
			box, err := s.outbox(ctx, snapshot.Tx, n)
			if err != nil {
				return err
			}
			var path string
			at, err := s.cursor(ctx, snapshot.Tx, n)
			if err == nil && !box.limited {
				path, err = box.route(ctx, snapshot, at)
			} else if err == nil {
				if _, at, err = box.waiting(at); at < snapshot.Head {
					limited = append(limited, n)
				}
			}
			if err != nil && !errors.Is(err, txnlog.ErrNeedsBulk) {
				return err
			}
			if path != "" {
				paths = append(paths, path)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, n := range limited {
		if path := s.rehearse(ctx, n); path != "" {
			paths = append(paths, path)
		}
	}
	return paths, ctx.Err()
}

// route adds a file with what neither a whole copy at a position nor its outbox holds, if anything.
func (o outbox) route(ctx context.Context, s *txnlog.Snapshot, at txnlog.Position) (path string, err error) {
	if err := s.Check(ctx, at, s.Model.Tables); err != nil {
		return "", err
	}
	_, after, err := o.waiting(at)
	if err != nil {
		return "", err
	}
	return o.add(after, s.Head, func(to sink) error {
		return changed(ctx, s, after, func(t *model.Table, ids keys) error { return send(ctx, s.Tx, t, ids, nil, to) })
	})
}

var errRehearsed = errors.New("the sync was only a rehearsal")

// rehearse routes for a limited copy, whose needs depend on what it holds: it syncs the copy,
// records that in a file, and rolls back. If it cannot, it returns no path, and holds up no other
// copy; the next Sync does the same work, and reports the cause.
func (s *Source) rehearse(ctx context.Context, n *node) (path string) {
	_ = s.inCopy(ctx, n, func(r *replica, box outbox) error {
		copied := r.sink(ctx)
		if err := box.deliver(s.Model, r, copied); err != nil {
			return err
		}
		return txnlog.View(ctx, s.DB, s.Model, func(snapshot *txnlog.Snapshot) error {
			added, err := box.add(r.state.Position, snapshot.Head, func(filed sink) error {
				return limit(ctx, snapshot, n, r, func(code txnlog.Code, columns []*model.Column, rows []value.Row) error {
					return errors.Join(filed(code, columns, rows), copied(code, columns, rows))
				})
			})
			if err != nil {
				return err
			}
			path = added
			return errRehearsed
		})
	})
	return path
}
