package plan

import (
	"context"
	"errors"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// step is a step of a change set, with what is needed to check it afterwards.
type step struct {
	*change.Step
	// part is set for a delete by id, and tangled if its rows require each other.
	part    *part
	tangled bool
	// brood is set for a delete by reference: the rows that each key is expected to take.
	brood    int
	doubtful bool
}

// share is how much of a set the step fills.
func (s step) share() float64 {
	return float64(len(s.Rows)*max(1, s.brood)) / float64(stepRows(s.Table()))
}

// Apply writes the plan, once. It fails with store.ErrStale if rows are no longer as they were read.
func (p *Plan) Apply(ctx context.Context, tx store.Tx) error {
	series := p.planner.step.Series(tx)
	for steps := p.steps; len(steps) > 0; {
		var set change.Set
		// Small steps share a set. Each set frees its rows once it is written.
		for filled := 0.0; len(set) < len(steps) && filled < 0.5; {
			next := steps[len(set)]
			if next.brood > 0 && (next.doubtful || p.planner.crowded) {
				if err := thin(ctx, tx, series, next.Step); err != nil {
					return err
				}
			}
			set, filled = append(set, next.Step), filled+next.share()
		}
		if err := series.Apply(ctx, set); err != nil {
			p.planner.crowded = p.planner.crowded || errors.Is(err, change.ErrCrowded)
			return err
		}
		for _, s := range steps[:len(set)] {
			if err := s.check(); err != nil {
				return err
			}
			*s.Step = change.Step{}
		}
		steps = steps[len(set):]
	}
	return series.Finish(ctx)
}

// idMemory is the bytes of ids that thin keeps in memory.
const idMemory = 16 << 20

// thin deletes by id, a step at a time, the rows of a sweep that would take too many at once.
// Sweeps come first in a plan, and their order does not matter.
func thin(ctx context.Context, tx store.Tx, series *task.Series, sweep *change.Step) error {
	t, ids := sweep.Table(), spool.New(idMemory)
	defer ids.Close() // Only scratch data is at stake.
	var refs []spool.Ref
	err := tx.Select(ctx, store.Select{Table: t, Columns: t.ID, By: sweep.Columns, Keys: sweep.Rows}, func(id value.Row) error {
		ref, err := ids.Append(id)
		refs = append(refs, ref)
		return err
	})
	if err != nil || len(refs) <= stepRows(t) {
		return err
	}
	reader := ids.Reader()
	for some := range slices.Chunk(refs, stepRows(t)) {
		s := &change.Step{Op: change.Delete, Columns: t.ID, Rows: value.Rows(len(some), len(t.ID))}
		for i, ref := range some {
			if err := reader.Read(ref, s.Rows[i]); err != nil {
				return err
			}
		}
		if err := series.Apply(ctx, change.Set{s}); err != nil {
			return err
		}
	}
	return nil
}

// check makes sure that a delete took the rows that were meant.
func (s step) check() error {
	t := s.part
	switch short := len(s.Whole) < len(s.Rows); {
	case t == nil:
		return nil
	case short && t.reactive:
		return &store.Refusal{Table: t.Name, Message: "a trigger, rule or policy kept a row from being deleted"}
	case short && s.tangled:
		return &store.Refusal{Table: t.Name, Message: "rows require each other, and cascade in a way that could not be undone"}
	case short && t.mustRead:
		return store.ErrStale
	case !t.watched:
		return nil
	}
	var id, key value.Row
	pick := func(to, whole value.Row, columns []*model.Column) value.Row {
		for _, c := range columns {
			to = append(to, whole[c.Index])
		}
		return to
	}
	for _, whole := range s.Whole {
		id = pick(id[:0], whole, t.ID)
		if g := t.goes(id); g != nil && g.seen != nil {
			if key = pick(key[:0], whole, g.seen.Key); value.Hash(0, key) != g.seen.Digest {
				return store.ErrStale
			}
		}
	}
	return nil
}
