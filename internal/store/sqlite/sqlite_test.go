package sqlite_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/store/sqlite"
	"eim/internal/store/storetest"
	"eim/internal/value"
)

func opener(t *testing.T, path string) func() store.DB {
	return func() store.DB {
		db, err := sqlite.Open(t.Context(), path, true)
		if err != nil {
			t.Fatal(err)
		}
		return db
	}
}

func fresh(t *testing.T) func() store.DB { return opener(t, filepath.Join(t.TempDir(), "test.db")) }

func fixture(t *testing.T, statements ...string) *storetest.Fixture {
	f := storetest.NewFixture(t, fresh(t))
	f.Exec(statements...)
	return f
}

func query(f *storetest.Fixture, sql string) (rows []value.Row) {
	f.Helper()
	f.Do(func(tx store.Tx) error {
		_, err := tx.Query(f.Context(), store.Query{SQL: sql}, storetest.Into(&rows))
		return err
	})
	return rows
}

func insert(f *storetest.Fixture, table *model.Table, rows ...value.Row) error {
	return f.Try(func(tx store.Tx) error { return tx.Insert(f.Context(), table.Columns, rows) })
}

func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if refusal, ok := errors.AsType[*store.Refusal](err); !ok || !strings.Contains(refusal.Message, words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func TestConformance(t *testing.T) { storetest.Run(t, fresh) }

func TestOpen(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a #1.db")
	if _, err := sqlite.Open(t.Context(), path, false); !errors.Is(err, store.ErrNoTable) {
		t.Errorf("a missing file: %v", err)
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("a failed open left %v", files)
	}

	f := storetest.NewFixture(t, opener(t, path))
	f.Exec("create table t (a)")
	f.Same(query(f, "select * from pragma_journal_mode, pragma_synchronous"), value.Row{"wal", "2"})
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, _ := file.Info(); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", file.Name(), info.Mode())
		}
	}

	const text = "NAME,LOC\nAcme,Leeds\n"
	csv := filepath.Join(dir, "accounts.csv")
	f.OK(os.WriteFile(csv, []byte(text), 0o600))
	for path, want := range map[string]string{csv: "is not a SQLite database", dir: "is not a file"} {
		if _, err := sqlite.Open(t.Context(), path, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	if kept, _ := os.ReadFile(csv); string(kept) != text {
		t.Errorf("the file now holds %q", kept)
	}
}

func TestBesideAnApplication(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.db")
	app, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer app.Close()
	if _, err := app.Exec("create table t (a)"); err != nil {
		t.Fatal(err)
	}
	f := storetest.NewFixture(t, opener(t, path))
	f.Same(query(f, "pragma journal_mode"), value.Row{"delete"})

	writing, err := app.Begin()
	f.OK(err)
	_, err = writing.Exec("insert into t values (1)")
	f.OK(err)
	impatient, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := f.DB.Begin(impatient, store.Write); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("beginning beside a writer: %v", err)
	}
	// The application's commit needs a moment in which eim is not trying for its lock.
	_, err = writing.Exec("pragma busy_timeout = 10000")
	f.OK(err)
	time.AfterFunc(20*time.Millisecond, func() { _ = writing.Commit() })
	f.Same(query(f, "select a from t"), value.Row{"1"})
}

func TestLockNamesItsHolder(t *testing.T) {
	f := fixture(t)
	held, err := f.DB.Lock(t.Context(), store.Locks{Write: []string{"A"}}, nil)
	f.OK(err)
	var holder string
	second, err := f.Another().DB.Lock(t.Context(), store.Locks{Write: []string{"B"}}, func(who string) {
		holder = who
		held.Release()
	})
	f.OK(err)
	second.Release()
	if want := fmt.Sprint("process ", os.Getpid()); holder != want {
		t.Errorf("waited for %q, want %q", holder, want)
	}
}

