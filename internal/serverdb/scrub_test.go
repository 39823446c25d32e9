package serverdb_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/serverdb"
	"eim/internal/store/sqlite"
)

func TestScrubLeavesNothingOfADeletedRecord(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "eim.db")
	main, err := sqlite.Open(ctx, path, true)
	if err != nil {
		t.Fatal(err)
	}
	defer main.Close()
	sources, err := model.Sources()
	if err == nil {
		_, err = schema.Init(ctx, main, sources, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	shared, err := serverdb.Open(ctx, main, path)
	if err != nil {
		t.Fatal(err)
	}
	defer shared.Close()
	const secret = "a private remark"
	lingers := func() bool {
		// Reading a file here would drop SQLite's locks, which no other process needs in this test.
		db, _ := os.ReadFile(shared.Path)
		wal, _ := os.ReadFile(shared.Path + "-wal")
		return bytes.Contains(append(db, wal...), []byte(secret))
	}
	notes := serverdb.Of[string](shared, "note")
	if err := errors.Join(notes.Put(ctx, "1", strings.Repeat(secret, 5000), time.Hour), notes.Delete(ctx, "1")); err != nil {
		t.Fatal(err)
	}
	if !lingers() {
		t.Fatal("the record is gone before the scrub, so the test proves nothing")
	}
	if kept, err := shared.Scrub(ctx); kept || err != nil || lingers() {
		t.Errorf("the record lingers: %v; Scrub gave %v, %v", lingers(), kept, err)
	}
}
