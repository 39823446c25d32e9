package model

import (
	"slices"

	"eim/internal/value"
)

// RecordName names a whole row by the plain parts of its user key, or else by its id.
func (t *Table) RecordName(row value.Row) string {
	columns := slices.DeleteFunc(slices.Clone(t.Key), func(c *Column) bool {
		return c.Reference != nil || row[c.Index] == value.Null
	})
	if len(columns) == 0 {
		columns = t.ID
	}
	return value.Join(Pick(row, columns)).String()
}

// Pick returns what a whole row, which is in the order of its table's columns, holds in some
// of them.
func Pick(row value.Row, columns []*Column) value.Row {
	picked := make(value.Row, len(columns))
	for i, c := range columns {
		picked[i] = row[c.Index]
	}
	return picked
}

// Overlay puts the values of some columns into a whole row, and returns that.
func Overlay(whole value.Row, columns []*Column, values value.Row) value.Row {
	for i, c := range columns {
		whole[c.Index] = values[i]
	}
	return whole
}

// MapKey spells what a whole row holds in some columns as a map key, which is the same for
// all spellings of the values.
func MapKey(row value.Row, columns []*Column) string {
	var buf [8]value.Value
	parts := buf[:0]
	for _, c := range columns {
		v := row[c.Index]
		if c.Type.Kind != value.KindText {
			v = c.Type.Normal(v)
		}
		parts = append(parts, v)
	}
	return value.Key(parts)
}

// Refers reports whether a whole row names a record through the reference.
func (r *Reference) Refers(row value.Row) bool {
	return !slices.ContainsFunc(r.Columns, func(c *Column) bool {
		return row[c.Index] == value.Null || r.Primary != nil && c == r.Primary.Column && row[c.Index] == NoMatch
	})
}

// Child is the primary as a reference to the child row that it stands for. It dangles when
// the primary is not among its parent's children.
func (p *Primary) Child() *Reference {
	return &Reference{
		Name: p.Column.Name, Primary: p,
		Table: p.Column.Table, Columns: append(slices.Clone(p.Column.Table.ID), p.Column),
		Target: p.Owner.Table, To: append(slices.Clone(p.Owner.Columns), p.Value),
	}
}
