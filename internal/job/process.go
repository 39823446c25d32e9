// Package job holds what is asked of the engine, a Process, and what it answers for each
// row, an Outcome. An IFB section and a one-step command both become a Process.
package job

import (
	"slices"
	"strconv"
	"strings"

	"eim/internal/model"
	"eim/internal/value"
)

// Type is what a process does.
type Type string

// The process types. A shell is not among them: it is flattened into its processes.
const (
	Import Type = "IMPORT"
	Export Type = "EXPORT"
	Delete Type = "DELETE"
	Merge  Type = "MERGE"
	// Undo works from a journal. It has no interface table, and no IFB can ask for it.
	Undo Type = "UNDO"
)

// Process is one action on one interface table, with every name resolved against the
// model. The zero value of each setting is its default.
type Process struct {
	// Name is the IFB section, or the command.
	Name      string
	Type      Type
	Interface *model.Interface
	Batches   []Range
	// InShell turns a process that finds no staged rows from a failure into a warning.
	InShell bool

	OnlyTables, IgnoreTables   []*model.Table
	OnlyColumns, IgnoreColumns []*model.Column
	Inserts, Updates, Deletes  Permission

	// SkipReferenceDefaults is SKIP BU_ID DEFAULT.
	SkipReferenceDefaults bool
	// NoSynonyms is USING SYNONYMS = FALSE.
	NoSynonyms bool
	// Language picks the display values of multilingual picklists.
	Language            string
	AttachmentDirectory string

	// SessionSQL runs once before the process, and TransactionSQL at the start of each of
	// its transactions. Either may be nil.
	SessionSQL, TransactionSQL SQL
	// CommitRows is COMMIT OPERATIONS: the rows in each transaction of an import.
	CommitRows int
	// RollbackOnError undoes a whole batch when the database refuses a row.
	RollbackOnError bool
	// Atomic keeps nothing unless every row succeeds.
	Atomic bool
	// MaxErrors, when set, stops the process once more rows than this need attention.
	MaxErrors *int
	Logging   Logging

	// Defaults fill empty fields, and Fixed override them. The values are canonical.
	Defaults, Fixed map[*model.Field]value.Value
	// Filter selects staged rows by the interface table's columns. It may be nil.
	Filter SQL
	// WriteNulls is NET CHANGE = FALSE.
	WriteNulls bool
	// KeepSpaces is TRIM SPACES = FALSE.
	KeepSpaces bool
	// ImplicitPrimaries holds what MISC SQL says of choosing a primary without a flag.
	ImplicitPrimaries map[*model.Primary]bool
	// FindBy is --key.
	FindBy []*model.Field
	// CreateMissing lists the tables in which a reference or picklist value that matches
	// nothing is created.
	CreateMissing []*model.Table

	// Selection says which records an export or delete takes.
	Selection Selection
	// Matches is the condition of SelectMatches, on the columns of the main record's tables.
	Matches SQL
	// KeepInterfaceRows is CLEAR INTERFACE TABLE = FALSE.
	KeepInterfaceRows bool
	// CascadeOptional is CASCADE DELETE ONLY.
	CascadeOptional bool
	// CascadeRestricted is --cascade: it deletes what ON DELETE RESTRICT protects.
	CascadeRestricted bool
	// MarkLostPrimary is DELETE SKIP PRIMARY = FALSE.
	MarkLostPrimary bool
	// FillBlanks fills a survivor's empty columns from its losers.
	FillBlanks bool
}

// Selection is the way in which an export or delete chooses its records.
type Selection uint8

// The selections. SelectExact takes the records that a batch names.
const (
	SelectExact Selection = iota
	SelectMatches
	SelectAll
)

// Range is a run of batch numbers, both ends included.
type Range struct{ First, Last int64 }

// Ranges spells batch numbers as BATCH does.
func Ranges(ranges []Range) string {
	parts := make([]string, len(ranges))
	for i, r := range ranges {
		if parts[i] = strconv.FormatInt(r.First, 10); r.Last != r.First {
			parts[i] += "-" + strconv.FormatInt(r.Last, 10)
		}
	}
	return strings.Join(parts, ", ")
}

// Logging holds the transaction log's parameters. Nil leaves one at its default.
type Logging struct{ Enabled, ToFile, SetBased *bool }

// Permission is INSERT ROWS, UPDATE ROWS or DELETE ROWS.
type Permission struct {
	// Denied applies to the tables that Tables does not name.
	Denied bool
	Tables map[*model.Table]bool
}

// Allows reports whether the table may be written.
func (p Permission) Allows(t *model.Table) bool {
	if allowed, ok := p.Tables[t]; ok {
		return allowed
	}
	return !p.Denied
}

// UsesTable applies ONLY BASE TABLES and IGNORE BASE TABLES.
func (p *Process) UsesTable(t *model.Table) bool { return chosen(t, p.OnlyTables, p.IgnoreTables) }

// UsesColumn applies ONLY and IGNORE to a column and to its table.
func (p *Process) UsesColumn(c *model.Column) bool {
	return p.UsesTable(c.Table) && chosen(c, p.OnlyColumns, p.IgnoreColumns)
}

func chosen[T comparable](item T, only, ignore []T) bool {
	return !slices.Contains(ignore, item) && (len(only) == 0 || slices.Contains(only, item))
}
