package bench

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"eim/internal/store"
)

const keysFile = "keys.csv"

// removalScenarios delete and merge half of the accounts, and 100 of them.
func removalScenarios() []Scenario {
	filled := inTurn(eim("init"), company, accountFiles(account), eim("import", "accounts", "accounts.csv"))
	checks := append(slices.Clone(accountChecks), `SELECT party.party_uid, addr, conflict_id = '0', s_addr_org.modification_num
		FROM s_addr_org JOIN (SELECT row_id AS id, party_uid FROM s_party) party ON party.id = ou_id`)
	var all []Scenario
	for _, product := range []store.Product{store.PostgreSQL, store.SQLite} {
		prefix := "sqlite-"
		if product == store.PostgreSQL {
			prefix = "postgres-"
		}
		for _, command := range []string{"delete", "merge"} {
			sides := []Side{{"eim " + command, eim(command, "accounts", keysFile)}, {"hand SQL", handRemoval(command)}}
			all = append(all,
				Scenario{prefix + command, product, inTurn(filled, accountKeys(func(rows int) int { return rows / 2 })), sides, checks},
				Scenario{prefix + command + "-100", product, inTurn(filled, accountKeys(func(rows int) int { return min(rows, 100) })), sides, checks})
		}
	}
	return all
}

// accountKeys writes the keys of some accounts, spread over all. Every second row is the loser
// of the one before it.
func accountKeys(count func(rows int) int) Step {
	return func(_ context.Context, s *Site) error {
		records := count(s.Rows)
		return s.WriteCSV(keysFile, "ROW_ID,IF_ROW_MERGE_ID,NAME,LOC,ACCNT_BU", 0, records, func(n int) []string {
			survivor := ""
			if n%2 == 1 {
				survivor = strconv.Itoa(n - 1)
			}
			return append([]string{strconv.Itoa(n), survivor}, account(n * (s.Rows / records))[1:4]...)
		})
	}
}

const (
	stagedKeys = "CREATE TEMP TABLE staged (line text, merge_id text, name text, loc text, accnt_bu text);\n"
	handStamp  = "modification_num = modification_num + 1, last_upd = CURRENT_TIMESTAMP, db_last_upd_src = 'SQL'"

	postgresKeys = "BEGIN; SET LOCAL temp_buffers = '512MB'; SET LOCAL work_mem = '256MB'; SET LOCAL jit = off;\n" +
		stagedKeys + `\copy staged FROM '` + keysFile + "' (FORMAT csv, HEADER)\nANALYZE staged;\n"
	sqliteKeys = "PRAGMA cache_size = -262144; PRAGMA temp_store = memory; BEGIN;\n" +
		stagedKeys + ".import --csv --skip 1 --schema temp " + keysFile + " staged\n"
)

func handRemoval(command string) Step {
	return func(ctx context.Context, s *Site) error {
		script, err := peers.ReadFile("peers/" + command + ".sql")
		if err != nil {
			return err
		}
		// SQLite's index on the user key holds an expression for LOC. Its CROSS JOIN fixes the order.
		load, loc := sqliteKeys, "ifnull(account.loc, x'')"
		if s.Product == store.PostgreSQL {
			load, loc = postgresKeys, "account.loc"
		}
		return s.SQL(ctx, load+strings.NewReplacer("{loc}", loc, "{stamp}", handStamp).Replace(string(script))+"COMMIT;\n")
	}
}
