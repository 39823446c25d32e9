package schema

import (
	"context"
	"fmt"

	"eim/internal/store"
	"eim/internal/value"
)

// Advance adds to a counter among the settings and returns its new value. The counter
// stays locked until tx ends.
func Advance(ctx context.Context, tx store.Tx, name string, by int64) (int64, error) {
	d := tx.Dialect()
	sql := fmt.Sprintf(`INSERT INTO %[1]s AS s (%[2]s, %[3]s) VALUES ($1, $2) ON CONFLICT (%[2]s)
		DO UPDATE SET %[3]s = CAST(CAST(s.%[3]s AS BIGINT) + CAST(excluded.%[3]s AS BIGINT) AS TEXT) RETURNING %[3]s`,
		d.Table(Settings), d.Column(Settings.Columns[0]), d.Column(Settings.Columns[1]))
	var now int64
	_, err := tx.Query(ctx, store.Query{SQL: sql, Args: []value.Value{value.Value(name), value.Int(by)}}, func(row value.Row) error {
		now = row[0].Int()
		return nil
	})
	return now, err
}
