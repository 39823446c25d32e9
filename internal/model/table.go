package model

import (
	"slices"
	"strings"

	"eim/internal/suggest"
	"eim/internal/value"
)

// Table is a base table, an interface table, or one of eim's own.
type Table struct {
	Name        string
	Description string
	// Adopted marks an application's table. Its names are exact, and eim never alters it.
	// Other tables' names work unquoted in any case.
	Adopted bool
	// Staging marks an interface table.
	Staging bool
	// Schema is set for an adopted table outside the connection's schema. Name then starts
	// with it and a dot.
	Schema  string
	Columns []*Column

	// ID is the primary key. It never changes in an update.
	ID       []*Column
	IDSource IDSource
	// Key is the user key, in which NULL equals NULL. It is empty for tables such as notes.
	// Its unique index also holds System.Conflict.
	Key []*Column
	// Unique lists the other unique keys, in which NULL equals nothing.
	Unique [][]*Column
	// Indexes lists plain indexes beyond those on references.
	Indexes [][]*Column
	// Constraints spells the keys that an adopted table must have in the database. It is nil if
	// the model does not say.
	Constraints []string

	References []*Reference
	// Referrers are the references, in any table, that point here.
	Referrers []*Reference
	// Extends is the reference to the table whose ids this one shares, as an account does
	// with its party.
	Extends *Reference
	// Primaries are the references among References that name a primary child.
	Primaries []*Primary

	System     SystemColumns
	Synonyms   *Synonyms
	Attachment *Attachment
	// IDSuffix makes a second field beside each one that names a record of this table, to
	// hold its id: {"_BU", "_BI"} puts ACCNT_BI beside ACCNT_BU.
	IDSuffix [2]string
	// Seed holds the rows that init inserts, in the order of Columns, with Unset for defaults.
	Seed []value.Row
}

// IDSource says where the id of a new row comes from.
type IDSource uint8

// The sources of ids.
const (
	// IDGenerated is a ROW_ID that eim makes.
	IDGenerated IDSource = iota
	// IDDatabase is the column's sequence or default, or else one more than the highest.
	IDDatabase
	// IDSupplied is made of columns that the input fills, directly or through references.
	IDSupplied
)

// SystemColumns are the columns that eim keeps on the base tables it creates. All are nil
// in an adopted table.
type SystemColumns struct {
	Created, CreatedBy, Updated, UpdatedBy *Column
	// Version counts the updates of a row.
	Version *Column
	// Conflict separates rows whose user keys became equal. It is NoConflict for the rest.
	Conflict *Column
	// Source names what last wrote the row.
	Source *Column
}

// Values of system columns and primaries that have a meaning of their own.
const (
	NoConflict value.Value = "0"
	// NoMatch in a primary means that there is none.
	NoMatch value.Value = "No Match Row Id"
)

// Column is one column of a table.
type Column struct {
	Table *Table
	// Index is the column's place in Table.Columns.
	Index       int
	Name        string
	Description string
	Type        value.Type
	// Native is an adopted column's type as the database spells it.
	Native   string
	Required bool
	// System is set for the id and the other columns that eim keeps and no input can set.
	System bool

	// Default is a constant that the database declares too.
	Default value.Value
	// Filled says that the database fills the column when an insert leaves it out, by an
	// expression or a trigger.
	Filled bool
	// Computed marks a generated column, which cannot be written.
	Computed bool
	// Volatile marks a column that a trigger rewrites. It does not block undo.
	Volatile bool
	// Derive lists the columns whose values are joined to fill this one when it is empty.
	Derive []*Column

	Picklist *Picklist
	// Reference is the first reference that this column is part of.
	Reference *Reference
}

// Picklist bounds a column to a list of values.
type Picklist struct {
	// Type names a list in Model.Lists. Without it the list is Values.
	Type   string
	Values []value.Value
	// Multilingual columns store the code of the display value that the input gives.
	Multilingual bool
}

// Lists says where the lists of values are kept.
type Lists struct {
	Table                               *Table
	Type, Value, Code, Language, Active *Column
	DefaultLanguage                     string
}

