package plan

import (
	"context"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// step is a step of a change set, with what is needed to check it afterwards.
type step struct {
	*change.Step
	// part is set for a delete by id, and tangled if its rows require each other.
	part    *part
	tangled bool
	// brood is set for a delete by reference: the rows that each key is expected to take.
	brood int
}

// share is how much of a set the step fills.
func (s step) share() float64 {
	return float64(len(s.Rows)*max(1, s.brood)) / float64(stepRows(s.Table()))
}

// Apply writes the plan, once. It fails with store.ErrStale if rows are no longer as they were read.
func (p *Plan) Apply(ctx context.Context, tx store.Tx) error {
	series := p.step.Series(tx)
	for steps := p.steps; len(steps) > 0; {
		var set change.Set
		// Small steps share a set. Each set frees its rows once it is written.
		for filled := 0.0; len(set) < len(steps) && filled < 0.5; {
			next := steps[len(set)]
			set, filled = append(set, next.Step), filled+next.share()
		}
		if err := series.Apply(ctx, set); err != nil {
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
