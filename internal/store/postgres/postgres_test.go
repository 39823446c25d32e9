package postgres_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"

	"eim/internal/dbtest"
	"eim/internal/model"
	"eim/internal/pgserver"
	"eim/internal/store"
	"eim/internal/store/postgres"
	"eim/internal/store/storetest"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func opener(t *testing.T, location, schema string) func() store.DB {
	return func() store.DB {
		db, err := postgres.Open(t.Context(), location, schema)
		if err != nil {
			t.Fatal(err)
		}
		return db
	}
}

func fixture(t *testing.T, statements ...string) *storetest.Fixture {
	f := storetest.NewFixture(t, opener(t, dbtest.Postgres(t), ""))
	f.Exec(statements...)
	return f
}

func query(f *storetest.Fixture, tx store.Tx, sql string) (rows []value.Row) {
	f.Helper()
	_, err := tx.Query(f.Context(), store.Query{SQL: sql}, storetest.Into(&rows))
	f.OK(err)
	return rows
}

func insert(f *storetest.Fixture, table *model.Table, rows ...value.Row) error {
	return f.Try(func(tx store.Tx) error { return tx.Insert(f.Context(), table.Columns, rows) })
}

// The suite runs in a schema with an awkward name, in a database with awkward settings.
func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.DB {
		const schema = `Our "own" schema`
		location := dbtest.Postgres(t)
		u, _ := url.Parse(location)
		for _, setting := range []string{
			"TimeZone = 'Asia/Tokyo'", "DateStyle = 'German'", "bytea_output = escape", "extra_float_digits = -10",
			"standard_conforming_strings = off", "default_transaction_isolation = serializable",
		} {
			if err := pgserver.Exec(t.Context(), location, "ALTER DATABASE "+u.Path[1:]+" SET "+setting); err != nil {
				t.Fatal(err)
			}
		}
		f := storetest.NewFixture(t, opener(t, location, schema))
		f.Exec(f.DB.Dialect().CreateSchema()...)
		return opener(t, location, schema)
	})
}

func TestBadURLGivesOneSentenceWithoutThePassword(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	closed := listener.Addr().String()
	listener.Close()
	missing, _ := url.Parse(dbtest.Postgres(t))
	missing.Path = "/absent"
	stranger := *missing
	stranger.User = url.UserPassword("stranger", "s3cret")

	for location, want := range map[string]string{
		"postgres://me:s3cret@" + closed + "/db":               "cannot connect to PostgreSQL at " + closed,
		"postgres://me:s3cret@" + closed + "/db?sslmode=maybe": "URL is not valid",

		"postgres://me:s3cret@127.0.0.1:port/db": "URL is not valid",
		missing.String():                         `database "absent" does not exist; create it`,
		stranger.String():                        `"stranger"`,
	} {
		_, err := postgres.Open(t.Context(), location, "")
		if message := fmt.Sprint(err); !strings.Contains(message, want) || strings.Contains(message, "s3cret") || strings.Contains(message, "\n") {
			t.Errorf("%s gave %q, want %q", location, message, want)
		}
	}
}

func TestLostConnections(t *testing.T) {
	f := fixture(t)
	other := f.Another()
	const endOthers = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'eim' AND pid <> pg_backend_pid()"
	other.Exec(endOthers)
	f.Exec("SELECT 'an idle connection is replaced'")

	err := f.Try(func(tx store.Tx) error {
		other.Exec(endOthers)
		_, err := tx.Exec(t.Context(), "SELECT 1")
		return err
	})
	if !errors.Is(err, store.ErrTransient) {
		t.Errorf("got %v, want a transient error", err)
	}
}

// A pooler in transaction mode hands the connection to a stranger after each transaction.
func TestNothingOutlivesATransaction(t *testing.T) {
	f := fixture(t, "CREATE TABLE t (id int PRIMARY KEY)")
	table := f.Adopt("t")
	f.Insert(table, value.Row{"1"})
	f.Select(store.Select{Table: table, Columns: table.ID, By: table.ID, Keys: []value.Row{{"1"}}})
	held, err := f.DB.Lock(t.Context(), store.Locks{Write: []string{"t"}}, nil)
	f.OK(err)
	held.Release()
	f.Do(func(tx store.Tx) error {
		query(f, tx, "COMMIT")
		f.Same(query(f, tx, `SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
			UNION ALL SELECT name FROM pg_prepared_statements
			UNION ALL SELECT mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`))
		return nil
	})
}

func TestAStatementAloneHasTheSchemaWithoutSettingIt(t *testing.T) {
	f := storetest.NewFixture(t, opener(t, dbtest.Postgres(t), "other"))
	var path string
	_, err := f.DB.Alone(t.Context(), store.Query{SQL: "SELECT setting, source FROM pg_settings WHERE name = 'search_path'"}, func(row value.Row) error {
		path = row[0].String() + " from the " + row[1].String()
		return nil
	})
	if err != nil && strings.Contains(err.Error(), "connect to PostgreSQL directly") {
		t.Skip("the server is behind a pooler")
	}
	if f.OK(err); path != `"other", "$user", public from the client` {
		t.Errorf("the search path is %s", path)
	}
}

