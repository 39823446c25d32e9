package batch

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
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
// many it moved. They keep their ROW_IDs, and their statuses until they run again.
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
	d := tx.Dialect()
	return tx.Exec(ctx, fmt.Sprintf("UPDATE %s SET %s = %d WHERE %s",
		d.Table(iface.Staging.Table), d.Column(iface.Staging.Batch), to, statuses.where(d, iface, from)))
}

// Statuses chooses staged rows by status. Nil chooses all.
type Statuses []job.Status

// ParseStatuses reads all, ok, errors, or a list of those and of statuses, with commas.
func ParseStatuses(text string) (Statuses, error) {
	known := slices.Concat(job.Successes, job.Failures, []job.Status{job.ForImport})
	var statuses Statuses
	for name := range strings.SplitSeq(strings.ToUpper(text), ",") {
		switch status := job.Status(strings.TrimSpace(name)); {
		case status == "ALL":
			return nil, nil
		case status == "OK":
			statuses = append(statuses, job.Successes...)
		case status == "ERRORS":
			statuses = append(statuses, job.Failures...)
		case slices.Contains(known, status):
			statuses = append(statuses, status)
		default:
			return nil, fmt.Errorf("%q is not all, ok, errors or a status%s", status, suggest.Hint(name, Statuses(known).names()))
		}
	}
	return statuses, nil
}

func (s Statuses) names() []string {
	names := make([]string, len(s))
	for i, status := range s {
		names[i] = string(status)
	}
	return names
}

// where is the condition for the chosen rows of one batch.
func (s Statuses) where(d store.Dialect, iface *model.Interface, number int64) string {
	if len(s) == 0 {
		return inBatch(d, iface, number)
	}
	literals := s.names()
	for i, name := range literals {
		literals[i] = d.Literal(value.Value(name), iface.Staging.Status.Type)
	}
	return fmt.Sprintf("%s AND %s IN (%s)", inBatch(d, iface, number), d.Column(iface.Staging.Status), strings.Join(literals, ", "))
}
