package importer

import (
	"slices"
	"strings"

	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// draft is a base row as the batch would leave it.
type draft struct {
	// old is nil for a new row. Until changed is set, now is old itself.
	old, now value.Row
	changed  bool
	// later lists the slots of a new row that refer to rows which may be written after it.
	later []int
}

func existing(row value.Row) draft { return draft{old: row, now: row} }

func (t *table) set(d *draft, slot int, v value.Value) {
	if d.old != nil {
		if was := d.now[slot]; was == v || t.columns[slot].Type.Equal(was, v) {
			return
		}
		if !d.changed {
			d.now, d.changed = slices.Clone(d.old), true
		}
	}
	d.now[slot] = v
}

// setLater is set for a reference to a row that is not written yet. Where the database may
// declare the reference, it takes a second write.
func (t *table) setLater(d *draft, slot int, v value.Value) {
	if t.set(d, slot, v); d.old == nil && t.model().Adopted && !t.columns[slot].Required {
		d.later = append(d.later, slot)
	}
}

// faults are the problems that a row has with one record.
type faults struct {
	// fatal problems stop the record. After the others, a column keeps its old value.
	fatal, lesser []job.Problem
}

func (f *faults) add(problem job.Problem, fatal bool) {
	if fatal {
		f.fatal = append(f.fatal, problem)
	} else {
		f.lesser = append(f.lesser, problem)
	}
}

// filling is one row's turn at one draft.
type filling struct {
	*faults
	table *table
	draft *draft
	row   *resolve.Row
	// finder is the key that found the record. Its columns stay, as the row may hold a synonym.
	finder *resolve.Key
	// nulls lets an empty cell empty its column.
	nulls bool
}

func (f *filling) stays(c *model.Column, updatable bool) bool {
	return f.draft.old != nil && (!updatable || f.finder != nil && f.finder.Covers(c))
}

// values fills the columns that cells give.
func (f *filling) values() {
	t, d := f.table, f.draft
	for i := range t.sources {
		s := &t.sources[i]
		v := f.row.Cells[s.Cell]
		switch {
		case v == value.Unset || d.old != nil && v == d.now[s.Slot] && s.picklist == nil || f.stays(s.Column, s.updatable):
		case v == value.Null && s.blankIsText:
			if d.old == nil || f.nulls {
				t.set(d, s.Slot, value.Empty)
			}
		case v == value.Null || s.essential && !s.blankIsText && !resolve.Filled(v):
			if f.nulls && !s.essential {
				t.set(d, s.Slot, value.Null)
			}
		case s.picklist != nil:
			f.choose(s, v)
		default:
			t.set(d, s.Slot, v)
		}
	}
}

func (f *filling) choose(s *source, v value.Value) {
	d := f.draft
	if stored, ok := s.picklist.stored[v]; ok {
		f.table.set(d, s.Slot, stored)
	} else if d.old == nil || d.old[s.Slot] != v {
		f.add(s.picklist.problem(s, v), s.essential)
		f.excuse(s.essential, s.Slot)
	}
}

// excuse keeps a new row's required columns from being reported as empty, when they already
// have a problem or are filled later.
func (f *filling) excuse(essential bool, slots ...int) {
	if f.draft.old == nil && essential {
		for _, slot := range slots {
			f.draft.now[slot] = value.Unset
		}
	}
}

// fill fills all of a draft but the references that must wait.
func (p *planner) fill(f *filling, wait bool) {
	f.values()
	for i := range f.table.links {
		if l := &f.table.links[i]; wait && waits(l) {
			f.excuse(l.essential, l.Slots...)
		} else {
			p.refer(f, l, false)
		}
	}
}

// waits reports whether, in a cyclic unit, a reference is filled only once all the unit's
// records are known.
func waits(l *link) bool { return l.Moving && !l.InKey }

// refer fills one reference.
func (p *planner) refer(f *filling, l *link, late bool) {
	t, d, ref := f.table, f.draft, f.row.Refs[l.Place]
	switch {
	case f.stays(l.Reference.Columns[len(l.Slots)-1], l.updatable):
	case ref == nil:
		for _, slot := range l.Slots {
			if c := t.columns[slot]; f.nulls && !c.Required && !l.InKey && l.MentionedBy(f.row) && l.filledByOther(f.row, slot) == value.Null {
				t.set(d, slot, value.Null)
			} else if late && d.old == nil && d.now[slot] == value.Unset {
				d.now[slot] = t.blank[slot]
			}
		}
	case ref.Row == nil:
		problem, err := p.session.LinkProblem(p.ctx, f.row, t.model(), l.Link, ref)
		p.fail(err)
		f.add(problem, l.essential)
		f.excuse(l.essential, l.Slots...)
	case len(p.circular) > 0 && p.circular[rowLink{f.row.Position, l.Link}]:
		f.add(p.resolver.AboutLink(f.row, l.Link, job.ForeignKey, "would make the record its own ancestor"), l.essential)
	case l.contradicted(f.row):
		f.add(p.resolver.AboutLink(f.row, l.Link, job.ForeignKey, "disagrees with another reference about a column that they share"), true)
	default:
		for i, slot := range l.Slots {
			if late {
				t.setLater(d, slot, ref.Row[l.To[i]])
			} else {
				t.set(d, slot, ref.Row[l.To[i]])
			}
		}
	}
}

// filledByOther returns what another of the row's references puts in one of this one's slots, or Null.
func (l *link) filledByOther(row *resolve.Row, slot int) value.Value {
	for _, other := range l.overlaps {
		if ref, at := row.Refs[other.Place], slices.Index(other.Slots, slot); at >= 0 && ref != nil && ref.Row != nil {
			return ref.Row[other.To[at]]
		}
	}
	return value.Null
}

// contradicted reports whether another reference puts something else in a slot of this one, which
// has found its target.
func (l *link) contradicted(row *resolve.Row) bool {
	for i := 0; i < len(l.Slots) && len(l.overlaps) > 0; i++ {
		other := l.filledByOther(row, l.Slots[i])
		if other != value.Null && !l.Reference.Columns[i].Type.Equal(other, row.Refs[l.Place].Row[l.To[i]]) {
			return true
		}
	}
	return false
}

// complete gives a new row the values that come from its others, and checks that it lacks none.
func (f *filling) complete() {
	t, now := f.table, f.draft.now
	if key := t.destination.Key; key.ConflictCell >= 0 && key.Conflict(f.row) != value.Null {
		now[key.ConflictSlot] = key.Conflict(f.row)
	}
	for _, slot := range t.derived {
		if !resolve.Filled(now[slot]) {
			now[slot] = resolve.Derive(t.columns[slot], func(c *model.Column) value.Value {
				if c == t.columns[0] {
					return now[0]
				}
				return t.destination.CellOf(f.row, c)
			})
		}
	}
	f.require()
}

func (f *filling) require() {
	for _, slot := range f.table.required {
		if f.draft.now[slot] == value.Null {
			if problem := resolve.Required(f.table.mapping, f.table.columns[slot]); !slices.Contains(f.fatal, problem) {
				f.add(problem, true)
			}
		}
	}
}

// about starts a problem with the cells by which a row would change a draft.
func (p *planner) about(f *filling, status job.Status, cause string) job.Problem {
	var names, values []string
	differs := func(slot int) bool { return f.draft.now[slot] != f.draft.old[slot] }
	for _, s := range f.table.sources {
		if differs(s.Slot) {
			names, values = append(names, s.Field.Name), append(values, f.row.Cells[s.Cell].String())
		}
	}
	for _, l := range f.table.links {
		if slices.ContainsFunc(l.Slots, differs) {
			part := p.resolver.AboutLink(f.row, l.Link, status, cause)
			names, values = append(names, part.Column), append(values, part.Value)
		}
	}
	return job.Problem{
		Status: status, Table: f.table.model().Name, Column: strings.Join(names, ", "), Value: strings.Join(values, ", "), Cause: cause,
	}
}

// permit takes back an update that the process forbids, or that would change the row's id.
func (p *planner) permit(f *filling) {
	d, table := f.draft, f.table.model()
	switch {
	case d.old == nil || !d.changed:
		return
	case !p.process.Updates.Allows(table):
		f.add(p.about(f, job.NotAllowed, updateForbidden), false)
	case !slices.Equal(f.table.rows.ID(d.old), f.table.rows.ID(d.now)):
		f.add(p.about(f, job.NotAllowed, "would change the record's primary key"), true)
	default:
		return
	}
	*d = existing(d.old)
}

const (
	updateForbidden = "would change a record, and this job may not update (UPDATE ROWS)"
	insertForbidden = "would be a new record, and this job may not insert (INSERT ROWS)"
)

// differences fills a copy of a base row, and returns what the row would make of it.
func (p *planner) differences(t *table, row *resolve.Row, base value.Row, finder *resolve.Key, into *faults) *filling {
	f := &filling{faults: into, table: t, draft: new(existing(base)), row: row, finder: finder}
	p.fill(f, false)
	return f
}

// compare notes where a row disagrees with what an earlier one made of the same record.
func (p *planner) compare(e *entry, t *table, base value.Row, finder *resolve.Key, earlier *entry) {
	var found faults
	f := p.differences(t, e.row, base, finder, &found)
	e.lesser = slices.Concat(e.lesser, found.fatal, found.lesser)
	if f.draft.changed {
		problem := p.about(f, job.DupRecordInBatch, "disagrees with "+job.EarlierRow+", which wins")
		problem.Detail = p.batch.Label(earlier.row.Position)
		e.add(problem, false)
	}
}
