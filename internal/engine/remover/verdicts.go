package remover

import (
	"context"
	"slices"

	"eim/internal/batch"
	"eim/internal/job"
	"eim/internal/model"
)

// verdicts gathers outcomes, to settle them together.
type verdicts struct {
	*run
	positions []int32
	outcomes  []job.Outcome
}

func (r *run) newVerdicts() *verdicts { return &verdicts{run: r} }

// oneStep reports whether the rows come from a command, which stages only those that fail.
func (r *run) oneStep() bool { return r.Number > batch.MaxNumber }

func (v *verdicts) add(position int32, outcome job.Outcome) {
	if iface := v.Process.Interface; outcome.Problems != nil || !v.oneStep() && outcome.ID != "" && !childrenOnly(v.Process) {
		outcome.Marks = marks(iface, &outcome)
	}
	v.positions, v.outcomes = append(v.positions, position), append(v.outcomes, outcome)
}

func (v *verdicts) flush(ctx context.Context) error {
	err := v.Settle(ctx, v.tx, v.positions, v.outcomes)
	v.positions, v.outcomes = nil, nil
	return err
}

// marks fills the T_ columns of the main record, or of the destination that failed.
func marks(iface *model.Interface, o *job.Outcome) []job.Mark {
	all := make([]job.Mark, len(iface.Main)+len(iface.Children))
	if o.Problems == nil {
		for _, m := range iface.Main {
			all[m.Index] = job.Mark{Named: true, ID: o.ID, Existed: true}
		}
		return all
	}
	at := slices.IndexFunc(iface.Mappings(), func(m *model.Mapping) bool { return m.Table.Name == o.Problems[0].Table })
	if at < 0 || o.ID != "" {
		at = iface.Target.Index
	}
	all[at] = job.Mark{Named: true, ID: o.ID, Existed: o.ID != "", Pass: int16(o.Pass())}
	return all
}
