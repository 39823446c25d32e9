package storetest

import (
	"context"
	"errors"

	"eim/internal/store"
	"eim/internal/value"
)

// Refused checks that err is a refusal, and returns it.
func (f *Fixture) Refused(err error) *store.Refusal {
	f.Helper()
	refusal, ok := errors.AsType[*store.Refusal](err)
	if !ok || refusal.Message == "" {
		f.Fatalf("got %v, want a refusal", err)
	}
	return refusal
}

func refusals(f *Fixture) {
	table := f.places(value.Row{"1", "a", "", ""})
	f.Do(func(tx store.Tx) error {
		insert := func(rows ...value.Row) error {
			return store.Try(f.Context(), tx, func(tx store.Tx) error { return tx.Insert(f.Context(), table.Columns, rows) })
		}
		f.OK(insert(value.Row{"2", "b", "", ""}))
		for _, c := range []struct {
			row       value.Row
			duplicate bool
		}{
			{value.Row{"1", "same id", "", ""}, true},
			{value.Row{"9", "a", "", ""}, true},
			{value.Row{"", "no id", "", ""}, false},
		} {
			if r := f.Refused(insert(value.Row{"8", "innocent", "", ""}, c.row)); r.Duplicate != c.duplicate || r.Table != table.Name {
				f.Errorf("%q was refused with %#v", c.row, r)
			}
		}
		_ = f.Refused(store.Try(f.Context(), tx, func(tx store.Tx) error {
			f.OK(store.Try(f.Context(), tx, func(tx store.Tx) error { return tx.Insert(f.Context(), table.ID, []value.Row{{"7"}}) }))
			return tx.Update(f.Context(), store.Update{Columns: table.Columns[:2], Rows: []value.Row{{"2", "a"}}})
		}))
		return insert(value.Row{"3", "c", "", ""})
	})
	f.Holds(table, value.Row{"1", "a", "", ""}, value.Row{"2", "b", "", ""}, value.Row{"3", "c", "", ""})
}

func deferredConstraints(f *Fixture) {
	f.Exec("CREATE TABLE pair (id integer PRIMARY KEY, mate integer NOT NULL REFERENCES pair DEFERRABLE INITIALLY DEFERRED)")
	table := f.Adopt("pair")
	oneByOne := func(rows ...value.Row) func(store.Tx) error {
		return func(tx store.Tx) error {
			for _, row := range rows {
				f.OK(tx.Insert(f.Context(), table.Columns, []value.Row{row}))
			}
			return nil
		}
	}
	f.Do(func(tx store.Tx) error {
		f.OK(store.Try(f.Context(), tx, oneByOne(value.Row{"1", "2"}, value.Row{"2", "1"})))
		_ = f.Refused(store.Try(f.Context(), tx, oneByOne(value.Row{"8", "9"})))
		return oneByOne(value.Row{"3", "4"}, value.Row{"4", "3"})(tx)
	})
	_ = f.Refused(f.Try(oneByOne(value.Row{"8", "9"})))
	f.Holds(table, value.Row{"1", "2"}, value.Row{"2", "1"}, value.Row{"3", "4"}, value.Row{"4", "3"})
}

func isolation(f *Fixture) {
	first, second := value.Row{"1", "a", "", ""}, value.Row{"2", "b", "", ""}
	table, other := f.places(first), f.Another()
	f.OK(store.In(f.Context(), f.DB, store.Snapshot, func(tx store.Tx) error {
		var rows []value.Row
		q := store.Select{Table: table, Columns: table.Columns}
		f.OK(tx.Select(f.Context(), q, Into(&rows)))
		other.Insert(table, second)
		f.OK(tx.Select(f.Context(), q, Into(&rows)))
		f.Same(rows, first, first)
		return nil
	}))

	tx, err := f.DB.Begin(f.Context(), store.Write)
	f.OK(err)
	f.OK(tx.Delete(f.Context(), table.ID, []value.Row{{"1"}}, nil))
	f.OK(tx.Commit(f.Context()))
	f.OK(tx.Rollback(f.Context()))
	other.Holds(table, second)
}

func cancellation(f *Fixture) {
	table := f.places()
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	err := store.In(ctx, f.DB, store.Write, func(tx store.Tx) error {
		f.OK(tx.Insert(ctx, table.ID, []value.Row{{"1"}}))
		endless := "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
		_, err := tx.Query(ctx, store.Query{SQL: endless}, func(value.Row) error { cancel(); return nil })
		return err
	})
	if !errors.Is(err, context.Canceled) {
		f.Errorf("the cancelled work returned %v", err)
	}
	f.Holds(table)
}

func locks(f *Fixture) {
	other := f.Another()
	read, write := store.Locks{Read: []string{"A", "B"}}, store.Locks{Write: []string{"B"}, Read: []string{"A", "B"}}
	take := func(db store.DB, locks store.Locks) (release func()) {
		held, err := db.Lock(f.Context(), locks, func(holder string) { f.Fatalf("%+v waits for %s", locks, holder) })
		f.OK(err)
		return held.Release
	}
	release := take(f.DB, read)
	take(other.DB, read)()

	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	if _, err := other.DB.Lock(ctx, write, func(string) { cancel() }); !errors.Is(err, context.Canceled) {
		f.Fatalf("a writer that gave up waiting for a reader got %v", err)
	}
	release()

	release, holder := take(f.DB, write), ""
	second, err := other.DB.Lock(f.Context(), read, func(name string) { holder = name; release() })
	f.OK(err)
	second.Release()
	if holder == "" {
		f.Error("a reader was not told that it waits for a writer")
	}
}
