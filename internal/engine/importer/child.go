package importer

import (
	"slices"

	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/value"
)

// child is a row of a child table that the batch names.
type child struct {
	draft
	table    *table
	key      value.Row
	conflict value.Value
	// first is the row that has the child. flags holds, for each of the importer's primaries,
	// the first row that gave the child that flag; it is nil while none has.
	first *entry
	flags []flag
}

// fewChildren is the most that are searched one by one.
const fewChildren = 12

// child returns the place of the child with this key, or -1.
func (r *record) child(t *table, key value.Row, conflict value.Value) int {
	if len(r.children) <= fewChildren {
		return slices.IndexFunc(r.children, func(c child) bool {
			return c.table == t && c.conflict == conflict && slices.Equal(c.key, key)
		})
	}
	if r.byKey == nil {
		r.byKey = map[claim]int{}
		for i, c := range r.children {
			r.byKey[claimOf(c.table.place, c.key, c.conflict)] = i
		}
	}
	if at, ok := r.byKey[claimOf(t.place, key, conflict)]; ok {
		return at
	}
	return -1
}

func (r *record) add(c child) int {
	if r.byKey != nil {
		r.byKey[claimOf(c.table.place, c.key, c.conflict)] = len(r.children)
	}
	r.children = append(r.children, c)
	return len(r.children) - 1
}

// takeChildren takes the child that a row names in each child table.
func (p *planner) takeChildren(e *entry) {
	if stored := e.record.first.row.Found.Stored; stored != nil && !e.row.Found.Exists() {
		// The row names a record by the key that the batch gives it, so it has found no children yet.
		rows := []resolve.Row{*e.row}
		rows[0].Found.Stored = stored
		p.fail(p.session.LocateChildren(p.ctx, rows))
		e.row = &rows[0]
	}
	taken := make([]int, 0, 8)
	for _, t := range p.children {
		if t.destination == nil || !t.destination.NamedBy(e.row) {
			continue
		}
		at := p.takeChild(e, t)
		if at < 0 {
			e.another = true
			continue
		}
		c := &e.record.children[at]
		e.another, taken = e.another || c.first == e, append(taken, at)
		e.marks[t.mapping.Index] = job.Mark{Named: true, ID: value.Join(t.rows.ID(c.now)), Existed: c.old != nil, Repeated: c.first != e}
	}
	if !e.repeat || e.another {
		for _, at := range taken {
			p.noteFlags(e, &e.record.children[at])
		}
	}
}

// takeChild returns the place of a row's child among those of its record, or -1 if it fails.
func (p *planner) takeChild(e *entry, t *table) int {
	d, row, r := t.destination, e.row, e.record
	if owner := t.ownerTo[0].table; p.mainRows[owner] == nil {
		e.add(job.Problem{Status: job.ForeignKey, Table: t.model().Name, Cause: "needs a row of " + p.main[owner].model().Name}, false)
		return -1
	}
	key := p.newKey(len(d.Key.Index.By))
	if !d.ChildKey(key, row, p.mainRows) {
		problem, err := p.session.Wanting(p.ctx, row, d.Key)
		p.fail(err)
		e.add(*problem, false)
		return -1
	}
	c := child{table: t, key: key, conflict: d.Key.Conflict(row), first: e}
	matches := row.Children[t.named]
	if d.Key.ByContent {
		matches = p.matchContent(t, row, key, matches)
	} else if at := r.child(t, key, c.conflict); at >= 0 {
		p.compare(e, t, r.children[at].now, d.Key, r.children[at].first)
		return at
	}
	if !p.draftChild(e, &c, matches) {
		return -1
	}
	e.changed = e.changed || c.changed
	return r.add(c)
}