func TestLooselyTypedRowsRoundTrip(t *testing.T) {
	types := []string{"", "text", "integer", "real", "numeric", "decimal(10,2)", "blob", "boolean", "date", "datetime", "json", "uuid", "string", "uuid text"}
	literals := []string{
		"null", "''", "x''", "0", "1", "5", "5.0", "'5'", "'5.0'", "'007'", "' 5'", "0.1 + 0.2", "1e300", "1e-300", "1e15", "9e999", "-9e999",
		"9223372036854775807", "9223372036854775808", "-1234567890123456789012.5", "2460000.5", "'true'", "'t'", "'Infinity'", "'NaN'",
		"x'00ff'", `'\x00ff'`, `'\xzz'`, "'2024-03-31T17:05:00Z'", "'a' || char(0) || 'b'", "cast(x'fd41' as text)", `'{"a": 1}'`,
	}
	for _, declared := range types {
		t.Run(declared, func(t *testing.T) {
			f := fixture(t, "create table a (id integer primary key, v "+declared+")", "create table b (id integer primary key, v "+declared+")",
				"insert into a (v) values ("+strings.Join(literals, "), (")+")")
			a := f.Adopt("a")
			rows := f.Select(store.Select{Table: a, Columns: a.Columns})
			f.Insert(f.Adopt("b"), rows...)
			f.Same(query(f, "select quote(a.v), quote(b.v) from a left join b using (id) where a.v is not b.v or typeof(a.v) <> typeof(b.v)"))
			var updated []value.Row
			f.Do(func(tx store.Tx) error {
				return tx.Update(t.Context(), store.Update{Columns: a.Columns, Rows: rows, Old: rows, Each: storetest.Into(&updated)})
			})
			f.Holds(a, rows...)
			f.Same(updated, rows...)
			f.Same(deleteAll(f, a), rows...)
		})
	}
}

func deleteAll(f *storetest.Fixture, table *model.Table) (deleted []value.Row) {
	ids := f.Select(store.Select{Table: table, Columns: table.ID})
	f.Do(func(tx store.Tx) error { return tx.Delete(f.Context(), table.ID, ids, storetest.Into(&deleted)) })
	return deleted
}

func TestWritesGiveRowsAsAReadDoes(t *testing.T) {
	for _, schema := range [][]string{
		{"create table t (id integer primary key, n real, v text)"},
		{"create table t (id integer, n real, v text, primary key (v, id)) without rowid"},
		{"create table t (id text primary key, n numeric, v any)"},
		{"create table t (id integer primary key, n real, v text, twice as (2 * n), half as (n / 2) stored)"},
		{"create table t (id integer primary key, n integer references t on delete cascade, v text)"},
		{"create virtual table t using fts5 (id, n, v)"},
		{"pragma encoding = 'UTF-16'", "create table t (id integer primary key, n real, v text)"},
	} {
		t.Run(schema[0], func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "test.db")
			own, err := sql.Open("sqlite", path)
			if err != nil {
				t.Fatal(err)
			}
			defer own.Close()
			script := strings.Join(schema, ";") + "; insert into t (id, n, v) values (1, 1, 'é'), (2, 1, '')"
			if !strings.Contains(script, "virtual") {
				script += "; alter table t add later real default 7"
			}
			if _, err := own.Exec(script); err != nil {
				t.Fatal(err)
			}
			f := storetest.NewFixture(t, opener(t, path))
			table := f.Adopt("t")
			for i, c := range f.Info(table).Columns {
				table.Columns[i].Computed = c.Computed
			}
			table.Referrers = []*model.Reference{{Table: table, Target: table}}
			var updated []value.Row
			f.Do(func(tx store.Tx) error {
				u := store.Update{Columns: table.Columns[:2], Rows: []value.Row{{"1", ""}, {"2", "1.0"}}, Each: storetest.Into(&updated)}
				return tx.Update(t.Context(), u)
			})
			f.Holds(table, updated...)
			f.Same(deleteAll(f, table), updated...)
		})
	}
}

