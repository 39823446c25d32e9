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

// feedScenarios feed all the accounts in bulk.
func feedScenarios() []Scenario {
	applied := inTurn(eim("init"), company, accountFiles(account), eim("import", "accounts", "accounts.csv"),
		logging, feedFile, eim("feed", "apply", "feeds.yaml"))
	sides := []Side{
		{"eim feed bulk", writing("lake/*/*.csv", inTurn(untimed(removing("lake")), eim("feed", "bulk", "lake")))},
		{"hand SQL", writing(exportFile, inTurn(untimed(removing(exportFile)), queryToFile(feedQuery)))},
	}
	return []Scenario{
		{Name: "postgres-feed-bulk", Product: store.PostgreSQL, Prepare: applied, Sides: sides},
		{Name: "sqlite-feed-bulk", Product: store.SQLite, Prepare: applied, Sides: sides},
	}
}

func feedFile(_ context.Context, s *Site) error {
	return os.WriteFile(filepath.Join(s.Dir, "feeds.yaml"), []byte(feedConfig), 0o600)
}

// removing clears away what an earlier run left, as the sites share a folder.
func removing(name string) Step {
	return func(_ context.Context, s *Site) error { return os.RemoveAll(filepath.Join(s.Dir, name)) }
}
