package task

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
)

var (
	errTooManyErrors = errors.New("too many rows need attention")
	errKeepNothing   = errors.New("the batch must be rolled back")
)

// Whole runs all of a step in one transaction, under the process's all-or-nothing rules:
// ROLLBACK ON ERROR, --atomic and --max-errors. When one of them strikes, nothing is kept,
// and the rows that did not fail get ROLLBACK.
func (s *Step) Whole(ctx context.Context, work func(store.Tx) error) error {
	err := s.In(ctx, func(tx store.Tx) error {
		if err := work(tx); err != nil {
			return err
		}
		if s.Process.Atomic && s.outcomes.attention() > 0 || s.Process.RollbackOnError && s.outcomes.count(job.SQLError) > 0 {
			return errKeepNothing
		}
		if s.chosen {
			return s.Complete(ctx, tx, s.outcomes.tally())
		}
		return nil
	})
	if !errors.Is(err, errKeepNothing) && !errors.Is(err, errTooManyErrors) {
		return err
	}
	if failure := s.In(ctx, func(tx store.Tx) error { return s.settleRolledBack(ctx, tx) }); failure != nil {
		return failure
	}
	s.report.RolledBack = true
	if errors.Is(err, errTooManyErrors) {
		return Final(fmt.Errorf("more rows need attention than --max-errors %d allows, so nothing was kept", *s.Process.MaxErrors))
	}
	return nil
}

// settleRows is the number of outcomes that are written at once after a rollback.
const settleRows = 5000

func (s *Step) settleRolledBack(ctx context.Context, tx store.Tx) error {
	before := s.outcomes
	defer before.close()
	s.outcomes = newOutcomes(s.Batch.Len())
	for first := 0; first < s.Batch.Len(); first += settleRows {
		positions := make([]int32, min(settleRows, s.Batch.Len()-first))
		outcomes := make([]job.Outcome, len(positions))
		for i := range positions {
			positions[i] = int32(first + i)
			outcome, err := before.get(positions[i])
			if err != nil {
				return err
			}
			outcomes[i] = rolledBack(outcome, s.Process.Interface)
		}
		if err := s.settle(ctx, tx, positions, outcomes); err != nil {
			return err
		}
	}
	return nil
}

// rolledBack is what an outcome becomes when its changes are not kept. A row keeps its own
// problems, but none of it is in.
func rolledBack(was job.Outcome, iface *model.Interface) job.Outcome {
	now := job.Outcome{Status: was.Status, Problems: was.Problems}
	switch {
	case was.Status == job.ImportRejected:
	case was.Status == job.PartiallyImported:
		now.Status = job.Rollback
	case !was.Status.NeedsAttention():
		now = job.Failed(job.Problem{Status: job.Rollback, Cause: "was not kept, because other rows of the batch failed"})
	}
	mappings := iface.Mappings()
	now.Marks = make([]job.Mark, len(mappings))
	for _, p := range slices.Backward(now.Problems) {
		at := slices.IndexFunc(mappings, func(m *model.Mapping) bool { return m.Table.Name == p.Table })
		if at < 0 {
			at = iface.Target.Index
		}
		now.Marks[at] = job.Mark{Named: true, Pass: int16(p.Status.Pass())}
	}
	return now
}