// Reference is a foreign key, declared in the database or not.
type Reference struct {
	Name    string
	Table   *Table
	Columns []*Column
	Target  *Table
	// To lists the target's columns, usually its ID.
	To       []*Column
	OnDelete DeleteRule
	// Sets lists the columns that Clear and SetDefault change, which are usually all.
	Sets []*Column
	// Hierarchy forbids a record to become its own ancestor through this reference.
	Hierarchy bool
	Primary   *Primary
	// Pair is the interface table that loads both ends, where each requires the other.
	Pair *Interface
}

// DeleteRule says what deleting a record does to the rows that refer to it.
type DeleteRule uint8

// The delete rules. Unless the model says otherwise, a required reference cascades and an
// optional one is cleared.
const (
	Clear DeleteRule = iota
	Cascade
	Restrict
	SetDefault
)

// Primary is a reference from a parent to the first among its children.
type Primary struct {
	// Column is the parent's pointer.
	Column *Column
	// Owner is the reference from the child table to the parent.
	Owner *Reference
	// Value is the child's column that the pointer holds: its id or, in a link table, the
	// id of the far record.
	Value *Column
	// Explicit primaries are set by their flag alone, unless MISC SQL asks for more.
	Explicit bool
}

// Synonyms gives a table's records other names.
type Synonyms struct {
	// For is the key column that a synonym stands in for.
	For *Column
	// Name is the column that holds the synonym, and Owner its table's reference to the record.
	Name  *Column
	Owner *Reference
}

// Attachment names the columns of a table whose rows each hold a file.
type Attachment struct {
	Name, Extension, SourceType *Column
	// Content, Size and Digest come from the file. A field of the digest only helps to find it.
	Content, Size, Digest *Column
}

// NewTable builds one of eim's own tables, whose first idColumns columns are its primary key.
func NewTable(name string, idColumns int, columns ...*Column) *Table {
	t := &Table{Name: name, IDSource: IDSupplied}
	for i, c := range columns {
		c.Required = c.Required || i < idColumns
		t.add(c)
	}
	t.ID = t.Columns[:idColumns:idColumns]
	return t
}

func (t *Table) add(c *Column) *Column {
	c.Table, c.Index = t, len(t.Columns)
	t.Columns = append(t.Columns, c)
	return c
}

// LocalName is the table's name without its schema.
func (t *Table) LocalName() string {
	if t.Schema == "" {
		return t.Name
	}
	return strings.TrimPrefix(t.Name, t.Schema+".")
}

// Column finds a column by its exact name, or else whatever its case, spaces and
// underscores. It returns nil when there is none.
func (t *Table) Column(name string) *Column {
	return byName(t.Columns, name, func(c *Column) string { return c.Name })
}

// Root is the table at the top of the chain that t extends, or t itself.
func (t *Table) Root() *Table {
	for t.Extends != nil {
		t = t.Extends.Target
	}
	return t
}

// Respelt reports whether only the database knows how it will spell one of the column's values:
// it reads the type itself, or pads it.
func (c *Column) Respelt() bool {
	return c.Table.Adopted && (c.Type.Kind == value.KindOther || strings.HasPrefix(c.Native, "character("))
}

// InKey reports whether the column is part of its table's user key.
func (c *Column) InKey() bool { return slices.Contains(c.Table.Key, c) }

func (c *Column) String() string { return c.Table.Name + "." + c.Name }

// Required reports whether no column of the reference can be NULL.
func (r *Reference) Required() bool {
	return !slices.ContainsFunc(r.Columns, func(c *Column) bool { return !c.Required })
}

// Default is the id that an empty reference takes, as an empty organization does, or Null.
func (r *Reference) Default() value.Value {
	if len(r.Columns) > 1 {
		return value.Null
	}
	return r.Columns[0].Default
}

// Names lists the names of columns.
func Names(columns []*Column) []string {
	return namesOf(columns, func(c *Column) string { return c.Name })
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func byName[T any](items []*T, want string, name func(*T) string) *T {
	at := slices.IndexFunc(items, func(item *T) bool { return name(item) == want })
	if at < 0 {
		folded := suggest.Fold(want)
		at = slices.IndexFunc(items, func(item *T) bool { return suggest.Fold(name(item)) == folded })
	}
	if at < 0 {
		return nil
	}
	return items[at]
}
