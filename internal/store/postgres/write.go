package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

func (t *tx) Update(ctx context.Context, u store.Update) error {
	if len(u.Rows) == 0 {
		return nil
	}
	if len(u.Rows) > 1 && 2*len(u.Columns) > longestSelectList {
		return t.updateSingly(ctx, u)
	}
	l, columns, err := t.layoutOf(ctx, u.Columns)
	if err != nil {
		return err
	}
	table := u.Columns[0].Table
	ids := len(table.ID)
	s := statement{each: u.Each, table: table, writes: true}
	m, err := t.match(ctx, &s, l, columns[:ids], u.Rows)
	if err != nil {
		return err
	}
	conditions := m.conditions()
	var changes []string
	now, old := operands{s: &s, m: m, rows: u.Rows}, operands{s: &s, m: m, rows: u.Old}
	for at := ids; at < len(columns); at++ {
		c := columns[at]
		changes = append(changes, quote(c.Name)+" = "+now.add(c, at))
		if u.Old != nil {
			conditions = append(conditions, c.comparable(m.column(c))+" IS NOT DISTINCT FROM "+c.comparable(old.add(c, at)))
		}
	}
	s.sql = fmt.Sprintf("UPDATE %s SET %s FROM %s%s%s",
		m.table, strings.Join(changes, ", "), m.list(), where(conditions), t.db.dialect.returning(table, u.Each))
	tag, err := t.run(ctx, s)
	if err == nil && u.Old != nil && tag.RowsAffected() < int64(len(u.Rows)) {
		return store.ErrStale
	}
	return err
}

// longestSelectList is the server's limit, which the old and new values of a very wide update pass.
const longestSelectList = 1664

// updateSingly needs no list, as the values of one row are all constants.
func (t *tx) updateSingly(ctx context.Context, u store.Update) error {
	for i := range u.Rows {
		one := u
		if one.Rows = u.Rows[i : i+1]; u.Old != nil {
			one.Old = u.Old[i : i+1]
		}
		if err := t.Update(ctx, one); err != nil {
			return err
		}
	}
	return nil
}

// operands sends the columns of some rows, and spares the server those that repeat themselves
// or each other, as statuses and system columns mostly do.
type operands struct {
	s    *statement
	m    *match
	rows []value.Row
	sent []operand
}

type operand struct {
	at         int
	cast, name string
}

// add returns the expression for the values at one place in the rows.
func (o *operands) add(c *column, at int) string {
	all := func(is func(value.Row) bool) bool {
		return !slices.ContainsFunc(o.rows, func(row value.Row) bool { return !is(row) })
	}
	if first := o.rows[0][at]; all(func(row value.Row) bool { return row[at] == first }) {
		return "(SELECT " + c.cast(o.s.add(parameter(first), textOID, textFormat)) + ")"
	}
	for _, earlier := range o.sent {
		if earlier.cast == c.Cast && all(func(row value.Row) bool { return row[at] == row[earlier.at] }) {
			return earlier.name
		}
	}
	name := o.m.input(c, o.s.addColumn(o.rows, at))
	o.sent = append(o.sent, operand{at, c.Cast, name})
	return name
}

func (t *tx) Delete(ctx context.Context, by []*model.Column, keys []value.Row, each store.Each) error {
	table := by[0].Table
	for _, keys := range store.ByNulls(keys) {
		l, columns, err := t.layoutOf(ctx, by)
		if err != nil {
			return err
		}
		s := statement{each: each, table: table, writes: true}
		m, err := t.match(ctx, &s, l, columns, keys)
		if err != nil {
			return err
		}
		s.sql = "DELETE FROM " + m.table + " USING " + m.list() + where(m.conditions()) + t.db.dialect.returning(table, each)
		if alone := m.alone(); alone != "" {
			s.sql = "DELETE FROM " + m.table + " WHERE " + alone + t.db.dialect.returning(table, each)
		}
		if err := t.deleteUnlessHidden(ctx, s, l); err != nil {
			return err
		}
	}
	return nil
}

func (d dialect) returning(table *model.Table, each store.Each) string {
	if each == nil {
		return ""
	}
	return " RETURNING " + list(table.Columns, d.qualified)
}

func (t *tx) NewIDs(ctx context.Context, table *model.Table, count int) ([]value.Value, error) {
	_, columns, err := t.layoutOf(ctx, table.ID)
	if err != nil {
		return nil, err
	}
	id := columns[0]
	if id.Default == "" && table.ID[0].Type.Kind == value.KindUUID {
		return store.RandomIDs(count), nil
	}
	if id.Default == "" {
		return t.idsAfterHighest(ctx, table, count)
	}
	// Each row of the result brings several ids, as a row costs more than an id.
	const width = 16
	ids, next := make([]value.Value, 0, count), id.cast("("+id.Default+")")
	outputs := make([]string, width)
	for i := range outputs {
		outputs[i] = fmt.Sprintf("CASE WHEN eim_left > %d THEN %s END", i, next)
	}
	sql := fmt.Sprintf("SELECT %s FROM generate_series(%d, 1, -%d) eim_left", strings.Join(outputs, ", "), count, width)
	_, err = t.run(ctx, statement{sql: sql, table: table, each: func(row value.Row) error {
		ids = append(ids, row[:min(width, count-len(ids))]...)
		return nil
	}})
	return ids, err
}

func (t *tx) idsAfterHighest(ctx context.Context, table *model.Table, count int) ([]value.Value, error) {
	db := t.db
	name := db.dialect.Table(table)
	sql := fmt.Sprintf("SELECT coalesce(max(%s), 0)::bigint FROM %s", db.dialect.Column(table.ID[0]), name)
	highest, err := t.number(ctx, statement{sql: sql, table: table})
	if err != nil {
		return nil, err
	}
	return db.ids.Take(table, highest, count), nil
}
