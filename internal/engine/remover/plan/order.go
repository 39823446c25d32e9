package plan

import (
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/value"
)

// stepRows bounds a step, which holds its rows whole while it is written.
func stepRows(t *model.Table) int {
	if slices.ContainsFunc(t.Columns, func(c *model.Column) bool { return c.Type.Kind == value.KindBinary }) {
		return 200
	}
	return 10_000
}

// mostSwept bounds a delete by reference, whose size is only guessed.
func mostSwept(t *model.Table) int { return 5 * stepRows(t) }

// steps orders what the draft has decided.
func (d *draft) steps() []step {
	var steps []step
	for _, s := range d.sweeps {
		sweep := &change.Step{Op: change.Delete, Columns: s.reference.Columns, Rows: s.keys, Most: mostSwept(s.reference.Table)}
		steps = append(steps, step{Step: sweep, brood: s.brood, doubtful: s.doubtful})
	}
	var early, moves, late []step
	for _, t := range d.tables {
		t := d.parts[t.Table]
		var kept, copied []*edit
		for _, e := range t.edits {
			switch {
			case e.dropped:
			case t.changes(e, t.ID):
				copied = append(copied, e)
			default:
				kept = append(kept, e)
			}
		}
		// A copy comes before its original goes only if others must move to it meanwhile.
		if t.Adopted && slices.ContainsFunc(t.Referrers, d.live) {
			early = append(early, t.inserts(copied)...)
		} else {
			late = append(late, t.inserts(copied)...)
		}
		first := func(e *edit, c *model.Column) bool { return t.Adopted && !slices.Contains(e.filled, c) }
		moves = append(moves, d.updates(t, kept, first)...)
		late = append(late, d.updates(t, kept, func(e *edit, c *model.Column) bool { return !first(e, c) })...)
	}
	order := d.mergeOrder(d.process.Interface.Target.Table.Root())
	slices.SortStableFunc(early, func(a, b step) int {
		return slices.Index(order, d.parts[a.Table()]) - slices.Index(order, d.parts[b.Table()])
	})
	return slices.Concat(steps, early, moves, d.deletes(), late)
}

func (t *part) inserts(edits []*edit) []step {
	var steps []step
	columns := slices.DeleteFunc(slices.Clone(t.columns), func(c *model.Column) bool { return c.Computed })
	for some := range slices.Chunk(edits, stepRows(t.Table)) {
		s := &change.Step{Op: change.Insert, Columns: columns}
		for _, e := range some {
			s.Rows = append(s.Rows, t.pick(e.next, columns))
		}
		steps = append(steps, step{Step: s})
	}
	return steps
}

// updates writes the chosen columns of edits, in one step for each set of columns that change.
// So no row sets off a trigger on a column that it leaves alone.
func (d *draft) updates(t *part, edits []*edit, chosen func(*edit, *model.Column) bool) []step {
	var steps []step
	open := map[string]*change.Step{}
	shape, limit := make([]byte, len(t.columns)), stepRows(t.Table)
	var columns []*model.Column
	for _, e := range edits {
		columns = append(columns[:0], t.ID...)
		for at, c := range t.columns {
			if shape[at] = 0; e.row[at] != e.next[at] && chosen(e, c) {
				shape[at], columns = 1, append(columns, c)
			}
		}
		if len(columns) == len(t.ID) {
			continue
		}
		s := open[string(shape)]
		if s == nil || len(s.Rows) == limit {
			s = &change.Step{Op: change.Update, Columns: slices.Concat(columns, change.Stamped(t.Table))}
			open[string(shape)], steps = s, append(steps, step{Step: s})
		}
		next := t.pick(e.next, s.Columns)
		d.step.Writer.Stamp.Advance(t.Table, next[len(columns):])
		s.Rows, s.Old = append(s.Rows, next), append(s.Old, t.pick(e.row, s.Columns))
	}
	return steps
}

// deletes removes rows in waves, each of the rows to which none that is left refers.
func (d *draft) deletes() []step {
	for i := range d.mentions {
		m := &d.mentions[i]
		if child := d.parts[m.reference.Table].goes(m.row); child != nil && child != m.parent && child.part.Adopted {
			child.holds = append(child.holds, m)
			m.parent.waits++
		}
	}
	var wave, held []*gone
	for _, t := range slices.Backward(d.tables) {
		for _, g := range d.parts[t.Table].gone {
			if g.waits > 0 {
				held = append(held, g)
			} else if !g.absent {
				wave = append(wave, g)
			}
		}
	}
	steps := waves(wave)
	if held = slices.DeleteFunc(held, isFree); len(held) == 0 {
		return steps
	}
	clearing, wave := d.openCycles(held)
	steps = slices.Concat(steps, clearing, waves(wave))
	// What is left requires itself. One statement, or deferred constraints, may still take it.
	return append(steps, deletions(slices.DeleteFunc(held, isFree), true)...)
}

func isFree(g *gone) bool { return g.waits == 0 }

func waves(wave []*gone) (steps []step) {
	for len(wave) > 0 {
		steps = append(steps, deletions(wave, false)...)
		var next []*gone
		for _, g := range wave {
			for _, m := range g.holds {
				if m.parent.waits--; m.parent.waits == 0 {
					next = append(next, m.parent)
				}
			}
		}
		wave = next
	}
	return steps
}

// openCycles clears the optional references among rows that wait for each other, and returns
// those that this frees.
func (d *draft) openCycles(held []*gone) (steps []step, freed []*gone) {
	edits := map[*part][]*edit{}
	for _, g := range held {
		e := &edit{row: g.row, next: slices.Clone(g.row)}
		g.holds = slices.DeleteFunc(g.holds, func(m *mention) bool {
			if m.reference.Required() {
				return false
			}
			g.part.blank(e.next, m.reference)
			if m.parent.waits--; m.parent.waits == 0 {
				freed = append(freed, m.parent)
			}
			return true
		})
		edits[g.part] = append(edits[g.part], e)
	}
	for _, t := range d.tables {
		t := d.parts[t.Table]
		steps = append(steps, d.updates(t, edits[t], func(*edit, *model.Column) bool { return true })...)
	}
	return steps, freed
}

// deletions removes rows by id, a table at a time.
func deletions(rows []*gone, tangled bool) []step {
	var steps []step
	var t *part
	var s *change.Step
	open, limit := map[*part]*change.Step{}, 0
	for _, g := range rows {
		if g.part != t {
			t, s, limit = g.part, open[g.part], stepRows(g.part.Table)
		}
		if s == nil || len(s.Rows) == limit && !tangled {
			s = &change.Step{Op: change.Delete, Columns: t.ID}
			open[t], steps = s, append(steps, step{Step: s, part: t, tangled: tangled})
		}
		s.Rows = append(s.Rows, t.id(g.row))
	}
	return steps
}
