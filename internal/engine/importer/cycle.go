package importer

import (
	"slices"

	"eim/internal/engine/resolve"
	"eim/internal/job"
)

// rowLink is one reference of one row.
type rowLink struct {
	position int32
	link     *resolve.Link
}

// planCycle drafts the main records of rows that refer to each other: first the records,
// then the references between them. If that fails a row or a reference, which others may
// have relied on, it starts again without it.
func (p *planner) planCycle(places []int) {
	p.doomed, p.circular = map[int32][]job.Problem{}, map[rowLink]bool{}
	for {
		p.begin(places)
		p.takeRecords()
		if p.takeReferences() && p.breakCircles() {
			return
		}
	}
}

// takeRecords puts off a row whose key names a record that another row may yet bring.
func (p *planner) takeRecords() {
	waiting := make([]*entry, len(p.entries))
	for i := range p.entries {
		waiting[i] = &p.entries[i]
	}
	for patient := true; len(waiting) > 0; {
		before := len(waiting)
		waiting = slices.DeleteFunc(waiting, func(e *entry) bool {
			if p.lookAgain(e); patient && p.keyWaits(e.row) {
				return false
			}
			if p.takeMain(e); e.record != nil && !e.repeat {
				p.publish(e.record, &p.own, nil)
			}
			return true
		})
		patient = len(waiting) < before
	}
}

func (p *planner) keyWaits(row *resolve.Row) bool {
	return row.Live() && slices.ContainsFunc(p.resolver.KeyLinks(), func(l *resolve.Link) bool {
		ref := row.Refs[l.Place]
		return l.Moving && ref != nil && ref.Missing()
	})
}

// takeReferences fills the references that waited, and reports whether no row failed.
func (p *planner) takeReferences() bool {
	doomed := len(p.doomed)
	for i := range p.entries {
		e := &p.entries[i]
		if p.lookAgain(e); e.record == nil || e.repeat {
			continue
		}
		for _, t := range p.main {
			d := &e.record.main[t.place]
			if d.now == nil {
				continue
			}
			f := p.filling(e, t, d, p.finder(e.row, t))
			for n := range t.links {
				if waits(&t.links[n]) {
					p.refer(&f, &t.links[n], true)
				}
			}
			if p.permit(&f); d.old == nil {
				f.require()
			}
		}
		if e.fatal != nil {
			p.doomed[e.row.Position] = e.fatal
		}
	}
	return len(p.doomed) == doomed
}

// breakCircles finds the records that would be their own ancestors, and forbids the last
// line's step in each circle. It reports whether there were none.
func (p *planner) breakCircles() bool {
	forbidden := len(p.circular)
	for _, h := range p.hierarchies {
		moves := p.moves(h)
		// depths holds the place on the path, from 1, of each record passed, and -1 once it is sound.
		depths := map[identity]int{}
		var path []identity
		for i := range p.records {
			for at := identityOf(p.records[i].id); at != nobody && depths[at] >= 0; at = h.parentAfter(moves, at) {
				if depths[at] == 0 {
					path = append(path, at)
					depths[at] = len(path)
					continue
				}
				if at = lastMoved(moves, path[depths[at]-1:]); at == nobody {
					break
				}
				// The record keeps its old parent, which may close another circle, so the walk goes on from it.
				p.circular[rowLink{moves[at].position, h.link}] = true
				delete(moves, at)
				for _, above := range path[depths[at]:] {
					delete(depths, above)
				}
				path = path[:depths[at]]
			}
			for _, sound := range path {
				depths[sound] = -1
			}
			path = path[:0]
		}
	}
	return len(p.circular) == forbidden
}

func (h *hierarchy) parentAfter(moves map[identity]move, record identity) identity {
	if m, moved := moves[record]; moved {
		return m.parent
	}
	return h.parents[record]
}

// lastMoved returns the record of a circle that the latest line moves, or nobody.
func lastMoved(moves map[identity]move, circle []identity) identity {
	last := nobody
	for _, record := range circle {
		if m, moved := moves[record]; moved && (last == nobody || m.position > moves[last].position) {
			last = record
		}
	}
	return last
}

// move is a new parent, and the row that gave it.
type move struct {
	parent   identity
	position int32
}

// moves lists the unit's records whose parents change.
func (p *planner) moves(h *hierarchy) map[identity]move {
	moves := map[identity]move{}
	for i := range p.records {
		r := &p.records[i]
		d, row := &r.main[h.table], r.first.row
		if d.now == nil || d.old != nil && !slices.ContainsFunc(h.link.Slots, func(slot int) bool { return d.now[slot] != d.old[slot] }) {
			continue
		}
		m := move{nobody, row.Position}
		if ref := row.Refs[h.link.Place]; ref != nil && ref.Row != nil && !p.circular[rowLink{row.Position, h.link}] {
			m.parent = identityOf(h.link.Rows.ID(ref.Row))
		}
		moves[identityOf(r.id)] = m
	}
	return moves
}
