package schema

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// postponedSetting names the note that a table lacks some indexes for now.
func postponedSetting(t *model.Table) string { return "postponed " + t.Name }

// Postpone drops indexes that are quicker to build after a load than to keep up during it.
// It notes their tables in the same transaction, so that whoever comes next builds them
// again if this process cannot. The caller holds the tables' locks.
func Postpone(ctx context.Context, db store.DB, indexes []model.Index) error {
	return store.In(ctx, db, store.Write, func(tx store.Tx) error {
		for _, index := range indexes {
			for _, sql := range tx.Dialect().DropIndex(index) {
				if _, err := tx.Exec(ctx, sql); err != nil {
					return err
				}
			}
			if err := Set(ctx, tx, postponedSetting(index.Columns[0].Table), "indexes"); err != nil {
				return err
			}
		}
		return nil
	})
}

// Rebuild builds the postponed indexes, if any, of these tables. The caller holds their locks.
func Rebuild(ctx context.Context, db store.DB, tables []*model.Table) error {
	var missing []model.Index
	var notes []value.Row
	err := store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		settings, err := read(ctx, tx, "")
		for _, t := range postponed(settings, tables) {
			missing, notes = append(missing, t.AllIndexes()...), append(notes, value.Row{value.Value(postponedSetting(t))})
		}
		return err
	})
	if err != nil || notes == nil {
		return err
	}
	group, building := errgroup.WithContext(ctx)
	group.SetLimit(db.Writers())
	for _, index := range missing {
		if !index.Unique {
			group.Go(func() error {
				return store.In(building, db, store.Write, func(tx store.Tx) error {
					_, err := tx.Exec(building, tx.Dialect().CreateIndex(index))
					return err
				})
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return store.In(ctx, db, store.Write, func(tx store.Tx) error { return tx.Delete(ctx, Settings.ID, notes, nil) })
}

func postponed(settings map[string]value.Value, tables []*model.Table) []*model.Table {
	return slices.DeleteFunc(slices.Clone(tables), func(t *model.Table) bool { return settings[postponedSetting(t)] == value.Null })
}

// rebuildAbandoned builds the postponed indexes of tables that no task is at work on.
func rebuildAbandoned(ctx context.Context, db store.DB, tables []*model.Table) error {
	var locks store.Locks
	for _, t := range tables {
		locks.Write = append(locks.Write, t.Name)
	}
	trying, giveUp := context.WithCancel(ctx)
	defer giveUp()
	held, err := db.Lock(trying, locks, func(string) { giveUp() })
	if err != nil {
		return err
	}
	defer held.Release()
	return Rebuild(ctx, held, tables)
}
