package schema

import (
	"context"
	"fmt"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// seed inserts the seed rows that are new to the model. An older one stays as its users have
// left it, changed or deleted.
func (u *upgrade) seed(ctx context.Context) error {
	for _, t := range u.model.Tables {
		rows := slices.Clone(t.Seed)
		if was := named(u.oldTables, t.Name); was != nil && !slices.Contains(u.changes.Tables, t.Name) {
			rows = slices.DeleteFunc(rows, func(row value.Row) bool {
				return slices.ContainsFunc(was.Seed, func(old value.Row) bool { return old[was.ID[0].Index] == row[t.ID[0].Index] })
			})
		}
		rows, err := u.absent(ctx, rows, t.ID)
		if lists := u.model.Lists; err == nil && lists != nil && lists.Table == t {
			// People may have imported a value before the model listed it.
			rows, err = u.absent(ctx, rows, []*model.Column{lists.Type, lists.Code, lists.Language})
		}
		if err == nil && len(rows) > 0 {
			err = u.tx.Insert(ctx, t.Columns, rows)
		}
		if err != nil {
			return fmt.Errorf("cannot add the seed rows of %s: %w", t.Name, err)
		}
		u.changes.SeedRows += len(rows)
	}
	return nil
}

// absent returns the rows that no stored row equals in the by columns.
func (u *upgrade) absent(ctx context.Context, rows []value.Row, by []*model.Column) ([]value.Row, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	keyOf := func(row value.Row) value.Row {
		key := make(value.Row, len(by))
		for i, c := range by {
			if key[i] = row[c.Index]; key[i] == value.Unset {
				key[i] = c.Default
			}
		}
		return key
	}
	q := store.Select{Table: by[0].Table, Columns: by, By: by}
	for _, row := range rows {
		q.Keys = append(q.Keys, keyOf(row))
	}
	err := u.tx.Select(ctx, q, func(found value.Row) error {
		rows = slices.DeleteFunc(rows, func(row value.Row) bool { return slices.Equal(keyOf(row), found) })
		return nil
	})
	return rows, err
}
