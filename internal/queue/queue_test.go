package queue_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"eim"
	"eim/internal/auth"
	"eim/internal/cli"
	"eim/internal/dbtest"
	"eim/internal/queue"
	"eim/internal/storage/storagetest"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/task"
	"eim/internal/value"
)

// asEim makes the test program act as eim itself.
const asEim = "EIM_TEST_AS_EIM"

func TestMain(m *testing.M) {
	if os.Getenv(asEim) != "" {
		os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(dbtest.Main(m))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var admin = auth.User{Name: "admin", Role: auth.Admin}

type site struct {
	*queue.Queue
	t        *testing.T
	db       *eim.DB
	location string
}

func newSite(t *testing.T, location string, options queue.Options) *site {
	t.Helper()
	must(eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{}))
	s := &site{t: t, location: location, db: must(eim.Open(t.Context(), location, eim.Options{}))}
	t.Cleanup(func() { s.db.Close() })
	if options.Files == "" {
		options.Files = t.TempDir()
	}
	s.Queue = must(queue.Open(t.Context(), s.db, options))
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *site) upload(name, content string) string {
	return must(s.Upload(s.t.Context(), admin, name, strings.NewReader(content))).ID
}

func (s *site) submitImport(content string) int64 {
	work := queue.Work{Import: &eim.ImportRequest{Table: "accounts", Source: eim.Source{File: s.upload("a.csv", content)}}}
	return must(s.Submit(s.t.Context(), admin, work)).Task
}

func (s *site) workUntilIdle() {
	s.t.Helper()
	if err := s.Work(s.t.Context(), queue.WorkerOptions{UntilIdle: true}); err != nil {
		s.t.Fatal(err)
	}
}

// query runs statements, and returns the cells of the last.
func query(t *testing.T, db store.DB, statements ...string) string {
	t.Helper()
	var cells []string
	err := store.In(t.Context(), db, store.Write, func(tx store.Tx) (err error) {
		for i := 0; err == nil && i < len(statements); i++ {
			cells = nil
			_, err = tx.Query(t.Context(), store.Query{SQL: statements[i]}, func(row value.Row) error {
				for _, cell := range row {
					cells = append(cells, cell.String())
				}
				return nil
			})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(cells, " ")
}

func (s *site) query(statements ...string) string {
	s.t.Helper()
	return query(s.t, s.db.Backend().Store, statements...)
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestHistoryShowsTheQueue(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		folder := t.TempDir()
		s := newSite(t, location, queue.Options{Files: folder})
		s.submitImport("NAME\nAcme\n")
		wants := func(words string, args ...string) {
			t.Helper()
			var out strings.Builder
			if cli.Main(t.Context(), append(args, "--db", location), nil, &out, &out); !strings.Contains(out.String(), words) {
				t.Errorf("eim %s lacks %q:\n%s", args, words, &out)
			}
		}
		wants("no worker is running", "tasks")
		wants("no worker is running", "show", "1")
		wants("task ended", "worker", "--until-idle")
		wants("IMPORTED", "show", "1")
		wants("Task 2: undo 1", "undo", "1")
		wants("", "purge", "1", "--erase")
		if left, work := must(os.ReadDir(folder)), must(s.Task(t.Context(), 1)).Work; len(left) > 0 || work != nil {
			t.Errorf("an erased task has left the files %v and the request %v", left, work)
		}
	})
}

// The task has ended under its number, but the queue never heard.
func TestFinishedTaskIsNotDoneAgain(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := newSite(t, location, queue.Options{})
		id := s.submitImport("NAME\nAcme\n")
		turn := func() error {
			request := eim.ImportRequest{Table: "accounts", Source: eim.Source{Reader: strings.NewReader("NAME\nAcme\n")}}
			_, err := s.db.Import(task.WithTicket(t.Context(), &task.Ticket{ID: id}), request, eim.TaskOptions{})
			return err
		}
		if err := turn(); err != nil {
			t.Fatal(err)
		}
		s.query("UPDATE S_ORG_EXT SET NAME = 'Renamed' WHERE NAME = 'Acme'")
		if err := turn(); !errors.Is(err, task.ErrOver) {
			t.Errorf("a second turn got %v", err)
		}
		s.workUntilIdle()
		if got := s.query("SELECT COUNT(*) FROM S_ORG_EXT WHERE NAME = 'Acme'"); got != "0" {
			t.Error("the import was done again")
		}
		if got := must(s.Task(t.Context(), id)); got.State != task.Finished || got.Statuses["IMPORTED"] != 1 {
			t.Errorf("the task is %s with %v", got.State, got.Statuses)
		}
	})
}

func TestExpiredFilesGo(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		folder := filepath.Join(t.TempDir(), "files")
		s := newSite(t, location, queue.Options{Files: folder})
		awaited := s.upload("a.csv", "NAME\nAcme\n")
		id := must(s.Submit(t.Context(), admin, queue.Work{Import: &eim.ImportRequest{Table: "accounts", Source: eim.Source{File: awaited}}})).Task
		unused, fresh := s.upload("b.csv", "NAME\n"), s.upload("c.csv", "NAME\n")
		s.Expire(t, awaited, unused)
		if err := s.CleanUp(t.Context()); err != nil {
			t.Fatal(err)
		}
		if left := must(os.ReadDir(folder)); len(left) != 2 {
			t.Errorf("the folder holds %v, want all but the unused upload", left)
		}
		if _, _, err := s.OpenFile(t.Context(), admin, unused); !errors.Is(err, queue.ErrNotFound) {
			t.Errorf("an expired upload: %v", err)
		}
		if mode := must(os.Stat(filepath.Join(folder, strings.TrimPrefix(fresh, "upload:")))).Mode(); mode&0o077 != 0 && os.PathSeparator == '/' {
			t.Errorf("an upload has the mode %v", mode)
		}
		s.workUntilIdle()
		if got := must(s.Task(t.Context(), id)); got.State != task.Finished {
			t.Errorf("the task is %s: %s", got.State, got.Error)
		}
	})
}