func TestUntypedKeyMatchesNumberAndText(t *testing.T) {
	f := fixture(t, "create table t (id integer primary key, code)", "insert into t (code) values (5), ('5'), ('05'), (6)")
	table := f.Adopt("t")
	f.Same(f.Select(store.Select{Table: table, Columns: table.Columns, By: table.Columns[1:], Keys: []value.Row{{"5"}}}),
		value.Row{"1", "5"}, value.Row{"2", value.Misfit + "5"})
}

func TestDecimals(t *testing.T) {
	f := fixture(t, "create table theirs (id integer primary key, amount numeric, code string)")
	ours := f.Create(model.NewTable("OURS", 1, &model.Column{Name: "ID"}, &model.Column{Name: "AMOUNT", Type: value.Type{Kind: value.KindDecimal}}))
	rows := []value.Row{{"a", "9"}, {"b", "10.25"}, {"c", "0.00000001"}, {"d", "100000000000000000000000"}, {"e", "123456789012345.1234567"}}
	f.Insert(ours, rows...)
	f.Holds(ours, rows...)
	f.Same(query(f, "select id from ours where amount < 10"), value.Row{"a"}, value.Row{"c"})
	f.Same(query(f, "select sum(amount) from ours where id < 'c'"), value.Row{"19.25"})
	f.Same(query(f, "select amount from ours where id = 'c'"), value.Row{"0.00000001"})

	theirs := f.Adopt("theirs")
	f.OK(insert(f, theirs, value.Row{"1", "10.50", "7"}))
	wantRefusal(t, insert(f, theirs, value.Row{"2", "123456789012345.1234567", "7"}), "theirs.amount")
	wantRefusal(t, insert(f, theirs, value.Row{"2", "1", "007"}), "theirs.code")
	f.Same(f.Select(store.Select{Table: theirs, Columns: theirs.Columns, By: theirs.Columns[2:], Keys: []value.Row{{"007"}}}))
	f.Holds(theirs, value.Row{"1", "10.5", "7"})
}

func TestRolledBackTransactionStaysOver(t *testing.T) {
	f := fixture(t, "create table t (id integer primary key)",
		"create trigger guard before insert on t when new.id = 2 begin select raise(rollback, 'not two'); end")
	table := f.Adopt("t")
	ctx := t.Context()
	err := f.Try(func(tx store.Tx) error {
		f.OK(tx.Insert(ctx, table.Columns, []value.Row{{"1"}}))
		err := store.Try(ctx, tx, func(tx store.Tx) error { return tx.Insert(ctx, table.Columns, []value.Row{{"2"}}) })
		if err == nil || store.Recoverable(err) || !strings.Contains(err.Error(), "not two") {
			t.Errorf("the savepoint ended with %v", err)
		}
		if tx.Insert(ctx, table.Columns, []value.Row{{"3"}}) == nil {
			t.Error("a statement ran after the rollback")
		}
		return nil
	})
	if err == nil {
		t.Error("the transaction committed")
	}
	f.Holds(table)
}

func TestSkippedWritesAreRefused(t *testing.T) {
	f := fixture(t, "create table t (id integer primary key, name text)", "insert into t values (1, 'a')")
	for _, event := range []string{"insert", "update", "delete"} {
		f.Exec(fmt.Sprintf("create trigger no_%s before %[1]s on t begin select raise(ignore); end", event))
	}
	table := f.Adopt("t")
	wantRefusal(t, insert(f, table, value.Row{"2", "b"}), "skipped the insert")
	wantRefusal(t, f.Try(func(tx store.Tx) error {
		return tx.Update(t.Context(), store.Update{Columns: table.Columns, Rows: []value.Row{{"1", "b"}}})
	}), "skipped the update")
	wantRefusal(t, f.Try(func(tx store.Tx) error { return tx.Delete(t.Context(), table.ID, []value.Row{{"1"}}, nil) }), "skipped the delete")
}

