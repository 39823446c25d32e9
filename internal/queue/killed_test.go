package queue_test

import (
	"context"
	"testing"

	"eim/internal/dbtest"
	"eim/internal/model"
	"eim/internal/queue"
	"eim/internal/task"
)

func TestOnlyATaskThatWasKilledIsMarked(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := newSite(t, location, queue.Options{})
		want := func(id int64, state task.State) {
			t.Helper()
			if got := must(queue.Standing(t.Context(), s.db, *must(s.db.Task(t.Context(), id))))[0]; got.State != state {
				t.Errorf("%s is %s, want %s", got.Command, got.State, state)
			}
		}
		some := []*model.Table{s.db.Model().Table("S_ORG_EXT")}
		for command, reach := range map[string]task.Reach{"a writer": {Write: some}, "a reader": {Read: some}, "an export": {}} {
			spec := task.Spec{Command: command, User: "admin", Reach: reach}
			report := must(task.Run(t.Context(), s.db.Backend().Store, s.db.Model(), spec, func(_ context.Context, live *task.Task) error {
				want(live.ID, task.Running)
				return nil
			}))
			s.query("UPDATE EIM__TASK SET STATE = 'running'")
			want(report.Task, task.Interrupted)
		}
	})
}
