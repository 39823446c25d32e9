package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

type dialect struct{ schema string }

// Dialect spells SQL for the tables in a schema or, without one, on the search path.
func Dialect(schema string) store.Dialect { return dialect{schema} }

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// literal spells text so that it means the same whatever standard_conforming_strings says.
func literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// stored is a name as the catalogue has it. Lower case is what an unquoted name finds.
func stored(t *model.Table, name string) string {
	if t.Adopted {
		return name
	}
	return strings.ToLower(name)
}

func tableName(t *model.Table) string   { return stored(t, t.LocalName()) }
func columnName(c *model.Column) string { return stored(c.Table, c.Name) }

// list joins the spellings of items with commas.
func list[T any](items []T, spell func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = spell(item)
	}
	return strings.Join(parts, ", ")
}

func (dialect) Product() store.Product { return store.PostgreSQL }

func (d dialect) Table(t *model.Table) string {
	if schema := cmp.Or(t.Schema, d.schema); schema != "" {
		return quote(schema) + "." + quote(tableName(t))
	}
	return quote(tableName(t))
}

func (dialect) Column(c *model.Column) string { return quote(columnName(c)) }

func (d dialect) qualified(c *model.Column) string { return d.Table(c.Table) + "." + d.Column(c) }

// Literal leaves the type to the server, which takes that of the column beside it.
func (dialect) Literal(v value.Value, _ value.Type) string {
	if !v.Given() {
		return "NULL"
	}
	return literal(v.String())
}

func (dialect) DeferConstraints() string { return "SET CONSTRAINTS ALL DEFERRED" }

// CreateSchema looks first, as IF NOT EXISTS needs the privilege even where the schema exists.
func (d dialect) CreateSchema() []string {
	if d.schema == "" {
		return nil
	}
	name := quote(d.schema)
	return []string{"DO " + literal(fmt.Sprintf("BEGIN IF to_regnamespace(%s) IS NULL THEN CREATE SCHEMA %s; END IF; END", literal(name), name))}
}

func (d dialect) CreateTable(t *model.Table) string {
	body := list(t.Columns, d.define)
	if len(t.ID) > 0 {
		body += ", PRIMARY KEY (" + list(t.ID, d.Column) + ")"
	}
	sql := fmt.Sprintf("CREATE TABLE %s (%s)", d.Table(t), body)
	// An update that fits in the row's own page writes no index. Every staged row gets one, and grows by it.
	if t.Staging {
		sql += " WITH (fillfactor = 40)"
	} else if t.System.Version != nil {
		sql += " WITH (fillfactor = 90)"
	}
	var packed []string
	for _, c := range t.Columns {
		if c.Type.Kind == value.KindBinary && (t.System.Version == nil && !t.Adopted || t.Attachment != nil) {
			packed = append(packed, "ALTER "+d.Column(c)+" SET STORAGE EXTERNAL")
		}
	}
	if packed != nil {
		// Journals, logs and attachments come compressed, so the server need not try.
		return "DO " + literal(fmt.Sprintf("BEGIN %s; ALTER TABLE %s %s; END", sql, d.Table(t), strings.Join(packed, ", ")))
	}
	return sql
}

func (d dialect) AddColumn(c *model.Column) string {
	return fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", d.Table(c.Table), d.define(c))
}

func (d dialect) Lengthen(c *model.Column) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s", d.Table(c.Table), d.Column(c), collatedType(c))}
}

func (d dialect) CreateIndex(i model.Index) string {
	table, kind := i.Columns[0].Table, "INDEX"
	if i.Unique {
		kind = "UNIQUE INDEX"
	}
	sql := fmt.Sprintf("CREATE %s IF NOT EXISTS %s ON %s (%s)", kind, quote(stored(table, i.Name)), d.Table(table), list(i.Columns, d.Column))
	if i.NullsEqual {
		sql += " NULLS NOT DISTINCT"
	}
	if i.Sparse {
		sql += " WHERE " + d.Column(i.Columns[0]) + " IS NOT NULL"
	}
	return sql
}

func (d dialect) DropIndex(i model.Index) []string {
	return []string{"SET LOCAL lock_timeout = '100ms'", "DROP INDEX IF EXISTS " + d.Table(&model.Table{Name: i.Name})}
}

func collatedType(c *model.Column) string {
	if c.Native == "" && isText(c) && identifies(c) {
		return nativeType(c.Type) + ` COLLATE "C"`
	}
	return cmp.Or(c.Native, nativeType(c.Type))
}

func (d dialect) define(c *model.Column) string {
	sql := d.Column(c) + " " + collatedType(c)
	if c.Required {
		sql += " NOT NULL"
	}
	if expression := d.defaultOf(c); expression != "" {
		sql += " DEFAULT " + expression
	}
	return sql
}

func (d dialect) defaultOf(c *model.Column) string {
	switch {
	case c.Default.Given():
		return d.Literal(c.Default, c.Type)
	case c.Filled && c.Type.Kind == value.KindTimestamp:
		return "(now() AT TIME ZONE 'UTC')"
	case c.Filled && c.Type.Kind == value.KindTimestampTZ:
		return "now()"
	default:
		return ""
	}
}

func isText(c *model.Column) bool {
	return c.Type.Kind == value.KindText || c.Type.Kind == value.KindFlag
}

// identifies reports whether a column serves to find rows. Its indexes are much cheaper to
// keep when they compare bytes.
func identifies(c *model.Column) bool {
	return c.Reference != nil || slices.Contains(c.Table.ID, c) ||
		slices.ContainsFunc(c.Table.AllIndexes(), func(i model.Index) bool { return slices.Contains(i.Columns, c) })
}

func nativeType(t value.Type) string {
	sized := t.Size > 0
	switch kind := t.Kind; {
	case kind == value.KindText && sized:
		return fmt.Sprintf("varchar(%d)", t.Size)
	case kind == value.KindInteger && sized && t.Size <= 16:
		return "smallint"
	case kind == value.KindInteger && sized && t.Size <= 32:
		return "integer"
	case kind == value.KindFloat && sized && t.Size <= 32:
		return "real"
	case (kind == value.KindTimestamp || kind == value.KindTimestampTZ) && sized:
		return t.String()
	default:
		return widestTypes[kind]
	}
}

// widestTypes holds any value of each kind exactly: numeric never pads or rounds, and json,
// unlike jsonb, keeps its text.
var widestTypes = [...]string{
	value.KindText: "text", value.KindInteger: "bigint", value.KindDecimal: "numeric",
	value.KindFloat: "double precision", value.KindBoolean: "boolean", value.KindFlag: "varchar(1)",
	value.KindDate: "date", value.KindTimestamp: "timestamp", value.KindTimestampTZ: "timestamptz",
	value.KindUUID: "uuid", value.KindJSON: "json", value.KindBinary: "bytea", value.KindOther: "text",
}
