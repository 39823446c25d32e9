package postgres_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"eim/internal/store"
	"eim/internal/value"
)

func TestNativeTypes(t *testing.T) {
	f := fixture(t, "CREATE TYPE mood AS ENUM ('sad', 'glad')", "CREATE DOMAIN price AS numeric(6,2)", "CREATE DOMAIN cost AS price")
	for i, c := range []struct {
		native, kind string
		values       value.Row
	}{
		{"mood", "text", value.Row{"sad", "glad"}},
		{"cost", "decimal(6,2)", value.Row{"10.50", "NaN"}},
		{"char(3)", "text(3)", value.Row{"abc", "de "}},
		{"real", "float(32)", value.Row{"0.1", "-Infinity", "NaN", "1e+20"}},
		{"date", "date", value.Row{"2000-01-01", "infinity", "0044-03-15 BC", "1970-01-01"}},
		{"timestamptz(3)", "timestamptz(3)", value.Row{"2000-01-01 00:00:00.123+00", "-infinity"}},
		{"jsonb", "json", value.Row{`{"a": "\t"}`, "[]"}},
		{"text[]", "other", value.Row{"{a,\"b\\\\\tc\",NULL}", "{}"}},
		{"bit(3)", "other", value.Row{"101", "000"}},
		{"interval", "other", value.Row{"1 day 02:00:00", "00:00:01"}},
		{"point", "other", value.Row{"(1,2)", "(3,4)"}},
	} {
		name := "t" + strconv.Itoa(i)
		f.Exec(fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, v %s)", name, c.native))
		if c.native != "point" {
			f.Exec("CREATE INDEX ON " + name + " (v)")
		}
		table := f.Adopt(name)
		if got := table.Columns[1].Type.String(); got != c.kind {
			t.Errorf("%s is read as %s, want %s", c.native, got, c.kind)
		}
		var rows, reversed []value.Row
		for at, v := range c.values {
			id := value.Value(strconv.Itoa(at))
			rows, reversed = append(rows, value.Row{id, v}), append(reversed, value.Row{id, c.values[len(c.values)-1-at]})
		}
		f.Insert(table, rows...)
		f.Holds(table, rows...)
		f.Same(f.Select(store.Select{Table: table, Columns: table.Columns, By: table.Columns[1:], Keys: []value.Row{rows[1][1:]}}), rows[1])
		f.Do(func(tx store.Tx) error {
			return tx.Update(t.Context(), store.Update{Columns: table.Columns, Rows: reversed, Old: rows})
		})
		f.Holds(table, reversed...)
	}
}

func TestBinaryCopyAgreesWithTheServersParser(t *testing.T) {
	f := fixture(t, "CREATE TABLE t (n numeric, at timestamp, day date, n_text text, at_text text)")
	table := f.Adopt("t")
	decimals := rapid.StringMatching(`-?[0-9]{1,25}(\.[0-9]{1,13})?`)
	times := rapid.StringMatching(`[0-9]{3}[1-9]-(0[1-9]|1[0-2])-[0-2][1-8] [01][0-9]:[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?`)
	rows := make([]value.Row, 2000)
	for seed := range rows {
		n, at := value.Value(decimals.Example(seed)), value.Value(times.Example(seed))
		rows[seed] = value.Row{n, at, at[:10], n, at}
	}
	f.Insert(table, rows...)
	f.Do(func(tx store.Tx) error {
		f.Same(query(f, tx, `SELECT count(*) FROM t
			WHERE n::text = n_text::numeric::text AND at = at_text::timestamp AND day = at_text::date`), value.Row{"2000"})
		return nil
	})
}

func TestInsertActsAsPlainInsert(t *testing.T) {
	f := fixture(t, "CREATE DOMAIN level AS int DEFAULT 5",
		"CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, level level, twice int GENERATED ALWAYS AS (id * 2) STORED)",
		"CREATE TABLE front (id int)", "CREATE RULE divert AS ON INSERT TO front DO INSTEAD INSERT INTO t (level) VALUES (NEW.id)")
	table, unset := f.Adopt("t"), value.Unset
	f.Insert(table, value.Row{unset, unset, unset})
	f.Insert(table, value.Row{"50", unset, unset}, value.Row{unset, "", unset})
	f.Insert(table, value.Row{"60", "1", unset})
	f.Insert(f.Adopt("front"), value.Row{"9"})
	f.Holds(table, value.Row{"1", "5", "2"}, value.Row{"50", "5", "100"}, value.Row{"2", "", "4"}, value.Row{"60", "1", "120"}, value.Row{"61", "9", "122"})
}

func TestNewIDsComeFromTheDefault(t *testing.T) {
	f := fixture(t, `CREATE TABLE "A" ("Id" int GENERATED ALWAYS AS IDENTITY (START 7))`,
		"CREATE SEQUENCE s", "CREATE TABLE b (id text DEFAULT 'b' || nextval('s'))")
	for name, want := range map[string][]value.Value{"A": {"7", "8"}, "b": {"b1", "b2"}} {
		table := f.Adopt(name)
		f.Do(func(tx store.Tx) error {
			ids, err := tx.NewIDs(t.Context(), table, 2)
			if !slices.Equal(ids, want) {
				t.Errorf("%s got %q, want %q", name, ids, want)
			}
			return err
		})
	}
}

func TestPartitions(t *testing.T) {
	f := fixture(t, "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id)",
		"CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (5000)", "CREATE TABLE high PARTITION OF t FOR VALUES FROM (5000) TO (20000)",
		"INSERT INTO t SELECT generate_series(1, 10000)", "ANALYZE t")
	table := f.Adopt("t")
	_ = f.Refused(insert(f, table, value.Row{"-1"}))
	keys := []value.Row{{"1"}, {"9000"}}
	f.Same(f.Select(store.Select{Table: table, Columns: table.ID, By: table.ID, Keys: keys}), keys...)
	f.Do(func(tx store.Tx) error {
		n, err := tx.Estimate(t.Context(), table)
		if n < 9000 || n > 11000 {
			t.Errorf("10000 rows are estimated at %d", n)
		}
		return err
	})
}

func TestMoreValuesThanASelectListTakes(t *testing.T) {
	const width = 840
	sql := "CREATE TABLE t (id int PRIMARY KEY"
	rows := value.Rows(4, 1+width)
	for i := range rows {
		rows[i][0] = value.Int(i % 2)
	}
	for c := 1; c <= width; c++ {
		sql += fmt.Sprintf(", c%d smallint DEFAULT 1 + 1", c)
		for i := range rows {
			rows[i][c] = value.Int(i*width + c)
		}
	}
	f := fixture(t, sql+")")
	table := f.Adopt("t")
	defaults := slices.Repeat(value.Row{value.Unset}, 1+width)
	defaults[0] = "2"
	f.Insert(table, rows[0], rows[1], defaults)
	f.Do(func(tx store.Tx) error {
		return tx.Update(t.Context(), store.Update{Columns: table.Columns, Rows: rows[2:], Old: rows[:2]})
	})
	f.Holds(table, rows[2], rows[3], slices.Repeat(value.Row{"2"}, 1+width))
}
