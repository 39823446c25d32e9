package postgres_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/store/storetest"
	"eim/internal/value"
)

// The server's own counters show how many rows each statement read.
func TestWorkFollowsTheKeysWhateverTheStatistics(t *testing.T) {
	const size, wanted = 20_000, 200
	const few, once = 10 * wanted, 3 * size
	const fill = "INSERT INTO t SELECT i, 'n' || i, NULL, %s, 'x' || i FROM generate_series(1, %d) i"
	for statistics, history := range map[string][]string{
		"none":            nil,
		"empty":           {"ANALYZE t"},
		"emptied":         {fmt.Sprintf(fill, "i", 500), "DELETE FROM t", "ANALYZE t"},
		"org seemed rare": {fmt.Sprintf(fill, "i", 500), "UPDATE t SET loc = id", "ANALYZE t", "DELETE FROM t"},
	} {
		t.Run(statistics, func(t *testing.T) {
			f := fixture(t)
			for _, c := range []struct {
				indexes []string
				// id and by hold places among the columns.
				id, by []int
				most   int
			}{
				{[]string{"id", "name, loc, org", "org"}, []int{0}, []int{1, 2, 3}, few},
				{[]string{"id", "org, id", "org"}, []int{3, 0}, []int{0}, few},
				{[]string{"org, id"}, []int{3, 0}, []int{3, 0}, few},
				{[]string{"org, id, name"}, []int{3, 0, 1}, []int{3, 0, 1}, few},
				{[]string{"org", "loc"}, []int{0}, []int{2, 3, 4}, once},
				{[]string{"org, id", "org"}, []int{3, 0}, []int{4}, once},
			} {
				f.Exec("DROP TABLE IF EXISTS t",
					"CREATE TABLE t (id int, name varchar(20), loc text, org int, extra text) WITH (autovacuum_enabled = off)")
				for _, columns := range c.indexes {
					f.Exec("CREATE INDEX ON t (" + columns + ")")
				}
				f.Exec(append(history, fmt.Sprintf(fill, "0", size))...)
				table := f.Adopt("t")
				table.ID = pick(table.Columns, c.id)
				for name, read := range rowsRead(f, table, pick(table.Columns, c.by), wanted) {
					if read > c.most {
						t.Errorf("%s read %d rows with %+v", name, read, c)
					}
				}
			}
		})
	}
}

func pick(columns []*model.Column, places []int) (picked []*model.Column) {
	for _, at := range places {
		picked = append(picked, columns[at])
	}
	return picked
}

// rowsRead selects, updates and deletes the table's first rows, and says what each cost.
func rowsRead(f *storetest.Fixture, table *model.Table, by []*model.Column, count int) map[string]int {
	first := func(columns []*model.Column) []value.Row {
		return f.Select(store.Select{Table: table, Columns: columns, Where: fmt.Sprint("id <= ", count), OrderBy: table.Columns[:1]})
	}
	changed := slices.Concat(table.ID, table.Columns[4:])
	whole, keys, old := first(table.Columns), first(by), first(changed)
	costs := map[string]int{}
	for name, work := range map[string]func(store.Tx, store.Each) error{
		"select": func(tx store.Tx, each store.Each) error {
			return tx.Select(f.Context(), store.Select{Table: table, Columns: table.Columns, By: by, Keys: keys}, each)
		},
		"update": func(tx store.Tx, each store.Each) error {
			return tx.Update(f.Context(), store.Update{Columns: changed, Rows: old, Old: old, Each: each})
		},
		"delete": func(tx store.Tx, each store.Each) error { return tx.Delete(f.Context(), by, keys, each) },
	} {
		tx, err := f.DB.Begin(f.Context(), store.Write)
		f.OK(err)
		var found []value.Row
		before := readSoFar(f, tx)
		f.OK(work(tx, storetest.Into(&found)))
		costs[name] = readSoFar(f, tx) - before
		f.OK(tx.Rollback(f.Context()))
		f.Same(found, whole...)
	}
	return costs
}

func readSoFar(f *storetest.Fixture, tx store.Tx) int {
	rows := query(f, tx, "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'public'::regnamespace")
	n, err := strconv.Atoi(string(rows[0][0]))
	f.OK(err)
	return n
}

func TestKeysThatLieCloseTogetherShareOneSearch(t *testing.T) {
	const size, wanted = 30_000, 2000
	f := fixture(t)
	for _, key := range []string{"int", `varchar(9) COLLATE "C"`} {
		for _, every := range []int{2, 15} {
			f.Exec("DROP TABLE IF EXISTS t", "CREATE TABLE t (k "+key+" PRIMARY KEY, id int, name text, loc text, extra text)",
				fmt.Sprintf("INSERT INTO t SELECT 100000 + i, CASE WHEN i %% %d = 0 THEN i / %[1]d END, 'n', NULL, 'x' FROM generate_series(1, %d) i", every, size))
			table := f.Adopt("t")
			for name, read := range rowsRead(f, table, table.ID, wanted) {
				// Keys close together cost two walks past the rows between them, and others a search each.
				if along := read > 3*wanted; along != (every == 2) || read > 6*wanted {
					t.Errorf("%s read %d rows for one %s in %d", name, read, key, every)
				}
			}
		}
	}
}
