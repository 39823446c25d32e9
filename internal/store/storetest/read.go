package storetest

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

func number(n int) value.Value { return value.Value(strconv.Itoa(n)) }

var samples = []struct {
	kind   string
	values value.Row
}{
	{"text", value.Row{"plain", value.Empty, " tab\tline\r\n ", `\N`, `\.`, `it's "{a,b}"`, "NULL", "007", "Žluť 東京 🙂", value.Value(strings.Repeat("long", 50_000))}},
	{"text(3)", value.Row{"äöü", "a", "A"}},
	{"integer", value.Row{"0", "-12", "9223372036854775807", "-9223372036854775808"}},
	{"integer(32)", value.Row{"2147483647", "-2147483648"}},
	{"integer(16)", value.Row{"32767", "-1"}},
	{"decimal(30,7)", value.Row{"0", "1100.04", "-0.0000001", "10000", "12345678901234567890123.1234567"}},
	{"float", value.Row{"0", "0.1", "-1234.5678"}},
	{"boolean", value.Row{"true", "false"}},
	{"flag", value.Row{"Y", "N"}},
	{"date", value.Row{"2024-02-29", "1999-12-31", "0001-01-01", "9999-12-31"}},
	{"timestamp", value.Row{"2024-03-31 17:05:00", "1969-12-31 23:59:59.123456"}},
	{"timestamptz", value.Row{"2024-03-31 17:05:00+00", "1999-01-01 00:00:00.5+00"}},
	{"uuid", value.Row{"0f8fad5b-d9cb-469f-a165-70867728950e"}},
	{"json", value.Row{`{"b": [1, "\n"],"a":null}`, "null"}},
	{"binary", value.Row{`\x00ff0a5c`, `\x`}},
}

// valuesRoundTrip takes each value through every way in, and every way to find it.
func valuesRoundTrip(f *Fixture) {
	for i, sample := range samples {
		table := f.Create(f.table("SAMPLE_"+strconv.Itoa(i), "ID integer", "V "+sample.kind))
		column, d := table.Columns[1], f.DB.Dialect()
		values := append(value.Row{value.Null}, sample.values...)
		var rows, shifted []value.Row
		for at, v := range values {
			rows = append(rows, value.Row{number(at), v})
			shifted = append(shifted, value.Row{number(at), values[(at+1)%len(values)]})
		}
		f.Insert(table, rows...)
		f.Holds(table, rows...)
		for _, row := range rows {
			f.Same(f.Select(store.Select{Table: table, Columns: table.Columns, By: table.Columns[1:], Keys: []value.Row{row[1:]}}), row)
			if row[1] != value.Null && column.Type.Kind != value.KindJSON {
				condition := d.Column(column) + " = " + d.Literal(row[1], column.Type)
				f.Same(f.Select(store.Select{Table: table, Columns: table.Columns, Where: condition}), row)
			}
		}
		f.Do(func(tx store.Tx) error {
			return tx.Update(f.Context(), store.Update{Columns: table.Columns, Rows: shifted, Old: rows})
		})
		f.Holds(table, shifted...)
	}
}

func selectOptions(f *Fixture) {
	table := f.places(value.Row{"1", "b", "", "10"}, value.Row{"2", "B", "", "9"}, value.Row{"3", "a", "", "100"}, value.Row{"4", "c", "", ""})
	d := f.DB.Dialect()
	staff := d.Table(table) + "." + d.Column(table.Column("STAFF"))
	for _, c := range []struct {
		q    store.Select
		want []value.Row
	}{
		{store.Select{OrderBy: table.Columns[1:2]}, []value.Row{{"2"}, {"3"}, {"1"}, {"4"}}},
		{store.Select{OrderBy: table.Columns[3:], Limit: 3}, []value.Row{{"4"}, {"2"}, {"1"}}},
		{store.Select{Where: staff + " > 50", Computed: []string{staff + " + 1"}, ForUpdate: true}, []value.Row{{"3", "101"}}},
		{store.Select{By: table.ID, Keys: []value.Row{{"1"}, {"2"}}, Where: staff + " = 9 OR " + staff + " = 100", ForUpdate: true}, []value.Row{{"2"}}},
		{store.Select{By: table.Columns[3:], Keys: []value.Row{{"9"}}, Computed: []string{staff + " * 2"}, ForUpdate: true}, []value.Row{{"2", "18"}}},
		{store.Select{By: table.ID}, nil},
	} {
		c.q.Table, c.q.Columns = table, table.ID
		if got := f.Select(c.q); !slices.EqualFunc(got, c.want, slices.Equal) {
			f.Errorf("%+v gave %q, want %q", c.q, got, c.want)
		}
	}

	enough := errors.New("enough")
	f.Do(func(tx store.Tx) error {
		q, calls := store.Select{Table: table, Columns: table.ID}, 0
		if err := tx.Select(f.Context(), q, func(value.Row) error { calls++; return enough }); !errors.Is(err, enough) || calls != 1 {
			f.Errorf("a read that was told to stop made %d calls and returned %v", calls, err)
		}
		return nil
	})
}

