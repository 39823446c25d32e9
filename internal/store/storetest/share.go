package storetest

import (
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Twin returns the twin of a transaction for one table, or nil. The test's end ends it.
func (f *Fixture) Twin(tx store.Tx, table *model.Table, meanwhile func()) store.Tx {
	f.Helper()
	begin, err := tx.(store.Sharer).Share(f.Context())
	if f.OK(err); begin == nil {
		return nil
	}
	meanwhile()
	twin := begin(f.Context(), []*model.Table{table})
	if twin != nil {
		f.Cleanup(func() { f.OK(twin.Rollback(f.Context())) })
	}
	return twin
}

func sharedSnapshot(f *Fixture) {
	first := value.Row{"1", "a", "", ""}
	table, other := f.places(first), f.Another()
	holdsFirst := func(tx store.Tx) {
		var rows []value.Row
		f.OK(tx.Select(f.Context(), store.Select{Table: table, Columns: table.Columns}, Into(&rows)))
		f.Same(rows, first)
	}
	f.OK(store.In(f.Context(), f.DB, store.Snapshot, func(tx store.Tx) error {
		early := f.Twin(tx, table, func() {})
		if early == nil {
			f.Fatal("a quiet database gave no twin")
		}
		// A store may refuse this one, but not show it the new row.
		if late := f.Twin(tx, table, func() { other.Insert(table, value.Row{"2", "b", "", ""}) }); late != nil {
			holdsFirst(late)
		}
		holdsFirst(early)
		return nil
	}))
	f.Do(func(tx store.Tx) error {
		if f.Twin(tx, table, func() {}) != nil {
			f.Error("a transaction that writes gave a twin, which cannot see its writes")
		}
		return nil
	})
}
