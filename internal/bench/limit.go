package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/store/postgres"
)

var accountTables = []string{"s_party", "s_org_ext", "s_org_bu", "s_addr_org", "s_accnt_postn"}

// firstLoadPeers are hand SQL that builds the plain indexes after the load, as eim does, and
// the limit for any loader that keeps them up: binary COPY of the finished rows.
func firstLoadPeers() []Side {
	var drop strings.Builder
	var create [2]string
	d := postgres.Dialect("")
	for i, index := range filledIndexes() {
		fmt.Fprintf(&drop, "DROP INDEX %s;\n", index.Name)
		create[i%2] += d.CreateIndex(index) + ";\n"
	}
	copyIn := func(half int) Step {
		var text strings.Builder
		for _, table := range accountTables {
			fmt.Fprintf(&text, "\\copy %s FROM '%[1]s.%d' (FORMAT binary)\n", table, half)
		}
		return sqlScript("BEGIN;\n" + text.String() + "COMMIT;\n")
	}
	indexedAfter := func(load Step) Step {
		return inTurn(sqlScript(drop.String()), load, together(sqlScript(create[0]), sqlScript(create[1])))
	}
	return []Side{
		{"hand SQL, indexes after", indexedAfter(peer("hand.postgres.sql", "accounts.csv", "H"))},
		{"hand SQL, two connections, indexes after", indexedAfter(together(peer("hand.postgres.sql", "first.csv", "H"), peer("hand.postgres.sql", "second.csv", "J")))},
		{"limit: binary COPY, two connections", together(copyIn(0), copyIn(1))},
		{"limit, indexes after", indexedAfter(together(copyIn(0), copyIn(1)))},
	}
}

// filledIndexes lists the plain indexes that the benchmark's accounts have entries in.
func filledIndexes() (indexes []model.Index) {
	for _, name := range accountTables {
		for _, index := range model.CRM().Table(name).AllIndexes() {
			if c := index.Columns[0]; !index.Unique && (c.Required || c.Name == "PR_ADDR_ID" || c.Name == "PR_POSTN_ID") {
				indexes = append(indexes, index)
			}
		}
	}
	return indexes
}

func sqlScript(text string) Step {
	return func(ctx context.Context, s *Site) error { return s.SQL(ctx, text) }
}

// finishedRows imports the accounts into a copy of the site, and saves the base rows in halves.
func finishedRows(ctx context.Context, s *Site) (err error) {
	scratch, err := s.lab.newSite(ctx, store.PostgreSQL, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scratch.drop()) }()
	var text strings.Builder
	for _, table := range accountTables {
		rows := fmt.Sprintf("SELECT * FROM %s WHERE row_id > (SELECT max(row_id) FROM s_postn) ORDER BY row_id", table)
		fmt.Fprintf(&text, "\\copy (%s LIMIT %d) TO '%s.0' (FORMAT binary)\n", rows, s.Rows/2, table)
		fmt.Fprintf(&text, "\\copy (%s OFFSET %d) TO '%s.1' (FORMAT binary)\n", rows, s.Rows/2, table)
	}
	return inTurn(eim("import", "accounts", "accounts.csv"), sqlScript(text.String()))(ctx, scratch)
}
