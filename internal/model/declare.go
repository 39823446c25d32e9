package model

import (
	"cmp"
	"slices"
	"strings"

	"eim/internal/value"
)

// The columns that tie the tables that eim creates together.
const (
	idColumn       = "ROW_ID"
	parentColumn   = "PAR_ROW_ID"
	conflictColumn = "CONFLICT_ID"
)

// administrator is the id of the seeded user whom rows are attributed to by default.
const administrator value.Value = "0-1"

var idType = value.Type{Kind: value.KindText, Size: 15}

// declareTables adds a file's tables and columns, without yet looking up any name.
func (c *compiler) declareTables(f *file) {
	for i := range f.Tables {
		name, spec := f.Tables[i].name, &f.Tables[i].spec
		d := tableDecl{c.declareTable(name, spec, f.Adopted), name, spec}
		d.Description = cmp.Or(spec.Description, d.Description)
		if spec.Constraints != nil {
			d.Constraints = append([]string{}, namesOf(spec.Constraints, word.String)...)
		}
		c.tables = append(c.tables, d)
		for j := range spec.Columns {
			c.declareColumn(d.Table, spec.Columns[j].name, &spec.Columns[j].spec)
		}
	}
}

func (c *compiler) declareTable(name word, spec *tableSpec, adopted bool) *Table {
	t := &Table{Name: name.text, Adopted: adopted, Schema: spec.Schema.text}
	if t.Schema != "" {
		t.Name = t.Schema + "." + t.LocalName()
	}
	for _, known := range c.Tables {
		if known.Name == t.Name || !known.Adopted && strings.EqualFold(known.Name, t.Name) {
			if spec.Extends.given() {
				spec.Extends.fail("only the first file that names %s can say what it extends", name)
			}
			return known
		}
	}
	switch {
	case adopted && spec.Extends.given():
		spec.Extends.fail("an adopted table cannot extend another; give its id a `ref` instead")
	case !adopted && (t.Schema != "" || len(spec.ID) > 0 || spec.SuppliedID || spec.Constraints != nil):
		name.fail("`schema`, `id`, `supplied_id` and `constraints` belong in a file that says `adopted: true`")
	case !adopted:
		t.Name = name.ownName()
		t.addSystemColumns(spec.Extends.given())
	}
	c.Tables = append(c.Tables, t)
	return t
}

func (t *Table) addSystemColumns(extension bool) {
	add := func(c Column) *Column {
		c.System = true
		return t.add(&c)
	}
	timestamp := value.Type{Kind: value.KindTimestamp}
	t.ID = []*Column{add(Column{Name: idColumn, Type: idType, Required: true})}
	t.System = SystemColumns{
		Created:   add(Column{Name: "CREATED", Type: timestamp, Required: true, Filled: true}),
		CreatedBy: add(Column{Name: "CREATED_BY", Type: idType, Required: true, Default: administrator}),
		Updated:   add(Column{Name: "LAST_UPD", Type: timestamp, Required: true, Filled: true}),
		UpdatedBy: add(Column{Name: "LAST_UPD_BY", Type: idType, Required: true, Default: administrator}),
		Version:   add(Column{Name: "MODIFICATION_NUM", Type: value.Type{Kind: value.KindInteger, Size: 32}, Required: true, Default: "0"}),
		Conflict:  add(Column{Name: conflictColumn, Type: idType, Required: true, Default: NoConflict}),
		Source:    add(Column{Name: "DB_LAST_UPD_SRC", Type: value.Type{Kind: value.KindText, Size: 50}}),
	}
	if extension {
		add(Column{Name: parentColumn, Type: idType, Required: true})
	}
}

func (c *compiler) declareColumn(t *Table, name word, spec *columnSpec) {
	column := &Column{
		Name: name.text, Description: spec.Description, Native: spec.Native,
		Required: spec.Required, Filled: spec.Filled, Computed: spec.Computed, Volatile: spec.Volatile,
	}
	if !t.Adopted {
		column.Name = name.ownName()
		if spec.Native != "" || spec.Filled || spec.Computed {
			name.fail("`native`, `filled` and `computed` belong in a file that says `adopted: true`")
		}
	}
	if slices.ContainsFunc(t.Columns, func(other *Column) bool { return other.Name == column.Name }) {
		name.fail("%s already has a column %s", t.Name, name)
	}
	if spec.Type.given() {
		var err error
		if column.Type, err = value.ParseType(spec.Type.text); err != nil {
			spec.Type.fail("%v", err)
		}
	}
	if column.Type.Kind == value.KindFlag && spec.Default.given() && !t.Adopted {
		column.Required = true
	}
	c.columns = append(c.columns, columnDecl{t.add(column), name, spec})
}

