package store

import (
	"regexp"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/value"
)

// TableName names a table. Schema is empty for the connection's own.
type TableName struct{ Schema, Name string }

// String is the name that the table has in a model.
func (n TableName) String() string {
	if n.Schema == "" {
		return n.Name
	}
	return n.Schema + "." + n.Name
}

// Table returns a table without columns, which is enough for a dialect to spell its name.
func (n TableName) Table() *model.Table {
	return &model.Table{Name: n.String(), Schema: n.Schema, Adopted: true}
}

// Definition is all that the catalogue says of one of an application's tables.
type Definition struct {
	TableName
	Comment string
	// Aside marks a table outside the schema that the user chose.
	Aside bool
	// Obstacle says why eim cannot work on the table, of which nothing more is then known.
	Obstacle string
	// Unwritable is the database's reason for refusing some kind of write, whatever the data.
	Unwritable string
	// Grants are the statements that would let this role write the table.
	Grants     []string
	Columns    []ColumnDefinition
	PrimaryKey []string
	Uniques    []UniqueIndex
}

// ColumnDefinition is a column with its comment.
type ColumnDefinition struct {
	ColumnInfo
	Comment string
}

var (
	constantPattern = regexp.MustCompile(`(?is)^(?:'((?:[^']|'')*)'|(-?\d+(?:\.\d+)?|true|false))(?:::[\w ."]+)?$`)
	nullPattern     = regexp.MustCompile(`(?i)^(NULL(::.*)?)?$`)
)

// HasDefault reports whether an insert that leaves the column out puts something in it.
func (c ColumnInfo) HasDefault() bool { return !c.Computed && !nullPattern.MatchString(c.Default) }

// Constant returns the default if that is a plain value, which is stored as it is spelt, and
// otherwise Null.
func (c ColumnInfo) Constant() value.Value {
	exact := []value.Kind{value.KindText, value.KindInteger, value.KindDecimal, value.KindBoolean}
	literal := constantPattern.FindStringSubmatch(c.Default)
	if literal == nil || c.Computed || !slices.Contains(exact, c.Type.Kind) {
		return value.Null
	}
	text := value.Value(strings.ReplaceAll(literal[1], "''", "'") + literal[2])
	unquoted := literal[2] != ""
	parsed, err := c.Type.Parse(text, value.Format{})
	if err != nil || unquoted && c.Type.Kind == value.KindText || !unquoted && parsed != text {
		return value.Null
	}
	return parsed
}

// UniqueIndex is a unique constraint or index other than the primary key.
type UniqueIndex struct {
	Name string
	// Parts holds the name of each column, or the SQL of an expression.
	Parts []string
	// Where is the condition of a partial index.
	Where string
}

// ForeignKey is a reference that the database enforces.
type ForeignKey struct {
	Name     string
	From     TableName
	Columns  []string
	Target   TableName
	To       []string
	OnDelete model.DeleteRule
	// Sets lists the columns that a delete clears or resets, if it names any.
	Sets []string
}

// Trigger is code that runs when a table is written: a trigger or a rule.
type Trigger struct {
	// Name says which it is, as in "the trigger audit".
	Name                         string
	OnInsert, OnUpdate, OnDelete bool
	Source                       string
	// Called holds the source of the functions that it calls, as far as they can write.
	Called []string
	// Writes names the columns that a trigger without source, such as moddatetime, is told to fill.
	Writes []string
}
