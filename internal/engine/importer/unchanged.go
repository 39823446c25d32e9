package importer

import (
	"context"
	"slices"
	"sync/atomic"

	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/spool"
	"eim/internal/value"
)

// unchanged holds the rows that change nothing if they prove to be units by themselves. Most
// of a reload is such rows, and the survey has them half resolved already, so it finishes the
// job and spares them a second pass.
type unchanged struct {
	// ids has, for each row, its record's id and then, if the batch records them, each mark's.
	ids *spool.Spool
	// refs has, by position, one more than the row's place in ids, or 0.
	refs []spool.Ref
	// tried and hits count the rows planned so far, and those among them that were unchanged.
	tried, hits atomic.Int64
}

const unchangedMemory = 16 << 20

func (u *unchanged) has(position int32) bool { return u.refs != nil && u.refs[position] != 0 }

// pays reports whether enough rows are unchanged to repay planning the others twice. It gives
// every sixteenth block a chance in any case, as the first rows of a file may differ from the rest.
func (u *unchanged) pays(block int) bool { return u.hits.Load()*3 >= u.tried.Load() || block%16 == 0 }

// findUnchanged plans by itself each row of a block whose record keeps its keys.
func (s *survey) findUnchanged(ctx context.Context, conn *connection, session *resolve.Session, rows []resolve.Row) error {
	u, block := &s.unchanged, int(rows[0].Position)/len(rows)
	rows = slices.DeleteFunc(rows, func(row resolve.Row) bool { return !row.Found.Exists() || row.Found.Rekeys() })
	if len(rows) == 0 || s.hasFiles || !u.pays(block) {
		return nil
	}
	s.expectChildren(len(rows) * int(session.Lookup.Parts))
	w := s.newWork(conn, &chunk{positions: make([]int32, len(rows))})
	w.rows, w.arena, w.trial = rows, session.Lookup.Arena, true
	if err := session.Follow(ctx, rows, s.laterLinks); err != nil {
		return err
	}
	if err := s.lookUpChildren(ctx, session, w, rows, 0); err != nil {
		return err
	}
	p := s.newPlanner(ctx, w, len(rows))
	for at := range rows {
		p.planUnit(unit{}, w.places[at:at+1])
	}
	if p.err != nil {
		return p.err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keepUnchanged(p.plan)
}

func (im *importer) keepUnchanged(p *plan) error {
	u := &im.unchanged
	if u.refs == nil {
		u.ids, u.refs = spool.New(unchangedMemory), make([]spool.Ref, im.batch.Len())
	}
	ids, hits := make(value.Row, im.unchangedWidth()), 0
	for i, o := range p.outcomes {
		if o.Status != job.DupRecordExists {
			continue
		}
		ids[0] = o.ID
		for n := range ids[1:] {
			ids[1+n] = o.Marks[n].ID
		}
		ref, err := u.ids.Append(ids)
		if err != nil {
			return err
		}
		u.refs[p.positions[i]], hits = ref+1, hits+1
	}
	u.tried.Add(int64(len(p.outcomes)))
	u.hits.Add(int64(hits))
	return nil
}

func (im *importer) unchangedWidth() int {
	if !im.batch.RecordsAll() {
		return 1
	}
	return 1 + im.mappings()
}

func (im *importer) mappings() int { return len(im.main) + len(im.process.Interface.Children) }

// planUnchanged is the plan of a chunk of unchanged rows.
func (im *importer) planUnchanged(c *chunk, arena *value.Arena) (*plan, error) {
	p := &plan{positions: c.positions, outcomes: value.Make[job.Outcome](arena, len(c.positions))}
	ids, reader := make(value.Row, im.unchangedWidth()), im.unchanged.ids.Reader()
	marks := value.Make[job.Mark](arena, len(c.positions)*len(ids[1:]))
	for i, position := range c.positions {
		if err := reader.Read(im.unchanged.refs[position]-1, ids); err != nil {
			return nil, err
		}
		for n, id := range ids[1:] {
			marks[n] = job.Mark{Named: id != value.Null, ID: id, Existed: true}
		}
		p.outcomes[i], marks = job.Outcome{Status: job.DupRecordExists, ID: ids[0], Marks: marks[:len(ids)-1]}, marks[len(ids)-1:]
	}
	return p, nil
}

// forget frees what the importer has read of the database.
func (im *importer) forget() {
	im.resolver.Finder.Forget()
	if u := &im.unchanged; u.ids != nil {
		_ = u.ids.Close() // Only scratch data is at stake.
		u.ids, u.refs = nil, nil
	}
}