func TestLocksAreApartForOtherNamesAndSchemas(t *testing.T) {
	location := dbtest.Postgres(t)
	for _, c := range [][2]string{{"", "A"}, {"", "B"}, {"other", "A"}} {
		f := storetest.NewFixture(t, opener(t, location, c[0]))
		held, err := f.DB.Lock(t.Context(), store.Locks{Write: c[1:]}, func(holder string) { t.Fatalf("%q waits for %s", c, holder) })
		f.OK(err)
		t.Cleanup(held.Release)
	}
}

func TestOrdinaryRole(t *testing.T) {
	f := fixture(t, "CREATE TABLE secret (id int)", "CREATE TABLE mine (id int GENERATED ALWAYS AS IDENTITY, n int)",
		"ALTER TABLE mine ENABLE ROW LEVEL SECURITY", "CREATE POLICY small ON mine USING (n < 10)", "GRANT ALL ON mine TO PUBLIC")
	secret, mine := f.Adopt("secret"), f.Adopt("mine")
	asUser := func(table *model.Table, rows ...value.Row) error {
		return f.Try(func(tx store.Tx) error {
			query(f, tx, "SET LOCAL ROLE pg_read_all_settings")
			return tx.Insert(t.Context(), table.Columns, rows)
		})
	}
	if err := asUser(secret, value.Row{"1"}); store.Recoverable(err) || !strings.Contains(fmt.Sprint(err), `GRANT SELECT, INSERT, UPDATE, DELETE ON TABLE "secret" TO`) {
		t.Errorf("got %v, want the GRANT", err)
	}
	_ = f.Refused(asUser(mine, value.Row{"1", "10"}))
	if err := asUser(mine, value.Row{"5", "9"}); !strings.Contains(fmt.Sprint(err), `GRANT USAGE, UPDATE ON SEQUENCE "mine_id_seq" TO`) {
		t.Errorf("got %v, want the GRANT that lets the sequence move past the id", err)
	}
	f.Exec("GRANT UPDATE, USAGE ON mine_id_seq TO pg_read_all_settings")
	f.OK(asUser(mine, value.Row{"5", "9"}))
	f.Holds(mine, value.Row{"5", "9"})
}

func TestRefusals(t *testing.T) {
	f := fixture(t, "CREATE DOMAIN code AS varchar(3)",
		"CREATE TABLE t (id smallint PRIMARY KEY, code code, codes varchar(2)[], body text UNIQUE CHECK (body <> 'bad'))",
		`CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
			IF NEW.body = 'veto' THEN RAISE 'no' USING ERRCODE = '42501', DETAIL = 'Not today.'; END IF; RETURN NEW; END$$`,
		"CREATE TRIGGER veto BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION veto()")
	table := f.Adopt("t")
	if !f.Info(table).Reactive {
		t.Error("a table with a trigger is not reactive")
	}
	f.Insert(table, value.Row{"1", "", "", ""})
	var huge value.Value
	for range 500 {
		huge += value.Value(rand.Text())
	}
	for want, row := range map[string]value.Row{
		"varying(3)": {"long", "", ""}, "varying(2)": {"", "{long}", ""}, "check constraint": {"", "", "bad"},
		"no: Not today": {"", "", "veto"}, "index row": {"", "", huge}, "0x00": {"", "", "a\x00"},
	} {
		update := f.Try(func(tx store.Tx) error {
			return tx.Update(t.Context(), store.Update{Columns: table.Columns, Rows: []value.Row{append(value.Row{"1"}, row...)}})
		})
		for _, err := range []error{update, insert(f, table, append(value.Row{"2"}, row...))} {
			if message := f.Refused(err).Message; !strings.Contains(message, want) {
				t.Errorf("got %q, want %q", message, want)
			}
		}
	}
	_ = f.Refused(insert(f, table, value.Row{"40000", "", "", ""}))
	f.Same(f.Select(store.Select{Table: table, Columns: table.ID, By: table.ID, Keys: []value.Row{{"40000"}}}))
}

func TestSavepointsKeepConstraintModes(t *testing.T) {
	for name, namesake := range map[string]string{"by name": "other", "by rollback": "late"} {
		t.Run(name, func(t *testing.T) {
			f := fixture(t, "CREATE TABLE u (n int CONSTRAINT "+namesake+" CHECK (n > 0))",
				`CREATE TABLE t (id int PRIMARY KEY, late int CONSTRAINT late REFERENCES t INITIALLY DEFERRED, early int REFERENCES t DEFERRABLE)`)
			f.Do(func(tx store.Tx) error {
				try := func(sql string) error {
					return store.Try(t.Context(), tx, func(tx store.Tx) error { _, err := tx.Exec(t.Context(), sql); return err })
				}
				f.OK(try("SELECT"))
				query(f, tx, "INSERT INTO t VALUES (1, 2, NULL)")
				query(f, tx, "INSERT INTO t VALUES (2, 1, NULL)")
				f.OK(try("SET CONSTRAINTS ALL DEFERRED"))
				_ = f.Refused(try("INSERT INTO t VALUES (3, NULL, 4)"))
				f.OK(try("SELECT"))
				query(f, tx, "INSERT INTO t VALUES (3, NULL, 4)")
				query(f, tx, "INSERT INTO t VALUES (4, NULL, 3)")
				return nil
			})
		})
	}
}

func TestBeginStopsWhenCancelledForATransientCause(t *testing.T) {
	f := fixture(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(store.ErrTransient)
	if _, err := f.DB.Begin(ctx, store.Write); err == nil {
		t.Error("a transaction began under a cancelled context")
	}
}
