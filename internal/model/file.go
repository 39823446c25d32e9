package model

// FileVersion is the newest version of the model file format.
const FileVersion = 1

// file is a model file as written. A later file adds to the tables and interface tables of
// earlier ones by naming them again.
type file struct {
	Version int `yaml:"version"`
	// Extends is "crm" in a file that builds on the built-in model.
	Extends string `yaml:"extends"`
	// Adopted marks every table of the file as the application's own.
	Adopted    bool                  `yaml:"adopted"`
	Lists      *listsSpec            `yaml:"lists"`
	Picklists  named[[]string]       `yaml:"picklists"`
	Tables     named[*tableSpec]     `yaml:"tables"`
	Interfaces named[*interfaceSpec] `yaml:"interfaces"`
}

// listsSpec names the table that holds the lists of values, and its columns. The values
// under file.Picklists become its seed rows.
type listsSpec struct {
	Table           string `yaml:"table"`
	Type            string `yaml:"type"`
	Value           string `yaml:"value"`
	Code            string `yaml:"code"`
	Language        string `yaml:"language"`
	Active          string `yaml:"active"`
	DefaultLanguage string `yaml:"default_language"`
}

type tableSpec struct {
	Description string `yaml:"description"`
	// Extends names the table whose ids this one shares. It adds the column PAR_ROW_ID.
	Extends string             `yaml:"extends"`
	Key     []string           `yaml:"key"`
	Unique  [][]string         `yaml:"unique"`
	Indexes [][]string         `yaml:"indexes"`
	Columns named[*columnSpec] `yaml:"columns"`
	// References holds those that a column's `ref` cannot say: several columns, or a target
	// other than the id.
	References named[*referenceSpec] `yaml:"references"`
	Synonyms   *synonymsSpec         `yaml:"synonyms"`
	Attachment *attachmentSpec       `yaml:"attachment"`
	IDSuffix   []string              `yaml:"id_suffix"`
	Seed       []map[string]string   `yaml:"seed"`

	// Schema and ID describe an adopted table. SuppliedID says that the input gives the id.
	Schema     string   `yaml:"schema"`
	ID         []string `yaml:"id"`
	SuppliedID bool     `yaml:"supplied_id"`

	adopted bool
}

// columnSpec may be written as its type alone: `URL: text(100)`. A flag without a default
// is optional; one with a default is required.
type columnSpec struct {
	Type        string   `yaml:"type"`
	Description string   `yaml:"description"`
	Required    bool     `yaml:"required"`
	Default     string   `yaml:"default"`
	Derive      []string `yaml:"derive"`

	Picklist     string   `yaml:"picklist"`
	Values       []string `yaml:"values"`
	Multilingual bool     `yaml:"multilingual"`

	// Ref names the table that the column refers to, and gives the column its type.
	Ref       string `yaml:"ref"`
	OnDelete  string `yaml:"on_delete"`
	Hierarchy bool   `yaml:"hierarchy"`
	// Primary makes the reference a primary pointer. It names the child's reference to this
	// table, as S_ADDR_ORG.OU_ID. Where the child is a link table, Via names its column that
	// holds the far record.
	Primary  string `yaml:"primary"`
	Via      string `yaml:"via"`
	Explicit bool   `yaml:"explicit"`

	Native   string `yaml:"native"`
	Filled   bool   `yaml:"filled"`
	Computed bool   `yaml:"computed"`
	Volatile bool   `yaml:"volatile"`
}

type referenceSpec struct {
	Columns   []string `yaml:"columns"`
	Table     string   `yaml:"table"`
	To        []string `yaml:"to"`
	OnDelete  string   `yaml:"on_delete"`
	Hierarchy bool     `yaml:"hierarchy"`
}

type synonymsSpec struct {
	// For is a key column; Name and Owner are TABLE.COLUMN of the synonyms' table.
	For   string `yaml:"for"`
	Name  string `yaml:"name"`
	Owner string `yaml:"owner"`
}

type attachmentSpec struct {
	Name       string `yaml:"name"`
	Extension  string `yaml:"extension"`
	SourceType string `yaml:"source_type"`
	Content    string `yaml:"content"`
	Size       string `yaml:"size"`
	Digest     string `yaml:"digest"`
}

// interfaceSpec is optional: a base table that no interface table maps gets one named
// EIM_ and its name.
type interfaceSpec struct {
	Description string   `yaml:"description"`
	Entities    []string `yaml:"entities"`
	// Like starts from a copy of another interface table's main tables and children.
	Like string `yaml:"like"`
	// Main and Children are keyed by base table. Target defaults to the last of Main.
	Main       named[*mappingSpec] `yaml:"main"`
	Target     string              `yaml:"target"`
	Children   named[*mappingSpec] `yaml:"children"`
	FindBy     []string            `yaml:"find_by"`
	UpdateOnly bool                `yaml:"update_only"`
	KeyOnly    bool                `yaml:"key_only"`
	Excludes   []string            `yaml:"excludes"`
	// Aliases gives fields further names.
	Aliases map[string]words `yaml:"aliases"`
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
	Fields map[string]words `yaml:"fields"`
	// Only limits the mapping to these columns, the user key and those under Fields.
	Only     []string          `yaml:"only"`
	Omit     []string          `yaml:"omit"`
	Defaults map[string]string `yaml:"defaults"`
	Finds    *bool             `yaml:"finds"`
	// Marks is the x of the T_x__STA columns. It defaults to the table's name without S_.
	Marks string `yaml:"marks"`

	// Owner is the child's column that refers to the main record. It is needed only when
	// several could.
	Owner string `yaml:"owner"`
	// Implied maps the child's columns to TABLE.COLUMN of the main record.
	Implied map[string]string `yaml:"implied"`
	// Primaries maps a primary pointer of the main record to its flag field.
	Primaries named[string] `yaml:"primaries"`
}
