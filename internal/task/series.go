package task

import (
	"context"
	"encoding/json"

	"eim/internal/change"
	"eim/internal/pack"
	"eim/internal/store"
	"eim/internal/value"
)

// Series writes change sets one after another, and packs the journal of each while the next is
// written. A set's rows must therefore stay as they are.
type Series struct {
	step *Step
	tx   store.Tx
	// packing gives the row of the journal that is still to be inserted, if there is one.
	packing chan value.Row
}

// Series starts one. Call its Finish before tx commits.
func (s *Step) Series(tx store.Tx) *Series { return &Series{step: s, tx: tx} }

// Apply is a Series of one set.
func (s *Step) Apply(ctx context.Context, tx store.Tx, set change.Set) error {
	series := s.Series(tx)
	if err := series.Apply(ctx, set); err != nil {
		return err
	}
	return series.Finish(ctx)
}

// apply writes a set as one row of the journal.
func (q *Series) apply(ctx context.Context, set change.Set) error {
	if len(set) == 0 {
		return nil
	}
	if err := q.step.write(ctx, q.tx, set); err != nil {
		return err
	}
	var counts Changes
	var kept change.Set
	for _, step := range set {
		if step.Count() > 0 {
			counts, kept = counts.add(changeOf(step.Op, step.Table(), step.Count())), append(kept, new(*step))
		}
	}
	if len(kept) == 0 {
		return nil
	}
	summary, err := json.Marshal(counts)
	if err != nil {
		return err
	}
	s, packing := q.step, make(chan value.Row, 1)
	sequence := s.sequence.Add(1)
	go func() {
		data := value.Null
		if !s.spec.NoUndo || s.DryRun {
			data = pack.Pack(change.Journal(kept))
		}
		packing <- value.Row{value.Int(s.ID), value.Int(sequence), value.Value(s.key), value.Value(summary), data}
	}()
	err = q.Finish(ctx)
	q.packing = packing
	return err
}

// Finish completes the journal of the sets so far.
func (q *Series) Finish(ctx context.Context) error {
	if q.packing == nil {
		return nil
	}
	defer q.step.Time("writing")()
	row := <-q.packing
	q.packing = nil
	return q.tx.Insert(ctx, journal.Columns, []value.Row{row})
}
