package model

import (
	"cmp"
	"slices"
	"strings"

	"eim/internal/suggest"
	"eim/internal/value"
)

// deriver builds one interface table.
type deriver struct {
	*Interface
	compiler *compiler
	at       word
	// taken holds the names of fields and of the table's other columns.
	taken nameSet
	// offers are the aliases that fields would like. They get those that prove unambiguous.
	offers []offer
	// prefixes holds each main table's prefix.
	prefixes map[*Table]string
}

type offer struct {
	alias string
	field *Field
}

// deriveInterface lets additions give the mappings what a file cannot say.
func (c *compiler) deriveInterface(name word, spec interfaceSpec, additions ...func(*deriver)) *Interface {
	i := &Interface{
		Name: name.text, Description: spec.Description, Entities: namesOf(spec.Entities, word.String),
		UpdateOnly: spec.UpdateOnly, KeyOnly: spec.KeyOnly,
	}
	d := &deriver{Interface: i, compiler: c, at: name, taken: nameSet{}, prefixes: map[*Table]string{}}
	d.startStaging()
	d.addMain(spec)
	for _, e := range spec.Children {
		d.addChild(e.name, e.spec)
	}
	for _, add := range additions {
		add(d)
	}
	for _, name := range spec.FindBy {
		i.FindBy = append(i.FindBy, d.findByField(name))
	}
	for _, name := range spec.Excludes {
		t := c.table(name)
		if t.Extends == nil || t.Root() != i.Target.Table.Root() {
			name.fail("%s does not extend %s, so it cannot be excluded", name, i.Target.Table.Root().Name)
		}
		i.Excludes = append(i.Excludes, t)
	}
	d.markRequired()
	d.addAliases(spec.Aliases)
	d.finishStaging()
	c.Interfaces = append(c.Interfaces, i)
	return i
}

func (d *deriver) addMain(spec interfaceSpec) {
	if len(spec.Main) == 0 {
		d.at.fail("%s needs `main`, the tables of its main record", d.at)
	}
	for _, e := range spec.Main {
		m := d.newMapping(e.name, e.spec)
		if parent := m.Table.Extends; parent == nil && len(d.Main) > 0 {
			e.name.fail("%s does not extend %s; list it under `children`", e.name, d.Main[0].Table.Name)
		} else if parent != nil && d.main(parent.Target) == nil {
			e.name.fail("%s extends %s, which must come before it under `main`", e.name, parent.Target.Name)
		}
		d.Main, d.Target, d.prefixes[m.Table] = append(d.Main, m), m, e.spec.Prefix
		d.bind(m, e.spec, spec.KeyOnly)
	}
	if spec.Target.given() {
		if d.Target = d.main(d.compiler.table(spec.Target)); d.Target == nil {
			spec.Target.fail("the target %s is not under `main`", spec.Target)
		}
	}
	d.addConflict(d.Target, &d.Target.Bindings, "")
}

func (d *deriver) main(t *Table) *Mapping {
	if at := slices.IndexFunc(d.Main, func(m *Mapping) bool { return m.Table == t }); at >= 0 {
		return d.Main[at]
	}
	return nil
}

func (d *deriver) newMapping(table word, spec mappingSpec) *Mapping {
	t := d.compiler.table(table)
	m := &Mapping{Bindings: Bindings{Table: t}, Finds: spec.Finds == nil || *spec.Finds, Index: len(d.Main) + len(d.Children)}
	m.Defaults = make(map[*Column]value.Value, len(spec.Defaults))
	for _, e := range spec.Defaults {
		column := t.column(e.name)
		m.Defaults[column] = e.spec.valueFor(column)
	}
	m.Marks = d.newMarks(cmp.Or(spec.Marks, table.with(shortName(t))))
	return m
}

func shortName(t *Table) string { return strings.TrimPrefix(snake(t.LocalName()), "S_") }

func (d *deriver) addChild(table word, spec mappingSpec) {
	m := d.newMapping(table, spec)
	if m.Table.Extends != nil {
		table.fail("%s extends %s, so it belongs under `main`", table, m.Table.Extends.Target.Name)
	}
	m.Owner = d.owner(m.Table, table, spec.Owner)
	d.Children = append(d.Children, m)
	d.bind(m, spec, false)
	d.addChildConflict(m)
	for _, e := range spec.Implied {
		source := d.compiler.qualifiedColumn(e.spec)
		if d.main(source.Table) == nil {
			e.spec.fail("%s is not a column of the main record", e.spec)
		}
		if m.Implied == nil {
			m.Implied = map[*Column]*Column{}
		}
		m.Implied[m.Table.column(e.name)] = source
	}
	d.addPrimaries(m, spec.Primaries)
}

