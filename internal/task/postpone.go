package task

import (
	"context"

	"eim/internal/model"
	"eim/internal/schema"
)

// Postpone does without some plain indexes until the step ends. It is only a matter of speed,
// so where a table is busy or belongs to another role, they stay. Call it outside any transaction.
func (s *Step) Postpone(ctx context.Context, indexes []model.Index) {
	if len(indexes) == 0 || s.DryRun {
		return
	}
	s.postponed = true
	if err := schema.Postpone(ctx, s.DB, indexes); err != nil {
		s.Log.Printf(Timings, "[%s] keeps its indexes up during the load: %v", s.Process.Name, err)
	}
}

// rebuild builds what this step, or the process that it took over from, postponed.
func (s *Step) rebuild(ctx context.Context) error {
	if !s.postponed && !s.resumed {
		return nil
	}
	defer s.Time("building indexes")()
	s.notify(Event{Activity: "building indexes"})
	ctx = context.WithoutCancel(ctx)
	return s.retry(ctx, func() error { return schema.Rebuild(ctx, s.DB, s.spec.Reach.Write) })
}
