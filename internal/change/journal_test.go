package change_test

import (
	"slices"
	"testing"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/value"
)

// Whatever ReadJournal accepts must be safe for undo to act on.
func FuzzJournal(f *testing.F) {
	m, err := model.Compile(source)
	if err != nil {
		f.Fatal(err)
	}
	item := m.Table("ITEM")
	named, name := []*model.Column{item.ID[0], item.Column("NAME")}, []*model.Column{item.Column("NAME")}
	rows, whole := []value.Row{{"1", "Pen"}}, value.Rows(1, len(item.Columns))
	f.Add(change.Journal(change.Set{
		{Op: change.Insert, Columns: named, Rows: rows},
		{Op: change.Update, Columns: named, Rows: rows, Old: rows, Whole: whole},
		{Op: change.Delete, Columns: name, Whole: whole},
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := change.ReadJournal(m, string(data))
		for _, e := range entries {
			if !slices.Contains([]change.Op{change.Insert, change.Update, change.Delete}, e.Op) {
				t.Errorf("an entry is a %q", e.Op)
			}
			if e.Op != change.Delete && (len(e.Digests) != len(e.Rows) || !slices.Equal(e.Columns[:1], e.Table().ID)) {
				t.Errorf("an %s of %d rows has %d digests, and starts with %s", e.Op, len(e.Rows), len(e.Digests), e.Columns[0].Name)
			}
		}
	})
}
