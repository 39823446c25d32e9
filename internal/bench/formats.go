package bench

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/value"
)

// formatScenarios import the same accounts from each format, beside plain CSV.
func formatScenarios() []Scenario {
	prepare := []Step{eim("init"), company}
	var sides []Side
	for _, ending := range []string{"csv", "csv.gz", "xlsx", "jsonl", "parquet"} {
		file := "accounts." + ending
		prepare = append(prepare, accountsAs(file))
		sides = append(sides, Side{"eim import, " + ending, eim("import", "accounts", file)})
	}
	return []Scenario{
		{"postgres-formats", store.PostgreSQL, inTurn(prepare...), sides, accountChecks},
		{"sqlite-formats", store.SQLite, inTurn(prepare...), sides, accountChecks},
	}
}

// accountsAs writes the accounts in the format that a name shows.
func accountsAs(name string) Step {
	return func(_ context.Context, s *Site) error {
		var columns []tabular.Column
		for header := range strings.SplitSeq(accountHeader, ",") {
			columns = append(columns, tabular.Column{Name: header})
		}
		file, err := os.Create(filepath.Join(s.Dir, name))
		if err != nil {
			return err
		}
		defer file.Close()
		w, err := tabular.NewWriter(name, file, columns, tabular.WriteOptions{Raw: true})
		if err != nil {
			return err
		}
		row := make(value.Row, len(columns))
		for n := 0; err == nil && n < s.Rows; n++ {
			for i, cell := range account(n) {
				row[i] = value.Value(cell)
			}
			err = w.Write(row)
		}
		return errors.Join(err, w.Close(), file.Sync())
	}
}
