package importer

import (
	"slices"

	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/value"
)

// record is a main record that the batch names, with the children that it names under it.
type record struct {
	id value.Row
	// main has a draft for each main table. One without a row is left out of the record.
	main []draft
	// first is the row that has the record: the first that names it and does not fail.
	first    *entry
	children []child
	// byKey finds children, once there are too many to search.
	byKey map[claim]int
}

// claim is a key of a record. Its kind is the place of the key, or of the child's table.
type claim struct {
	kind int
	key  string
}

// byID is the kind of a record's id.
const byID = -1

func claimOf(kind int, key value.Row, conflict value.Value) claim {
	return claim{kind, value.Key(append(slices.Clip(key), conflict))}
}

// takeMain finds or drafts a row's main record, and leaves e.record nil if the row fails.
func (p *planner) takeMain(e *entry) {
	row := e.row
	if e.fatal = p.verdict(row); e.fatal != nil || row.Filtered {
		return
	}
	if problem, err := p.session.KeyProblem(p.ctx, row); problem != nil {
		p.fail(err)
		e.add(*problem, true)
		return
	}
	if e.record = p.claimed(row); e.record != nil {
		e.repeat = true
		return
	}
	if key := p.takenKey(row); key != nil {
		e.add(p.resolver.About(row, key, job.NonUniqueKeys, "is the key of another record"), true)
		return
	}
	if !row.Found.Exists() || row.Found.Stored[p.resolver.Target.Index] == nil && p.process.Interface.KeyOnly {
		if p.refuseNew(e); e.fatal != nil {
			return
		}
	}
	r := p.newRecord(e)
	for _, t := range p.main {
		p.draftMain(e, r, t)
	}
	if e.fatal != nil {
		p.records = p.records[:len(p.records)-1]
		return
	}
	e.record = r
	p.claim(e)
}

// verdict returns the problems that a row is already known to have.
func (p *planner) verdict(row *resolve.Row) []job.Problem {
	switch {
	case row.Problems != nil:
		return slices.Clone(row.Problems)
	case len(p.doomed) > 0 && p.doomed[row.Position] != nil:
		return slices.Clone(p.doomed[row.Position])
	case len(p.work.refused) > 0:
		return slices.Clone(p.work.refused[row.Position])
	}
	return nil
}

// claimed returns the record that an earlier row of the unit has under this row's key.
func (p *planner) claimed(row *resolve.Row) *record {
	found := &row.Found
	switch key := p.resolver.Keys[found.By]; {
	case len(p.claims) == 0 || key.ByContent:
		return nil
	case found.Exists():
		return p.claims[claim{byID, value.Key(p.resolver.ID(row))}]
	default:
		return p.claims[claimOf(found.By, found.Keys[found.By], p.resolver.ConflictOf(row, key))]
	}
}

// takenKey returns a key that the row would give its record, and that another has or had.
func (p *planner) takenKey(row *resolve.Row) *resolve.Key {
	found := &row.Found
	if found.Taken != nil || len(p.claims) == 0 {
		return found.Taken
	}
	for n, key := range p.resolver.Keys {
		if found.Changes(n) && found.Whole(n) && p.claims[claimOf(n, found.Keys[n], p.resolver.ConflictOf(row, key))] != nil {
			return key
		}
	}
	return nil
}

func (p *planner) claim(e *entry) {
	if p.claims == nil {
		return
	}
	r := e.record
	p.claims[claim{byID, value.Key(r.id)}] = r
	for n, key := range p.resolver.Keys {
		if now := r.main[key.Destination.Index].now; now != nil && !key.ByContent {
			p.claims[claimOf(n, key.Index.AppendKey(nil, now), p.resolver.ConflictOf(e.row, key))] = r
		}
	}
}

