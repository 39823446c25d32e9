package importer

import (
	"eim/internal/job"
	"eim/internal/model"
)

// primary is a pointer from the main record to the first among its children in one table.
type primary struct {
	model.PrimaryFlag
	// place is the primary's place among the importer's.
	place   int
	child   *table
	pointer mainSlot
	// value is the child's slot that the pointer copies, and cell the flag's, or -1.
	value, cell int
	// implicit lets a child that has no flag become primary.
	implicit bool
}

// flag is what a row says of its child being primary.
type flag struct {
	by  *entry
	yes bool
}

func (im *importer) addPrimaries() {
	for _, t := range im.children {
		for _, f := range t.mapping.Primaries {
			if t.destination == nil || !im.process.UsesColumn(f.Primary.Column) {
				continue
			}
			implicit, said := im.process.ImplicitPrimaries[f.Primary]
			p := &primary{PrimaryFlag: f, place: len(im.primaries), child: t, cell: im.resolver.Cell(f.Field)}
			if p.implicit = implicit || !said && !f.Primary.Explicit; p.implicit || p.cell >= 0 {
				p.pointer, p.value = im.mainSlot(f.Primary.Column), t.rows.Slot(f.Primary.Value)
				im.primaries = append(im.primaries, p)
			}
		}
	}
}

func (p *planner) noteFlags(e *entry, c *child) {
	for _, primary := range p.primaries {
		if primary.child != c.table || primary.cell < 0 || !e.row.Cells[primary.cell].Given() {
			continue
		}
		if c.flags == nil {
			c.flags = make([]flag, len(p.primaries))
		}
		if c.flags[primary.place].by == nil {
			c.flags[primary.place] = flag{e, e.row.Cells[primary.cell] == "Y"}
		}
	}
}

// choosePrimary follows a lone flag. Otherwise it chooses only for a record that has no
// primary: the first flagged child, or else the first that is not flagged N.
func (p *planner) choosePrimary(r *record, primary *primary) {
	var flagged, unflagged *child
	var by *entry
	flags := 0
	for i := len(r.children) - 1; i >= 0; i-- {
		switch c := &r.children[i]; {
		case c.table != primary.child:
		case c.flags == nil || c.flags[primary.place].by == nil:
			unflagged = c
		case c.flags[primary.place].yes:
			flagged, by, flags = c, c.flags[primary.place].by, flags+1
		}
	}
	t, d := p.main[primary.pointer.table], &r.main[primary.pointer.table]
	if d.now == nil {
		return
	}
	current := d.now[primary.pointer.slot]
	none, chosen := !current.Given() || current == model.NoMatch, flagged
	if flags == 0 && primary.implicit && unflagged != nil {
		chosen, by = unflagged, unflagged.first
	}
	switch {
	case chosen == nil || flags != 1 && !none || chosen.now[primary.value] == current:
	case d.old == nil || p.process.Updates.Allows(t.model()):
		t.setLater(d, primary.pointer.slot, chosen.now[primary.value])
		by.changed = true
	case flags > 0:
		by.add(job.Problem{Status: job.NotAllowed, Table: t.model().Name, Column: primary.Field.Name, Value: "Y", Cause: updateForbidden}, false)
	}
}
