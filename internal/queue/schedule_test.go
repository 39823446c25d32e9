package queue_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/queue"
	"eim/internal/task"
)

func TestARefusedRunIsAFailedTask(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := newSite(t, location, queue.Options{})
		file := filepath.Join(t.TempDir(), "nightly.yaml")
		if err := os.WriteFile(file, []byte("steps:\n- export: {table: accounts, output: out.csv}\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		schedule := must(s.Recur(t.Context(), admin, "nightly", "@every 1s", queue.Work{Pipeline: &eim.PipelineRequest{File: file}}))
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Until(schedule.Next))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := s.SubmitDue(ctx); err == nil {
			t.Error("the worker's log hears nothing")
		}
		tasks := must(s.Tasks(ctx, 10, 0))
		if len(tasks) != 1 || tasks[0].State != task.Failed || !strings.Contains(tasks[0].Error, "schedule nightly") || !strings.Contains(tasks[0].Error, "nightly.yaml") {
			t.Errorf("got %+v, want one failed task that names the schedule and its file", tasks)
		}
	})
}
