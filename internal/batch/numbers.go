package batch

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Numbers lists the batches in ranges that hold rows, each once, in the order given. It hops
// through the table's index from one batch to the next, so empty batches cost nothing.
func Numbers(ctx context.Context, tx store.Tx, iface *model.Interface, ranges []job.Range) ([]int64, error) {
	d := tx.Dialect()
	var numbers []int64
	seen := map[int64]bool{}
	for _, r := range ranges {
		sql := fmt.Sprintf(`WITH RECURSIVE hop(n) AS (
			SELECT (SELECT MIN(%[2]s) FROM %[1]s WHERE %[2]s BETWEEN %[3]d AND %[4]d)
			UNION ALL
			SELECT (SELECT MIN(%[2]s) FROM %[1]s WHERE %[2]s > hop.n AND %[2]s <= %[4]d) FROM hop WHERE hop.n IS NOT NULL
		) SELECT n FROM hop WHERE n IS NOT NULL ORDER BY n`, d.Table(iface.Staging.Table), d.Column(iface.Staging.Batch), r.First, r.Last)
		_, err := tx.Query(ctx, store.Query{SQL: sql}, func(row value.Row) error {
			n, err := strconv.ParseInt(string(row[0]), 10, 64)
			if err != nil {
				return fmt.Errorf("%s has rows in batch %q; a batch number must be a whole number", iface.Name, row[0])
			}
			if !seen[n] {
				numbers, seen[n] = append(numbers, n), true
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return numbers, nil
}

// Clear deletes the rows of one batch, and returns how many there were.
func Clear(ctx context.Context, tx store.Tx, iface *model.Interface, number int64) (int64, error) {
	d := tx.Dialect()
	return tx.Exec(ctx, "DELETE FROM "+d.Table(iface.Staging.Table)+" WHERE "+inBatch(d, iface, number))
}

// Rebatch moves the chosen rows of one batch to another, which must be empty, and returns how
// many it moved. With nil statuses it moves those that need attention. They keep
// their ROW_IDs, and their statuses until they run again.
func Rebatch(ctx context.Context, tx store.Tx, iface *model.Interface, from, to int64, statuses Statuses) (int64, error) {
	filled, err := Numbers(ctx, tx, iface, []job.Range{{First: from, Last: from}, {First: to, Last: to}})
	switch {
	case err != nil:
		return 0, err
	case !slices.Contains(filled, from):
		return 0, fmt.Errorf("batch %d of %s has no rows", from, iface.Name)
	case slices.Contains(filled, to):
		return 0, fmt.Errorf("batch %d of %s already holds rows; choose another number", to, iface.Name)
	}
	if statuses == nil {
		statuses = job.Failures
	}
	d := tx.Dialect()
	return tx.Exec(ctx, fmt.Sprintf("UPDATE %s SET %s = %d WHERE %s",
		d.Table(iface.Staging.Table), d.Column(iface.Staging.Batch), to, statuses.where(d, iface, from)))
}
