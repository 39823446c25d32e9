package importer

import (
	"context"

	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/value"
)

// work is a chunk from its look-ups until its rows have their outcomes.
type work struct {
	*chunk
	conn *connection
	// arena, if set, holds the rows and their plans.
	arena *value.Arena
	rows  []resolve.Row
	// places counts from 0, to name runs of rows.
	places []int
	// implied holds, by table and row, the implied children that the row's record has.
	implied [][][]value.Row

	// generated and drawn hold each row's ids, from eim and from the database.
	idsPerRow        int
	generated, drawn []value.Value
	// trial is set for a plan that will not be written, and needs no ids.
	trial bool

	// written finds the records of the parts of the chunk that are written.
	written resolve.Overlay
	// refused holds, by position, the database's objections.
	refused  map[int32][]job.Problem
	settled  []int32
	outcomes []job.Outcome
}

func (im *importer) newWork(conn *connection, c *chunk) *work {
	w := &work{chunk: c, conn: conn, places: make([]int, len(c.positions)), implied: make([][][]value.Row, len(im.tables)), idsPerRow: im.idsPerRow()}
	for i := range w.places {
		w.places[i] = i
	}
	return w
}

// prepare looks a chunk up and plans it, in an arena.
func (im *importer) prepare(ctx context.Context, conn *connection, c *chunk, arena *value.Arena) (*work, *plan, error) {
	w := im.newWork(conn, c)
	// The plans that follow a refusal can be many, so they are left to the collector.
	w.arena = arena
	defer func() { w.arena = nil }()
	if c.units == nil {
		p, err := im.planUnchanged(c, arena)
		return w, p, err
	}
	if err := im.lookUp(ctx, w, c.units, false); err != nil {
		return nil, nil, err
	}
	if err := im.drawIDs(ctx, w); err != nil {
		return nil, nil, err
	}
	p, err := im.planUnits(ctx, w, c.units)
	return w, p, err
}

// lookUp reads and resolves the rows of some units. With fresh it trusts no copy of a table.
func (im *importer) lookUp(ctx context.Context, w *work, units []unit, fresh bool) error {
	defer im.step.Time("looking up")()
	start, end := units[0].start, units[len(units)-1].end
	s := im.session(w.conn, len(w.positions))
	s.Lookup.Fresh, s.Lookup.Arena, s.Moved = fresh, w.arena, w.after != nil
	rows, err := s.Read(im.batch, w.positions[start:end], w.arena)
	if err != nil {
		return err
	}
	if err := s.Follow(ctx, rows, s.Links); err != nil {
		return err
	}
	if err := s.Locate(ctx, rows); err != nil {
		return err
	}
	if err := im.pairByContent(ctx, w, rows); err != nil {
		return err
	}
	if err := im.lookUpChildren(ctx, s, w, rows, int(start)); err != nil {
		return err
	}
	if w.rows == nil {
		w.rows = rows
	} else {
		copy(w.rows[start:], rows)
	}
	return nil
}

// pairByContent settles which record, if any, each row without a user key stands for.
func (im *importer) pairByContent(ctx context.Context, w *work, rows []resolve.Row) error {
	var p *planner
	for i := range rows {
		found := &rows[i].Found
		if len(found.Matches) == 0 || !im.resolver.Keys[found.By].ByContent {
			continue
		}
		if p == nil {
			p = im.newPlanner(ctx, w, 0)
		}
		t := im.main[im.resolver.Keys[found.By].Destination.Index]
		if found.Matches = p.matchContent(t, &rows[i], found.Keys[found.By], found.Matches); found.Matches != nil {
			found.Stored = make([]value.Row, len(im.main))
			found.Stored[t.place] = found.Matches[0]
		}
	}
	if p == nil {
		return nil
	}
	return p.err
}

// lookUpChildren finds the children, named and implied, of the chunk's rows from start on.
func (im *importer) lookUpChildren(ctx context.Context, s *resolve.Session, w *work, rows []resolve.Row, start int) error {
	if err := s.LocateChildren(ctx, rows); err != nil {
		return err
	}
	for _, t := range im.children {
		if t.implied == nil {
			continue
		}
		owners := value.Make[value.Row](w.arena, len(rows))
		for i := range rows {
			if stored, at := rows[i].Found.Stored, t.ownerTo[0]; stored != nil && stored[at.table] != nil {
				owners[i] = stored[at.table][at.slot : at.slot+len(t.ownerTo)]
			}
		}
		found, err := t.implied.byOwner.Find(ctx, s.Lookup, owners)
		if err != nil {
			return err
		}
		if w.implied[t.place] == nil {
			w.implied[t.place] = found
		} else {
			copy(w.implied[t.place][start:], found)
		}
	}
	return nil
}
