package feed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"eim/internal/model"
	"eim/internal/storage"
	"eim/internal/store"
	"eim/internal/value"
)

// Apply stores the engines of a configuration, all or none, and leaves any others as they are.
// An engine keeps its cursors, but loses the categories that it no longer lists.
func (f Feeds) Apply(ctx context.Context, c Config) (err error) {
	if len(c.Engines) == 0 {
		return errNoEngines
	}
	engines := map[value.Value]Engine{}
	for _, e := range c.Engines {
		if _, twice := engines[e.id()]; twice {
			return fmt.Errorf("there are two engines named %s", e.Name)
		}
		if engines[e.id()], err = e.settled(f.Model); err != nil {
			return err
		}
	}
	ids := slices.Sorted(maps.Keys(engines))
	for _, id := range ids {
		held, err := f.lock(ctx, string(id), "")
		if err != nil {
			return err
		}
		defer held.Release()
	}
	return f.write(ctx, func(tx store.Tx) error {
		all, err := listEngines(ctx, tx)
		if err != nil {
			return err
		}
		before, after := map[value.Value]*stored{}, slices.Collect(maps.Values(engines))
		for _, e := range all {
			if _, replaced := engines[e.id()]; !replaced {
				after = append(after, e.Engine)
			}
			before[e.id()] = e
		}
		err = checkApart(after)
		for i := 0; err == nil && i < len(ids); i++ {
			err = f.replace(ctx, tx, before[ids[i]], engines[ids[i]])
		}
		return err
	})
}

// replace stores an engine. Old is nil for a new one.
func (f Feeds) replace(ctx context.Context, tx store.Tx, old *stored, e Engine) error {
	active, failure := e.Active == nil || *e.Active, value.Null
	if old != nil {
		if e.Active == nil {
			active = *old.Active
		}
		old.Active, e.Active = nil, nil
		if reflect.DeepEqual(old.Engine, e) {
			failure = old.failure
		} else if err := f.retire(ctx, tx, old, e); err != nil {
			return err
		}
	}
	e.Active = nil
	return put(ctx, tx, engineTable, value.Row{e.id()}, e, value.Flag(active), failure)
}

// retire forgets what an engine's next configuration has no use for.
func (f Feeds) retire(ctx context.Context, tx store.Tx, old *stored, next Engine) error {
	if storage.Place(old.URL) != storage.Place(next.URL) {
		return old.forget(ctx, tx)
	}
	for _, c := range old.Categories {
		if _, gone := next.category(c.Name); gone != nil {
			if err := old.forgetCategory(ctx, tx, c.Name); err != nil {
				return err
			}
		}
	}
	if err := old.complete(ctx, tx); err != nil {
		return err
	}
	return (&session{Feeds: f, stored: old}).dropPlan(ctx, tx)
}

func (e Engine) forgetCategory(ctx context.Context, tx store.Tx, name string) error {
	return errors.Join(
		remove(ctx, tx, memberTable, e.id(), fold(name)),
		remove(ctx, tx, holdingTable, e.id(), fold(name)),
		e.reader(name).Forget(ctx, tx))
}

func (e Engine) forget(ctx context.Context, tx store.Tx) error {
	for _, c := range e.Categories {
		if err := e.forgetCategory(ctx, tx, c.Name); err != nil {
			return err
		}
	}
	for _, t := range []*model.Table{batchTable, runTable, engineTable} {
		if err := remove(ctx, tx, t, e.id()); err != nil {
			return err
		}
	}
	return nil
}

// Remove forgets an engine, and so lets a purge pass its cursors. Its files stay.
func (f Feeds) Remove(ctx context.Context, engine string) error {
	s, release, err := f.open(ctx, engine, "")
	if err != nil {
		return err
	}
	defer release()
	return f.write(ctx, func(tx store.Tx) error { return s.forget(ctx, tx) })
}

// SetActive starts or stops an engine's incremental export. The log keeps what an inactive one misses.
func (f Feeds) SetActive(ctx context.Context, engine string, active bool) error {
	return f.write(ctx, func(tx store.Tx) error {
		e, err := loadEngine(ctx, tx, engine)
		if err != nil {
			return err
		}
		return e.set(ctx, tx, "ACTIVE", value.Flag(active))
	})
}
