package postgres_test

import (
	"testing"

	"eim/internal/store"
)

// Whoever locks the table might next wait for the sharer, and the server would see no deadlock.
func TestATwinDoesNotWaitForALock(t *testing.T) {
	f := fixture(t, "CREATE TABLE item (id int PRIMARY KEY)")
	table := f.Adopt("item")
	f.OK(store.In(f.Context(), f.DB, store.Snapshot, func(sharer store.Tx) error {
		f.Do(func(other store.Tx) error {
			query(f, other, "REINDEX INDEX item_pkey")
			if f.Twin(sharer, table, func() {}) != nil {
				t.Error("there is a twin whose reads would wait")
			}
			return nil
		})
		if f.Twin(sharer, table, func() {}) == nil {
			t.Error("there is no twin once the lock is free")
		}
		return nil
	}))
}
