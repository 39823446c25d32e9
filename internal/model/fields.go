package model

import (
	"slices"
	"strings"
)

// mostFields leaves room for an interface table's other columns within PostgreSQL's 1,600.
const mostFields = 1500

// prefixed names a column's field. A custom column keeps its own name everywhere.
func prefixed(prefix, column string) string {
	name := snake(column)
	if strings.HasPrefix(name, "X_") {
		return name
	}
	return strings.ToUpper(prefix) + name
}

// bind makes the fields of one destination, in the order of its table's columns.
func (d *deriver) bind(m *Mapping, spec mappingSpec, keyOnly bool) {
	given := map[*Column]words{}
	for _, e := range spec.Fields {
		column := m.Table.part(e.name)[0]
		if !m.writable(column) || len(e.spec) == 0 {
			e.name.fail("%s needs a field's name, or is a column that no field can fill", e.name)
		}
		given[column] = e.spec
	}
	parts := partsOf(m.Table, m.chooseColumns(spec, keyOnly))
	// A column keeps its name even when a reference before it would have chosen the same.
	reserved := nameSet{}
	for _, p := range parts {
		if p.reference == nil && given[p.column] == nil {
			reserved.add(prefixed(spec.Prefix, p.column.Name))
		}
	}
	meant := map[string]*Field{}
	for _, p := range parts {
		s := &speller{deriver: d, mapping: m, reserved: reserved, meant: meant, given: given[p.column]}
		if p.reference != nil {
			prefix := strings.TrimSuffix(prefixed(spec.Prefix, p.column.Name), snake(p.column.Name))
			m.Links = append(m.Links, s.link(path{stem: prefix}.through(p.reference)))
		} else {
			f := Field{Name: prefixed(spec.Prefix, p.column.Name), Type: p.column.Type, Base: p.column, Mapping: m}
			var aliases []string
			if m.Table.Adopted && m.Owner == nil {
				aliases = []string{p.column.Name}
			}
			m.Values = append(m.Values, Binding{p.column, s.next(f, aliases)})
		}
		if s.given != nil && len(s.given) != len(s.spelt) {
			s.given[0].fail("%s takes %d field names, for %s", p.column, len(s.spelt), strings.Join(s.spelt, ", "))
		}
	}
}

// writable reports whether a field may fill the column.
func (m *Mapping) writable(c *Column) bool {
	a := c.Table.Attachment
	fromFile := a != nil && (c == a.Content || c == a.Size)
	pointer := c.Reference != nil && c.Reference.Primary != nil
	owned := m.Owner != nil && slices.Contains(m.Owner.Columns, c)
	return !c.System && !c.Computed && !fromFile && !pointer && !owned
}

func (m *Mapping) chooseColumns(spec mappingSpec, keyOnly bool) []*Column {
	t := m.Table
	only, omit := slices.Clone(t.Key), []*Column(nil)
	for _, name := range spec.Only {
		only = append(only, t.part(name)...)
	}
	for _, e := range spec.Fields {
		only = append(only, t.part(e.name)...)
	}
	for _, name := range spec.Omit {
		omit = append(omit, t.part(name)...)
	}
	limited := keyOnly || spec.Only != nil
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool {
		return !m.writable(c) || slices.Contains(omit, c) || limited && !slices.Contains(only, c)
	})
}

// part is a plain column, or a reference and its first column.
type part struct {
	column    *Column
	reference *Reference
}

// partsOf groups columns into the references that lie wholly among them, and the rest.
func partsOf(t *Table, columns []*Column) []part {
	outside := func(c *Column) bool { return !slices.Contains(columns, c) }
	whole := slices.DeleteFunc(slices.Clone(t.References), func(r *Reference) bool { return slices.ContainsFunc(r.Columns, outside) })
	var parts []part
	for _, c := range columns {
		plain := true
		for _, r := range whole {
			plain = plain && !slices.Contains(r.Columns, c)
			if r.Columns[0] == c {
				parts = append(parts, part{c, r})
			}
		}
		if plain {
			parts = append(parts, part{column: c})
		}
	}
	return parts
}

// speller spells out one part of a mapping as fields.
type speller struct {
	*deriver
	mapping  *Mapping
	reserved nameSet
	// meant holds the mapping's key fields by their meanings.
	meant map[string]*Field
	// given are the names that the file has for the fields, and spelt the columns they hold.
	given words
	spelt []string
}

// next adds a field under the next given name, or else under its own and with aliases.
func (s *speller) next(f Field, aliases []string) *Field {
	s.spelt = append(s.spelt, f.Base.String())
	if at := len(s.spelt) - 1; at < len(s.given) {
		return s.addField(f, s.given[at])
	}
	if f.Role != RoleValue && s.reserved.has(f.Name) {
		f.Name += "_REF"
	}
	added := s.addField(f, word{})
	for _, alias := range aliases {
		s.offers = append(s.offers, offer{alias, added})
	}
	return added
}

