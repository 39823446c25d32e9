package adopt_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"eim/internal/store"
	"eim/internal/value"
)

// design is a random schema with its data.
type design []*table

// table always has the column name, whose values differ in all rows and so stand for them in a graph.
type table struct {
	name    string
	id      idKind
	key     keyKind
	values  []valueColumn
	links   []*link
	records int
}

type idKind int

const (
	identityID idKind = iota
	integerID
	uuidID
	textID
	compositeID
	idKinds
)

type keyKind int

const (
	noKey keyKind = iota
	nameKey
	// nestedKey holds the table's first reference too.
	nestedKey
	keyKinds
)

type valueColumn struct {
	name string
	valueType
	cells []value.Value
}

type valueType struct {
	postgres, sqlite string
	kind             value.Kind
	samples          []value.Value
}

var valueTypes = []valueType{
	{"text", "TEXT", value.KindText, []value.Value{"007", value.Empty, " padded ", "a\r\nb", "=1+1", "größe 日本", `\N`, "NULL", `"'`}},
	{"bigint", "BIGINT", value.KindInteger, []value.Value{"0", "-9223372036854775808", "9007199254740993"}},
	{"numeric(12,3)", "DECIMAL(12,3)", value.KindDecimal, []value.Value{"0.001", "-1234.5", "1.234", "10"}},
	{"double precision", "DOUBLE", value.KindFloat, []value.Value{"0.1", "-2.5", "1e+300"}},
	{"boolean", "BOOLEAN", value.KindBoolean, []value.Value{"true", "false"}},
	{"date", "DATE", value.KindDate, []value.Value{"2024-02-29", "1899-12-30", "2024-03-04"}},
	{"timestamp", "DATETIME", value.KindTimestamp, []value.Value{"2024-03-31 02:30:00", "1999-12-31 23:59:59.123456"}},
	{"timestamptz", "TIMESTAMPTZ", value.KindTimestampTZ, []value.Value{"2024-10-27 00:30:00+00"}},
	{"jsonb", "JSON", value.KindJSON, []value.Value{`{"a": [1, null]}`, `"x"`, `[]`}},
	{"bytea", "BLOB", value.KindBinary, []value.Value{`\x`, `\x00ff`}},
}

type link struct {
	name     string
	target   *table
	required bool
	onDelete string
	// to holds each record's target, or -1.
	to []int
}

var (
	tableNames  = []string{"customer", "Order", "line item", "group", "Größe", `odd"one`, "UserRole", "two\nlines: #1"}
	columnNames = []string{"select", "UnitPrice", "due date", "note", "Größe", "x.y", "status", "created"}
	linkNames   = []string{"parent", "Owner", "billed to", "from"}
)

