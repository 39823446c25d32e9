package exporter

import (
	"context"
	"slices"

	"eim/internal/engine/lookup"
	"eim/internal/model"
	"eim/internal/value"
)

// plan says which columns to read, and where in a row each one goes.
type plan struct {
	Request
	from   Source
	finder lookup.Finder
	arenas value.Arenas

	target table
	// main holds the other main tables, and children the child tables, that fill some cell.
	main, children []*part
	// translated lists the cells of multilingual picklists.
	translated []*cell

	dangling []*model.Reference
	files    Files
}

// table is what one table's row puts in an interface row.
type table struct {
	rows  *lookup.Table
	cells []*cell
	links []*link
	files *fileSlots
}

// cell copies one column.
type cell struct {
	column *model.Column
	// slot is the column's place in its table's rows, and at the value's in an interface row.
	slot, at int
	// display holds the display value of each code of a multilingual picklist.
	display map[value.Value]value.Value
}

// link follows a reference to the user key of its target.
type link struct {
	table
	reference *model.Reference
	index     *lookup.Index
	// from places the reference's columns in the rows that hold it.
	from []int
}

// part is a table whose rows belong to a record: another main table, or a child table.
type part struct {
	table
	index *lookup.Index
	// owner places the columns of the main record that the index holds.
	owner []mainSlot
	flags []flag
	// first recognizes the child that goes in a record's first row.
	first []equality
	// needsFirst is set when no other child can stand in for it: the table has a primary.
	needsFirst bool
	// ranged is set while a chunk's rows are read as one range of the index.
	ranged bool
}

// mainSlot places a column of the main record. Its table is 0 for the target, or else counts
// from 1 in plan.main.
type mainSlot struct{ table, slot int }

// equality holds for a child whose column equals one of the main record.
type equality struct {
	child int
	main  mainSlot
}

// flag is Y for the child that a primary points at.
type flag struct {
	equality
	at int
}

func newPlan(ctx context.Context, from Source, m *model.Model, r Request) (*plan, error) {
	p := &plan{Request: r, from: from}
	// The target has a view of its own, so that references to its table read only their keys.
	p.target = p.mapped(r.Interface.Target, new(lookup.Finder).Table(r.Interface.Target.Table))
	for _, mapping := range r.Interface.Main {
		if mapping != r.Interface.Target && p.asksFor(mapping) {
			p.mainTable(mapping.Table)
		}
	}
	for i, c := range r.Extra {
		t := p.numbered(p.mainTable(c.Table))
		t.cells = append(t.cells, &cell{column: c, slot: t.rows.Slot(c), at: len(r.Fields) + i})
	}
	for _, mapping := range r.Interface.Children {
		if p.asksFor(mapping) {
			p.addChild(mapping)
		}
	}
	// Only in eim's own tables is the owner sure to have an index, in the order in which the records come.
	for _, part := range slices.Concat(p.main, p.children) {
		part.ranged = r.IDs == nil && !p.target.rows.Table.Adopted && !part.rows.Table.Adopted &&
			slices.Equal(part.owner, []mainSlot{{0, 0}}) && part.index.By[0].Required
	}
	for _, c := range p.translated {
		choices, err := lookup.Picklist(ctx, from, m, c.column.Picklist, r.Language)
		if err != nil {
			return nil, err
		}
		c.display = make(map[value.Value]value.Value, len(choices))
		for _, choice := range slices.Backward(choices) {
			c.display[choice.Stored] = choice.Display
		}
	}
	return p, nil
}

// asksFor reports whether the request has a field of this mapping. One that a child shares
// with the main record does not count for the child.
func (p *plan) asksFor(m *model.Mapping) bool {
	return slices.ContainsFunc(FieldsOf(m, anyColumn), func(f *model.Field) bool {
		return slices.Contains(p.Fields, f) && (m.Owner == nil || f.Mapping.Owner != nil)
	})
}

// mapped plans a destination's own row.
func (p *plan) mapped(m *model.Mapping, rows *lookup.Table) table {
	t := p.bound(&m.Bindings, rows)
	t.files = planFiles(m, t)
	for _, c := range t.cells {
		if list := c.column.Picklist; list != nil && list.Multilingual {
			p.translated = append(p.translated, c)
		}
	}
	return t
}

func (p *plan) bound(b *model.Bindings, rows *lookup.Table) table {
	t := table{rows: rows}
	add := func(c *model.Column, f *model.Field) {
		if at := slices.Index(p.Fields, f); at >= 0 {
			t.cells = append(t.cells, &cell{column: c, slot: rows.Slot(c), at: at})
		}
	}
	for _, v := range b.Values {
		add(v.Column, v.Field)
	}
	add(b.Table.System.Conflict, b.Conflict)
	for _, l := range b.Links {
		r := l.Reference
		add(r.Columns[0], l.ID)
		far := p.bound(&l.Bindings, p.finder.Table(r.Target))
		if len(far.cells)+len(far.links) > 0 || p.Referred != nil && slices.Contains(p.Fields, l.ID) {
			t.links = append(t.links, &link{table: far, reference: r, index: far.rows.Index(r.To), from: rows.Slots(r.Columns)})
		}
	}
	return t
}

// mainTable makes sure that one of the main record's tables is read, and returns its number.
func (p *plan) mainTable(t *model.Table) int {
	if t == p.target.rows.Table {
		return 0
	}
	if at := slices.IndexFunc(p.main, func(m *part) bool { return m.rows.Table == t }); at >= 0 {
		return at + 1
	}
	mapping := p.Interface.Main[slices.IndexFunc(p.Interface.Main, func(m *model.Mapping) bool { return m.Table == t })]
	rows := p.finder.Table(t)
	p.main = append(p.main, &part{table: p.mapped(mapping, rows), index: rows.Index(t.ID), owner: p.mainSlots(t.ID)})
	return len(p.main)
}

func (p *plan) numbered(n int) *table {
	if n == 0 {
		return &p.target
	}
	return &p.main[n-1].table
}

func (p *plan) mainSlot(c *model.Column) mainSlot {
	// The main tables share one id, which starts the target's rows.
	if at := slices.Index(c.Table.ID, c); at >= 0 {
		return mainSlot{0, at}
	}
	n := p.mainTable(c.Table)
	return mainSlot{n, p.numbered(n).rows.Slot(c)}
}

func (p *plan) mainSlots(columns []*model.Column) []mainSlot {
	slots := make([]mainSlot, len(columns))
	for i, c := range columns {
		slots[i] = p.mainSlot(c)
	}
	return slots
}

func (p *plan) addChild(m *model.Mapping) {
	rows := p.finder.Table(m.Table)
	child := &part{table: p.mapped(m, rows), index: rows.Index(m.Owner.Columns), owner: p.mainSlots(m.Owner.To)}
	pointsAt := func(primary *model.Primary) equality {
		return equality{rows.Slot(primary.Value), p.mainSlot(primary.Column)}
	}
	for _, primary := range m.Primaries {
		if at := slices.Index(p.Fields, primary.Field); at >= 0 {
			child.flags = append(child.flags, flag{pointsAt(primary.Primary), at})
		}
	}
	if len(m.Primaries) > 0 {
		child.first, child.needsFirst = []equality{pointsAt(m.Primaries[0].Primary)}, true
	} else {
		for column, source := range m.Implied {
			child.first = append(child.first, equality{rows.Slot(column), p.mainSlot(source)})
		}
	}
	p.children = append(p.children, child)
}
