package eim_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/store"
)

func TestErasureLeavesNothingInASQLiteFile(t *testing.T) {
	path := dbtest.SQLite(t)
	s := newSite(t, path)
	// Enough rows to fill whole pages, one of which stays staged.
	rows := []cells{{"CON_PERSON_UID": "Lovelace", "CON_LAST_NAME": "Lovelace", "CON_BIRTH_DT": "Lovelace"}}
	for i := range 2000 {
		rows = append(rows, cells{"CON_PERSON_UID": fmt.Sprint("Lovelace ", i), "CON_LAST_NAME": "Lovelace"})
	}
	imported := s.do(t, eim.ImportRequest{Table: "contacts", Source: source(csvOf(rows))})
	deleted := s.do(t, eim.DeleteRequest{Table: "contacts", DeleteOptions: eim.DeleteOptions{Where: "LAST_NAME = 'Lovelace'"}})
	if imported.Attention() != 1 || deleted.Rows != 2000 {
		t.Fatalf("imported %v, deleted %v", imported.Statuses, deleted.Statuses)
	}
	erase := func(wantKept bool) {
		t.Helper()
		purged, err := s.Purge(t.Context(), eim.PurgeRequest{All: true, Erase: true})
		must(t, err)
		if purged.WALKept != wantKept {
			t.Errorf("WALKept is %v", purged.WALKept)
		}
	}
	reader, err := s.direct.Begin(t.Context(), store.Snapshot)
	must(t, err)
	erase(true)
	must(t, reader.Rollback(t.Context()))
	erase(false)
	// The connections stay open, as a server's do.
	for _, name := range []string{path, path + "-wal"} {
		file, err := os.ReadFile(name)
		must(t, err)
		if left := bytes.Count(file, []byte("Lovelace")); left > 0 {
			t.Errorf("%s still holds the name %d times", filepath.Base(name), left)
		}
	}
}
