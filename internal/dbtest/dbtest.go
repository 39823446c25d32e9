// Package dbtest gives tests real, empty databases of both kinds.
//
// PostgreSQL is the server at the URL in EIM_TEST_POSTGRES, or else one that is started for
// the test process. A package that uses it needs:
//
//	func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }
package dbtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"eim/internal/pgserver"
)

// started is the server that this process runs, if any.
var started *pgserver.Server

var serverURL = sync.OnceValues(func() (string, error) {
	if url := os.Getenv("EIM_TEST_POSTGRES"); url != "" {
		return url, nil
	}
	var err error
	started, err = pgserver.Start(context.Background(), "fsync=off", "full_page_writes=off", "max_connections=300")
	if err != nil {
		return "", err
	}
	return started.URL, nil
})

// Main runs the tests, stops any server that they started, and returns the exit status.
func Main(m *testing.M) int {
	// DX files would otherwise go to the user's home folder.
	docking, err := os.MkdirTemp("", "eim-docking")
	if err = errors.Join(err, os.Setenv("EIM_DOCKING", docking)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(docking)
	status := m.Run()
	if started != nil {
		if err := started.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	return status
}

// Postgres returns the URL of an empty database that is dropped after the test. Without a
// server it skips the test, or fails it when CI is true.
func Postgres(t testing.TB) string {
	t.Helper()
	server, err := serverURL()
	if errors.Is(err, pgserver.ErrNotInstalled) && os.Getenv("CI") != "true" {
		t.Skipf("%v, or set EIM_TEST_POSTGRES to a server's URL", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	location, drop, err := pgserver.NewDatabase(t.Context(), server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Error(err)
		}
	})
	return location
}

// SQLite returns the path of a database file that does not exist yet.
func SQLite(t testing.TB) string {
	t.Helper()
	return filepath.Join(t.TempDir(), "eim.db")
}

// Each runs test on both databases, as the subtests "sqlite" and "postgres".
func Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}
