package feed

import (
	"context"
	"errors"
	"fmt"

	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Bulk exports the named categories of an engine whole, or without names all of them, from one
// snapshot. It takes the place of any run that is unfinished.
func (f Feeds) Bulk(ctx context.Context, engine string, categories ...string) (r *Run, err error) {
	err = f.alone(ctx, engine, func(s *session) (err error) {
		r, err = s.bulk(ctx, categories)
		return err
	})
	return r, err
}

func (s *session) bulk(ctx context.Context, categories []string) (*Run, error) {
	r, views, err := s.beginBulk(ctx, categories)
	if err != nil {
		return nil, err
	}
	all := make([]sent, len(views))
	err = txnlog.View(ctx, s.DB, s.Model, func(log *txnlog.Snapshot) error {
		for i, v := range views {
			r.Categories[i].Position = log.Head
			all[i] = loaded(v, log.Head)
			out := s.batches(ctx, r, v, 0)
			err := v.read(ctx, log.Tx, nil, func(k key, row value.Row) error {
				all[i].add(k)
				return out.add(row)
			})
			if err == nil {
				err = s.deleteFormer(ctx, log.Tx, v, all[i].pages, out)
			}
			if err = out.close(err); err != nil {
				return fmt.Errorf("category %s: %w", v.name, err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, s.failBulk(ctx, r, err)
	}
	return r, s.commit(ctx, r, all)
}

// beginBulk claims an empty folder, and keeps the log from a purge.
func (s *session) beginBulk(ctx context.Context, categories []string) (*Run, []*view, error) {
	views, err := s.views(categories...)
	if err != nil {
		return nil, nil, err
	}
	r := s.newRun(Bulk)
	err = s.write(ctx, func(tx store.Tx) error {
		for _, v := range views {
			r.Categories = append(r.Categories, Covered{Name: v.name, Columns: v.header()})
			if err := v.checkModel(ctx, tx); err != nil {
				return fmt.Errorf("category %s: %w", v.name, err)
			}
			h := s.holdings[fold(v.name)]
			h.Category, h.Unfinished = v.name, true
			if err := errors.Join(s.hold(ctx, tx, h), s.reader(v.name).Hold(ctx, tx)); err != nil {
				return err
			}
		}
		return s.dropPlan(ctx, tx)
	})
	if err == nil && s.last != nil {
		err = s.clear(ctx, r)
	}
	if err == nil && s.last == nil || errors.Is(err, errForeignRun) {
		err = s.passOthers(ctx, r)
	}
	if err == nil {
		err = s.write(ctx, func(tx store.Tx) error { return s.save(ctx, tx, r) })
	}
	return r, views, err
}

func (s *session) failBulk(ctx context.Context, r *Run, cause error) error {
	s.abandon(ctx, r)
	r.State, r.Ended, r.Error, r.Files = Failed, now(), string(textOf(cause)), []File{}
	ctx = context.WithoutCancel(ctx)
	return errors.Join(cause, s.write(ctx, func(tx store.Tx) error { return s.save(ctx, tx, r) }))
}

// loaded is a category that a bulk load has yet to add its records to.
func loaded(v *view, at txnlog.Position) sent {
	return sent{holding{Category: v.name, Shape: v.shape, Types: v.types()}, at, keySet{}}
}

func (c *sent) add(k key) {
	c.pages.add(k)
	c.Records++
}

// batches writes a bulk run's files, numbered on from a batch.
func (s *session) batches(ctx context.Context, r *Run, v *view, batch int) *series {
	return &series{limit: s.BatchSize, files: &r.Files, create: func() (*fileWriter, error) {
		batch++
		return s.createFile(ctx, r, v, batch)
	}}
}

// deleteFormer sends as deleted the members that a bulk load no longer has. So a consumer that
// only ever applies rows is right after it too.
func (s *session) deleteFormer(ctx context.Context, tx store.Tx, v *view, current keySet, out *series) error {
	return s.members(v.name).each(ctx, tx, nil, func(n int, former page) error {
		for _, k := range former.without(current[n]) {
			if err := out.add(v.deletion(k)); err != nil {
				return err
			}
		}
		return nil
	})
}
