package feed

import (
	"context"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// touched returns the ids of the records whose rows may differ from what they were at a position.
func (v *view) touched(ctx context.Context, log *txnlog.Snapshot, after txnlog.Position) (keySet, error) {
	records := keySet{}
	// reached holds, for each source, the from columns of the rows that have changed or lead to one.
	reached := map[*source]keySet{}
	for _, s := range v.sources {
		if reached[s] = records; s.up != nil {
			reached[s] = keySet{}
		}
	}
	err := log.Changes(ctx, after, v.tables(), func(c *txnlog.Change) error {
		for _, s := range v.sources {
			if s.table == c.Table && !s.idle && s.minds(c) {
				s.note(c, reached[s])
			}
		}
		return nil
	})
	for i := 0; err == nil && i < len(v.sources); i++ {
		if s := v.sources[i]; s.up != nil {
			err = s.climb(ctx, log.Tx, reached[s], reached[s.up])
		}
	}
	return records, err
}

func (s *source) minds(c *txnlog.Change) bool {
	return c.Op != change.Update || slices.ContainsFunc(s.watched, func(column *model.Column) bool {
		// The database changes some columns although no task names them.
		return column.Table == c.Table && (column.Computed || column.Volatile || slices.Contains(c.Written, column))
	})
}

// note adds the from columns of a changed row, as they were and as they are.
func (s *source) note(c *txnlog.Change, reached keySet) {
	var last key
	for _, whole := range []value.Row{c.Old, c.New} {
		if whole == nil {
			continue
		}
		from := make(value.Row, len(s.from))
		for i, column := range s.from {
			from[i] = whole[column.Index]
		}
		if k := keyOf(s.from, from); k != last && !slices.Contains(from, value.Null) {
			reached.note(k)
			last = k
		}
	}
}

// climb follows some keys of s to the rows of the source above.
func (s *source) climb(ctx context.Context, tx store.Tx, reached, above keySet) error {
	note := func(row value.Row) error { //nolint:unparam // Select needs this signature.
		if !slices.Contains(row, value.Null) {
			above.note(keyOf(s.up.from, row))
		}
		return nil
	}
	for _, keys := range reached.groups() {
		q := store.Select{Table: s.up.table, Columns: s.up.from, By: s.into, Keys: rowsOf(keys)}
		switch {
		case slices.Equal(s.into, s.up.from):
			for _, k := range keys {
				above.note(k)
			}
			continue
		case s.everyRow:
			q.By, q.Keys = nil, nil
			return tx.Select(ctx, q, note)
		}
		if err := tx.Select(ctx, q, note); err != nil {
			return err
		}
	}
	return nil
}

// drifted adds to touched the records that are in the filter but no members, or the reverse.
func (v *view) drifted(ctx context.Context, tx store.Tx, m members, touched keySet) error {
	matching := keySet{}
	err := v.scan(ctx, tx, func(k key) error {
		matching.add(k)
		return nil
	})
	if err != nil {
		return err
	}
	err = m.each(ctx, tx, nil, func(n int, held page) error {
		for _, k := range slices.Concat(held.without(matching[n]), matching[n].without(held)) {
			touched.add(k)
		}
		delete(matching, n)
		return nil
	})
	for n, entered := range matching {
		touched[n] = append(touched[n], entered...)
	}
	return err
}
