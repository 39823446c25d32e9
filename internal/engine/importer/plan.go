package importer

import (
	"cmp"
	"context"
	"slices"

	"eim/internal/change"
	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/task"
	"eim/internal/value"
)

// plan is what some units come to. It can be written once.
type plan struct {
	set       change.Set
	positions []int32
	outcomes  []job.Outcome
	// added finds records by the keys that the plan gives them, and renamed by those that it takes.
	added, renamed resolve.Overlay
	attached
	// series, if set, packs the journal while the next plan is written.
	series *task.Series
}

// planner applies the rules to one unit after another. It reads the database only to
// suggest a near match or to take an id.
type planner struct {
	*importer
	ctx     context.Context
	work    *work
	session *resolve.Session
	err     error

	plan   *plan
	writes []writes
	slabs  []*value.Slab

	// The rest belongs to the unit at hand, and its memory is used again for the next.
	unit    unit
	entries []entry
	records []record
	marks   []job.Mark
	// claims is used where the unit has several rows.
	claims  map[claim]*record
	matched contentMatches
	// own finds the records of a cyclic unit, and those planned before it.
	own resolve.Overlay
	// doomed and circular hold what an earlier try at a cyclic unit found.
	doomed   map[int32][]job.Problem
	circular map[rowLink]bool
	key      value.Row
	mainRows []value.Row
}

// entry is one row, and what has become of it so far.
type entry struct {
	faults
	row *resolve.Row
	// at is the row's place in the chunk.
	at     int
	record *record
	// repeat is set when an earlier row has the record, and another if this one has a child of its own.
	repeat, another bool
	changed         bool
	marks           []job.Mark
}

func (im *importer) newPlanner(ctx context.Context, w *work, rows int) *planner {
	p := &planner{
		importer: im, ctx: ctx, work: w, session: im.session(w.conn, len(w.positions)),
		plan:   &plan{positions: make([]int32, 0, rows), outcomes: value.Make[job.Outcome](w.arena, rows)[:0]},
		writes: make([]writes, len(im.tables)), mainRows: make([]value.Row, len(im.main)),
	}
	p.plan.added.Below, p.own.Below = &w.written, &p.plan.added
	for _, t := range im.tables {
		p.writes[t.place].expected = rows
		p.slabs = append(p.slabs, w.arena.NewSlab(rows, len(t.columns)))
	}
	return p
}

// planUnits plans whole units of a chunk.
func (im *importer) planUnits(ctx context.Context, w *work, units []unit) (*plan, error) {
	defer im.step.Time("planning")()
	p := im.newPlanner(ctx, w, int(units[len(units)-1].end-units[0].start))
	for _, u := range units {
		p.planUnit(u, w.places[u.start:u.end])
	}
	return p.finish()
}

func (p *planner) finish() (*plan, error) {
	p.plan.set = p.changeSet()
	return p.plan, p.err
}

// fail keeps the first error, which finish returns.
func (p *planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// planUnit plans the rows at these places in the chunk, which are all or some of a unit.
func (p *planner) planUnit(u unit, places []int) {
	p.unit, p.doomed, p.circular = u, nil, nil
	if u.cyclic {
		p.planCycle(places)
	} else {
		p.begin(places)
		for i := range p.entries {
			e := &p.entries[i]
			if u.dependent {
				p.lookAgain(e)
			}
			p.takeMain(e)
		}
	}
	for i := range p.entries {
		if e := &p.entries[i]; e.record != nil {
			p.takeRest(e)
		} else {
			p.foresee(e)
		}
	}
	for i := range p.records {
		p.close(&p.records[i])
	}
	for i := range p.entries {
		e := &p.entries[i]
		o := p.outcome(e)
		if o.Problems != nil || p.batch.RecordsAll() {
			o.Marks = slices.Clone(e.marks)
		}
		p.plan.positions, p.plan.outcomes = append(p.plan.positions, e.row.Position), append(p.plan.outcomes, o)
	}
}

func (p *planner) begin(places []int) {
	// Records are pointed to, so their list must not grow.
	p.entries, p.records = p.entries[:0], slices.Grow(p.records[:0], len(places))
	p.claims, p.matched = nil, nil
	if len(places) > 1 {
		p.claims = map[claim]*record{}
	}
	p.own.Clear()
	width := p.mappings()
	p.marks = slices.Grow(p.marks[:0], width*len(places))[:width*len(places)]
	clear(p.marks)
	for i, at := range places {
		p.entries = append(p.entries, entry{row: &p.work.rows[at], at: at, marks: p.marks[i*width : (i+1)*width]})
	}
}

// lookAgain lets a row find the records that were planned before it.
func (p *planner) lookAgain(e *entry) {
	if !e.row.Live() {
		return
	}
	was, rekey := e.row, false
	for _, l := range p.resolver.Links {
		ref := l.Again(was, was.Refs[l.Place], &p.own)
		if ref == was.Refs[l.Place] {
			continue
		}
		if e.row == was {
			// The chunk's own rows must stay as they are, for another plan.
			e.row = new(*was)
			e.row.Refs = slices.Clone(was.Refs)
		}
		e.row.Refs[l.Place], rekey = ref, rekey || l.InKey || l.InContent
	}
	if rekey && was.Found.By >= 0 {
		p.resolver.Rekey(e.row)
	}
}

func (p *planner) outcome(e *entry) job.Outcome {
	o := job.Outcome{Status: job.DupRecordExists, Problems: e.lesser}
	switch {
	case e.row.Filtered:
		return job.Outcome{Status: job.ImportRejected}
	case e.record == nil:
		slices.SortStableFunc(e.fatal, func(a, b job.Problem) int { return cmp.Compare(a.Status.Pass(), b.Status.Pass()) })
		o.Status, o.Problems = e.fatal[0].Status, slices.Concat(e.fatal, e.lesser)
	case e.repeat && !e.another:
		problem := p.resolver.About(e.row, p.resolver.Keys[e.row.Found.By], job.DupRecordInBatch, "repeats "+job.EarlierRow)
		problem.Detail = p.batch.Label(e.record.first.row.Position)
		o.Status, o.Problems = job.DupRecordInBatch, slices.Insert(e.lesser, 0, problem)
	case len(e.lesser) > 0:
		o.Status = job.NotAllowed
		if e.changed || slices.ContainsFunc(e.lesser, func(p job.Problem) bool { return p.Status != job.NotAllowed }) {
			o.Status = job.PartiallyImported
		}
	case e.changed:
		o.Status = job.Imported
	}
	if r := e.record; r != nil {
		o.ID = value.Join(r.id)
		for i := range r.main {
			if d := &r.main[i]; d.now != nil {
				e.marks[i] = job.Mark{Named: true, ID: o.ID, Existed: d.old != nil, Repeated: e.repeat}
			}
		}
	}
	for _, problem := range slices.Backward(o.Problems) {
		mark := &e.marks[p.resolver.Target.Index]
		if at := slices.IndexFunc(p.tables, func(t *table) bool { return t.model().Name == problem.Table }); at >= 0 {
			mark = &e.marks[p.tables[at].mapping.Index]
		}
		mark.Named, mark.Pass = true, int16(problem.Status.Pass())
	}
	return o
}
