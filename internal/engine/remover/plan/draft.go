package plan

import (
	"context"
	"slices"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// draft is one try at a plan. It is thrown away if it blocks a unit.
type draft struct {
	*Planner
	units   []Unit
	blocked map[int]job.Problem
	parts   map[*model.Table]*part
	// mentions lists the references to rows that go.
	mentions []mention
	// sweeps lists the deletes from leaves.
	sweeps []sweep
}

// part is what a draft does to one table. The maps are by id.
type part struct {
	*table
	gone   []*gone
	goneBy map[string]*gone
	// followed counts the rows among gone whose referrers have been read.
	followed int
	// watched is set if some row among gone has seen.
	watched bool
	edits   []*edit
	editOf  map[string]*edit
}

// gone is a row that goes.
type gone struct {
	part *part
	// row holds only the id until the row is read.
	row value.Row
	// unit is the first that takes the row. named is set if that unit names it, and shared if
	// another takes it too.
	unit          int
	named, shared bool
	// absent marks a row that turned out to be gone already.
	absent bool
	// heir takes the references to the row in a merge.
	heir value.Row
	// seen is how the row was found.
	seen *Record

	// waits counts the rows that must go first, and holds lists what this one refers to.
	waits int
	holds []*mention
}

// mention is a row that refers to one that goes.
type mention struct {
	reference *model.Reference
	row       value.Row
	parent    *gone
}

// edit is a row that stays, as it is and as it will be.
type edit struct {
	row, next value.Row
	unit      int
	// dropped marks a link row that gives way to its twin.
	dropped bool
	// filled lists the columns that take a loser's value, which may be unique while the loser lasts.
	filled []*model.Column
}

func (p *Planner) newDraft(units []Unit, blocked map[int]job.Problem) *draft {
	d := &draft{Planner: p, units: units, blocked: blocked, parts: map[*model.Table]*part{}}
	for _, t := range p.tables {
		d.parts[t.Table] = &part{table: t, goneBy: map[string]*gone{}, editOf: map[string]*edit{}}
	}
	return d
}

func (d *draft) isBlocked(unit int) bool {
	_, blocked := d.blocked[unit]
	return blocked
}

// block keeps a unit from being done, because of a row. The first reason stands.
func (d *draft) block(unit int, t *part, row value.Row, cause string) {
	if !d.isBlocked(unit) {
		detail := "see its row " + value.Join(t.id(row)).String()
		d.blocked[unit] = job.Problem{Status: job.NotAllowed, Table: t.Name, Cause: cause, Detail: detail}
	}
}

func (t *part) goes(row value.Row) *gone { return t.goneBy[t.key(row, t.ID)] }

// current is a row with the edits so far.
func (t *part) current(row value.Row) value.Row {
	if e := t.editOf[t.key(row, t.ID)]; e != nil {
		return e.next
	}
	return row
}

func (t *part) edit(row value.Row, unit int) *edit {
	id := t.key(row, t.ID)
	e := t.editOf[id]
	if e == nil {
		e = &edit{row: row, next: slices.Clone(row), unit: unit}
		t.editOf[id], t.edits = e, append(t.edits, e)
	}
	return e
}

func (t *part) changes(e *edit, columns []*model.Column) bool {
	return slices.ContainsFunc(columns, func(c *model.Column) bool { return e.row[t.slot(c)] != e.next[t.slot(c)] })
}

// remove makes a row go, unless it is protected.
func (d *draft) remove(t *part, row value.Row, unit int) *gone {
	id := t.key(row, t.ID)
	if g := t.goneBy[id]; g != nil {
		g.shared = g.shared || g.unit != unit
		return g
	}
	g := &gone{part: t, row: row, unit: unit}
	t.goneBy[id], t.gone = g, append(t.gone, g)
	switch iface := d.process.Interface; {
	case IsSeed(t.Table, t.id(row)):
		d.block(unit, t, row, "would lose seed data")
	case slices.Contains(iface.Excludes, t.Table):
		d.block(unit, t, row, "would lose a record that is out of the reach of "+iface.Name)
	case !d.process.Deletes.Allows(t.Table):
		d.block(unit, t, row, "would lose a row, which DELETE ROWS forbids")
	}
	return g
}

// IsSeed reports whether init inserted the row with this id.
func IsSeed(t *model.Table, id value.Row) bool {
	return slices.ContainsFunc(t.Seed, func(seed value.Row) bool { return seed[t.ID[0].Index] == id[0] })
}

// watch notes how a record was found, on its row that holds the key.
func (d *draft) watch(record *Record) {
	if len(record.Key) == 0 {
		return
	}
	if g := d.parts[record.Key[0].Table].goes(record.ID); g != nil {
		g.seen, g.part.watched = record, true
	}
}

// guarded reports whether the database would itself delete or clear a child that is added
// meanwhile. Rows that go are then locked as they are read, so that none can be.
func (t *table) guarded() bool {
	return slices.ContainsFunc(t.Referrers, func(r *model.Reference) bool { return r.Table.Adopted && r.OnDelete != model.Restrict })
}

// complete reads rows that go, where their ids are not enough.
func (d *draft) complete(ctx context.Context, t *part, rows []*gone) error {
	lock := t.guarded()
	var asked []*gone
	list := newKeyList(t.ID, 0)
	for _, g := range rows {
		if t.mustRead && (lock || g.named || len(g.row) < len(t.columns)) {
			list.add(t.id(g.row))
			g.absent, asked = true, append(asked, g)
		}
	}
	return d.read(ctx, t.table, list, lock, func(place int, row value.Row) { asked[place].row, asked[place].absent = row, false })
}
