package importer

import (
	"maps"
	"slices"

	"eim/internal/engine/lookup"
	"eim/internal/engine/resolve"
	"eim/internal/model"
	"eim/internal/value"
)

// table is one destination, with all that can be worked out before the first row.
type table struct {
	mapping *model.Mapping
	// destination is nil for a child that rows cannot name, and that is only implied.
	destination *resolve.Destination
	rows        *lookup.Table
	// place is the table's place among the importer's tables, and named among the resolver's Children.
	place, named int
	// used is false for a main table that serves only for look-up.
	used bool

	// columns are those of a new row: the ones that are read, then those that are only inserted.
	columns []*model.Column
	// blank is a new row before the input fills it.
	blank   value.Row
	sources []source
	links   []link
	// These are slots: of the columns that a new row must fill, that are derived when they are
	// empty, and that repeat the id of the record that the table extends.
	required, derived, extends []int

	// owner is where a child stores the values that ownerTo places in the table that it belongs to.
	owner   []int
	ownerTo []mainSlot
	implied *implied

	floor idFloor
	// file is set when each row holds an attachment.
	file *fileSlots
}

// mainSlot is a column of the main record.
type mainSlot struct{ table, slot int }

// source is a column that a cell fills.
type source struct {
	resolve.Plain
	picklist *picklist
	// essential columns fail their record when their value does.
	essential, updatable, blankIsText bool
}

// link is a reference that a row fills.
type link struct {
	*resolve.Link
	essential, updatable bool
	// overlaps lists the table's other references that fill some of the same columns.
	overlaps []*resolve.Link
}

func (t *table) model() *model.Table { return t.mapping.Table }

func (im *importer) addTables() {
	r, p := im.resolver, im.process
	add := func(m *model.Mapping, d *resolve.Destination) *table {
		t := &table{mapping: m, destination: d, rows: r.Finder.Table(m.Table), place: len(im.tables), used: p.UsesTable(m.Table)}
		im.tables = append(im.tables, t)
		return t
	}
	for _, d := range r.Main {
		im.main = append(im.main, add(d.Mapping, d))
	}
	for _, m := range p.Interface.Children {
		named := slices.IndexFunc(r.Children, func(d *resolve.Destination) bool { return d.Mapping == m })
		implied := m.Implied != nil && p.UsesTable(m.Table) && p.Inserts.Allows(m.Table) && !p.Interface.KeyOnly
		if named < 0 && !implied {
			continue
		}
		t := add(m, nil)
		if t.named = named; named >= 0 {
			t.destination = r.Children[named]
		}
		t.owner = t.rows.Slots(m.Owner.Columns)
		for _, c := range m.Owner.To {
			t.ownerTo = append(t.ownerTo, im.mainSlot(c))
		}
		if implied {
			t.implied = im.newImplied(t)
		}
		im.children = append(im.children, t)
	}
}

// mainSlot finds a column in the main record. That of another extension of the same root can
// only be its id, which they all share.
func (im *importer) mainSlot(c *model.Column) mainSlot {
	at := slices.IndexFunc(im.main, func(t *table) bool { return t.model() == c.Table })
	if at < 0 {
		return mainSlot{im.resolver.Target.Index, 0}
	}
	return mainSlot{at, im.main[at].rows.Slot(c)}
}

// layOut settles the columns of a table's new rows, and what fills them.
func (im *importer) layOut(t *table) {
	filler := &resolve.Filler{}
	if t.destination != nil {
		filler = &t.destination.Filler
	}
	t.columns = slices.Clone(t.rows.Columns)
	slot := func(c *model.Column) int {
		if !slices.Contains(t.columns, c) {
			t.columns = append(t.columns, c)
		}
		return slices.Index(t.columns, c)
	}
	if extends := t.model().Extends; extends != nil {
		t.extends = []int{0, slot(extends.Columns[0])}
	}
	for _, c := range t.model().Columns {
		if _, defaulted := t.mapping.Defaults[c]; defaulted {
			slot(c)
		}
		if c.Derive != nil {
			t.derived = append(t.derived, slot(c))
		}
		pointer := slices.ContainsFunc(im.primaries, func(p *primary) bool { return p.Primary.Column == c })
		if c.Required && !pointer && !c.System && !c.Filled && !c.Computed && im.resolver.Default(filler, c) == value.Null {
			t.required = append(t.required, slot(c))
		}
	}
	for _, c := range t.columns {
		fallback := im.resolver.Default(filler, c)
		if fallback == value.Null && c.Filled {
			fallback = value.Unset
		}
		t.blank = append(t.blank, fallback)
	}
	stamped, stamps := im.step.Writer.Stamp.Inserted(t.model())
	t.columns, t.blank = append(t.columns, stamped...), append(t.blank, stamps...)
	im.addSources(t, filler)
}

func (im *importer) addSources(t *table, filler *resolve.Filler) {
	p := im.process
	updatable := func(c *model.Column) bool {
		return p.UsesColumn(c) && !c.Computed && (t.mapping.Owner != nil || !p.Interface.KeyOnly)
	}
	for _, plain := range filler.Plain {
		c := plain.Column
		if t.file != nil && plain.Slot == t.file.digest {
			continue // The cell only helps to find the file.
		}
		t.sources = append(t.sources, source{
			Plain: plain, picklist: im.picklistOf(c),
			essential: c.Required || c.InKey(), updatable: updatable(c), blankIsText: resolve.BlankIsText(c),
		})
	}
	for _, l := range filler.Refs {
		overlaps := slices.DeleteFunc(slices.Clone(filler.Refs), func(other *resolve.Link) bool {
			return other == l || !slices.ContainsFunc(other.Slots, func(slot int) bool { return slices.Contains(l.Slots, slot) })
		})
		t.links = append(t.links, link{l, l.InKey || l.Reference.Required(), updatable(l.Reference.Columns[0]), overlaps})
	}
}

// implied is the child that every main record has.
type implied struct {
	// byOwner finds the children that a record already has.
	byOwner *lookup.Index
	slots   []int
	from    []mainSlot
}

func (im *importer) newImplied(t *table) *implied {
	i := &implied{byOwner: t.rows.Index(t.mapping.Owner.Columns)}
	for _, c := range slices.SortedFunc(maps.Keys(t.mapping.Implied), func(a, b *model.Column) int { return a.Index - b.Index }) {
		i.slots, i.from = append(i.slots, t.rows.Slot(c)), append(i.from, im.mainSlot(t.mapping.Implied[c]))
	}
	return i
}
