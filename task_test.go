package eim_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"eim"
	"eim/internal/dbtest"
)

func openInitialised(t *testing.T, location string) *eim.DB {
	t.Helper()
	if _, err := eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{}); err != nil {
		t.Fatal(err)
	}
	db, err := eim.Open(t.Context(), location, eim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func csvSource(text string) eim.Source {
	return eim.Source{File: "rows.csv", Reader: strings.NewReader(text)}
}

func TestAnInterruptedTaskResumes(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		db := openInitialised(t, location)
		var loaded eim.LoadSummary
		requests := func() []eim.Request {
			return []eim.Request{
				eim.LoadRequest{
					Table: "accounts", Source: csvSource("NAME\nStaged\n"), LoadOptions: eim.LoadOptions{Batch: 1},
					Loaded: func(s eim.LoadSummary) { loaded = s },
				},
				eim.ImportRequest{Table: "accounts", Source: csvSource("NAME\nAcme\nBolt\n")},
				eim.ImportRequest{Table: "contacts", Source: csvSource("CON_PERSON_UID,CON_LAST_NAME,DEPT_ACCNT_NAME\n1,North,Acme\n")},
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		atTheContact := func(e eim.Event) {
			if e.Total == 1 {
				cancel()
			}
		}
		first, err := db.Do(ctx, eim.TaskOptions{Events: atTheContact}, requests()...)
		if !errors.Is(err, eim.ErrInterrupted) || first.Rows != 2 {
			t.Fatalf("got %+v and %v, want two rows and an interruption", first, err)
		}
		if entry, err := db.Task(t.Context(), first.Task); err != nil || !entry.Resumable {
			t.Fatalf("got %+v and %v, want a task that can be resumed", entry, err)
		}

		loaded = eim.LoadSummary{}
		second, err := db.Do(t.Context(), eim.TaskOptions{}, requests()...)
		if err != nil || second.Task != first.Task || second.Statuses["IMPORTED"] != 3 || loaded.Inserted != 1 {
			t.Fatalf("got %+v, %+v and %v, want the same task with all its rows", second, loaded, err)
		}

		third, err := db.Do(t.Context(), eim.TaskOptions{}, requests()[1:]...)
		if err != nil || third.Task == first.Task || third.Statuses["DUP_RECORD_EXISTS"] != 3 {
			t.Fatalf("got %+v and %v, want a new task that changes nothing", third, err)
		}
	})
}

func TestABadRequestStopsThoseBeforeIt(t *testing.T) {
	db := openInitialised(t, dbtest.SQLite(t))
	report, err := db.Do(t.Context(), eim.TaskOptions{},
		eim.ImportRequest{Table: "accounts", Source: csvSource("NAME\nAcme\n")},
		eim.ImportRequest{Table: "accounts", Source: csvSource("NAME,COLOUR\nBolt,red\n")},
	)
	if report != nil || err == nil || !strings.Contains(err.Error(), "COLOUR") {
		t.Fatalf("got %+v and %v, want only an error that names the header", report, err)
	}
	if rows, err := db.SQL(t.Context(), eim.SQLRequest{Statement: "SELECT 1 FROM S_ORG_EXT WHERE NAME = 'Acme'"}); rows != 0 || err != nil {
		t.Fatalf("got %d rows and %v, want none", rows, err)
	}
}
