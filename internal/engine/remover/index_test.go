package remover_test

import (
	"strings"
	"testing"

	"eim"
	"eim/internal/dbtest"
)

func TestALargeDeleteLocksNoTableOfTheApplications(t *testing.T) {
	a := adopt(t, dbtest.Postgres(t),
		"CREATE TABLE parent (id int PRIMARY KEY)", "CREATE TABLE visit (id int PRIMARY KEY, parent_id int REFERENCES parent)",
		"INSERT INTO parent SELECT generate_series(1, 25)", "INSERT INTO visit SELECT generate_series(1, 1000)",
		// The statistics stand in for a large table.
		"ANALYZE visit", "UPDATE pg_class SET reltuples = 1e6 WHERE oid = 'visit'::regclass",
		"CREATE TABLE seen (mode text PRIMARY KEY)",
		`CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO seen SELECT mode FROM pg_locks
			WHERE relation = ''visit''::regclass AND pid = pg_backend_pid() ON CONFLICT DO NOTHING; RETURN NULL; END'`,
		"CREATE TRIGGER watch AFTER DELETE ON parent EXECUTE FUNCTION watch()")
	report := a.do(eim.DeleteRequest{Table: "parent", DeleteOptions: eim.DeleteOptions{All: true}})
	if modes := a.query("SELECT mode FROM seen"); modes == "" || strings.Contains("\n"+modes, "\nShareLock") {
		t.Errorf("the task held %q on the referring table", modes)
	}
	if advice := `CREATE INDEX CONCURRENTLY ON "visit" ("parent_id")`; !strings.Contains(strings.Join(report.Warnings, " "), advice) {
		t.Errorf("got %q, want %s", report.Warnings, advice)
	}
}