func TestFilesInABucket(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t), queue.Options{Files: storagetest.Start(t, "eu-west-1").URL("eim")})
	id := s.submitImport("NAME,EMP_COUNT\nAcme,1\nBolt,many\n")
	var log strings.Builder
	if status := cli.Main(t.Context(), []string{"worker", "--until-idle", "--db", s.location}, nil, &log, &log); status != 0 {
		t.Fatal(&log)
	}
	_, rejects, err := s.OpenOutput(t.Context(), id, queue.Rejects)
	if err != nil {
		t.Fatal(err, &log)
	}
	defer rejects.Close()
	if got := string(must(io.ReadAll(rejects))); !strings.Contains(got, "Bolt,many") {
		t.Errorf("the rejects are %q", got)
	}
}

func TestLeaveRemovesTheQueue(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx, options, model := t.Context(), eim.Options{Schema: "Shop"}, filepath.Join(t.TempDir(), "model.yaml")
		raw := must(connect.Open(ctx, location, connect.Options{Schema: options.Schema, Create: true}))
		defer raw.Close()
		query(t, raw, append(raw.Dialect().CreateSchema(), "CREATE TABLE item (id integer PRIMARY KEY)")...)
		inventory := func() string {
			if raw.Dialect().Product() == store.SQLite {
				return strings.Join(must(filepath.Glob(location+"-server")), " ") + query(t, raw, "SELECT name FROM sqlite_schema")
			}
			return query(t, raw, `SELECT (SELECT COUNT(*) FROM pg_class), (SELECT COUNT(*) FROM pg_type), (SELECT COUNT(*) FROM pg_proc)`)
		}
		before := inventory()
		must(eim.Adopt(ctx, location, options, eim.AdoptRequest{Output: model}))
		must(eim.Init(ctx, location, options, eim.InitRequest{Model: []string{model}}))
		db := must(eim.Open(ctx, location, options))
		q := must(queue.Open(ctx, db, queue.Options{Files: t.TempDir()}))
		id := must(q.Submit(ctx, admin, queue.Work{Export: &eim.ExportRequest{Table: "item"}})).Task
		if err := q.Work(ctx, queue.WorkerOptions{UntilIdle: true}); err != nil || must(q.Task(ctx, id)).State != task.Finished {
			t.Errorf("the task did not finish: %v", err)
		}
		if err := errors.Join(q.Close(), db.Close()); err != nil {
			t.Fatal(err)
		}
		must(eim.Leave(ctx, location, options, nil))
		if after := inventory(); after != before {
			t.Errorf("the database held %s, and now holds %s", before, after)
		}
	})
}

func TestLeavesAnApplicationsRiverAlone(t *testing.T) {
	location := dbtest.Postgres(t)
	must(eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{}))
	db := must(eim.Open(t.Context(), location, eim.Options{}))
	defer db.Close()
	query(t, db.Backend().Store, "CREATE TABLE river_job (id bigint)")
	if _, err := queue.Open(t.Context(), db, queue.Options{Files: t.TempDir()}); err == nil || !strings.Contains(err.Error(), "river_job") {
		t.Errorf("got %v, want a refusal", err)
	}
}

// The server has died after it gave the task its number.
func TestAHalfSubmittedTaskSaysSo(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t), queue.Options{})
	var id int64
	must(id, store.In(t.Context(), s.db.Backend().Store, store.Write, func(tx store.Tx) (err error) {
		id, err = task.Reserve(t.Context(), tx, "import", admin.Name)
		return err
	}))
	s.query("UPDATE EIM__TASK SET STARTED = '2020-01-01 00:00:00'")
	if got := must(s.Task(t.Context(), id)); !strings.Contains(got.Notice, "cut short") {
		t.Errorf("the task is %s, with the notice %q", got.State, got.Notice)
	}
	if got := must(s.Cancel(t.Context(), admin, id)); got.State != task.Cancelled {
		t.Errorf("the cancelled task is %s", got.State)
	}
}
