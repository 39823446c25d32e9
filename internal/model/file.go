package model

// FileVersion is the newest version of the model file format.
const FileVersion = 1

// file is a model file as written. A later file adds to the tables and interface tables of
// earlier ones by naming them again.
type file struct {
	Version int `yaml:"version"`
	// Extends is "crm" in a file that builds on the built-in model.
	Extends word `yaml:"extends"`
	// Adopted marks every table of the file as the application's own.
	Adopted    bool                 `yaml:"adopted"`
	Lists      *listsSpec           `yaml:"lists"`
	Picklists  named[words]         `yaml:"picklists"`
	Tables     named[tableSpec]     `yaml:"tables"`
	Interfaces named[interfaceSpec] `yaml:"interfaces"`
}

// listsSpec names the table that holds the lists of values, and its columns. The values
// under file.Picklists become its seed rows.
type listsSpec struct {
	Table           word `yaml:"table"`
	Type            word `yaml:"type"`
	Value           word `yaml:"value"`
	Code            word `yaml:"code"`
	Language        word `yaml:"language"`
	Active          word `yaml:"active"`
	DefaultLanguage word `yaml:"default_language"`
}

type tableSpec struct {
	Description string `yaml:"description"`
	// Extends names the table whose ids this one shares. It adds the column PAR_ROW_ID.
	Extends word              `yaml:"extends"`
	Key     words             `yaml:"key"`
	Unique  []words           `yaml:"unique"`
	Indexes []words           `yaml:"indexes"`
	Columns named[columnSpec] `yaml:"columns"`
	// References holds those that a column's `ref` cannot say: several columns, or a target
	// other than the id.
	References named[referenceSpec] `yaml:"references"`
	Synonyms   *synonymsSpec        `yaml:"synonyms"`
	Attachment *attachmentSpec      `yaml:"attachment"`
	IDSuffix   words                `yaml:"id_suffix"`
	Seed       []named[word]        `yaml:"seed"`

	// Schema and ID describe an adopted table. SuppliedID says that the input gives the id.
	Schema     word  `yaml:"schema"`
	ID         words `yaml:"id"`
	SuppliedID bool  `yaml:"supplied_id"`
	// Constraints are those that the table had when the file was written.
	Constraints words `yaml:"constraints"`
}

// columnSpec may be written as its type alone: `URL: text(100)`. A flag without a default
// is optional; one with a default is required.
type columnSpec struct {
	Type        word   `yaml:"type"`
	Description string `yaml:"description"`
	Required    bool   `yaml:"required"`
	Default     word   `yaml:"default"`
	Derive      words  `yaml:"derive"`

	Picklist     word  `yaml:"picklist"`
	Values       words `yaml:"values"`
	Multilingual bool  `yaml:"multilingual"`

	// Ref names the table that the column refers to, and gives the column its type.
	Ref       word `yaml:"ref"`
	OnDelete  word `yaml:"on_delete"`
	Hierarchy bool `yaml:"hierarchy"`
	// Primary makes the reference a primary pointer. It names the child's reference to this
	// table, as S_ADDR_ORG.OU_ID. Where the child is a link table, Via names its column that
	// holds the far record.
	Primary  word `yaml:"primary"`
	Via      word `yaml:"via"`
	Explicit bool `yaml:"explicit"`

	Native   string `yaml:"native"`
	Filled   bool   `yaml:"filled"`
	Computed bool   `yaml:"computed"`
	Volatile bool   `yaml:"volatile"`
}

type referenceSpec struct {
	Columns   words `yaml:"columns"`
	Table     word  `yaml:"table"`
	To        words `yaml:"to"`
	OnDelete  word  `yaml:"on_delete"`
	Sets      words `yaml:"sets"`
	Hierarchy bool  `yaml:"hierarchy"`
}

type synonymsSpec struct {
	// For is a key column; Name and Owner are TABLE.COLUMN of the synonyms' table.
	For   word `yaml:"for"`
	Name  word `yaml:"name"`
	Owner word `yaml:"owner"`
}

type attachmentSpec struct {
	Name       word `yaml:"name"`
	Extension  word `yaml:"extension"`
	SourceType word `yaml:"source_type"`
	Content    word `yaml:"content"`
	Size       word `yaml:"size"`
	Digest     word `yaml:"digest"`
}

// interfaceSpec is optional: a base table that no interface table maps gets one named
// EIM_ and its name.
type interfaceSpec struct {
	Description string `yaml:"description"`
	Entities    words  `yaml:"entities"`
	// Like starts from a copy of another interface table's main tables and children.
	Like word `yaml:"like"`
	// Main and Children are keyed by base table. Target defaults to the last of Main.
	Main       named[mappingSpec] `yaml:"main"`
	Target     word               `yaml:"target"`
	Children   named[mappingSpec] `yaml:"children"`
	FindBy     words              `yaml:"find_by"`
	UpdateOnly bool               `yaml:"update_only"`
	KeyOnly    bool               `yaml:"key_only"`
	Excludes   words              `yaml:"excludes"`
	// Aliases gives fields further names.
	Aliases named[words] `yaml:"aliases"`
}

// mappingSpec maps every column of a table, unless Only or Omit says otherwise, or the
// interface table is key_only, whose main tables map their user keys alone. A plain column's
// field is Prefix and its name; a reference's fields are Prefix, the column's name without
// _ID, and the names of the target's key columns. Two mappings share a field only where
// Fields names it.
type mappingSpec struct {
	Prefix string `yaml:"prefix"`
	// Fields names a column's field. For a reference it lists one name for each part of the
	// target's user key, in order, with references in that key spelt out in their turn.
	Fields named[words] `yaml:"fields"`
	// Only limits the mapping to these columns, the user key and those under Fields.
	Only     words       `yaml:"only"`
	Omit     words       `yaml:"omit"`
	Defaults named[word] `yaml:"defaults"`
	Finds    *bool       `yaml:"finds"`
	// Marks is the x of the T_x__STA columns. It defaults to the table's name without S_.
	Marks word `yaml:"marks"`

	// Owner is the child's column that refers to the main record. It is needed only when
	// several could.
	Owner word `yaml:"owner"`
	// Implied maps the child's columns to TABLE.COLUMN of the main record.
	Implied named[word] `yaml:"implied"`
	// Primaries names the flag field of a primary pointer of the main record. By default it is
	// the pointer's own prefix and name, without _ID.
	Primaries named[word] `yaml:"primaries"`
}
