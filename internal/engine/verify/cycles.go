package verify

import (
	"context"
	"maps"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// keysAtOnce bounds one read of ancestors.
const keysAtOnce = 50_000

// InCycles returns, whole, the rows that are their own ancestors through a hierarchy, among
// some rows and their ancestors. starts holds those rows' values of the columns referred to.
func InCycles(ctx context.Context, tx store.Tx, r *model.Reference, starts []value.Row) ([]value.Row, error) {
	parents, err := ancestry(ctx, tx, r, starts)
	if err != nil {
		return nil, err
	}
	var members []value.Row
	// Each row is walked once: a walk that meets its own trail has found a cycle.
	walks, walk := make(map[string]int, len(parents)), 0
	whole := make(value.Row, len(r.Table.Columns))
	parentOf := func(key string) string { return mapKey(whole, r.To, parents[key]) }
	for key := range parents {
		for walk++; walks[key] == 0 && parents[key] != nil; key = parentOf(key) {
			walks[key] = walk
		}
		for ; walks[key] == walk; key = parentOf(key) {
			walks[key], members = -1, append(members, parents[key])
		}
	}
	if len(members) == 0 {
		return nil, nil
	}
	rows := map[string]value.Row{}
	err = tx.Select(ctx, store.Select{Table: r.Table, Columns: r.Table.Columns, By: r.To, Keys: members}, func(row value.Row) error {
		rows[model.MapKey(row, r.To)] = slices.Clone(row)
		return nil
	})
	members = nil
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		members = append(members, rows[key])
	}
	return members, err
}

// ancestry reads each row's reference to its parent, a generation at a time. It is nil for a root.
func ancestry(ctx context.Context, tx store.Tx, r *model.Reference, generation []value.Row) (map[string]value.Row, error) {
	parents, whole := map[string]value.Row{}, make(value.Row, len(r.Table.Columns))
	for len(generation) > 0 {
		var unseen []value.Row
		for _, id := range generation {
			key := mapKey(whole, r.To, id)
			if _, seen := parents[key]; !seen {
				parents[key], unseen = nil, append(unseen, id)
			}
		}
		generation = nil
		for keys := range slices.Chunk(unseen, keysAtOnce) {
			q := store.Select{Table: r.Table, Columns: slices.Concat(r.To, r.Columns), By: r.To, Keys: keys}
			err := tx.Select(ctx, q, func(row value.Row) error {
				if parent := slices.Clone(row[len(r.To):]); !slices.Contains(parent, value.Null) {
					parents[mapKey(whole, r.To, row)], generation = parent, append(generation, parent)
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return parents, nil
}

func mapKey(scratch value.Row, columns []*model.Column, values value.Row) string {
	return model.MapKey(model.Overlay(scratch, columns, values), columns)
}
