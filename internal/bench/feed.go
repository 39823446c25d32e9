package bench

import (
	"context"
	"os"
	"path/filepath"

	"eim/internal/store"
)

const feedConfig = `engines:
  - name: lake
    url: lake
    categories:
      - name: Accounts
        table: EIM_ACCOUNT
        fields: [NAME, LOC, ACCNT_BU, MAIN_PH_NUM, URL, CUST_STAT_CD, ADDR, CITY, ZIPCODE, COUNTRY]
        filter: INT_ORG_FLG = 'N'
`

// feedQuery gives the rows of that category.
const feedQuery = `SELECT account.row_id, account.name, account.loc, bu.name, account.main_ph_num, account.url, account.cust_stat_cd,
	address.addr, address.city, address.zipcode, address.country,
	account.created, account.created_by, account.last_upd, account.last_upd_by, 'N'
FROM s_org_ext account
LEFT JOIN s_bu bu ON bu.row_id = account.bu_id
LEFT JOIN s_addr_org address ON address.row_id = account.pr_addr_id
WHERE account.int_org_flg = 'N'`

// feedScenarios feed all the accounts in bulk, and then a change to 100 of them. The peer of the
// sync is told which they are.
func feedScenarios() []Scenario {
	applied := inTurn(eim("init"), company, accountFiles(account), eim("import", "accounts", "accounts.csv"), feedFiles,
		eim("pref", "set", "transaction-logging", "true"), eim("feed", "apply", "feeds.yaml"))
	changed := inTurn(applied, eim("feed", "bulk", "lake"), eim("import", "accounts", "changes.csv"))
	bulk := []Side{
		{"eim feed bulk", writing("lake/*/*.csv", eim("feed", "bulk", "lake"))},
		{"hand SQL", writing(exportFile, queryToFile(feedQuery))},
	}
	sync := []Side{
		{"eim feed sync", writing("lake/0000000002/*.csv", inTurn(removing("lake/0000000002"), eim("feed", "sync")))},
		{"hand SQL", writing(exportFile, queryToFile(feedQuery+" AND account.row_id IN (SELECT row_id FROM s_party WHERE "+firstHundred+")"))},
	}
	return []Scenario{
		{Name: "postgres-feed-bulk", Product: store.PostgreSQL, Prepare: applied, Sides: bulk},
		{Name: "postgres-feed-sync-100", Product: store.PostgreSQL, Prepare: changed, Sides: sync},
		{Name: "sqlite-feed-bulk", Product: store.SQLite, Prepare: applied, Sides: bulk},
		{Name: "sqlite-feed-sync-100", Product: store.SQLite, Prepare: changed, Sides: sync},
	}
}

func feedFiles(ctx context.Context, s *Site) error {
	if err := s.WriteCSV("changes.csv", accountHeader, 0, min(s.Rows, 100), func(n int) []string { return accountOf(n, true) }); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.Dir, "feeds.yaml"), []byte(feedConfig), 0o600); err != nil {
		return err
	}
	return removing("lake")(ctx, s)
}

// removing clears away what an earlier run left, as the sites share a folder.
func removing(folder string) Step {
	return func(_ context.Context, s *Site) error { return os.RemoveAll(filepath.Join(s.Dir, folder)) }
}
