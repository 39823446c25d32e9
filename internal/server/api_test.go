package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"eim"
	"eim/internal/auth"
	"eim/internal/dbtest"
	"eim/internal/queue"
	"eim/internal/store"
)

func (s *site) wantAccounts(names string) {
	s.t.Helper()
	t := s.run(auth.Operator, `{"export": {"table": "accounts", "columns": ["NAME"]}}`, `"state":"finished"`)
	found := strings.Fields(s.call(auth.Viewer, fmt.Sprintf("GET /tasks/%d/export", t.Task), "", http.StatusOK))[1:]
	// Tasks that were queued together run in any order.
	slices.Sort(found)
	if got := strings.Join(found, " "); got != names {
		s.t.Errorf("the accounts are %q, want %q", got, names)
	}
}

func TestFromUploadToUndo(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := newSite(t, location)
		file := s.upload("accounts.csv", "Company,EMP_COUNT\nAcme,10\nBolt,many\nCrest,3\n")
		request := fmt.Sprintf(`"import": {"table": "accounts", "file": %q, "map": ["Company=NAME"], "results": "results.csv"}`, file)

		s.call(auth.Operator, "POST /tasks", "{"+request+"}", http.StatusAccepted, `"task":1`, `"state":"queued"`, "no worker is running")
		s.call(auth.Operator, "POST /tasks/1/cancel", "", http.StatusOK, `"state":"cancelled"`, "cancelled by the operator")
		s.call(auth.Operator, "POST /tasks/1/cancel", "", http.StatusConflict, "has ended")
		s.startWorker()

		s.run(auth.Operator, `{"dry_run": true, `+request+"}", `"task":2`, `"dry_run":true`, `"IMPORTED":2`, `"preview"`)
		s.call(auth.Viewer, "GET /tasks/2/rejects", "", http.StatusOK, "Bolt,many")
		s.wantAccounts("")

		done := s.run(auth.Operator, `{"user": "somebody else", `+request+"}", `"task":4`, `"IMPORTED":2`, `"INVALID_VALUE":1`)
		if recorded := must(s.db.Task(t.Context(), done.Task)); recorded.User != "the operator" || recorded.Command != "import EIM_ACCOUNT accounts.csv" {
			t.Errorf("the history has %q by %q", recorded.Command, recorded.User)
		}
		if rejects := s.call(auth.Viewer, "GET /tasks/4/rejects", "", http.StatusOK, "Bolt,many", "INVALID_VALUE"); strings.Contains(rejects, "Acme") {
			t.Errorf("the rejects are %s", rejects)
		}
		s.call(auth.Viewer, "GET /tasks/4/results", "", http.StatusOK, "Acme", "IMPORTED")
		s.call(auth.Viewer, "GET /tasks/4/log", "", http.StatusOK, "2 IMPORTED")
		s.call(auth.Viewer, "GET /tasks/4/export", "", http.StatusNotFound)
		s.wantAccounts("Acme Crest")

		s.call(auth.Operator, "POST /tasks/4/undo?wait=120", "", http.StatusAccepted, `"state":"finished"`)
		s.call(auth.Viewer, "GET /tasks/4", "", http.StatusOK, `"undone_by":6`)
		s.wantAccounts("")

		s.run(auth.Operator, fmt.Sprintf(`{"import": {"table": "accounts", "file": %q}}`, file), `"state":"failed"`, "accounts.csv", "Company")
		s.call(auth.Viewer, "GET /model/accounts", "", http.StatusOK, "EMP_COUNT")
		s.call(auth.Viewer, "GET /openapi.json", "", http.StatusOK, "/api/v1/tasks/{id}/cancel")
		if metrics := s.send(auth.Viewer, "GET /metrics", nil).body; !strings.Contains(metrics, `eim_rows_total{status="IMPORTED"} 2`) {
			t.Errorf("the metrics are %s", metrics)
		}
	})
}

func TestIFBWithParametersAndSpread(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := newSite(t, location)
		s.startWorker()
		must(s.db.SQL(t.Context(), eim.SQLRequest{Statement: `INSERT INTO EIM_ACCOUNT (ROW_ID, IF_ROW_BATCH_NUM, IF_ROW_STAT, NAME)
			VALUES ('1', 1, 'FOR_IMPORT', 'Acme'), ('1', 5, 'FOR_IMPORT', 'Bolt'), ('1', 900, 'FOR_IMPORT', 'Crest')`}))
		job := s.upload("load.ifb", "[Siebel Interface Manager]\nPROCESS = p\n[p]\nTYPE = IMPORT\nTABLE = EIM_ACCOUNT\nBATCH = $batches\n")
		s.run(auth.Operator, fmt.Sprintf(`{"run": {"file": %q, "param": ["batches=1"]}}`, job), `"IMPORTED":1`)
		parts := decode[[]queue.Task](s.call(auth.Operator, "POST /tasks/spread",
			fmt.Sprintf(`{"run": {"file": %q, "param": ["batches=2-1000"]}}`, job), http.StatusAccepted, "--batch 5", "--batch 900"))
		for _, part := range parts {
			s.call(auth.Viewer, fmt.Sprintf("GET /tasks/%d?wait=120", part.Task), "", http.StatusOK, `"rows":1,`, `"IMPORTED":1`)
		}
		s.wantAccounts("Acme Bolt Crest")
	})
}

