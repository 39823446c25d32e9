package copier

import (
	"context"

	"eim/internal/store"
	"eim/internal/value"
)

// identities tell one database from another, however its location is spelt.
var identities = map[store.Product]string{
	store.PostgreSQL: "SELECT pg_postmaster_start_time(), current_database(), current_schema()",
	store.SQLite:     "SELECT file FROM pragma_database_list WHERE name = 'main'",
}

// Same reports whether two connections lead to the same tables.
func Same(ctx context.Context, a, b store.DB) (bool, error) {
	var found [2]string
	for i, db := range []store.DB{a, b} {
		err := store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
			_, err := tx.Query(ctx, store.Query{SQL: identities[db.Dialect().Product()]}, func(row value.Row) error {
				found[i] = value.Key(row)
				return nil
			})
			return err
		})
		if err != nil {
			return false, err
		}
	}
	return found[0] == found[1], nil
}
