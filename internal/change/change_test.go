package change_test

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"testing"

	"eim/internal/change"
	"eim/internal/dbtest"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

var source = model.Source{Name: "shop.yaml", Text: []byte(`
version: 1
tables:
  ITEM:
    key: [NAME]
    columns:
      NAME: {type: text(20), required: true}
      PRICE: decimal(8,2)
      SOLD: {type: flag, default: N}
`)}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compile(t *testing.T) (*model.Model, func(...string) []*model.Column) {
	m, err := model.Compile(source)
	must(t, err)
	return m, func(names ...string) (columns []*model.Column) {
		for _, name := range names {
			columns = append(columns, m.Table("ITEM").Column(name))
		}
		return columns
	}
}

func TestDigest(t *testing.T) {
	_, columns := compile(t)
	digest := func(row value.Row, names ...string) uint64 { return change.NewDigester(columns(names...)).Digest(row) }
	base := digest(value.Row{"Pen", "1.5"}, "NAME", "PRICE")
	for name, c := range map[string]struct {
		digest uint64
		same   bool
	}{
		"another order":    {digest(value.Row{"1.5", "Pen"}, "PRICE", "NAME"), true},
		"another spelling": {digest(value.Row{"Pen", "1.50"}, "NAME", "PRICE"), true},
		"a default":        {digest(value.Row{"Pen", "1.5", "N"}, "NAME", "PRICE", "SOLD"), true},
		"an unset column":  {digest(value.Row{"Pen", "1.5", value.Unset}, "NAME", "PRICE", "SOLD"), true},
		"a time stamp":     {digest(value.Row{"Pen", "1.5", "2024-03-31 17:05:00"}, "NAME", "PRICE", "LAST_UPD"), true},
		"another value":    {digest(value.Row{"Pen", "1.6"}, "NAME", "PRICE"), false},
		"swapped values":   {digest(value.Row{"1.5", "Pen"}, "NAME", "PRICE"), false},
		"a cleared value":  {digest(value.Row{"Pen", value.Null}, "NAME", "PRICE"), false},
		"a new version":    {digest(value.Row{"Pen", "1.5", "1"}, "NAME", "PRICE", "MODIFICATION_NUM"), false},
	} {
		if (c.digest == base) != c.same {
			t.Errorf("with %s, the digests are equal: %v", name, !c.same)
		}
	}
}

func TestApplyAndJournal(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx := t.Context()
		db, err := connect.Open(ctx, location, connect.Options{Create: true})
		must(t, err)
		defer db.Close()
		_, err = schema.Init(ctx, db, []model.Source{source}, nil)
		must(t, err)
		m, columns := compile(t)
		item, writer := m.Table("ITEM"), change.Writer{Stamp: change.Stamp{Time: "2024-03-31 17:05:00"}}
		apply := func(set ...*change.Step) error {
			return store.In(ctx, db, store.Write, func(tx store.Tx) error { return writer.Apply(ctx, tx, set) })
		}
		rename := func(from, to value.Value) *change.Step {
			return &change.Step{Op: change.Update, Columns: columns("ROW_ID", "NAME"), Rows: []value.Row{{"1", to}}, Old: []value.Row{{"1", from}}}
		}
		set := change.Set{
			{Op: change.Insert, Columns: columns("ROW_ID", "NAME", "PRICE"), Rows: []value.Row{{"1", "Pen", "1.5"}, {"2", "Ink", value.Null}}},
			rename("Pen", "Nib"),
			{Op: change.Delete, Columns: columns("NAME"), Rows: []value.Row{{"Ink"}, {"Nothing"}}},
			{Op: change.Delete, Columns: columns("NAME"), Rows: []value.Row{{"Nothing"}}},
		}
		must(t, apply(set...))
		stamped := model.Pick(set[1].Whole[0], columns("NAME", "MODIFICATION_NUM", "LAST_UPD", "DB_LAST_UPD_SRC"))
		if want := (value.Row{"Nib", "1", writer.Stamp.Time, "EIM"}); !slices.Equal(stamped, want) {
			t.Errorf("the update left %q, want %q", stamped, want)
		}
		if err := apply(rename("Pen", "Cap")); !errors.Is(err, store.ErrStale) {
			t.Errorf("an update from an old value gave %v", err)
		}

		data := string(change.Journal(set))
		entries, err := change.ReadJournal(m, data)
		must(t, err)
		if len(entries) != 3 {
			t.Fatalf("the journal has %d entries, want one for each step that wrote", len(entries))
		}
		digest := change.NewDigester(item.Columns).Digest
		if inserted := entries[0]; !reflect.DeepEqual(inserted.Rows, []value.Row{{"1"}, {"2"}}) || inserted.Digests[1] != digest(set[2].Whole[0]) {
			t.Errorf("the insert is kept as %q, or not with the digest of the stored row", inserted.Rows)
		}
		if updated := entries[1]; !slices.Equal(updated.Rows[0][:3], value.Row{"1", "Pen", "0"}) || updated.Digests[0] != digest(set[1].Whole[0]) {
			t.Errorf("the update is kept as %q, or not with the digest of the stored row", updated.Rows)
		}
		if deleted := entries[2]; len(deleted.Rows) != 1 || item.RecordName(deleted.Rows[0]) != "Ink" {
			t.Errorf("the delete is kept as %q", deleted.Rows)
		}

		for size := 1; size < len(data); size++ {
			cut, err := change.ReadJournal(m, data[:size])
			if err == nil && (len(cut) == len(entries) || string(change.Journal(set[:len(cut)])) != data[:size]) {
				t.Fatalf("a journal cut at byte %d, inside an entry, was read", size)
			}
		}
		if _, err := change.ReadJournal(&model.Model{}, data); err == nil {
			t.Error("a journal was read without its table")
		}
	})
}