// probes tries keys that an index covers, covers in part, and does not serve at all.
func probes(f *Fixture) {
	random := rand.New(rand.NewPCG(1, 2))
	cell := func() value.Value {
		if random.IntN(4) == 0 {
			return value.Null
		}
		return number(random.IntN(12))
	}
	table := f.table("GRID", "ID integer", "A text", "B integer", "C text", "D text")
	id, a, b, c, d := table.Columns[0], table.Columns[1], table.Columns[2], table.Columns[3], table.Columns[4]
	table.Key, table.Indexes = []*model.Column{a, b, id}, [][]*model.Column{{c}}
	rows := make([]value.Row, 2000)
	for i := range rows {
		rows[i] = value.Row{number(i), cell(), cell(), cell(), cell()}
	}
	f.Insert(f.Create(table), rows...)

	for _, by := range [][]*model.Column{{id}, {a}, {b, a}, {a, b, id}, {a, d}, {c}, {c, d}, {d}, {b, d}, {id, d}} {
		keyOf := func(row value.Row) (key value.Row) {
			for _, column := range by {
				key = append(key, row[column.Index])
			}
			return key
		}
		for _, tries := range []int{3, 700} {
			keys := []value.Row{slices.Repeat(value.Row{"-1"}, len(by))}
			for range tries {
				keys = append(keys, keyOf(rows[random.IntN(len(rows))]))
			}
			slices.SortFunc(keys, slices.Compare)
			keys = slices.CompactFunc(keys, slices.Equal)
			want := slices.DeleteFunc(slices.Clone(rows), func(row value.Row) bool {
				_, found := slices.BinarySearchFunc(keys, keyOf(row), slices.Compare)
				return !found
			})
			f.Same(f.Select(store.Select{Table: table, Columns: table.Columns, By: by, Keys: keys}), want...)
		}
	}
}

func plainSQL(f *Fixture) {
	table := f.places(value.Row{"1", "a", "x", "1"}, value.Row{"2", "b", "x", "2"})
	name := f.DB.Dialect().Table(table)
	var header []string
	var rows []value.Row
	f.Do(func(tx store.Tx) error {
		changed, err := tx.Exec(f.Context(), "UPDATE "+name+" SET loc = $2, Staff = $3 WHERE LOC = $1", "x", value.Empty, value.Null)
		if err != nil || changed != 2 {
			f.Errorf("the update changed %d rows, with the error %v", changed, err)
		}
		_, err = tx.Query(f.Context(), store.Query{
			SQL:    "SELECT loc AS l, staff AS s FROM " + name + " WHERE id = $1",
			Args:   []value.Value{"2"},
			Header: func(names []string) error { header = names; return nil },
		}, Into(&rows))
		return err
	})
	f.Same(rows, value.Row{value.Empty, value.Null})
	if !slices.Equal(header, []string{"l", "s"}) {
		f.Errorf("the header is %q", header)
	}
}

func catalogue(f *Fixture) {
	table := f.places()
	estimate := func() (n int64) {
		f.Do(func(tx store.Tx) (err error) { n, err = tx.Estimate(f.Context(), table); return err })
		return n
	}
	if n := estimate(); n != 0 {
		f.Errorf("an empty table is estimated at %d rows", n)
	}
	rows := make([]value.Row, 5000)
	for i := range rows {
		rows[i] = value.Row{number(i), number(i), "somewhere", "1"}
	}
	f.Insert(table, rows...)
	if n := estimate(); n < 1000 || n > 25_000 {
		f.Errorf("5000 rows are estimated at %d", n)
	}

	added := &model.Column{Table: table, Index: 4, Name: "ORDER", Type: value.Type{Kind: value.KindText, Size: 5}, Required: true, Default: "it's"}
	table.Columns = append(table.Columns, added)
	index := table.AllIndexes()[0]
	f.Exec(f.DB.Dialect().AddColumn(added), f.DB.Dialect().CreateIndex(index))
	f.Same(f.Select(store.Select{Table: table, Columns: table.Columns[4:], Limit: 1}), value.Row{"it's"})

	info := f.Info(table)
	if len(info.Columns) != 5 || info.Reactive || !slices.ContainsFunc(info.Indexes, func(name string) bool { return strings.EqualFold(name, index.Name) }) {
		f.Fatalf("the catalogue has %+v", info)
	}
	for i, c := range info.Columns {
		if want := table.Columns[i]; !strings.EqualFold(c.Name, want.Name) || c.Type.Kind != want.Type.Kind || c.Required != want.Required {
			f.Errorf("the catalogue has %+v for %s", c, want)
		}
	}
}

func missingTable(f *Fixture) {
	table := f.table("NOWHERE", "ID text")
	f.Do(func(tx store.Tx) error {
		infos, err := tx.Tables(f.Context(), []*model.Table{table})
		if len(infos) > 0 {
			f.Errorf("the catalogue has %+v", infos[table])
		}
		return err
	})
	for name, work := range map[string]func(store.Tx) error{
		"select": func(tx store.Tx) error {
			return tx.Select(f.Context(), store.Select{Table: table, Columns: table.ID}, Into(new([]value.Row)))
		},
		"insert": func(tx store.Tx) error { return tx.Insert(f.Context(), table.ID, []value.Row{{"1"}}) },
		"exec":   func(tx store.Tx) error { _, err := tx.Exec(f.Context(), "DELETE FROM nowhere"); return err },
	} {
		if err := f.Try(work); !errors.Is(err, store.ErrNoTable) {
			f.Errorf("%s returned %v", name, err)
		}
	}
}
