package postgres_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"eim/internal/dbtest"
	"eim/internal/store"
	"eim/internal/store/storetest"
	"eim/internal/value"
)

func TestStatementTimeoutSaysHowToLiftIt(t *testing.T) {
	location := dbtest.Postgres(t)
	u, _ := url.Parse(location)
	limited := storetest.NewFixture(t, opener(t, location, ""))
	limited.Exec("ALTER DATABASE " + u.Path[1:] + " SET statement_timeout = '1h'")
	err := limited.Try(func(tx store.Tx) error {
		query(limited, tx, "SET LOCAL statement_timeout = 200")
		_, err := tx.Exec(t.Context(), "SELECT pg_sleep(60)")
		return err
	})
	_, advice, _ := strings.Cut(fmt.Sprint(err), "?")
	option, _, _ := strings.Cut(advice, " ")
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+option, "&")
	lifted := storetest.NewFixture(t, opener(t, u.String(), ""))
	lifted.Do(func(tx store.Tx) error {
		lifted.Same(query(lifted, tx, "SHOW statement_timeout"), value.Row{"0"})
		return nil
	})
}
