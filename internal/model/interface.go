package model

import (
	"fmt"
	"slices"

	"eim/internal/suggest"
	"eim/internal/value"
)

// Interface is an interface table: one flat row that names a main record, the records that
// it refers to, and at most one child in each child table.
type Interface struct {
	Name        string
	Description string
	// Entities are the everyday names, such as "accounts".
	Entities []string
	Fields   []*Field
	Staging  Staging

	// Main maps the tables of the main record, root first. They share one id.
	Main []*Mapping
	// Target is the one among Main that delete, merge and export select from.
	Target   *Mapping
	Children []*Mapping

	// FindBy finds records by these fields instead of the user key, which can then change.
	FindBy []*Field
	// UpdateOnly forbids new main records.
	UpdateOnly bool
	// KeyOnly marks a detail table: its main record must exist, and only its primaries change.
	KeyOnly bool
	// Pair marks the extra interface table in which one row holds a record of each of two tables
	// that require each other.
	Pair bool
	// Excludes lists extension tables. A record with a row in one of them is out of reach of
	// delete, merge and export, as is seed data.
	Excludes []*Table
}

// Field is a data column of an interface table.
type Field struct {
	// Index is the field's place in Interface.Fields.
	Index int
	Name  string
	// Aliases are other headers that name the field, such as Album.Title.
	Aliases []string
	Role    Role
	// Type bounds the values that the field accepts.
	Type value.Type
	// Base is the column whose values the field holds. For part of a reference it is a key
	// column of the table referred to; for a primary flag, the parent's pointer.
	Base *Column
	// Mapping is the first destination that uses the field.
	Mapping *Mapping
	// Required fields must be filled to insert a main record.
	Required bool
	// Common marks a key part that several references of an adopted table have in common.
	Common bool
	// Staged is the field's column in the interface table.
	Staged *Column
}

// Role says what a field is for.
type Role uint8

// The roles of fields.
const (
	RoleValue Role = iota
	// RoleReference is part of the user key of a record referred to.
	RoleReference
	// RoleID names a record referred to by its id, as ACCNT_BI does.
	RoleID
	// RoleConflict is the optional key part that separates equal user keys.
	RoleConflict
	RolePrimary
)

// Bindings says how fields fill the columns of one table.
type Bindings struct {
	Table  *Table
	Values []Binding
	Links  []*Link
	// Conflict holds the table's CONFLICT_ID. It is nil where keys cannot become equal.
	Conflict *Field
}

// Binding fills a column with a field's value.
type Binding struct {
	Column *Column
	Field  *Field
}

// Link fills a reference by finding its target. Its Bindings cover the target's user key,
// over as many hops as that key has; only a part that would recur without end is left out.
type Link struct {
	Bindings
	Reference *Reference
	// ID serves when the fields of the key are empty. It may be nil.
	ID *Field
}

// Mapping is one destination of an interface table.
type Mapping struct {
	Bindings
	// Defaults serve look-up and insert, before the columns' own.
	Defaults map[*Column]value.Value
	// Finds is false for a main table whose user key does not identify the record.
	Finds bool

	// Owner is a child's reference to the main record.
	Owner *Reference
	// Implied, when set, gives every main record one more child, whose columns (the keys)
	// copy those of the main record (the values).
	Implied   map[*Column]*Column
	Primaries []PrimaryFlag

	// Index is the mapping's place in Interface.Mappings.
	Index int
	Marks MarkColumns
}

// PrimaryFlag is the field that makes a row's child the primary one.
type PrimaryFlag struct {
	Primary *Primary
	Field   *Field
}

// MarkColumns are the T_ columns of one destination.
type MarkColumns struct{ RowID, Exists, Unique, Status *Column }

// Staging is the interface table as the database holds it. Its ID is (Batch, RowID).
type Staging struct {
	Table                                    *Table
	Batch, RowID, Status, StatusNum, Message *Column
	MergeID                                  *Column
	DeletedID, MergedID, ExportedID          *Column
	// Raw keeps, as typed, the values that their columns cannot hold.
	Raw *Column
	// Source tells which columns the row's file had. It is NULL in a row staged with SQL.
	Source *Column
}

// Mappings lists the main record's mappings, then the children's.
func (i *Interface) Mappings() []*Mapping { return slices.Concat(i.Main, i.Children) }

// Field finds a field by name or alias, whatever its case, spaces and underscores. It
// returns nil when there is none.
func (i *Interface) Field(name string) *Field {
	if f := byName(i.Fields, name, func(f *Field) string { return f.Name }); f != nil {
		// Of two columns that differ only in case or underscores, the second has another field's name.
		twin := slices.IndexFunc(i.Fields, func(o *Field) bool { return o.Role == RoleValue && o.Mapping == f.Mapping && o.Base.Name == name })
		if twin >= 0 && f.Name != name && f.Mapping.Table.Adopted {
			return i.Fields[twin]
		}
		return f
	}
	for _, f := range i.Fields {
		if slices.ContainsFunc(f.Aliases, func(alias string) bool { return sameName(alias, name) }) {
			return f
		}
	}
	return nil
}

// FieldsNamed finds a field for each of the names that a user gave.
func (i *Interface) FieldsNamed(names []string) (fields []*Field, err error) {
	for _, name := range names {
		field := i.Field(name)
		if field == nil {
			return nil, fmt.Errorf("%s has no column %q%s", i.Name, name, suggest.Hint(name, FieldNames(i.Fields)))
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// FieldNames lists the names of fields.
func FieldNames(fields []*Field) []string {
	return namesOf(fields, func(f *Field) string { return f.Name })
}

// Fields lists every field that the bindings read, through all their links.
func (b *Bindings) Fields() []*Field {
	var fields []*Field
	for _, v := range b.Values {
		fields = append(fields, v.Field)
	}
	for _, link := range b.Links {
		fields = append(fields, link.Fields()...)
		if link.ID != nil {
			fields = append(fields, link.ID)
		}
	}
	if b.Conflict != nil {
		fields = append(fields, b.Conflict)
	}
	return fields
}