// addChildConflict names the field after the child's first key field. Where there is none, or
// the record that this field names has taken the name, the table's own name serves.
func (d *deriver) addChildConflict(m *Mapping) {
	stem := m.firstKeyField()
	if stem == "" || d.taken.has(stem+conflictColumn) {
		stem = shortName(m.Table)
	}
	d.addConflict(m, &m.Bindings, stem+"_")
}

// owner finds a child table's reference to the main record.
func (d *deriver) owner(child *Table, at, given word) *Reference {
	var owners []*Reference
	for _, r := range child.References {
		if d.main(r.Target) != nil && r.Primary == nil && (!given.given() || slices.Contains(r.Columns, child.part(given)[0])) {
			owners = append(owners, r)
		}
	}
	switch {
	case len(owners) == 0:
		cmp.Or(given, at).fail("%s does not refer to the main record of %s", cmp.Or(given, at), d.Name)
	case len(owners) > 1 && !given.given():
		at.fail("%s refers to the main record by both %s and %s; name one as `owner`", at, owners[0].Name, owners[1].Name)
	}
	return owners[0]
}

// addPrimaries gives a child a flag for each pointer of the main record that can name it.
func (d *deriver) addPrimaries(m *Mapping, names named[word]) {
	var primaries []*Primary
	for _, main := range d.Main {
		for _, p := range main.Table.Primaries {
			if p.Owner == m.Owner {
				primaries = append(primaries, p)
			}
		}
	}
	pointer := func(p *Primary) string { return p.Column.Name }
	given := map[*Primary]word{}
	for _, e := range names {
		p := byName(primaries, e.name.text, pointer)
		if p == nil {
			e.name.fail("%s is not a primary among %s%s", e.name, m.Table.Name, suggest.Hint(e.name.text, namesOf(primaries, pointer)))
		}
		given[p] = e.spec
	}
	for _, p := range primaries {
		flag := Field{Role: RolePrimary, Type: value.Type{Kind: value.KindFlag}, Base: p.Column, Mapping: m}
		flag.Name = prefixed(d.prefixes[p.Column.Table], withoutID(p.Column.Name))
		m.Primaries = append(m.Primaries, PrimaryFlag{p, d.addField(flag, given[p])})
	}
}

func (d *deriver) field(name word) *Field {
	f := d.Field(name.text)
	if f == nil {
		name.fail("%s has no field %s%s", d.Name, name, suggest.Hint(name.text, FieldNames(d.Fields)))
	}
	return f
}

func (d *deriver) findByField(name word) *Field {
	f := d.field(name)
	if f.Mapping.Owner != nil {
		name.fail("%s belongs to a child, so it cannot find the main record", name)
	}
	return f
}

// markRequired marks the fields without which no row can succeed as a new main record, or,
// where there can be none, find its record.
func (d *deriver) markRequired() {
	if d.UpdateOnly && d.FindBy != nil {
		for _, f := range d.FindBy {
			f.Required = true
		}
		return
	}
	for _, m := range d.Main {
		m.require(m.Defaults)
	}
}

func (b *Bindings) require(defaults map[*Column]value.Value) {
	needed := func(c *Column) bool {
		return c.Required && c.Default == value.Null && !c.Filled && c.Derive == nil && defaults[c] == value.Null
	}
	for _, v := range b.Values {
		c := v.Column
		emptyText := c.Table.Adopted && c.Type.Kind == value.KindText && !c.InKey() && !slices.Contains(c.Table.ID, c) && c.Picklist == nil
		v.Field.Required = v.Field.Required || needed(c) && !emptyText
	}
	for _, link := range b.Links {
		if !slices.ContainsFunc(link.Reference.Columns, needed) {
			continue
		}
		link.require(nil)
		if len(link.Values)+len(link.Links) == 0 {
			link.ID.Required = true
		} else if len(link.Values) == 1 && link.Links == nil && link.ID == nil && !link.Reference.Columns[0].InKey() {
			// A key that may be NULL names nothing when it is.
			link.Values[0].Field.Required = true
		}
	}
}

// addAliases gives fields the aliases of the file, and then the derived ones that no other
// field has or wants.
func (d *deriver) addAliases(given named[words]) {
	for _, e := range given {
		f := d.field(e.name)
		for _, alias := range e.spec {
			if d.taken.has(alias.text) {
				alias.fail("%s already has a column or alias %s", d.Name, alias)
			}
			d.taken.add(alias.text)
			f.Aliases = append(f.Aliases, alias.text)
		}
	}
	wantedBy := map[string]*Field{}
	for _, o := range d.offers {
		folded := suggest.Fold(o.alias)
		if other := wantedBy[folded]; other != nil && other != o.field {
			d.taken.add(o.alias)
		}
		wantedBy[folded] = o.field
	}
	for _, o := range d.offers {
		if !d.taken.has(o.alias) {
			d.taken.add(o.alias)
			o.field.Aliases = append(o.field.Aliases, o.alias)
		}
	}
}
