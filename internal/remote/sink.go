package remote

import (
	"context"
	"fmt"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// sink takes whole rows to put in place, under txnlog.Replace, or the ids of rows to delete.
// The columns start with the id.
type sink func(code txnlog.Code, columns []*model.Column, rows []value.Row) error

func (r *replica) sink(ctx context.Context) sink {
	return func(code txnlog.Code, columns []*model.Column, rows []value.Row) (err error) {
		id := r.columns(columns[0].Table.ID)
		if code.Op() == change.Delete {
			return r.tx.Delete(ctx, id, rows, nil)
		}
		if rows, err = r.revise(ctx, columns, rows); err != nil || len(rows) == 0 {
			return err
		}
		// The copy may yet hold one of these ids in another spelling.
		if err := r.tx.Delete(ctx, id, starts(rows, len(id)), nil); err != nil {
			return err
		}
		return r.insert(ctx, columns, rows)
	}
}

// revise updates the rows that the copy has, and returns the others. It sets only the columns
// in which some row differs, since in a large table each index costs each row a page.
func (r *replica) revise(ctx context.Context, columns []*model.Column, rows []value.Row) (missing []value.Row, err error) {
	id := columns[0].Table.ID
	given := make(map[string]value.Row, len(rows))
	for _, row := range rows {
		given[keyOf(id, row)] = row
	}
	var revised []value.Row
	differs := make([]bool, len(columns))
	q := store.Select{Table: r.table(id[0].Table), Columns: r.columns(columns), By: r.columns(id), Keys: starts(rows, len(id))}
	err = r.tx.Select(ctx, q, func(held value.Row) error {
		key := keyOf(id, held)
		if row := given[key]; row != nil && slices.Equal(row[:len(id)], held[:len(id)]) {
			if delete(given, key); !slices.Equal(row, held) {
				revised = append(revised, row)
			}
			for i := range row {
				differs[i] = differs[i] || row[i] != held[i]
			}
		}
		return nil
	})
	if err == nil && len(revised) > 0 {
		u := store.Update{Rows: make([]value.Row, len(revised))}
		for i, c := range q.Columns {
			if i < len(id) || differs[i] {
				u.Columns = append(u.Columns, c)
				for n, row := range revised {
					u.Rows[n] = append(u.Rows[n], row[i])
				}
			}
		}
		err = r.tx.Update(ctx, u)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot copy %s: %w", id[0].Table.Name, err)
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row value.Row) bool { return given[keyOf(id, row)] == nil }), nil
}

// starts returns the first values of each row.
func starts(rows []value.Row, width int) []value.Row {
	cut := make([]value.Row, len(rows))
	for i, row := range rows {
		cut[i] = row[:width]
	}
	return cut
}

func (r *replica) insert(ctx context.Context, columns []*model.Column, rows []value.Row) error {
	if err := r.tx.Insert(ctx, r.columns(columns), rows); err != nil {
		return fmt.Errorf("cannot copy %s: %w", columns[0].Table.Name, err)
	}
	return nil
}
