package queue_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/queue"
	"eim/internal/store"
	"eim/internal/task"
)

const (
	stagedAccounts = `INSERT INTO EIM_ACCOUNT (ROW_ID, IF_ROW_BATCH_NUM, IF_ROW_STAT, PARTY_UID, NAME, ADDR_NAME, ADDR, CITY)
		SELECT to_char(n, 'FM000'), 1, 'FOR_IMPORT', 'P' || n, 'Account ' || n, 'Office', n || ' High Street', 'Leeds' FROM generate_series(1, 600) n`
	inChunks = "[Siebel Interface Manager]\nPROCESS = p\n[p]\nTYPE = IMPORT\nTABLE = EIM_ACCOUNT\nBATCH = 1\nCOMMIT OPERATIONS = 100\n"
	accounts = `SELECT party_uid, a.name, a.modification_num, addr, address.row_id = a.pr_addr_id FROM s_party p
		LEFT JOIN s_org_ext a USING (row_id) LEFT JOIN s_addr_org address ON address.ou_id = p.row_id WHERE party_uid LIKE 'P%' ORDER BY 1`
	imported = "SELECT COUNT(*) FROM s_org_ext WHERE name LIKE 'Account %'"
)

// submitGated queues an import that commits 300 of its rows, and then waits until open is called.
func (s *site) submitGated() (id int64, open func()) {
	s.query(stagedAccounts,
		`CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END'`,
		`CREATE TRIGGER gate BEFORE INSERT ON s_org_ext FOR EACH ROW WHEN (NEW.name = 'Account 350') EXECUTE FUNCTION gate()`)
	keeper := must(s.db.Backend().Store.Begin(s.t.Context(), store.Write))
	must(keeper.Exec(s.t.Context(), "SELECT pg_advisory_xact_lock(7)"))
	open = func() { _ = keeper.Rollback(context.Background()) }
	s.t.Cleanup(open)
	return must(s.Submit(s.t.Context(), admin, queue.Work{Run: &eim.RunRequest{File: s.upload("job.ifb", inChunks)}})).Task, open
}

func (s *site) awaitGate(id int64) (running queue.Task) {
	s.t.Helper()
	eventually(s.t, "half of the rows are in, and the progress shows it", func() bool {
		running = must(s.Task(s.t.Context(), id))
		return s.query(imported) == "300" && running.Progress != nil && running.Progress.Done > 0
	})
	return running
}

func (s *site) startWorker(options queue.WorkerOptions) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := s.Work(ctx, options); err != nil {
			s.t.Error(err)
		}
	})
	stop = func() { cancel(); worker.Wait() }
	s.t.Cleanup(stop)
	return stop
}

func (s *site) wantCleanRun(id int64) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	got := must(s.Wait(ctx, id, nil))
	clean := newSite(s.t, dbtest.Postgres(s.t), queue.Options{})
	clean.query(stagedAccounts)
	want := must(clean.db.Run(ctx, eim.RunRequest{Reader: strings.NewReader(inChunks)}, eim.TaskOptions{}))
	if got.State != task.Finished || !got.Resumed || !maps.Equal(got.Statuses, want.Statuses) || !reflect.DeepEqual(got.Changes, want.Changes) {
		s.t.Errorf("the report is %+v, and that of a clean run %+v", got.Report, *want)
	}
	if s.query(imported) != "600" || s.query(accounts) != clean.query(accounts) {
		s.t.Error("the data differ from those of a clean run")
	}
	if all := must(s.Tasks(ctx, 10, 0)); len(all) != 1 {
		s.t.Errorf("there are %d tasks, want one", len(all))
	}
}

func TestKilledWorker(t *testing.T) {
	s := newSite(t, dbtest.Postgres(t), queue.Options{})
	var workers []*exec.Cmd
	for range 3 {
		worker := exec.CommandContext(t.Context(), os.Args[0], "worker", "--db", s.location, "--silence", "3s")
		worker.Env, worker.Stderr = append(os.Environ(), asEim+"=1"), t.Output()
		if err := worker.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = worker.Wait() })
		workers = append(workers, worker)
	}
	eventually(t, "three workers are listed", func() bool { return len(must(s.Workers(t.Context()))) == 3 })
	id, open := s.submitGated()
	busy := s.awaitGate(id).Worker
	var gated string
	eventually(t, "a statement waits at the gate", func() bool {
		gated = s.query(`SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database
			WHERE datname = current_database() AND locktype = 'advisory' AND objid = 7 AND NOT granted`)
		return gated != ""
	})
	for _, worker := range workers {
		if strings.Contains(busy, fmt.Sprintf(":%d:", worker.Process.Pid)) {
			if err := worker.Process.Kill(); err != nil {
				t.Fatal(err)
			}
		}
	}
	eventually(t, "the dead worker's statement has ended", func() bool {
		return s.query("SELECT COUNT(*) FROM pg_stat_activity WHERE pid = "+gated) == "0"
	})
	eventually(t, "another worker has the task", func() bool {
		now := must(s.Task(t.Context(), id)).Worker
		return now != "" && now != busy
	})
	open()
	s.wantCleanRun(id)
}

func TestStoppedWorkerPutsItsTaskBack(t *testing.T) {
	s := newSite(t, dbtest.Postgres(t), queue.Options{})
	id, open := s.submitGated()
	stop := s.startWorker(queue.WorkerOptions{Grace: time.Millisecond})
	s.awaitGate(id)
	stop()
	if got := must(s.Task(t.Context(), id)); got.State != task.Queued || got.Notice != queue.NoWorker {
		t.Errorf("the task is %s: %s", got.State, got.Notice)
	}
	open()
	s.workUntilIdle()
	s.wantCleanRun(id)
}

func TestCancelRunningTask(t *testing.T) {
	s := newSite(t, dbtest.Postgres(t), queue.Options{})
	id, _ := s.submitGated()
	s.startWorker(queue.WorkerOptions{})
	s.awaitGate(id)
	must(s.Cancel(t.Context(), admin, id))
	if got := must(s.Wait(t.Context(), id, nil)); got.State != task.Cancelled || got.Resumable || got.Statuses["IMPORTED"] != 300 {
		t.Errorf("the task is %+v", got.TaskEntry)
	}
	must(s.db.Undo(t.Context(), eim.UndoRequest{Task: id}, eim.TaskOptions{}))
	if left := s.query(imported); left != "0" {
		t.Errorf("%s accounts are left after the undo", left)
	}
}

// A pooler in transaction mode would pass a listening connection on to other clients.
func TestAWorkerDoesNotListen(t *testing.T) {
	s := newSite(t, dbtest.Postgres(t), queue.Options{})
	ctx, stop := context.WithCancel(t.Context())
	var listening string
	err := s.Work(ctx, queue.WorkerOptions{Ready: func() {
		listening = s.query("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'")
		stop()
	}})
	if err != nil || listening != "0" {
		t.Errorf("%s connections listen: %v", listening, err)
	}
}