func TestConflictClauses(t *testing.T) {
	const trigger = "create trigger note after insert on t begin insert or ignore into seen values (1); end"
	for _, setup := range [][]string{{"replace"}, {"ignore"}, {"rollback"}, {"replace", trigger}, {"rollback", trigger}} {
		f := fixture(t, "create table seen (a unique)", "create table t (id integer primary key, name text unique on conflict "+setup[0]+")")
		f.Exec(setup[1:]...)
		table := f.Adopt("t")
		f.Insert(table, value.Row{"1", "a"})
		f.Do(func(tx store.Tx) error {
			wantRefusal(t, store.Try(t.Context(), tx, func(tx store.Tx) error {
				return tx.Insert(t.Context(), table.Columns, []value.Row{{"2", "a"}})
			}), "UNIQUE")
			return nil
		})
		f.Holds(table, value.Row{"1", "a"})
	}

	f := fixture(t, "create table seen (a unique)", "create table t (id integer primary key, doc text check (doc ->> 'a' > 0))", trigger)
	f.Insert(f.Adopt("t"), value.Row{"1", `{"a": 1}`}, value.Row{"2", `{"a": 2}`})
	wantRefusal(t, insert(f, f.Adopt("t"), value.Row{"3", "{"}), "malformed JSON")
}

func TestNewIDsHonourAutoincrementAndDefaults(t *testing.T) {
	f := fixture(t, "create table a (id integer primary key autoincrement)", "insert into a values (7)", "delete from a",
		"create table b (id text primary key default (hex(randomblob(16))))")
	a, b := f.Adopt("a"), f.Adopt("b")
	f.Do(func(tx store.Tx) error {
		ids, err := tx.NewIDs(t.Context(), a, 2)
		f.OK(err)
		f.Same([]value.Row{ids}, value.Row{"8", "9"})
		if ids, err = tx.NewIDs(t.Context(), b, 2); len(ids) != 2 || len(ids[0]) != 32 || ids[0] == ids[1] {
			t.Errorf("the default gave %q", ids)
		}
		return err
	})
}

func TestMoreRowsThanOneStatementTakes(t *testing.T) {
	const count = 20_000
	f := fixture(t, "create table t (id integer, name text, note text default 'none')")
	table := f.Adopt("t")
	rows, changed, keys := make([]value.Row, count), make([]value.Row, count), make([]value.Row, count)
	for i := range rows {
		id := value.Value(strconv.Itoa(i))
		rows[i], changed[i], keys[i] = value.Row{id, "n" + id, "none"}, value.Row{id, value.Value(strings.Repeat("x", 200)), "y"}, value.Row{id, "n" + id}
	}
	f.Insert(table, rows...)
	found := f.Select(store.Select{Table: table, Columns: table.Columns, By: table.Columns[:2], Keys: keys})
	if !slices.EqualFunc(found, rows, slices.Equal) {
		t.Errorf("the probe found %d rows, or other values", len(found))
	}
	f.Do(func(tx store.Tx) error {
		if estimate, err := tx.Estimate(t.Context(), table); err != nil || estimate < count/2 || estimate > count*2 {
			t.Errorf("the estimate is %d, %v", estimate, err)
		}
		return tx.Update(t.Context(), store.Update{Columns: table.Columns, Rows: changed, Old: rows})
	})
	f.Same(query(f, "select count(*), name, note from t group by name, note"), value.Row{"20000", changed[0][1], "y"})
}

func TestOneStatementAtATime(t *testing.T) {
	f := fixture(t, "create table t (a); -- a comment may follow")
	for _, sql := range []string{"insert into t values (1); drop table t", "", "insert into t values ($1)", "commit"} {
		if f.Try(func(tx store.Tx) error { _, err := tx.Exec(t.Context(), sql); return err }) == nil {
			t.Errorf("%q passed", sql)
		}
	}
	f.Same(query(f, "select count(*) from t"), value.Row{"0"})
}

func TestAChangedSchemaIsNoRowsFault(t *testing.T) {
	f := fixture(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, gone text)")
	table := f.Adopt("t")
	f.Insert(table, value.Row{"1", "x"})
	f.Another().Exec("ALTER TABLE t DROP COLUMN gone")
	if err := insert(f, table, value.Row{"2", "x"}); err == nil || store.Recoverable(err) {
		t.Errorf("got %v, want a failure of the whole", err)
	}
}