// draftChild drafts a child that these base rows match, and reports whether it can be written.
func (p *planner) draftChild(e *entry, c *child, matches []value.Row) bool {
	t, key := c.table, c.table.destination.Key
	var found faults
	f := p.filling(e, t, &c.draft, key)
	f.faults = &found
	switch {
	case len(matches) > 1:
		found.add(p.resolver.Ambiguous(e.row, key, len(matches)), true)
	case len(matches) == 1:
		c.draft = existing(matches[0])
		p.fill(&f, false)
		p.attach(&f)
		p.permit(&f)
	case !p.process.Inserts.Allows(t.model()):
		found.add(p.resolver.About(e.row, key, job.NotAllowed, insertForbidden), true)
	default:
		c.draft = draft{now: p.slabs[t.place].Copy(t.blank), changed: true}
		p.fill(&f, false)
		p.attach(&f)
		p.adopt(e.record, t, c.now)
		p.giveID(e, t, c.now)
		f.complete()
	}
	e.lesser = append(append(e.lesser, found.fatal...), found.lesser...)
	return found.fatal == nil
}

// adopt makes a new row a child of a record.
func (p *planner) adopt(r *record, t *table, now value.Row) {
	for i, slot := range t.owner {
		now[slot] = r.value(t.ownerTo[i])
	}
	for _, slot := range t.extends {
		now[slot] = r.id[0]
	}
}

// value is Null in a table that is left out of the record.
func (r *record) value(at mainSlot) value.Value {
	if now := r.main[at.table].now; now != nil {
		return now[at.slot]
	}
	return value.Null
}

func (p *planner) newKey(width int) value.Row {
	if len(p.key) < width {
		p.key = value.Make[value.Value](p.work.arena, width*min(cap(p.plan.outcomes), 512))
	}
	key := p.key[:width:width]
	p.key = p.key[width:]
	return key
}

// imply adds the child that every record has, unless the record has it or a row has named it.
func (p *planner) imply(r *record, t *table) {
	i := t.implied
	isIt := func(row value.Row) bool {
		for n, slot := range i.slots {
			if row[slot] != r.value(i.from[n]) {
				return false
			}
		}
		return true
	}
	if r.value(t.ownerTo[0]) == value.Null || slices.ContainsFunc(i.from, func(at mainSlot) bool { return r.value(at) == value.Null }) ||
		slices.ContainsFunc(p.work.implied[t.place][r.first.at], isIt) ||
		slices.ContainsFunc(r.children, func(c child) bool { return c.table == t && isIt(c.now) }) {
		return
	}
	d := draft{now: p.slabs[t.place].Copy(t.blank), changed: true}
	p.adopt(r, t, d.now)
	for n, slot := range i.slots {
		d.now[slot] = r.value(i.from[n])
	}
	p.giveImpliedID(r.first, t, d.now)
	p.writes[t.place].add(&d)
	r.first.changed = true
	if mark := &r.first.marks[t.mapping.Index]; !mark.Named {
		*mark = job.Mark{Named: true, ID: value.Join(t.rows.ID(d.now))}
	}
}

// contentMatches holds, by key, the base rows that no row has been paired with yet.
type contentMatches map[claim][]value.Row

// matchContent pairs a row of a table without a user key with one base row that says the
// same, or with none. No two rows get the same one.
func (p *planner) matchContent(t *table, row *resolve.Row, key value.Row, matches []value.Row) []value.Row {
	if len(matches) == 0 {
		return nil
	}
	if p.matched == nil {
		p.matched = contentMatches{}
	}
	name := claimOf(t.place, key, value.Null)
	left, seen := p.matched[name]
	if !seen {
		left = slices.SortedFunc(slices.Values(matches), func(a, b value.Row) int { return slices.Compare(t.rows.ID(a), t.rows.ID(b)) })
	}
	// The key leaves out the columns that a database cannot compare.
	at := slices.IndexFunc(left, func(match value.Row) bool { return !p.differences(t, row, match, nil, &faults{}).draft.changed })
	if at < 0 {
		p.matched[name] = left
		return nil
	}
	left[0], left[at] = left[at], left[0]
	p.matched[name] = left[1:]
	return left[:1]
}
