package sqlite

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	lib "modernc.org/sqlite/lib"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

type dialect struct{}

func (dialect) Product() store.Product        { return store.SQLite }
func (dialect) Table(t *model.Table) string   { return quote(t.Name) }
func (dialect) Column(c *model.Column) string { return quote(c.Name) }

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// bare and qualified name a column. SQLite reads a bare name that matches no column as text,
// so expressions use the qualified one.
func bare(c *model.Column) string      { return quote(c.Name) }
func qualified(c *model.Column) string { return quote(c.Table.Name) + "." + quote(c.Name) }

func list(columns []*model.Column, spell func(*model.Column) string) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = spell(c)
	}
	return strings.Join(items, ", ")
}

func (dialect) Literal(v value.Value, t value.Type) string {
	if !v.Given() {
		return "NULL"
	}
	column := ownCodec(t)
	switch d, _ := column.classify(v.String()); {
	case column.verbatim || d.class == lib.SQLITE_TEXT:
		return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'"
	case d.class == lib.SQLITE_INTEGER:
		return strconv.FormatInt(d.integer, 10)
	case d.class == lib.SQLITE_BLOB:
		return fmt.Sprintf("x'%x'", d.bytes)
	case math.IsInf(d.real, 0):
		return strings.Replace(v.String(), "Infinity", infinity, 1)
	default:
		return v.String()
	}
}

func (dialect) DeferConstraints() string { return "PRAGMA defer_foreign_keys = ON" }

// SQLite has no schemas, and enforces no lengths.
func (dialect) CreateSchema() []string          { return nil }
func (dialect) Lengthen(*model.Column) []string { return nil }

func (d dialect) CreateTable(t *model.Table) string {
	body := list(t.Columns, d.define)
	if len(t.ID) > 0 {
		body += ", PRIMARY KEY (" + list(t.ID, bare) + ")"
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", d.Table(t), body)
}

func (d dialect) AddColumn(c *model.Column) string {
	return fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", d.Table(c.Table), d.define(c))
}

func (d dialect) define(c *model.Column) string {
	definition := bare(c) + " " + declare(c.Type)
	if c.Required {
		definition += " NOT NULL"
	}
	switch {
	case c.Default.Given():
		definition += " DEFAULT " + d.Literal(c.Default, c.Type)
	case c.Filled && c.Type.Kind == value.KindTimestamp:
		definition += " DEFAULT CURRENT_TIMESTAMP"
	case c.Filled && c.Type.Kind == value.KindTimestampTZ:
		definition += " DEFAULT (CURRENT_TIMESTAMP || '+00')"
	}
	return definition
}

func (d dialect) CreateIndex(i model.Index) string {
	kind, where := "INDEX", ""
	if i.Unique {
		kind = "UNIQUE INDEX"
	}
	if i.Sparse {
		where = " WHERE " + bare(i.Columns[0]) + " IS NOT NULL"
	}
	parts := list(i.Columns, func(c *model.Column) string {
		if i.NullsEqual && !c.Required {
			return neverNull(bare(c), c)
		}
		return bare(c)
	})
	return fmt.Sprintf("CREATE %s IF NOT EXISTS %s ON %s (%s)%s", kind, quote(i.Name), d.Table(i.Columns[0].Table), parts, where)
}

func (dialect) DropIndex(i model.Index) []string {
	return []string{"DROP INDEX IF EXISTS " + quote(i.Name)}
}

// neverNull replaces NULL with a value of a class that the column does not hold.
func neverNull(expression string, c *model.Column) string {
	if c.Type.Kind == value.KindBinary {
		return "ifnull(" + expression + ", 0)"
	}
	return "ifnull(" + expression + ", x'')"
}
