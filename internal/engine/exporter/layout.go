package exporter

import (
	"cmp"
	"slices"

	"eim/internal/value"
)

// layOut turns a chunk into rows, and returns how many. Each row repeats its record, and holds
// the next child of each child table.
func (p *plan) layOut(c *chunk, each Each) (rows int, err error) {
	width := len(p.Fields) + len(p.Extra)
	record, row := make(value.Row, width), make(value.Row, width)
	for i, stored := range c.target.rows {
		clear(record)
		p.target.fill(record, &c.target, i)
		for n, part := range p.main {
			if g := &c.main[n]; g.starts[i] < g.starts[i+1] {
				part.fill(record, &g.fetched, g.starts[i])
			}
		}
		for nth, more := 0, true; more; nth++ {
			copy(row, record)
			more = p.addChildren(row, c, i, nth) && !p.OneRow
			if err := each(p.target.rows.ID(stored), row); err != nil {
				return rows, err
			}
			rows++
		}
	}
	return rows, nil
}

// addChildren puts a record's nth children in a row, and reports whether more follow.
func (p *plan) addChildren(row value.Row, c *chunk, record, nth int) (more bool) {
	for n, part := range p.children {
		g := &c.children[n]
		at, end := g.starts[record]+nth, g.starts[record+1]
		if at >= end || p.OneRow && part.needsFirst && !part.isFirst(g.rows[at], c, record) {
			continue
		}
		part.fill(row, &g.fetched, at)
		for _, f := range part.flags {
			if row[f.at] = "N"; f.holds(g.rows[at], c, record) {
				row[f.at] = "Y"
			}
		}
		more = more || at+1 < end
	}
	return more
}

// fill puts the ith of some fetched rows in an interface row. A field that several tables
// share keeps its first value.
func (t *table) fill(row value.Row, f *fetched, i int) {
	stored := f.rows[i]
	for _, c := range t.cells {
		if v := stored[c.slot]; v != value.Null && row[c.at] == value.Null {
			row[c.at] = c.spell(v)
		}
	}
	for n, l := range t.links {
		if far := &f.links[n]; far.places[i] >= 0 {
			l.fill(row, &far.fetched, int(far.places[i]))
		}
	}
}

func (c *cell) spell(stored value.Value) value.Value {
	if c.display != nil {
		return cmp.Or(c.display[stored], stored)
	}
	if c.column.Type.Kind == value.KindFlag && (stored == "Y" || stored == "N") {
		return stored
	}
	return c.column.Type.Normal(stored)
}

func (e equality) holds(child value.Row, c *chunk, record int) bool {
	return child[e.child] != value.Null && child[e.child] == c.value(record, e.main)
}

func (p *part) isFirst(child value.Row, c *chunk, record int) bool {
	return !slices.ContainsFunc(p.first, func(e equality) bool { return !e.holds(child, c, record) })
}

// sort puts a record's children in order: the primary, and then the rest by their ids.
func (p *part) sort(children []value.Row, c *chunk, record int) {
	rank := func(child value.Row) int {
		if p.isFirst(child, c, record) {
			return 0
		}
		return 1
	}
	slices.SortFunc(children, func(a, b value.Row) int { return cmp.Or(rank(a)-rank(b), CompareRows(a, b)) })
}

// CompareRows orders rows that start with their ids. A shorter value goes first, so that whole
// numbers ascend.
func CompareRows(a, b value.Row) int {
	return slices.CompareFunc(a, b, func(a, b value.Value) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
}
