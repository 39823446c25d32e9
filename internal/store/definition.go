package store

import "eim/internal/model"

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
	// Grants are the statements that would let this role write the table.
	Grants     []string
	Columns    []ColumnDefinition
	PrimaryKey []string
	Uniques    []UniqueIndex
	Triggers   []Trigger
}

// ColumnDefinition is a column with what fills and bounds it.
type ColumnDefinition struct {
	ColumnInfo
	Comment string
	// Default is the SQL that fills the column when an insert leaves it out.
	Default  string
	Computed bool
	// Labels are the values of an enum.
	Labels []string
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
	// Hidden is set when row security keeps this role from seeing all the rows of From.
	Hidden bool
}

// Trigger is code that runs when a table is written.
type Trigger struct {
	OnInsert, OnUpdate bool
	Source             string
	// Writes names the columns that a trigger without source, such as moddatetime, is told to fill.
	Writes []string
}
