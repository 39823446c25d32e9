package bench

import (
	"context"
	"fmt"

	"eim/internal/store"
)

const (
	exportFile = "exported.csv"
	// firstHundred chooses 100 accounts through an index.
	firstHundred = "party_uid BETWEEN 'ACC-00000000' AND 'ACC-00000099'"
)

// exportScenarios export all the accounts, and 100 of them.
func exportScenarios() []Scenario {
	filled := inTurn(eim("init"), company, accountFiles(account), eim("import", "accounts", "accounts.csv"))
	return []Scenario{
		{Name: "postgres-export", Product: store.PostgreSQL, Prepare: filled, Sides: exportSides("")},
		{Name: "postgres-export-100", Product: store.PostgreSQL, Prepare: filled, Sides: exportSides(firstHundred)},
		{Name: "sqlite-export", Product: store.SQLite, Prepare: filled, Sides: exportSides("")},
		{Name: "sqlite-export-100", Product: store.SQLite, Prepare: filled, Sides: exportSides(firstHundred)},
	}
}

func exportSides(where string) []Side {
	return []Side{
		{"eim export", writing(exportFile, eim("export", "accounts", "--raw", "-o", exportFile, "--where", where))},
		{"hand SQL", writing(exportFile, handExport(where))},
	}
}

func handExport(where string) Step {
	return func(ctx context.Context, s *Site) error {
		query, err := peers.ReadFile("peers/export.sql")
		if err != nil {
			return err
		}
		if where != "" {
			query = append(query, "AND party."+where...)
		}
		return queryToFile(string(query))(ctx, s)
	}
}

// queryToFile writes a query's rows to exportFile with the database's own shell.
func queryToFile(query string) Step {
	return func(ctx context.Context, s *Site) error {
		script := ".mode csv\n.headers on\n.once %[2]s\n%[1]s;\n"
		if s.Product == store.PostgreSQL {
			script = "SET jit = off; SET work_mem = '256MB';\nCOPY (\n%s\n) TO STDOUT (FORMAT csv, HEADER) \\g %s\n"
		}
		return s.SQL(ctx, fmt.Sprintf(script, query, exportFile))
	}
}