// link spells out the user key of the table at the end of a path.
func (s *speller) link(p path) *Link {
	r := p.hops[len(p.hops)-1]
	link := &Link{Bindings: Bindings{Table: r.Target}, Reference: r}
	for _, key := range partsOf(r.Target, r.Target.Key) {
		if key.reference == nil {
			link.Values = append(link.Values, Binding{key.column, s.keyField(p, key.column, RoleReference)})
		} else if !slices.Contains(p.hops, key.reference) {
			link.Links = append(link.Links, s.link(p.through(key.reference)))
		}
	}
	switch first := link.firstKeyField(); {
	case first == "" && len(r.To) == 1 && slices.Equal(r.To, r.Target.ID):
		link.ID = s.keyField(p, r.To[0], RoleID)
	case first == "":
		for _, c := range r.To {
			link.Values = append(link.Values, Binding{c, s.keyField(p, c, RoleReference)})
		}
	case len(p.hops) == 1 && r.Target.hasNaturalID() && slices.Equal(r.To, r.Target.ID):
		link.ID = s.keyField(p, r.To[0], RoleID)
	case r.Target.IDSuffix[1] != "":
		id := r.Target.ID[0]
		link.ID = s.addSibling(Field{Name: idName(first, r.Target.IDSuffix), Role: RoleID, Type: id.Type, Base: id, Mapping: s.mapping})
	}
	// Keys become equal when a merge or a delete changes a reference in them.
	if slices.ContainsFunc(link.Links, func(l *Link) bool { return !l.Reference.Default().Given() }) {
		s.addConflict(s.mapping, &link.Bindings, link.firstKeyField()+"_")
	}
	return link
}

// hasNaturalID reports whether people know the table's records by an id, such as a country's
// code, as well as by their key.
func (t *Table) hasNaturalID() bool {
	id := t.ID[0]
	return t.IDSource == IDSupplied && len(t.ID) == 1 && id.Reference == nil && !id.InKey() && !id.Filled
}

func (s *speller) keyField(p path, c *Column, role Role) *Field {
	name, aliases := p.keyField(c)
	f := s.meant[p.meaning(c)]
	if f == nil || s.given != nil {
		f = s.next(Field{Name: name, Role: role, Type: c.Type, Base: c, Mapping: s.mapping}, aliases)
		s.meant[p.meaning(c)] = f
		return f
	}
	f.Common = true
	for _, alias := range append(aliases, name) {
		s.offers = append(s.offers, offer{alias, f})
	}
	return f
}

// firstKeyField returns the name of the first field that holds part of the user key, or "".
func (b *Bindings) firstKeyField() string {
	for _, c := range b.Table.Key {
		for _, v := range b.Values {
			if v.Column == c {
				return v.Field.Name
			}
		}
		for _, link := range b.Links {
			if link.Reference.Columns[0] == c {
				return append(link.Fields(), link.ID)[0].Name
			}
		}
	}
	return ""
}

// addConflict adds the field for CONFLICT_ID, unless the table's keys cannot become equal.
// Those of a pure link table cannot: its equal rows become one.
func (d *deriver) addConflict(m *Mapping, b *Bindings, prefix string) {
	t, c := b.Table, b.Table.System.Conflict
	if c != nil && t.Key != nil && slices.ContainsFunc(t.Columns, func(c *Column) bool { return !c.System && c.Reference == nil }) {
		b.Conflict = d.addSibling(Field{Name: prefix + c.Name, Role: RoleConflict, Type: c.Type, Base: c, Mapping: m})
	}
}

// addSibling adds a field that is named after another, and so is shared when that one is.
func (d *deriver) addSibling(f Field) *Field {
	for _, other := range d.Fields {
		if other.Name == f.Name && other.Role == f.Role && other.Base == f.Base {
			return other
		}
	}
	return d.addField(f, word{})
}

// addField adds f. A given name may share an earlier field; f's own name is made unique.
func (d *deriver) addField(f Field, given word) *Field {
	if given.given() {
		if f.Name = given.ownName(); d.taken.has(f.Name) {
			return d.share(f, given)
		}
	} else if d.taken.has(f.Name) {
		f.Name = shortName(f.Mapping.Table) + "_" + f.Name
	}
	if len(d.Fields) == mostFields {
		d.at.fail("%s would have more than %d columns; `omit` some, or shorten the keys that it refers to", d.Name, mostFields)
	}
	f.Name, f.Index = d.taken.unique(f.Name), len(d.Fields)
	d.taken.add(f.Name)
	d.Fields = append(d.Fields, &f)
	return &f
}

func (d *deriver) share(f Field, name word) *Field {
	shared := d.Field(f.Name)
	if shared == nil {
		name.fail("%s is one of an interface table's own columns; choose another name", name)
	}
	if shared.Type != f.Type {
		name.fail("%s cannot hold both %s, which is %s, and %s, which is %s", name, shared.Base, shared.Type, f.Base, f.Type)
	}
	return shared
}