func TestServesWhileSQLiteIsBusy(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	s.call(auth.Operator, "POST /tasks", `{"export": {"table": "accounts"}}`, http.StatusAccepted)
	writer := must(s.db.Backend().Store.Begin(t.Context(), store.Write))
	s.startWorker()

	link := must(s.Keeper.Issue(t.Context(), auth.Link, auth.User{Name: "late", Role: auth.Viewer}, auth.LinkLife))
	if got := s.send("", "GET /signin?code="+link, nil); got.status != http.StatusSeeOther {
		t.Errorf("signing in: %d %s", got.status, got.body)
	}
	s.upload("a.csv", "NAME\n")
	for !strings.Contains(s.call(auth.Viewer, "GET /tasks/1", "", http.StatusOK), `"state":"running"`) {
		s.call(auth.Viewer, "GET /queue", "", http.StatusOK)
	}
	if err := writer.Rollback(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.call(auth.Viewer, "GET /tasks/1?wait=120", "", http.StatusOK, `"state":"finished"`)
}

func TestMergeAndDelete(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := newSite(t, location)
		s.startWorker()
		onFile := func(verb, content string) string {
			return fmt.Sprintf(`{%q: {"table": "accounts", "file": %q}}`, verb, s.upload("rows.csv", content))
		}
		s.run(auth.Operator, onFile("import", "NAME\nAcme\nAcme Inc\nBolt\nCrest\n"), `"IMPORTED":4`)
		s.run(auth.Operator, onFile("merge", "ROW_ID,IF_ROW_MERGE_ID,NAME\n1,,Acme\n2,1,Acme Inc\n"), `"MERGED":1`)
		s.run(auth.Operator, onFile("delete", "NAME\nBolt\nNobody\n"), `"DELETED":1`, `"NO_SUCH_RECORD":1`)
		s.run(auth.Admin, `{"delete": {"table": "accounts", "where": "NAME = 'Crest'"}}`, `"DELETED":1`)
		s.wantAccounts("Acme")
	})
}

func TestFeeds(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		t.Chdir(t.TempDir())
		s, folder := newSite(t, location), t.TempDir()
		s.startWorker()
		must(s.db.SetPreference(t.Context(), "transaction-logging", "true"))
		load := func(content string) {
			s.run(auth.Operator, fmt.Sprintf(`{"import": {"table": "accounts", "file": %q}}`, s.upload("a.csv", content)), `"state":"finished"`)
		}
		load("NAME\nA\nB\nC\nD\nE\n")
		s.call(auth.Admin, "PUT /feeds", fmt.Sprintf(`{"engines": [{"name": "lake", "url": %q, "batch_size": 2,
			"categories": [{"name": "accounts", "table": "accounts"}]}]}`, folder), http.StatusOK)
		s.call(auth.Operator, "POST /feeds/lake/bulk?wait=120", "", http.StatusAccepted, `"state":"finished"`, `"EXPORTED":5`)
		if runs := must(s.db.Feeds(t.Context(), "lake"))[0].Runs; len(runs) != 1 || len(runs[0].Files) != 3 {
			t.Errorf("the runs are %+v, want one of three files", runs)
		}

		load("NAME\nF\n")
		s.call(auth.Operator, "PUT /feeds/lake/active", "false", http.StatusNoContent)
		s.call(auth.Viewer, "GET /feeds", "", http.StatusOK, `"active":false`)
		s.call(auth.Operator, "PUT /feeds/lake/active", "true", http.StatusNoContent)
		s.call(auth.Admin, "PUT /schedules/sync", `{"when": "@every 1s", "work": {"feed": {"action": "sync"}}}`, http.StatusOK)
		for len(must(s.Queue.Tasks(t.Context(), 10, 0))) < 4 {
			time.Sleep(50 * time.Millisecond)
		}
		s.call(auth.Admin, "DELETE /schedules/sync", "", http.StatusNoContent)
		s.call(auth.Viewer, "GET /tasks/4?wait=120", "", http.StatusOK, `"command":"feed sync"`, `"EXPORTED":1`, `"user":"the admin"`)
		s.run(auth.Operator, `{"process_log": true}`, `"state":"finished"`)
		s.call(auth.Operator, "POST /feeds/pond/sync", "", http.StatusUnprocessableEntity, "pond")
		s.call(auth.Operator, "POST /tasks", `{"feed": {"action": "sync"}, "dry_run": true}`, http.StatusUnprocessableEntity, "no dry run")
	})
}
