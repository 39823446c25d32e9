package storetest

import (
	"errors"
	"slices"
	"time"

	"eim/internal/store"
	"eim/internal/value"
)

func defaults(f *Fixture) {
	table := f.table("NOTE", "ID integer", "KIND text", "BODY text", "MADE timestamp")
	table.Column("KIND").Default, table.Column("MADE").Filled = "memo", true
	const unset, past = value.Unset, "2001-02-03 04:05:06"
	f.Insert(f.Create(table), value.Row{"1", unset, unset, unset}, value.Row{"2", "", "b", past}, value.Row{"3", "call", unset, ""})
	f.Insert(table, value.Row{"4", "", "", ""})
	f.Insert(table, value.Row{"5", "memo", "e", past})
	f.Do(func(tx store.Tx) error { return tx.Insert(f.Context(), table.ID, []value.Row{{"6"}}) })

	rows := f.Select(store.Select{Table: table, Columns: table.Columns})
	for _, row := range rows {
		// The margin is less than the offset of any time zone.
		if made, err := time.Parse(time.DateTime, string(row[3])); err == nil && time.Since(made).Abs() < 20*time.Minute {
			row[3] = "now"
		}
	}
	f.Same(rows, value.Row{"1", "memo", "", "now"}, value.Row{"2", "", "b", past}, value.Row{"3", "call", "", ""},
		value.Row{"4", "", "", ""}, value.Row{"5", "memo", "e", past}, value.Row{"6", "memo", "", "now"})
}

func selfReference(f *Fixture) {
	f.Exec(`CREATE TABLE "Tree" ("Id" integer PRIMARY KEY, "Parent" integer REFERENCES "Tree", "Rank" integer DEFAULT (3 + 4))`)
	table := f.Adopt("Tree")
	f.Insert(table, value.Row{"1", "", value.Unset}, value.Row{"2", "1", "1"}, value.Row{"3", "2", value.Unset}, value.Row{"4", "3", ""})
	f.Holds(table, value.Row{"1", "", "7"}, value.Row{"2", "1", "1"}, value.Row{"3", "2", "7"}, value.Row{"4", "3", ""})
}

func update(f *Fixture) {
	table := f.places(value.Row{"1", "a", "x", "1"}, value.Row{"2", "b", "", "2"}, value.Row{"3", "c", "z", "3"})
	var returned []value.Row
	f.Do(func(tx store.Tx) error {
		return tx.Update(f.Context(), store.Update{
			Columns: slices.Concat(table.ID, table.Columns[2:3]),
			Rows:    []value.Row{{"2", "y"}, {"1", ""}, {"gone", "q"}},
			Each:    Into(&returned),
		})
	})
	f.Same(returned, value.Row{"1", "a", "", "1"}, value.Row{"2", "b", "y", "2"})
	f.Holds(table, append(returned, value.Row{"3", "c", "z", "3"})...)

	link := f.table("LINK", "A integer", "B text", "NOTE text")
	link.ID, link.Columns[1].Required = link.Columns[:2], true
	f.Insert(f.Create(link), value.Row{"1", "x", ""}, value.Row{"1", "y", ""}, value.Row{"2", "x", ""})
	f.Do(func(tx store.Tx) error {
		return tx.Update(f.Context(), store.Update{Columns: link.Columns, Rows: []value.Row{{"1", "x", "new"}}, Old: []value.Row{{"1", "x", ""}}})
	})
	f.Holds(link, value.Row{"1", "x", "new"}, value.Row{"1", "y", ""}, value.Row{"2", "x", ""})
}

func staleUpdate(f *Fixture) {
	first, second := value.Row{"1", "a", "x", "1"}, value.Row{"2", "b", "", "2"}
	table := f.places(first, second)
	for _, old := range []value.Row{{"2", "B", "", "2"}, {"2", "b", value.Empty, "2"}, {"2", "b", "", ""}, {"gone", "b", "", "2"}} {
		u := store.Update{Columns: table.Columns, Rows: []value.Row{{"1", "a", "x", "10"}, {old[0], "b", "", "20"}}, Old: []value.Row{first, old}}
		if err := f.Try(func(tx store.Tx) error { return tx.Update(f.Context(), u) }); !errors.Is(err, store.ErrStale) {
			f.Errorf("an update from %q returned %v", old, err)
		}
	}
	f.Holds(table, first, second)
}

func deleteByKeys(f *Fixture) {
	rows := []value.Row{{"1", "a", "x", "1"}, {"2", "a", "", "2"}, {"3", "", "", "3"}, {"4", "b", "", "4"}, {"5", "b", "x", "4"}, {"6", "c", "x", ""}}
	table := f.places(rows...)
	var deleted []value.Row
	f.Do(func(tx store.Tx) error {
		return errors.Join(
			tx.Delete(f.Context(), table.Key, []value.Row{{"a", "x"}, {"a", ""}, {"", ""}, {"c", ""}}, Into(&deleted)),
			tx.Delete(f.Context(), table.Columns[3:], []value.Row{{"4"}}, nil),
			tx.Delete(f.Context(), table.ID, nil, nil))
	})
	f.Same(deleted, rows[:3]...)
	f.Holds(table, rows[5])
}

func newIDs(f *Fixture) {
	f.Exec("CREATE TABLE counted (id integer PRIMARY KEY)", "INSERT INTO counted VALUES (7), (41)")
	table := f.Adopt("counted")
	f.Do(func(tx store.Tx) error {
		for _, want := range [][]value.Value{{"42", "43"}, {"44"}} {
			if ids, err := tx.NewIDs(f.Context(), table, len(want)); err != nil || !slices.Equal(ids, want) {
				f.Errorf("got the ids %q and the error %v, want %q", ids, err, want)
			}
		}
		return nil
	})
}
