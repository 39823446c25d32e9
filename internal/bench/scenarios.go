package bench

import (
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"eim/internal/store"
)

//go:embed peers
var peers embed.FS

// Scenarios lists every scenario.
func Scenarios() []Scenario {
	imported := Side{"eim import", eim("import", "accounts", "accounts.csv")}
	onPostgres := []Side{
		imported,
		{"hand SQL", peer("hand.postgres.sql", "accounts.csv", "H")},
		{"hand SQL, two connections", together(peer("hand.postgres.sql", "first.csv", "H"), peer("hand.postgres.sql", "second.csv", "J"))},
	}
	staged := []Side{
		{"eim load, eim run", inTurn(eim("load", "accounts", "accounts.csv", "--batch", "1"), eim("run", "accounts.ifb"))},
		{"pass by pass", peer("passes.postgres.sql", "accounts.csv", "P")},
	}
	onSQLite := []Side{imported, {"hand SQL", peer("hand.sqlite.sql", "accounts.csv", "H")}}

	empty := inTurn(eim("init"), company, accountFiles(account))
	filled := inTurn(empty, imported.Run, accountFiles(reloadedAccount))
	imports := []Scenario{
		{"postgres-load", store.PostgreSQL, inTurn(empty, finishedRows), slices.Concat(onPostgres, firstLoadPeers()), accountChecks},
		{"postgres-reload", store.PostgreSQL, filled, onPostgres, accountChecks},
		{"postgres-staged-load", store.PostgreSQL, empty, staged, accountChecks},
		{"postgres-staged-reload", store.PostgreSQL, filled, staged, accountChecks},
		{"sqlite-load", store.SQLite, empty, onSQLite, accountChecks},
		{"sqlite-reload", store.SQLite, filled, onSQLite, accountChecks},
	}
	return slices.Concat(
		imports,
		adoptedScenarios(),
		exportScenarios(),
		removalScenarios(),
		feedScenarios(),
		scaleScenarios("postgres", store.PostgreSQL),
		scaleScenarios("sqlite", store.SQLite),
		logScenarios("postgres", store.PostgreSQL),
		logScenarios("sqlite", store.SQLite),
		stagingScenarios(),
		apiScenarios(),
		formatScenarios(),
		shapeScenarios("postgres", store.PostgreSQL),
		shapeScenarios("sqlite", store.SQLite),
	)
}

// accountChecks read the five tables of an account by user keys, as ids differ between sides.
var accountChecks = []string{
	`SELECT party.party_uid, party.party_type_cd, account.name, account.loc, bu.name, account.main_ph_num, account.url,
		account.cust_stat_cd, address.addr_name, post.name
	FROM s_party party
	LEFT JOIN s_org_ext account ON account.row_id = party.row_id AND account.par_row_id = party.row_id
	LEFT JOIN s_bu bu ON bu.row_id = account.bu_id
	LEFT JOIN s_addr_org address ON address.row_id = account.pr_addr_id AND address.ou_id = account.row_id
	LEFT JOIN s_postn post ON post.row_id = account.pr_postn_id`,

	`SELECT party.party_uid, addr_name, addr, city, zipcode, country
	FROM s_addr_org LEFT JOIN s_party party ON party.row_id = ou_id`,

	`SELECT party.party_uid, bu.name
	FROM s_org_bu LEFT JOIN s_party party ON party.row_id = org_id LEFT JOIN s_bu bu ON bu.row_id = bu_id`,

	`SELECT party.party_uid, post.name
	FROM s_accnt_postn LEFT JOIN s_party party ON party.row_id = ou_ext_id LEFT JOIN s_postn post ON post.row_id = position_id`,
}

// company loads the organizations and positions that accounts name.
func company(ctx context.Context, s *Site) error {
	err := errors.Join(
		s.WriteCSV("organizations.csv", "BU_NAME", 0, organizations, organization),
		s.WriteCSV("positions.csv", "POS_NAME,POS_ORG_NAME,POS_ORG_LOC", 0, positions, position))
	if err != nil {
		return err
	}
	return inTurn(eim("import", "organizations", "organizations.csv"), eim("import", "positions", "positions.csv"))(ctx, s)
}

const accountsJob = `[Siebel Interface Manager]
PROCESS = Import Accounts

[Import Accounts]
TYPE = IMPORT
TABLE = EIM_ACCOUNT
BATCH = 1
`

// accountFiles writes the accounts whole and in halves, and the job that imports them.
func accountFiles(row func(n int) []string) Step {
	return func(_ context.Context, s *Site) error {
		return errors.Join(
			s.WriteCSV("accounts.csv", accountHeader, 0, s.Rows, row),
			s.WriteCSV("first.csv", accountHeader, 0, s.Rows/2, row),
			s.WriteCSV("second.csv", accountHeader, s.Rows/2, s.Rows, row),
			os.WriteFile(filepath.Join(s.Dir, "accounts.ifb"), []byte(accountsJob), 0o600))
	}
}

func eim(args ...string) Step {
	return func(ctx context.Context, s *Site) error { return s.Eim(ctx, args...) }
}

// peer runs a hand-written script on a file. The ids that it makes start with prefix.
func peer(script, file, prefix string) Step {
	return func(ctx context.Context, s *Site) error {
		text, err := peers.ReadFile("peers/" + script)
		if err != nil {
			return err
		}
		return s.SQL(ctx, strings.NewReplacer("{file}", file, "{prefix}", prefix).Replace(string(text)))
	}
}

func inTurn(steps ...Step) Step {
	return func(ctx context.Context, s *Site) error {
		for _, step := range steps {
			if err := step(ctx, s); err != nil {
				return err
			}
		}
		return nil
	}
}

func together(steps ...Step) Step {
	return func(ctx context.Context, s *Site) error {
		var group errgroup.Group
		for _, step := range steps {
			group.Go(func() error { return step(ctx, s) })
		}
		return group.Wait()
	}
}
