package plan

import (
	"context"
	"path/filepath"
	"testing"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/store/sqlite"
)

func TestAFailedReadDoesNotMakeAReferenceUnused(t *testing.T) {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "test.db"), true)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	child := model.NewTable("child", 1, &model.Column{Name: "id"}, &model.Column{Name: "parent_id"})
	r := &model.Reference{Table: child, Columns: child.Columns[1:]}
	err = store.In(t.Context(), db, store.Write, func(tx store.Tx) error {
		if _, err := tx.Exec(t.Context(), "CREATE TABLE child AS SELECT 'c' AS id, 'p' AS parent_id"); err != nil {
			return err
		}
		p := &Planner{tx: tx, parts: 1, known: map[*model.Table]*table{child: {size: 1}}, used: map[*model.Reference]bool{}}
		stopped, stop := context.WithCancel(t.Context())
		stop()
		if _, err := p.unused(stopped, r, manyKeys); err == nil {
			t.Error("the first read did not fail")
		}
		unused, err := p.unused(t.Context(), r, manyKeys)
		if unused {
			t.Error("a reference that a row holds counts as unused")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
