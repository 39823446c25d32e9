package remover

import (
	"context"

	"eim/internal/engine/remover/plan"
	"eim/internal/job"
	"eim/internal/value"
)

// deletions makes a unit of each row.
type deletions struct {
	*backlog
	// positions holds each unit's row.
	positions []int32
}

func (d *deletions) unit(n int32) (plan.Unit, error) {
	records, err := d.records(n)
	return plan.Unit{Records: records}, err
}

func (d *deletions) conclude(n int32, unit plan.Unit, problem *job.Problem, to *verdicts) error {
	outcome := job.Outcome{Status: job.Deleted}
	if problem != nil {
		outcome = job.Failed(*problem)
	}
	outcome.ID = value.Join(unit.Records[0].ID)
	to.add(d.positions[n], outcome)
	return nil
}

// deleteExact deletes the records that the batch names. Rows that name the same record, as
// those of an export do, share its fate.
func (r *run) deleteExact(ctx context.Context) error {
	all := &deletions{backlog: newBacklog()}
	defer all.close()
	err := r.find(ctx, func(findings []finding) error {
		failed := r.newVerdicts()
		for _, f := range findings {
			if f.records == nil {
				failed.add(f.Position, f.failure())
				continue
			}
			all.positions = append(all.positions, f.Position)
			if err := all.add(f.records...); err != nil {
				return err
			}
		}
		return failed.flush(ctx)
	})
	if err != nil {
		return err
	}
	return r.remove(ctx, all)
}
