package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"eim/internal/store"
)

const stagedHeader = "ROW_ID,IF_ROW_BATCH_NUM,IF_ROW_STAT," + accountHeader

// stagingScenarios only fill the interface table, which is all that a plain loader can do.
// pgloader takes part where it is installed.
func stagingScenarios() []Scenario {
	sides := []Side{
		{"eim load", eim("load", "accounts", "accounts.csv", "--batch", "1")},
		{"psql's \\copy", sqlScript(`\copy eim_account (` + stagedHeader + `) FROM 'staged.csv' (FORMAT csv, HEADER)`)},
	}
	if _, err := exec.LookPath("pgloader"); err == nil {
		sides = append(sides, Side{"pgloader", pgloader})
	}
	staged := func(_ context.Context, s *Site) error {
		return s.WriteCSV("staged.csv", stagedHeader, 0, s.Rows, func(n int) []string {
			return append([]string{fmt.Sprintf("%010d", n), "1", "FOR_IMPORT"}, account(n)...)
		})
	}
	checks := []string{"SELECT if_row_batch_num, if_row_stat, " + accountHeader + " FROM eim_account"}
	return []Scenario{{"postgres-staging", store.PostgreSQL, inTurn(eim("init"), accountFiles(account), staged), sides, checks}}
}

func pgloader(ctx context.Context, s *Site) error {
	const job = `LOAD CSV FROM 'staged.csv' WITH ENCODING utf-8 (%[1]s) INTO %[2]s TARGET TABLE eim_account (%[1]s)
		WITH skip header = 1, fields terminated by ',', on error stop;`
	// The job names the database, so it stays off the command line.
	path := filepath.Join(s.Dir, "staged.load")
	if err := os.WriteFile(path, fmt.Appendf(nil, job, stagedHeader, s.Location), 0o600); err != nil {
		return err
	}
	return s.run(exec.CommandContext(ctx, "pgloader", "--quiet", "--root-dir", filepath.Join(s.Dir, "pgloader")+"/", path))
}
