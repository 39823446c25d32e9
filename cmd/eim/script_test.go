package main

// Each testdata/script/NAME.txtar runs on both databases. To run one:
//
//	go test ./cmd/eim -run 'Script/.*/^NAME$'
//
// A script starts with $EIM_DB naming a database of its own that holds the CRM model. Beyond
// those of testscript, it has the conditions [postgres] and [sqlite], and these commands:
//
//	eim ARGS...             run eim, which must exit with 0
//	exits N eim ARGS...     run a program, which must exit with N
//	database NAME           set $NAME to a new, empty database; NAME may be EIM_DB
//	sql [-db DB] SQL|FILE   run statements as an application would, and print the rows of
//	                        the last one without a header, as a|b|NULL

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/pgserver"
)

type withServer struct{ *testing.M }

func (m withServer) Run() int { return dbtest.Main(m.M) }

func TestMain(m *testing.M) {
	testscript.Main(withServer{m}, map[string]func(){"eim": main, "srvrmgr": main})
}

// databases makes the databases of one kind. Each lives in dir or until the cleanup.
type databases struct {
	kind string
	// initialised copies a template, which is quicker than init.
	initialised, empty func(dir string) (location string, drop func() error, err error)
}

func TestScript(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) { runScripts(t, sqliteDatabases(t)) })
	t.Run("postgres", func(t *testing.T) { runScripts(t, postgresDatabases(t)) })
}

func initialise(t *testing.T, location string) string {
	t.Helper()
	if _, err := eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{}); err != nil {
		t.Fatal(err)
	}
	return location
}

func sqliteDatabases(t *testing.T) databases {
	template, err := os.ReadFile(initialise(t, dbtest.SQLite(t)))
	if err != nil {
		t.Fatal(err)
	}
	create := func(content []byte) func(string) (string, func() error, error) {
		return func(dir string) (string, func() error, error) {
			dir, err := os.MkdirTemp(dir, ".db")
			path := filepath.Join(dir, "test.db")
			if err == nil && content != nil {
				err = os.WriteFile(path, content, 0o600)
			}
			return path, func() error { return nil }, err
		}
	}
	return databases{kind: "sqlite", initialised: create(template), empty: create(nil)}
}

func postgresDatabases(t *testing.T) databases {
	server, template := dbtest.Postgres(t), initialise(t, dbtest.Postgres(t))
	return databases{
		kind: "postgres",
		initialised: func(string) (string, func() error, error) {
			return pgserver.CopyDatabase(context.Background(), server, template)
		},
		empty: func(string) (string, func() error, error) { return pgserver.NewDatabase(context.Background(), server) },
	}
}

func runScripts(t *testing.T, d databases) {
	dropLater := func(drop func() error) func() {
		return func() {
			if err := drop(); err != nil {
				t.Error(err)
			}
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			location, drop, err := d.initialised(env.WorkDir)
			if err != nil {
				return err
			}
			env.Defer(dropLater(drop))
			setDatabase(env.Setenv, "EIM_DB", location)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "sqlite" && name != "postgres" {
				return false, errors.New("there is no such condition")
			}
			return name == d.kind, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"sql":   plainSQL,
			"database": func(ts *testscript.TestScript, negated bool, args []string) {
				if negated || len(args) != 1 {
					ts.Fatalf("usage: database NAME")
				}
				location, drop, err := d.empty(ts.Getenv("WORK"))
				ts.Check(err)
				ts.Defer(dropLater(drop))
				setDatabase(ts.Setenv, args[0], location)
			},
		},
	})
}

// setDatabase keeps a password apart from its URL, as eim stores no location that holds one.
func setDatabase(setenv func(name, value string), name, location string) {
	if u, err := url.Parse(location); err == nil && u.User != nil {
		if password, given := u.User.Password(); given {
			u.User = url.User(u.User.Username())
			location = u.String()
			setenv("PGPASSWORD", password)
		}
	}
	setenv(name, location)
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM ARGS...")
	}
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, not %s", status, args[0])
	}
}
