package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// write is do for work on one table, whose name it gives to a refusal.
func (t *tx) write(ctx context.Context, table *model.Table, work func(*tableFacts) error) error {
	err := t.do(ctx, func() error {
		facts, err := t.describe(table)
		if err != nil {
			return err
		}
		return work(facts)
	})
	if refusal, ok := errors.AsType[*store.Refusal](err); ok {
		refusal.Table = table.Name
	}
	return err
}

// onConflict spares SQLite the journal that would undo half a statement, as the caller
// rolls back anyway. It also overrules a table's own ON CONFLICT. As it does the same to the
// statements in a trigger, a table with triggers gets it only where rows are at stake.
func onConflict(facts *tableFacts) string {
	if facts.Reactive && !facts.drastic {
		return ""
	}
	return " OR FAIL"
}

// skipped is the refusal that RAISE(IGNORE) and ON CONFLICT IGNORE do not voice.
func skipped(action string) error {
	return &store.Refusal{Message: "a trigger or an ON CONFLICT clause skipped the " + action}
}

func (t *tx) Update(ctx context.Context, u store.Update) error {
	if len(u.Rows) == 0 {
		return nil
	}
	table := u.Columns[0].Table
	return t.write(ctx, table, func(facts *tableFacts) error {
		rows := store.Select{Table: table, By: table.ID, Keys: make([]value.Row, len(u.Rows))}
		for i, row := range u.Rows {
			rows.Keys[i] = row[:len(table.ID)]
		}
		if u.Old != nil {
			rows.Columns = u.Columns
			if err := t.expect(rows, u.Old); err != nil {
				return err
			}
		}
		updated, err := t.update(facts, u)
		if err != nil || u.Each == nil && updated == int64(len(u.Rows)) {
			return err
		}
		// RETURNING would miss what the triggers do afterwards.
		rows.Columns = table.Columns
		present, err := t.read(rows, u.Each)
		if err == nil && present > updated && facts.Reactive {
			return skipped("update")
		}
		return err
	})
}

// expect fails with ErrStale unless q reads the old rows, which start with q.By.
func (t *tx) expect(q store.Select, old []value.Row) error {
	var id []byte
	identify := func(row value.Row) []byte {
		id = id[:0]
		for i, c := range q.By {
			id = value.AppendRow(id, value.Row{c.Type.Normal(row[i])})
		}
		return id
	}
	expected := make(map[string]value.Row, len(old))
	for _, row := range old {
		expected[string(identify(row))] = row
	}
	found, err := t.read(q, func(row value.Row) error {
		want := expected[string(identify(row))]
		for i, c := range q.Columns {
			if want == nil || !c.Type.Equal(row[i], want[i]) {
				return store.ErrStale
			}
		}
		return nil
	})
	if err == nil && found < int64(len(expected)) {
		return store.ErrStale
	}
	return err
}

func (t *tx) update(facts *tableFacts, u store.Update) (int64, error) {
	table := u.Columns[0].Table
	codecs, err := t.codecs(u.Columns)
	if err != nil || len(u.Columns) == len(table.ID) {
		return int64(len(u.Rows)), err
	}
	var set, match []string
	inputs := make([]input, len(u.Columns))
	for i, c := range u.Columns {
		inputs[i] = input{codec: codecs[i], at: i}
		if given := fmt.Sprintf(" = eim_new.column%d", i+1); i < len(table.ID) {
			match = append(match, qualified(c)+given)
		} else {
			set = append(set, bare(c)+given)
		}
	}
	var total int64
	for chunk := range slices.Chunk(u.Rows, mostParameters/len(inputs)) {
		s, err := t.conn.prepare(fmt.Sprintf("UPDATE%s %s SET %s FROM (%s) AS eim_new WHERE %s", onConflict(facts), quote(table.Name),
			strings.Join(set, ", "), values(parameters(len(inputs)), len(chunk)), strings.Join(match, " AND ")))
		if err != nil {
			return 0, err
		}
		if err := bindInputs(s, 1, inputs, chunk); err != nil {
			return 0, err
		}
		count, err := s.run(nil, nil)
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}

func (t *tx) Delete(ctx context.Context, by []*model.Column, keys []value.Row, each store.Each) error {
	table := by[0].Table
	return t.write(ctx, table, func(facts *tableFacts) error {
		// RETURNING would miss a row that another one's cascade takes first.
		if each != nil {
			if _, err := t.read(store.Select{Table: table, Columns: table.Columns, By: by, Keys: keys}, each); err != nil {
				return err
			}
		}
		_, err := t.byKeys("DELETE FROM "+quote(table.Name)+" WHERE ", by, keys, nil, nil)
		if err != nil || !facts.Reactive {
			return err
		}
		_, err = t.read(store.Select{Table: table, By: by, Keys: keys}, func(value.Row) error { return skipped("delete") })
		return err
	})
}
