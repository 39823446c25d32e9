package queue_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"eim"
	"eim/internal/auth"
	"eim/internal/dbtest"
	"eim/internal/queue"
)

func TestAnAdminQueuesAPipeline(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s, folder := newSite(t, location, queue.Options{}), t.TempDir()
		pipeline := func(file string) queue.Work { return queue.Work{Pipeline: &eim.PipelineRequest{File: file}} }
		write := func(name, text string) string {
			path := filepath.Join(folder, name)
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			return path
		}
		write("a.csv", "NAME\nAcme\n")
		write("default.ifb", "[Siebel Interface Manager]\nPROCESS = A\n[A]\nTYPE = IMPORT\nTABLE = EIM_ACCOUNT\nBATCH = 1\n")
		sound := pipeline(write("sound.yaml", "steps:\n- load: {table: accounts, file: a.csv, batch: 1}\n- invoke: {async: true}\n- read: {output: out.csv}\n"))

		for want, refused := range map[string]struct {
			user auth.User
			work queue.Work
		}{
			"admin":               {auth.User{Name: "op", Role: auth.Operator}, sound},
			"cannot be an upload": {admin, pipeline(s.upload("p.yaml", "steps: []"))},
			"flawed.yaml:2":       {admin, pipeline(write("flawed.yaml", "steps:\n- lode: {}\n"))},
		} {
			if _, err := s.Submit(t.Context(), refused.user, refused.work); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a refusal with %q", err, want)
			}
		}

		scheduled := must(s.Recur(t.Context(), admin, "nightly", "0 2 * * *", sound))
		id := must(s.Submit(t.Context(), admin, scheduled.Work)).Task
		s.workUntilIdle()
		report := must(s.db.Task(t.Context(), id)).Report
		if len(report.Pipeline) != 3 || report.Pipeline[2].Read.Statuses["IMPORTED"] != 1 {
			t.Fatalf("got %+v, want a read that waited for the import", report)
		}
	})
}
