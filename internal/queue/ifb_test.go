package queue_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"eim"
	"eim/internal/auth"
	"eim/internal/dbtest"
	"eim/internal/queue"
	"eim/internal/task"
)

var operator = auth.User{Name: "olga", Role: auth.Operator}

// The job has a section for each second, and only the later ones hold SQL.
func TestAJobIsJudgedAgainWhenItRuns(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t), queue.Options{})
	var id int64
	var turning time.Time
	for margin := time.Second; id == 0; margin *= 2 {
		now := time.Now().UTC().Truncate(time.Second)
		turning = now.Add(margin + time.Second)
		text := "[Siebel Interface Manager]\nPROCESS = $CURRENT_DATETIME\n"
		for at := now; at.Before(now.Add(5 * time.Minute)); at = at.Add(time.Second) {
			choice := "EXPORT ALL ROWS = TRUE"
			if !at.Before(turning) {
				choice = "EXPORT MATCHES = (NAME = 'a')"
			}
			text += fmt.Sprintf("[%s]\nTYPE = EXPORT\nTABLE = EIM_ACCOUNT\nBATCH = 1\n%s\n", at.Format(time.DateTime), choice)
		}
		file := must(s.Upload(t.Context(), operator, "job.ifb", strings.NewReader(text)))
		submitted, err := s.Submit(t.Context(), operator, queue.Work{Run: &eim.RunRequest{File: file.ID}})
		if id = submitted.Task; err != nil && time.Now().Before(turning) {
			t.Fatal(err)
		}
	}
	time.Sleep(time.Until(turning))
	s.workUntilIdle()
	if got := must(s.Task(t.Context(), id)); got.State != task.Failed || !strings.Contains(got.Error, "takes the admin role") {
		t.Errorf("the task is %s: %s", got.State, got.Error)
	}
}

func TestAJobsFileIsKeptFromOtherUsers(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t), queue.Options{})
	const text = "[Siebel Interface Manager]\nPASSWORD = hunter2\nPROCESS = p\n[p]\nTYPE = IMPORT\nTABLE = EIM_ACCOUNT\nBATCH = 1\n"
	ctx, colleague := t.Context(), auth.User{Name: "oscar", Role: auth.Operator}
	asJob := func(file string) queue.Work { return queue.Work{Run: &eim.RunRequest{File: file}} }
	asRows := func(file string) queue.Work {
		return queue.Work{Import: &eim.ImportRequest{Table: "accounts", Source: eim.Source{File: file}}}
	}
	job := must(s.Upload(ctx, operator, "job.ifb", strings.NewReader(text))).ID
	rows := must(s.Upload(ctx, operator, "a.csv", strings.NewReader("NAME\nAcme\n"))).ID
	must(s.Submit(ctx, operator, asJob(job)))
	must(s.Submit(ctx, admin, asJob(job)))
	for _, work := range []queue.Work{asJob(job), asRows(job), asJob(rows)} {
		if _, err := s.Submit(ctx, colleague, work); !errors.Is(err, auth.ErrForbidden) {
			t.Errorf("a colleague's task got %v", err)
		}
	}
	if _, _, err := s.OpenFile(ctx, colleague, job); !errors.Is(err, auth.ErrForbidden) {
		t.Errorf("a colleague's look got %v", err)
	}
	must(s.Submit(ctx, colleague, asRows(rows)))
}

func TestAQueuedJobTellsOfItsConnect(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t), queue.Options{})
	for line, warnings := range map[string]int{"": 0, "CONNECT = other\n": 1} {
		text := "[Siebel Interface Manager]\n" + line + "PROCESS = p\n[p]\nTYPE = EXPORT\nTABLE = EIM_ACCOUNT\nBATCH = 1\nEXPORT ALL ROWS = TRUE\n"
		id := must(s.Submit(t.Context(), admin, queue.Work{Run: &eim.RunRequest{File: s.upload("job.ifb", text)}})).Task
		s.workUntilIdle()
		if got := must(s.Task(t.Context(), id)); got.State != task.Finished || strings.Count(fmt.Sprint(got.Warnings), "CONNECT is ignored") != warnings {
			t.Errorf("with %q, the task is %s, and warns of %q", line, got.State, got.Warnings)
		}
	}
}

func TestOneNameForRejectsAndResultsIsRefused(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t), queue.Options{})
	r := eim.ImportRequest{Table: "accounts", Source: eim.Source{File: s.upload("a.csv", "NAME\nAcme\n")}}
	r.Rejects, r.Results = "out.csv", "out.csv"
	var invalid *eim.OptionError
	if _, err := s.Submit(t.Context(), admin, queue.Work{Import: &r}); !errors.As(err, &invalid) {
		t.Errorf("the request got %v", err)
	}
}
