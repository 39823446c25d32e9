package schema

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
)

// Created lists the tables that eim created, which are none before Init.
func Created(ctx context.Context, tx store.Tx) ([]string, error) {
	created, err := readCreated(ctx, tx)
	return namesOf(created), err
}

func readCreated(ctx context.Context, tx store.Tx) ([]createdTable, error) {
	// A query of a missing table would end the transaction on PostgreSQL.
	found, err := tx.Tables(ctx, []*model.Table{Settings})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	s, err := readState(ctx, tx)
	return s.created, err
}

func namesOf(created []createdTable) (names []string) {
	for _, t := range created {
		names = append(names, t.Name)
	}
	return names
}

// Removable lists the tables that Remove would drop.
func Removable(ctx context.Context, db store.DB) (names []string, err error) {
	err = store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		created, err := removable(ctx, tx)
		names = namesOf(created)
		return err
	})
	return names, err
}

func removable(ctx context.Context, tx store.Tx) ([]createdTable, error) {
	created, err := readCreated(ctx, tx)
	if at := slices.IndexFunc(created, func(t createdTable) bool { return t.Base }); at >= 0 {
		return nil, fmt.Errorf("eim created base tables here, such as %s, and never drops those; delete the whole database or schema if you no longer need its data", created[at].Name)
	}
	return created, err
}

// Remove drops every table that eim added beside an application's, and returns their names.
// What depends on those tables goes first, in the same transaction.
func Remove(ctx context.Context, db store.DB, first ...func(context.Context, store.Tx) (bool, error)) (dropped []string, err error) {
	err = exclusively(ctx, db, func(tx store.Tx) error {
		created, err := removable(ctx, tx)
		if err != nil {
			return err
		}
		for _, remove := range first {
			if _, err := remove(ctx, tx); err != nil {
				return err
			}
		}
		for _, t := range created {
			if _, err := tx.Exec(ctx, drop(tx, cmp.Or(t.Kind, "TABLE"), t.Name)); err != nil {
				return fmt.Errorf("cannot drop %s: %w", t.Name, err)
			}
		}
		dropped = namesOf(created)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return dropped, nil
}

// drop serves tables and indexes, whose names both databases spell alike.
func drop(tx store.Tx, kind, name string) string {
	return "DROP " + kind + " IF EXISTS " + tx.Dialect().Table(&model.Table{Name: name})
}

// retire drops what has left the model and holds no data. Of a base table that can only be
// an index, since compatible has passed.
func (u *upgrade) retire(ctx context.Context) error {
	if !u.changes.Model {
		return nil
	}
	old, next := u.oldTables, managed(u.model)
	found, err := u.tx.Tables(ctx, old)
	if err != nil {
		return err
	}
	for _, was := range old {
		if now := named(next, was.Name); now == nil {
			err = u.retireTable(ctx, was, found[was])
		} else if found[was] != nil {
			err = u.retireParts(ctx, was, now, found[was])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *upgrade) retireTable(ctx context.Context, t *model.Table, info *store.TableInfo) error {
	u.created = slices.DeleteFunc(u.created, func(c createdTable) bool { return strings.EqualFold(c.Name, t.Name) })
	if info == nil {
		return nil
	}
	return u.dropUnused(ctx, t.Name, t, "", drop(u.tx, "TABLE", t.Name))
}

func (u *upgrade) retireParts(ctx context.Context, was, now *model.Table, info *store.TableInfo) error {
	for _, index := range was.AllIndexes() {
		if slices.ContainsFunc(now.AllIndexes(), func(kept model.Index) bool { return strings.EqualFold(kept.Name, index.Name) }) {
			continue
		}
		u.changes.Dropped = append(u.changes.Dropped, index.Name)
		if err := u.exec(ctx, "drop the index "+index.Name, drop(u.tx, "INDEX", index.Name)); err != nil {
			return err
		}
	}
	d := u.tx.Dialect()
	for _, c := range was.Columns {
		// A column whose type has changed is dropped here, and added again later.
		if to := counterpart([]*model.Table{now}, c); to != nil && keepsType(c, to) || columnInfo(info, c) == nil {
			continue
		}
		sql := fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s", d.Table(was), d.Column(c))
		if err := u.dropUnused(ctx, c.String(), was, d.Column(c)+" IS NOT NULL", sql); err != nil {
			return err
		}
	}
	return nil
}

// dropUnused runs sql unless a row of the table meets the condition inUse.
func (u *upgrade) dropUnused(ctx context.Context, name string, t *model.Table, inUse, sql string) error {
	used, err := u.holds(ctx, t, inUse)
	if err != nil {
		return err
	}
	if used {
		return fmt.Errorf("the model leaves out or changes %s, which holds staged data; import or delete the rows of %s first", name, t.Name)
	}
	u.changes.Dropped = append(u.changes.Dropped, name)
	return u.exec(ctx, "drop "+name, sql)
}