// addIDs sets user keys, and the ids of adopted tables.
func (c *compiler) addIDs() {
	for _, d := range c.tables {
		if len(d.spec.Key) > 0 {
			if d.Key != nil && !d.Adopted {
				d.spec.Key[0].fail("%s already has a key", d.Name)
			}
			d.Key = d.columns(d.spec.Key)
		}
		if d.ID == nil {
			d.adoptID()
		}
	}
}

func (d tableDecl) adoptID() {
	if d.ID = d.columns(d.spec.ID); d.ID == nil {
		d.ID = d.Key
	}
	if d.ID == nil {
		d.name.fail("the adopted table %s needs `id`, the columns of its primary key", d.name)
	}
	for _, column := range d.ID {
		column.Required = true
	}
	d.IDSource = IDDatabase
	if d.spec.SuppliedID {
		d.IDSource = IDSupplied
	}
}

// settleID decides, once keys and references are known, who gives an adopted table's ids.
func (t *Table) settleID() {
	if id := t.ID[0]; t.IDSource == IDDatabase && (len(t.ID) > 1 && !id.Filled || id.Reference != nil || id.InKey()) {
		t.IDSource = IDSupplied
	}
	if t.IDSource == IDDatabase {
		t.ID[0].System = true
	} else if t.IDSource == IDSupplied && t.Key == nil {
		t.Key = t.ID
	}
}

func (c *compiler) finishColumn(d columnDecl) {
	d.Default = d.spec.Default.valueFor(d.Column)
	d.Derive = d.Table.columns(d.spec.Derive)
	if d.spec.Primary.given() {
		c.addPrimary(d)
	}
	switch list := d.spec.Picklist; {
	case list.given() && len(d.spec.Values) > 0:
		list.fail("give %s either `picklist` or `values`", d.name)
	case list.given() && c.Lists == nil:
		list.fail("the model has no `lists` to keep the picklist %s in; use `values` instead", list)
	case list.given():
		d.Picklist = &Picklist{Type: list.text, Multilingual: d.spec.Multilingual}
	case d.spec.Multilingual:
		d.name.fail("%s needs a `picklist` to be multilingual", d.name)
	case len(d.spec.Values) > 0:
		d.Picklist = &Picklist{}
		for _, v := range d.spec.Values {
			d.Picklist.Values = append(d.Picklist.Values, v.valueFor(d.Column))
		}
		if d.Default != value.Null && !slices.Contains(d.Picklist.Values, d.Default) {
			d.spec.Default.fail("the default %q is not among the values of %s", d.spec.Default, d.name)
		}
	}
}

func (c *compiler) finishTable(d tableDecl) {
	d.settleID()
	d.Unique = append(d.Unique, d.columnLists(d.spec.Unique)...)
	d.Indexes = append(d.Indexes, d.columnLists(d.spec.Indexes)...)
	if suffix := d.spec.IDSuffix; len(suffix) == len(d.IDSuffix) {
		d.IDSuffix = [2]string{suffix[0].text, suffix[1].text}
	} else if len(suffix) > 0 {
		suffix[0].fail("`id_suffix` takes two endings, as in [_BU, _BI]")
	}
	if s := d.spec.Synonyms; s != nil {
		c.addSynonyms(d, s)
	}
	if a := d.spec.Attachment; a != nil {
		column := func(key string, name word) *Column { return d.column(d.name.need("attachment."+key, name)) }
		d.Attachment = &Attachment{
			Name: column("name", a.Name), Extension: column("extension", a.Extension), SourceType: column("source_type", a.SourceType),
			Content: column("content", a.Content), Size: column("size", a.Size), Digest: column("digest", a.Digest),
		}
	}
	for _, cells := range d.spec.Seed {
		d.addSeed(cells)
	}
}

func (d tableDecl) columnLists(lists []words) [][]*Column {
	var columns [][]*Column
	for _, names := range lists {
		if len(names) == 0 {
			d.name.fail("an index of %s has no columns", d.name)
		}
		columns = append(columns, d.columns(names))
	}
	return columns
}

func (c *compiler) addSynonyms(d tableDecl, spec *synonymsSpec) {
	s := &Synonyms{
		For:   d.column(d.name.need("synonyms.for", spec.For)),
		Name:  c.qualifiedColumn(d.name.need("synonyms.name", spec.Name)),
		Owner: c.referenceTo(d.Table, d.name.need("synonyms.owner", spec.Owner)),
	}
	if !s.For.InKey() {
		spec.For.fail("synonyms stand in for a key column, and %s is none", s.For)
	}
	if s.Name.Table != s.Owner.Table {
		spec.Name.fail("%s and %s must be in one table", spec.Name, spec.Owner)
	}
	d.Synonyms = s
}