func generate(seed uint64) (d design) {
	random := rand.New(rand.NewPCG(seed, 0))
	for _, at := range random.Perm(len(tableNames))[:2+random.IntN(4)] {
		d = append(d, &table{
			name: tableNames[at], id: idKind(random.IntN(int(idKinds))), key: keyKind(random.IntN(int(keyKinds))), records: 1 + random.IntN(12),
		})
	}
	for place, t := range d {
		for _, at := range random.Perm(len(columnNames))[:random.IntN(5)] {
			c := valueColumn{name: columnNames[at], valueType: valueTypes[random.IntN(len(valueTypes))]}
			for choices := append(slices.Clone(c.samples), value.Null); len(c.cells) < t.records; {
				c.cells = append(c.cells, choices[random.IntN(len(choices))])
			}
			t.values = append(t.values, c)
		}
		for _, at := range random.Perm(len(linkNames))[:random.IntN(3)] {
			// Only a reference to an earlier table is required, so that every cycle can be loaded.
			target := random.IntN(len(d))
			l := &link{name: linkNames[at], target: d[target], required: target < place && random.IntN(2) == 0}
			if l.onDelete = []string{"NO ACTION", "CASCADE", "SET NULL"}[random.IntN(3)]; l.required && l.onDelete == "SET NULL" {
				l.onDelete = "RESTRICT"
			}
			for range t.records {
				if l.to = append(l.to, random.IntN(l.target.records)); !l.required && random.IntN(3) == 0 {
					l.to[len(l.to)-1] = -1
				}
			}
			t.links = append(t.links, l)
		}
		if t.key == nestedKey && (t.links == nil || !t.links[0].required) {
			t.key = nameKey
		}
	}
	return d
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// idParts gives the name and type of each column of the primary key.
func (t *table) idParts() [][2]string {
	return [idKinds][][2]string{
		{{"id", "INTEGER"}}, {{"id", "BIGINT"}}, {{"id", "UUID"}}, {{"code", "VARCHAR(9)"}}, {{"site", "TEXT"}, {"number", "INT"}},
	}[t.id]
}

func (t *table) idColumns(prefix string) (names []string) {
	for _, part := range t.idParts() {
		names = append(names, quote(prefix+part[0]))
	}
	return names
}

func (l *link) columns() []string { return l.target.idColumns(l.name + "_") }

func (t *table) idOf(record int) value.Row {
	if record < 0 {
		return make(value.Row, len(t.idParts()))
	}
	spell := func(format string, n int) value.Value { return value.Value(fmt.Sprintf(format, n)) }
	switch t.id {
	case uuidID:
		return value.Row{spell("00000000-0000-4000-8000-abc%09d", record)}
	case textID:
		return value.Row{spell("0%d", record)}
	case compositeID:
		return value.Row{spell("site %d", record%2), spell("%d", record/2)}
	default:
		return value.Row{spell("%d", 3*record+1)}
	}
}

func (t *table) nameOf(record int) value.Value {
	if record < 0 {
		return value.Null
	}
	return value.Value(fmt.Sprintf("%s %d", strings.Fields(t.name)[0], record))
}

// statements creates the tables, with identities that start at 100.
func (d design) statements(product store.Product) (all []string) {
	var constraints []string
	for _, t := range d {
		var parts []string
		for _, part := range t.idParts() {
			if parts = append(parts, part[0]+" "+part[1]+" NOT NULL"); t.id == identityID && product == store.PostgreSQL {
				parts[0] += " GENERATED BY DEFAULT AS IDENTITY (START 100)"
			}
		}
		parts = append(parts, "name TEXT NOT NULL")
		for _, c := range t.values {
			parts = append(parts, quote(c.name)+" "+map[store.Product]string{store.PostgreSQL: c.postgres, store.SQLite: c.sqlite}[product])
		}
		for _, l := range t.links {
			for i, name := range l.columns() {
				parts = append(parts, name+" "+l.target.idParts()[i][1]+map[bool]string{true: " NOT NULL"}[l.required])
			}
		}
		parts = append(parts, "PRIMARY KEY ("+strings.Join(t.idColumns(""), ", ")+")")
		switch t.key {
		case nameKey:
			parts = append(parts, "UNIQUE (name)")
		case nestedKey:
			parts = append(parts, "UNIQUE (name, "+strings.Join(t.links[0].columns(), ", ")+")")
		}
		for _, l := range t.links {
			key := fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s ON DELETE %s", strings.Join(l.columns(), ", "), quote(l.target.name), l.onDelete)
			if product == store.SQLite {
				parts = append(parts, key)
			} else {
				constraints = append(constraints, "ALTER TABLE "+quote(t.name)+" ADD "+key)
			}
		}
		all = append(all, fmt.Sprintf("CREATE TABLE %s (%s)", quote(t.name), strings.Join(parts, ", ")))
	}
	return append(all, constraints...)
}

// rows returns the statements that fill the tables: the optional references follow the records.
func (d design) rows(dialect store.Dialect) []string {
	literals := func(row value.Row) (spelt []string) {
		for _, v := range row {
			spelt = append(spelt, dialect.Literal(v, value.Type{}))
		}
		return spelt
	}
	tuple := func(items []string) string { return "(" + strings.Join(items, ", ") + ")" }
	var inserts, updates []string
	for _, t := range d {
		for record := range t.records {
			columns, cells := append(t.idColumns(""), "name"), literals(append(t.idOf(record), t.nameOf(record)))
			for _, c := range t.values {
				columns, cells = append(columns, quote(c.name)), append(cells, dialect.Literal(c.cells[record], value.Type{Kind: c.kind}))
			}
			for _, l := range t.links {
				if target := literals(l.target.idOf(l.to[record])); l.required {
					columns, cells = append(columns, l.columns()...), append(cells, target...)
				} else if l.to[record] >= 0 {
					updates = append(updates, fmt.Sprintf("UPDATE %s SET %s = (SELECT %s FROM %s t WHERE t.name = '%s') WHERE name = '%s'", quote(t.name),
						tuple(l.columns()), strings.Join(l.target.idColumns(""), ", "), quote(l.target.name), l.target.nameOf(l.to[record]), t.nameOf(record)))
				}
			}
			inserts = append(inserts, fmt.Sprintf("INSERT INTO %s %s VALUES %s", quote(t.name), tuple(columns), tuple(cells)))
		}
	}
	return append(inserts, updates...)
}

// graphQuery reads each record with the names, not the ids, of those that it refers to.
func (t *table) graphQuery() string {
	outputs := []string{"t.name"}
	for _, c := range t.values {
		outputs = append(outputs, "t."+quote(c.name))
	}
	for _, l := range t.links {
		outputs = append(outputs, fmt.Sprintf("(SELECT o.name FROM %s o WHERE (o.%s) = (t.%s))",
			quote(l.target.name), strings.Join(l.target.idColumns(""), ", o."), strings.Join(l.columns(), ", t.")))
	}
	return fmt.Sprintf("SELECT %s FROM %s t", strings.Join(outputs, ", "), quote(t.name))
}

// graph is what graphQuery must give.
func (t *table) graph() (rows []value.Row) {
	for record := range t.records {
		row := value.Row{t.nameOf(record)}
		for _, c := range t.values {
			row = append(row, c.cells[record])
		}
		for _, l := range t.links {
			row = append(row, l.target.nameOf(l.to[record]))
		}
		rows = append(rows, row)
	}
	return rows
}
