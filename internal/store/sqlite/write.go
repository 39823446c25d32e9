package sqlite

import (
	"cmp"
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
		w, err := t.watcher(table, facts)
		switch {
		case err != nil:
			return err
		case w == nil || len(u.Columns) == len(table.ID) || u.Old == nil && u.Each == nil:
			return t.updateBetweenReads(facts, u)
		}
		old, whole := newExpectation(u), make(value.Row, len(table.Columns))
		err = w.during(func() error {
			_, err := t.update(facts, u)
			return err
		}, func() error {
			row, err := w.read(before, u.Columns)
			if err == nil {
				err = old.check(row)
			}
			if err != nil || u.Each == nil {
				return err
			}
			if row, err = w.read(before, table.Columns); err != nil {
				return err
			}
			copy(whole, row)
			if row, err = w.read(after, u.Columns); err != nil {
				return err
			}
			return u.Each(model.Overlay(whole, u.Columns, row))
		})
		return cmp.Or(err, old.allFound())
	})
}

func (t *tx) updateBetweenReads(facts *tableFacts, u store.Update) error {
	table := u.Columns[0].Table
	rows := store.Select{Table: table, Columns: u.Columns, By: table.ID, Keys: make([]value.Row, len(u.Rows))}
	for i, row := range u.Rows {
		rows.Keys[i] = row[:len(table.ID)]
	}
	if u.Old != nil {
		old := newExpectation(u)
		if _, err := t.read(rows, old.check); err != nil || old.allFound() != nil {
			return cmp.Or(err, old.allFound())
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
}

// expectation compares the rows that an update finds with its Old, if it has any.
type expectation struct {
	columns []*model.Column
	byID    map[string]value.Row
	found   int
}

func newExpectation(u store.Update) *expectation {
	e := &expectation{columns: u.Columns, byID: make(map[string]value.Row, len(u.Old))}
	for _, row := range u.Old {
		e.byID[e.id(row)] = row
	}
	return e
}

func (e *expectation) id(row value.Row) string {
	id := make(value.Row, 0, 4)
	for i, c := range e.columns[0].Table.ID {
		id = append(id, c.Type.Normal(row[i]))
	}
	return value.Key(id)
}

func (e *expectation) check(row value.Row) error {
	if len(e.byID) == 0 {
		return nil
	}
	want := e.byID[e.id(row)]
	for i, c := range e.columns {
		if want == nil || row[i] != want[i] && !c.Type.Equal(row[i], want[i]) {
			return store.ErrStale
		}
	}
	e.found++
	return nil
}

func (e *expectation) allFound() error {
	if e.found < len(e.byID) {
		return store.ErrStale
	}
	return nil
}

func (t *tx) update(facts *tableFacts, u store.Update) (int64, error) {
	table := u.Columns[0].Table
	codecs, err := t.codecs(u.Columns)
	if err != nil || len(u.Columns) == len(table.ID) {
		return int64(len(u.Rows)), err
	}
	// A list of rows is copied into two temporary tables, which one row, perhaps a large one, can do without.
	source := " = eim_new.column%d"
	if len(u.Rows) == 1 {
		source = " = ?%d"
	}
	var set, match []string
	inputs := make([]input, len(u.Columns))
	for i, c := range u.Columns {
		inputs[i] = input{codec: codecs[i], at: i}
		if given := fmt.Sprintf(source, i+1); i < len(table.ID) {
			match = append(match, qualified(c)+given)
		} else {
			set = append(set, bare(c)+given)
		}
	}
	indexed, err := t.indexed(table.ID)
	if err != nil {
		return 0, err
	}
	var total int64
	for chunk := range slices.Chunk(u.Rows, rowsPerStatement(indexed, len(inputs))) {
		from := ""
		if len(u.Rows) > 1 {
			from = " FROM (" + values(parameters(len(inputs)), len(chunk)) + ") AS eim_new"
		}
		s, err := t.conn.prepare(fmt.Sprintf("UPDATE%s %s SET %s%s WHERE %s", onConflict(facts), quote(table.Name),
			strings.Join(set, ", "), from, strings.Join(match, " AND ")))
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
		remove := func() error {
			_, err := t.byKeys("DELETE FROM "+quote(table.Name)+" WHERE ", by, keys, nil, nil)
			return err
		}
		w, err := t.watcher(table, facts)
		switch {
		case err != nil || each == nil:
		case w != nil:
			return w.during(remove, func() error {
				row, err := w.read(before, table.Columns)
				if err != nil {
					return err
				}
				return each(row)
			})
		default:
			// RETURNING would miss a row that another one's cascade takes first.
			_, err = t.read(store.Select{Table: table, Columns: table.Columns, By: by, Keys: keys}, each)
		}
		if err == nil {
			err = remove()
		}
		if err != nil || !facts.Reactive {
			return err
		}
		_, err = t.read(store.Select{Table: table, By: by, Keys: keys}, func(value.Row) error { return skipped("delete") })
		return err
	})
}
