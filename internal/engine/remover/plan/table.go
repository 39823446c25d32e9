package plan

import (
	"slices"

	"eim/internal/change"
	"eim/internal/engine/lookup"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// table is a base table, narrowed to the columns that plans need.
type table struct {
	*model.Table
	// columns starts with the ID. slots places each of the table's columns among them.
	columns []*model.Column
	slots   []int
	// primaries lists those that point through this table at a far record.
	primaries []*model.Primary
	// mustRead is set where the id is not all that must be known of a row that goes.
	mustRead bool
	reactive bool
	empty    bool
	leaf     bool
	// size is the estimated number of rows, or zero until that is needed.
	size int64
}

func newTable(base *model.Table, p *job.Process, reactive bool) *table {
	t := &table{Table: base, columns: slices.Clone(base.ID), primaries: primariesThrough(base), reactive: reactive}
	t.mustRead = base.Adopted || reactive || len(t.primaries) > 0 || len(referrersByKey(base)) > 0
	for _, r := range base.References {
		t.columns = including(t.columns, r.Columns...)
	}
	for _, r := range base.Referrers {
		t.columns = including(t.columns, r.To...)
	}
	for _, key := range uniqueKeys(base) {
		t.columns = including(t.columns, key...)
	}
	if base.System.Conflict != nil {
		t.columns = including(including(t.columns, base.System.Conflict), change.Stamped(base)...)
	}
	target := p.Interface.Target.Table
	kin := base.Root() == target.Root()
	if p.Type == job.Merge && kin && slices.ContainsFunc(base.Referrers, namesOwnChild) {
		t.mustRead = true
	}
	if p.Type == job.Merge && (canGiveWay(base) || kin && (p.FillBlanks || !surelyHas(target, base))) {
		t.columns = including(t.columns, base.Columns...)
	}
	for _, c := range base.Columns {
		t.slots = append(t.slots, slices.Index(t.columns, c))
	}
	return t
}

func (t *table) slot(c *model.Column) int { return t.slots[c.Index] }

func (t *table) id(row value.Row) value.Row { return row[:len(t.ID):len(t.ID)] }

// pick returns the values of some columns of a row. They may share the row's memory.
func (t *table) pick(row value.Row, columns []*model.Column) value.Row {
	if len(columns) == 1 {
		at := t.slot(columns[0])
		return row[at : at+1 : at+1]
	}
	picked := make(value.Row, len(columns))
	for i, c := range columns {
		picked[i] = row[t.slot(c)]
	}
	return picked
}

func (t *table) put(row value.Row, columns []*model.Column, values value.Row) {
	for i, c := range columns {
		row[t.slot(c)] = values[i]
	}
}

// key spells some columns of a row as a map key.
func (t *table) key(row value.Row, columns []*model.Column) string {
	return keyOf(columns, t.pick(row, columns))
}

func keyOf(columns []*model.Column, values value.Row) string {
	if len(columns) == 1 {
		return string(lookup.Canonical(columns[0], values[0]))
	}
	key := make(value.Row, len(columns))
	for i, c := range columns {
		key[i] = lookup.Canonical(c, values[i])
	}
	return value.Key(key)
}

func hasNull(values value.Row) bool { return slices.Contains(values, value.Null) }

// surelyHas reports whether every record of target has a row in t.
func surelyHas(target, t *model.Table) bool {
	return target == t || target.Extends != nil && surelyHas(target.Extends.Target, t)
}

// namesOwnChild reports whether a reference is a primary that holds its child's own id.
func namesOwnChild(r *model.Reference) bool {
	return r.Primary != nil && r.Primary.Value.Table == r.Target && r.Primary.Value == r.To[0]
}

// primariesThrough lists the primaries that hold a far record's id, which link has for them.
func primariesThrough(link *model.Table) []*model.Primary {
	var primaries []*model.Primary
	for _, far := range link.References {
		for _, r := range far.Target.Referrers {
			if r.Primary != nil && r.Primary.Value == far.Columns[0] {
				primaries = including(primaries, r.Primary)
			}
		}
	}
	return primaries
}

// referrersByKey lists the references that hold something other than a table's id.
func referrersByKey(t *model.Table) []*model.Reference {
	return slices.DeleteFunc(slices.Clone(t.Referrers), func(r *model.Reference) bool { return slices.Equal(r.To, t.ID) })
}

// uniqueKeys lists the keys that no two rows may share, the user key first.
func uniqueKeys(t *model.Table) [][]*model.Column {
	var keys [][]*model.Column
	for _, key := range slices.Concat([][]*model.Column{t.Key, t.ID}, t.Unique) {
		if len(key) > 0 && !slices.ContainsFunc(keys, func(known []*model.Column) bool { return slices.Equal(known, key) }) {
			keys = append(keys, key)
		}
	}
	return keys
}

func isReference(c *model.Column) bool { return c.Reference != nil }

// canGiveWay reports whether a merge can remove rows of a table that are not its losers.
func canGiveWay(t *model.Table) bool { return isLink(t) || slices.ContainsFunc(t.ID, isReference) }

// isLink reports whether a table's rows only join records, and have no name of their own.
func isLink(t *model.Table) bool {
	return t.Extends == nil && slices.ContainsFunc(uniqueKeys(t), func(key []*model.Column) bool {
		var joined []*model.Reference
		named := false
		for _, c := range key {
			if isReference(c) {
				joined = including(joined, c.Reference)
			} else {
				named = named || c.Required
			}
		}
		// An application's row that is all key, as a tag is, holds nothing to lose.
		bare := !slices.ContainsFunc(t.Columns, func(c *model.Column) bool { return isData(c) && !slices.Contains(key, c) })
		return len(joined) > 1 && !named || t.Adopted && len(joined) > 0 && bare
	})
}

// isData is false for the columns in which two copies of one fact differ.
func isData(c *model.Column) bool {
	surrogate := c.Table.IDSource != model.IDSupplied && slices.Contains(c.Table.ID, c)
	stamp := c.Filled && (c.Type.Kind == value.KindTimestamp || c.Type.Kind == value.KindTimestampTZ)
	return !c.System && !c.Computed && !c.Volatile && !surrogate && !stamp
}
