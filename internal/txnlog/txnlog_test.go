package txnlog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"eim/internal/change"
	"eim/internal/dbtest"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

const shop = `
version: 1
tables:
  SHOP: {key: [NAME], columns: {NAME: {type: text(20), required: true}}}
  ITEM: {key: [NAME], columns: {NAME: {type: text(20), required: true}, SHOP_ID: {ref: SHOP}}}
`

type fixture struct {
	*testing.T
	db    store.DB
	model *model.Model
	item  *model.Table
	tasks int64
}

func newFixture(t *testing.T, location string) *fixture {
	f := &fixture{T: t}
	var err error
	f.db, err = connect.Open(t.Context(), location, connect.Options{Create: true})
	f.must(err)
	t.Cleanup(func() { f.db.Close() })
	_, err = schema.Init(t.Context(), f.db, []model.Source{{Name: "shop.yaml", Text: []byte(shop)}}, Tables())
	f.must(err)
	f.model, err = schema.Load(t.Context(), f.db)
	f.must(err)
	f.item = f.model.Table("ITEM")
	f.prefer("true")
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(work func(store.Tx) error) {
	f.Helper()
	f.must(store.In(f.Context(), f.db, store.Write, work))
}

func (f *fixture) prefer(on value.Value) {
	f.write(func(tx store.Tx) error { return schema.Set(f.Context(), tx, Preference, on) })
}

// writer stands in for a task.
type writer struct {
	*fixture
	recorder *Recorder
}

func (f *fixture) task() writer {
	w := writer{fixture: f}
	f.tasks++
	f.write(func(tx store.Tx) (err error) {
		w.recorder, err = NewRecorder(f.Context(), tx, f.tasks)
		return err
	})
	return w
}

func (w writer) begin() store.Tx {
	tx, err := w.recorder.Watch(w.db).Begin(w.Context(), store.Write)
	w.must(err)
	w.Cleanup(func() { _ = tx.Rollback(w.Context()) })
	return tx
}

func (w writer) apply(tx store.Tx, step *change.Step) {
	w.Helper()
	set, applier := change.Set{step}, change.Writer{Stamp: change.Stamp{Time: "2024-03-31 17:05:00"}}
	w.must(w.recorder.Record(w.Context(), tx, job.Logging{}, set, func() error { return applier.Apply(w.Context(), tx, set) }))
}

func (w writer) insert(tx store.Tx, id value.Value) {
	columns := []*model.Column{w.item.ID[0], w.item.Column("NAME"), w.item.Column("SHOP_ID")}
	w.apply(tx, &change.Step{Op: change.Insert, Columns: columns, Rows: []value.Row{{id, id, "north"}}})
}

func (w writer) commit(id value.Value) {
	tx := w.begin()
	w.insert(tx, id)
	w.must(tx.Commit(w.Context()))
}

// read spells the changes to ITEM after a position, each with the shop before and after.
func (f *fixture) read(after Position) (changes []string, head Position, err error) {
	shop := func(row value.Row) string {
		if row == nil {
			return "-"
		}
		return string(row[f.item.Column("SHOP_ID").Index])
	}
	err = View(f.Context(), f.db, f.model, func(s *Snapshot) error {
		head = s.Head
		return s.Changes(f.Context(), after, []*model.Table{f.item}, func(c *Change) error {
			changes = append(changes, strings.Join([]string{string(c.Op), string(c.ID()[0]), shop(c.Old), shop(c.New)}, " "))
			return nil
		})
	})
	return changes, head, err
}

func (f *fixture) expect(after Position, want ...string) Position {
	f.Helper()
	got, head, err := f.read(after)
	if f.must(err); !slices.Equal(got, want) {
		f.Fatalf("after %d the log has %q, want %q", after, got, want)
	}
	return head
}

func (f *fixture) expectBulk(after Position, cause string) {
	f.Helper()
	if _, _, err := f.read(after); !errors.Is(err, ErrNeedsBulk) || !strings.Contains(err.Error(), cause) {
		f.Fatalf("got %v, want a bulk load because of %q", err, cause)
	}
}

func TestChangesNameTheOldParent(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		w := newFixture(t, location).task()
		tx := w.begin()
		w.insert(tx, "a")
		w.apply(tx, &change.Step{
			Op: change.Update, Columns: []*model.Column{w.item.ID[0], w.item.Column("SHOP_ID")},
			Rows: []value.Row{{"a", "south"}}, Old: []value.Row{{"a", "north"}},
		})
		w.apply(tx, &change.Step{Op: change.Delete, Columns: []*model.Column{w.item.Column("SHOP_ID")}, Rows: []value.Row{{"south"}}})
		w.must(tx.Commit(t.Context()))
		w.expect(0, "insert a - north", "update a north south", "delete a south -")
	})
}

func TestRollbacksLeaveNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		w := newFixture(t, location).task()
		tx := w.begin()
		w.insert(tx, "lost")
		w.must(tx.Rollback(t.Context()))

		tx, refused := w.begin(), errors.New("refused")
		_ = store.Try(t.Context(), tx, func(outer store.Tx) error {
			w.must(store.Try(t.Context(), outer, func(inner store.Tx) error { w.insert(inner, "undone"); return nil }))
			return refused
		})
		w.must(store.Try(t.Context(), tx, func(inner store.Tx) error { w.insert(inner, "kept"); return nil }))
		w.must(tx.Commit(t.Context()))
		if head := w.expect(0, "insert kept - north"); head != 1 {
			t.Errorf("the head is %d, want 1", head)
		}
	})
}

func TestLateCommitsAreNotSkipped(t *testing.T) {
	f := newFixture(t, dbtest.Postgres(t))
	_, err := InstallCapture(t.Context(), f.db, f.model)
	f.must(err)
	at := f.expect(1)
	const insert = "INSERT INTO item (row_id, name, shop_id) VALUES ($1::text, $1::text, 'north')"

	slow, quick := f.task(), f.task()
	late := slow.begin()
	slow.insert(late, "late")
	application, err := f.db.Begin(t.Context(), store.Write)
	f.must(err)
	_, err = application.Exec(t.Context(), insert, "later")
	f.must(err)

	quick.commit("early")
	f.write(func(tx store.Tx) error { _, err := tx.Exec(t.Context(), insert, "sooner"); return err })
	at = f.expect(at, "insert early - north", "insert sooner - north")
	f.must(late.Commit(t.Context()))
	f.must(application.Commit(t.Context()))
	f.expect(at, "insert late - north", "insert later - north")
}

func TestTaskThatBeganUnloggedIsNoticed(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		f := newFixture(t, location)
		f.prefer("false")
		w := f.task()
		f.prefer("true")
		loaded := f.expect(0)
		w.commit("a")
		f.expectBulk(loaded, "task 1 was not logged")
		f.must(View(t.Context(), f.db, f.model, func(s *Snapshot) error {
			return s.Check(t.Context(), loaded, []*model.Table{f.model.Table("SHOP")})
		}))
	})
}

func TestPurgeWaitsForReaders(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		f := newFixture(t, location)
		w, docking, reader := f.task(), Docking{Chosen: t.TempDir()}, Reader("lake")
		purge := func(reach Reach, want Purged) {
			t.Helper()
			got, err := Purge(t.Context(), f.db, docking, reach)
			if f.must(err); got != want {
				t.Fatalf("purged %+v, want %+v", got, want)
			}
		}
		file := func(id value.Value) {
			w.commit(id)
			_, err := WriteFile(t.Context(), f.db, docking)
			f.must(err)
		}
		f.write(func(tx store.Tx) error { return reader.Hold(t.Context(), tx) })
		file("a")
		file("b")
		purge(Read, Purged{})
		f.write(func(tx store.Tx) error { return reader.Advance(t.Context(), tx, 1) })
		purge(Read, Purged{ChangeSets: 1, Files: 1})
		f.expect(1, "insert b - north")
		purge(Everything, Purged{ChangeSets: 1, Files: 1})
		f.expectBulk(1, "purged up to 2")
		f.expectBulk(3, "restore")
		f.expect(2)
	})
}

func TestFileHoldsTheLog(t *testing.T) {
	f := newFixture(t, dbtest.SQLite(t))
	f.task().commit("a")
	path, err := WriteFile(t.Context(), f.db, Docking{Chosen: t.TempDir()})
	f.must(err)
	if rows, err := countRows(path); err != nil || rows != 1 {
		t.Fatalf("the file has %d rows, want 1: %v", rows, err)
	}
	for _, name := range []string{path, filepath.Dir(path)} {
		info, err := os.Stat(name)
		if f.must(err); info.Mode().Perm()&0o077 != 0 && filepath.Separator == '/' {
			t.Errorf("others can use %s: %v", name, info.Mode())
		}
	}
}

func TestStatementsOnBaseTablesAreNoticed(t *testing.T) {
	f := newFixture(t, dbtest.SQLite(t))
	for sql, writes := range map[string]bool{
		`update main."ITEM" set name = 'x'`:                  true,
		"UPDATE OR IGNORE item SET name = 'x'":               true,
		"WITH x AS (DELETE FROM ONLY item) SELECT 1":         true,
		"TRUNCATE shop, item":                                true,
		"REPLACE INTO [item](name) VALUES ('x')":             true,
		"UPDATE eim_item SET name = (SELECT name FROM item)": false,
	} {
		_, before, _ := f.read(0)
		f.write(func(tx store.Tx) error { return NoteStatement(t.Context(), tx, f.model, sql) })
		if _, _, err := f.read(before); errors.Is(err, ErrNeedsBulk) != writes {
			t.Errorf("after %s: %v", sql, err)
		}
	}
}
