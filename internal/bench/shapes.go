package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"eim/internal/store"
)

const (
	hierarchyDepth = 10_000
	smallBatches   = 1000
	longNote       = 100 << 10
)

// shapeScenarios time awkward inputs and other ways in, beside the plain import. Their sides
// leave different data, so they check only that every row ends as it should.
func shapeScenarios(name string, product store.Product) []Scenario {
	plain := eim("import", "accounts", "accounts.csv")
	empty := inTurn(eim("init"), company, accountFiles(account))
	loads := []Side{
		{"eim import", plain},
		{"dry run", eim("import", "accounts", "accounts.csv", "--dry-run")},
		{"half the rows fail", failing(eim("import", "accounts", "failing.csv", "--rejects", "rejects.csv"))},
		{"children before parents", eim("import", "accounts", "tree.csv")},
		{"hierarchies 10,000 deep", eim("import", "accounts", "deep.csv")},
		{"one parent, half as many children", eim("import", "accounts", "brood.csv")},
		{"notes of 100 KB, a hundredth as many", eim("import", "notes", "notes.csv")},
		{"1,000 batches, load and run", func(ctx context.Context, s *Site) error {
			size := strconv.Itoa(max(s.Rows/smallBatches, 1))
			return inTurn(eim("load", "accounts", "accounts.csv", "--batch", "1", "--batch-size", size),
				eim("run", "accounts.ifb", "--batch", fmt.Sprint("1-", 2*smallBatches)))(ctx, s)
		}},
		{"pipeline", eim("pipeline", "accounts.yaml")},
		{"load, srvrmgr", inTurn(eim("load", "accounts", "accounts.csv", "--batch", "1"),
			eim("srvrmgr", "/c", "run task for component EIM with Config=accounts.ifb"))},
	}
	if product == store.PostgreSQL {
		loads = append(loads, Side{"20 ms away", distant(20*time.Millisecond, plain)})
	}
	changes := []Side{
		{"eim import, nothing changed", plain},
		{"every row changed", eim("import", "accounts", "changed.csv")},
		{"lines in another order", eim("import", "accounts", "shuffled.csv")},
		{"undo the first load", eim("undo", "3")},
		{"start-up: eim tasks", eim("tasks")},
	}
	return []Scenario{
		{name + "-shapes", product, inTurn(empty, shapeFiles), loads, nil},
		{name + "-changes", product, inTurn(empty, plain, changeFiles), changes, nil},
	}
}

func failing(step Step) Step {
	return func(ctx context.Context, s *Site) error {
		s.rowsFail = true
		return step(ctx, s)
	}
}

// The places of some columns in accountHeader.
const (
	nameAt, organizationAt, addressAt = 1, 3, 7
)

func shapeFiles(_ context.Context, s *Site) error {
	const withParent = accountHeader + ",PAR_ACCNT_NAME,PAR_ACCNT_LOC,PAR_ACCNT_BU"
	// Parents have lower numbers, and come later in the file.
	under := func(parent func(n int) int) func(int) []string {
		return func(line int) []string {
			n := s.Rows - 1 - line
			if parent(n) < 0 {
				return append(account(n), "", "", "")
			}
			return append(account(n), account(parent(n))[nameAt:organizationAt+1]...)
		}
	}
	return errors.Join(
		s.WriteCSV("failing.csv", accountHeader, 0, s.Rows, func(n int) []string {
			row := account(n)
			if n%2 == 1 {
				row[organizationAt] = fmt.Sprint("Nowhere ", n%1000)
			}
			return row
		}),
		s.WriteCSV("tree.csv", withParent, 0, s.Rows, under(func(n int) int { return n/10 - 1 })),
		s.WriteCSV("deep.csv", withParent, 0, s.Rows, under(func(n int) int {
			if n%hierarchyDepth == 0 {
				return -1
			}
			return n - 1
		})),
		s.WriteCSV("brood.csv", accountHeader, 0, s.Rows/2, func(n int) []string {
			row := account(0)
			row[addressAt] = fmt.Sprint("Branch ", n)
			return row
		}),
		s.WriteCSV("notes.csv", "NOTE", 0, max(s.Rows/100, 1), func(n int) []string {
			line := strings.Join(account(n), " ") + "\n"
			return []string{strings.Repeat(line, longNote/len(line))}
		}),
		os.WriteFile(filepath.Join(s.Dir, "accounts.yaml"), []byte(accountsPipeline), 0o600))
}

const accountsPipeline = `steps:
  - import: {table: accounts, file: accounts.csv}
`

func changeFiles(_ context.Context, s *Site) error {
	// A step that shares no factor with the number of rows visits each once.
	const step = 1_000_003
	return errors.Join(
		s.WriteCSV("changed.csv", accountHeader, 0, s.Rows, func(n int) []string { return accountOf(n, true) }),
		s.WriteCSV("shuffled.csv", accountHeader, 0, s.Rows, func(n int) []string { return account(n * step % s.Rows) }))
}

// scaleScenarios show what ten times the rows cost, in the input and in the database.
func scaleScenarios(name string, product store.Product) []Scenario {
	const times, few = 10, 100
	empty := inTurn(eim("init"), company, func(_ context.Context, s *Site) error {
		return s.WriteCSV("few.csv", accountHeader, times*s.Rows, times*s.Rows+few, account)
	})
	many := func(row func(int) []string) Step {
		return func(_ context.Context, s *Site) error {
			return s.WriteCSV("many.csv", accountHeader, 0, times*s.Rows, row)
		}
	}
	large, small := eim("import", "accounts", "many.csv"), Side{"eim import, 100 rows", eim("import", "accounts", "few.csv")}
	return []Scenario{
		{name + "-scale-empty", product, inTurn(empty, accountFiles(account), many(account)),
			[]Side{{"eim import", eim("import", "accounts", "accounts.csv")}, {"ten times the rows", large}, small}, nil},
		{name + "-scale-filled", product, inTurn(empty, many(account), large, many(reloadedAccount)),
			[]Side{small, {"reload of ten times the rows", large}}, nil},
	}
}
