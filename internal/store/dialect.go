package store

import (
	"eim/internal/model"
	"eim/internal/value"
)

// Product names a database system.
type Product string

// The products.
const (
	PostgreSQL Product = "PostgreSQL"
	SQLite     Product = "SQLite"
)

// Dialect spells SQL for one database.
type Dialect interface {
	Product() Product
	// Table is the table's quoted name, with its schema where it needs one.
	Table(t *model.Table) string
	// Column is the column's quoted name, unqualified.
	Column(c *model.Column) string
	// Literal spells a canonical value so that it compares rightly with a column of its type.
	Literal(v value.Value, t value.Type) string

	// DeferConstraints is the statement that puts off all the checks that can be, until the end of
	// each nested transaction and of the whole.
	DeferConstraints() string

	// CreateSchema returns the statements, if any are needed, that create the database's
	// schema unless it exists.
	CreateSchema() []string
	// CreateTable returns the statement that creates a table with its primary key and defaults.
	CreateTable(t *model.Table) string
	// AddColumn returns the statement that adds a column to a table that may hold rows.
	AddColumn(c *model.Column) string
	// Lengthen returns the statements, if any are needed, that let a text column hold as
	// much as its type now says.
	Lengthen(c *model.Column) []string
	// CreateIndex returns the statement that creates an index unless it exists.
	CreateIndex(i model.Index) string
	// DropIndex returns the statements that drop an index if it exists, and fail if its table is busy.
	DropIndex(i model.Index) []string
}
