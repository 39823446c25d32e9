package remote

import (
	"context"
	"maps"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// These bound what is held in memory at once.
const (
	rowsAtOnce  = 2000
	bytesAtOnce = 8 << 20
)

// keyOf spells values of these columns the same, whichever database they come from.
func keyOf(columns []*model.Column, values value.Row) string {
	normal := make(value.Row, len(columns))
	for i, c := range columns {
		if normal[i] = values[i]; c.Type.Kind != value.KindText {
			normal[i] = c.Type.Normal(values[i])
		}
	}
	return value.Key(normal)
}

// keyIn is keyOf for a row that is laid out by Column.Index.
func keyIn(row value.Row, columns []*model.Column) string {
	return keyOf(columns, model.Pick(row, columns))
}

// keys holds distinct values of some columns.
type keys map[string]value.Row

// add takes them from a row, unless it is nil or one of them is NULL.
func (k keys) add(row value.Row, columns []*model.Column) {
	if row == nil {
		return
	}
	if values := model.Pick(row, columns); !slices.Contains(values, value.Null) {
		k[keyOf(columns, values)] = values
	}
}

func (k keys) rows() []value.Row { return slices.Collect(maps.Values(k)) }

// stream reads rows in portions.
func stream(ctx context.Context, tx store.Tx, q store.Select, each func([]value.Row) error) error {
	var rows []value.Row
	size := 0
	err := tx.Select(ctx, q, func(row value.Row) error {
		rows = append(rows, slices.Clone(row))
		for _, v := range row {
			size += len(v) + 16
		}
		if size < bytesAtOnce {
			return nil
		}
		full := rows
		rows, size = nil, 0
		return each(full)
	})
	if err != nil || len(rows) == 0 {
		return err
	}
	return each(rows)
}

// send gives a sink the rows that have these ids, and deletes for the ids that have none.
// Adjust, if set, may change each row, whose columns are those of change.IDFirst.
func send(ctx context.Context, source store.Tx, t *model.Table, ids keys, adjust func(value.Row), to sink) error {
	if len(ids) == 0 {
		return nil
	}
	columns, gone := change.IDFirst(t), maps.Clone(ids)
	err := stream(ctx, source, store.Select{Table: t, Columns: columns, By: t.ID, Keys: ids.rows()}, func(rows []value.Row) error {
		for _, row := range rows {
			delete(gone, keyOf(t.ID, row))
			if adjust != nil {
				adjust(row)
			}
		}
		return to(txnlog.Replace, columns, rows)
	})
	if err != nil || len(gone) == 0 {
		return err
	}
	return to(txnlog.DeleteSet, t.ID, gone.rows())
}

// changed calls back with the ids of the rows that have changed after a position, in portions.
func changed(ctx context.Context, s *txnlog.Snapshot, after txnlog.Position, each func(*model.Table, keys) error) error {
	waiting := map[*model.Table]keys{}
	err := s.Changes(ctx, after, s.Model.Tables, func(c *txnlog.Change) error {
		if waiting[c.Table] == nil {
			waiting[c.Table] = keys{}
		}
		ids, id := waiting[c.Table], c.ID()
		if ids[keyOf(c.Table.ID, id)] = id; len(ids) < rowsAtOnce {
			return nil
		}
		delete(waiting, c.Table)
		return each(c.Table, ids)
	})
	for _, t := range s.Model.Tables {
		if err == nil && waiting[t] != nil {
			err = each(t, waiting[t])
		}
	}
	return err
}
