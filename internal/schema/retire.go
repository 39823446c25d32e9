package schema

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
)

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