// refuseNew fails a row that names no record, unless the process may make one.
func (p *planner) refuseNew(e *entry) {
	iface, key := p.process.Interface, p.resolver.Keys[e.row.Found.By]
	usesExtension := len(p.main) == 1 || slices.ContainsFunc(p.main[1:], func(t *table) bool { return t.used })
	status, detail := job.NotAllowed, ""
	switch {
	case iface.KeyOnly:
		status = job.ForeignKey
	case !p.main[0].used:
		status, detail = job.ForeignKey, "a new record needs "+p.main[0].model().Name+", which the job leaves out"
	case !usesExtension:
		status, detail = job.ForeignKey, "a new record needs "+p.resolver.Target.Table.Name+", which the job leaves out"
	case iface.UpdateOnly:
		detail = iface.Name + " makes no new records"
	case slices.ContainsFunc(p.main, func(t *table) bool { return t.used && !p.process.Inserts.Allows(t.model()) }):
		detail = "this job may not insert (INSERT ROWS)"
	default:
		return
	}
	problem, err := p.session.NotFound(p.ctx, e.row, key, status)
	p.fail(err)
	problem.Detail = detail
	e.add(problem, true)
}

func (p *planner) newRecord(e *entry) *record {
	p.records = p.records[:len(p.records)+1]
	r := &p.records[len(p.records)-1]
	*r = record{first: e, main: slices.Grow(r.main[:0], len(p.main))[:len(p.main)], children: r.children[:0]}
	clear(r.main)
	if e.row.Found.Exists() {
		r.id = p.resolver.ID(e.row)
	}
	return r
}

func (p *planner) filling(e *entry, t *table, d *draft, finder *resolve.Key) filling {
	return filling{faults: &e.faults, table: t, draft: d, row: e.row, finder: finder, nulls: p.process.WriteNulls}
}

// finder is the key that found a row's main record, if it is one of this table.
func (p *planner) finder(row *resolve.Row, t *table) *resolve.Key {
	if key := p.resolver.Keys[row.Found.By]; key.Destination == t.destination {
		return key
	}
	return nil
}

// draftMain drafts a record's row in one of the main tables.
func (p *planner) draftMain(e *entry, r *record, t *table) {
	d, found := &r.main[t.place], &e.row.Found
	f := p.filling(e, t, d, p.finder(e.row, t))
	switch iface := p.process.Interface; {
	case found.Exists() && found.Stored[t.place] != nil:
		*d = existing(found.Stored[t.place])
		p.fill(&f, p.unit.cyclic)
		p.attach(&f)
		p.permit(&f)
	case !t.used || iface.KeyOnly:
	case iface.UpdateOnly || !p.process.Inserts.Allows(t.model()):
		e.add(job.Problem{Status: job.NotAllowed, Table: t.model().Name, Cause: insertForbidden}, false)
	default:
		*d = draft{now: p.slabs[t.place].Copy(t.blank), changed: true}
		p.fill(&f, p.unit.cyclic)
		p.attach(&f)
		if r.id == nil {
			p.giveID(e, t, d.now)
			r.id = t.rows.ID(d.now)
		}
		copy(d.now, r.id)
		for _, slot := range t.extends {
			d.now[slot] = r.id[0]
		}
		f.complete()
	}
}

// takeRest does what must wait until the unit's main records are known: it compares a
// repeat with its record, and takes the row's children.
func (p *planner) takeRest(e *entry) {
	r := e.record
	for i, t := range p.main {
		d := &r.main[i]
		if p.mainRows[i] = d.now; !e.repeat {
			e.changed = e.changed || d.changed
		} else if d.now != nil {
			p.compare(e, t, d.now, p.finder(e.row, t), r.first)
		}
	}
	p.takeChildren(e)
}

// close completes a record, and adds it to the plan.
func (p *planner) close(r *record) {
	for _, t := range p.children {
		if t.implied != nil {
			p.imply(r, t)
		}
	}
	for _, primary := range p.primaries {
		p.choosePrimary(r, primary)
	}
	for i := range r.main {
		p.writes[i].add(&r.main[i])
		p.traceWrite(p.main[i], &r.main[i])
	}
	for i := range r.children {
		c := &r.children[i]
		p.writes[c.table.place].add(&c.draft)
		p.traceWrite(c.table, &c.draft)
	}
	if p.unit.referenced {
		p.publish(r, &p.plan.added, &p.plan.renamed)
	}
}
