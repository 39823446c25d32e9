package model

import "slices"

// deleteRuleNames are in the order of the rules' values.
var deleteRuleNames = []string{"clear", "cascade", "restrict", "set_default"}

// String is the rule's name in a model file.
func (r DeleteRule) String() string { return deleteRuleNames[r] }

func (c *compiler) addReferences() {
	for _, d := range c.tables {
		if parent := d.spec.Extends; parent.given() {
			c.extend(d.Table, parent)
		}
	}
	for _, d := range c.columns {
		if s := d.spec; s.Ref.given() {
			c.addReference(d.Table, d.name.with(d.Name), referenceSpec{
				Columns: words{d.name}, Table: s.Ref, OnDelete: s.OnDelete, Hierarchy: s.Hierarchy,
			})
		} else if s.Primary.given() || s.OnDelete.given() || s.Hierarchy {
			d.name.need("ref", s.Ref)
		}
	}
	for _, d := range c.tables {
		for _, r := range d.spec.References {
			c.addReference(d.Table, r.name, r.spec)
		}
	}
	c.inheritTypes()
}

func (c *compiler) extend(t *Table, parent word) {
	if target := c.table(parent); target.Adopted || target.Root() == t {
		parent.fail("%s cannot extend %s, which is adopted or extends it", t.Name, parent)
	}
	column := parent.with(parentColumn)
	t.Extends = c.addReference(t, column, referenceSpec{Columns: words{column}, Table: parent})
}

func (c *compiler) addReference(t *Table, name word, spec referenceSpec) *Reference {
	target := c.table(name.need("table", spec.Table))
	r := &Reference{Name: name.text, Table: t, Columns: t.columns(spec.Columns), Target: target, To: target.ID, Hierarchy: spec.Hierarchy}
	if len(spec.To) > 0 {
		r.To = target.columns(spec.To)
	}
	if len(r.Columns) != len(r.To) {
		name.fail("%s needs one column for each of %s's %v; list them under `references`", name, target.Name, Names(r.To))
	}
	if r.Hierarchy && target != t {
		name.fail("%s is a hierarchy, so it must refer to %s itself", name, t.Name)
	}
	r.OnDelete, r.Sets = deleteRule(r, spec.OnDelete), r.Columns
	if len(spec.Sets) > 0 {
		r.Sets = t.columns(spec.Sets)
	}
	if slices.ContainsFunc(r.Sets, func(c *Column) bool { return !slices.Contains(r.Columns, c) }) {
		name.fail("`sets` must name some of the `columns` of %s", name)
	}
	for _, column := range r.Columns {
		if column.Reference == nil {
			column.Reference = r
		}
	}
	t.References = append(t.References, r)
	target.Referrers = append(target.Referrers, r)
	return r
}

func deleteRule(r *Reference, name word) DeleteRule {
	if !name.given() {
		if r.Required() {
			return Cascade
		}
		return Clear
	}
	at := slices.IndexFunc(deleteRuleNames, func(rule string) bool { return sameName(rule, name.text) })
	if at < 0 {
		name.fail("unknown delete rule %s%s", name, hintOrList(name.text, deleteRuleNames))
	}
	rule := DeleteRule(at)
	if rule == Clear && r.Required() && !r.Table.Adopted {
		name.fail("%s is required, so a delete cannot clear it", r.Name)
	}
	return rule
}

// inheritTypes gives each column without a type that of the column it refers to.
func (c *compiler) inheritTypes() {
	untyped := map[*Column]bool{}
	for _, d := range c.columns {
		if !d.spec.Type.given() {
			untyped[d.Column] = true
		}
	}
	for _, d := range c.columns {
		source := d.Column
		for hops := 0; untyped[source]; hops++ {
			r := source.Reference
			if r == nil || hops > len(untyped) {
				d.name.fail("%s needs a `type`", d.name)
			}
			source = r.To[slices.Index(r.Columns, source)]
		}
		d.Type = source.Type
	}
}

// referenceTo finds TABLE.COLUMN, which must refer to the records of t.
func (c *compiler) referenceTo(t *Table, name word) *Reference {
	r := c.qualifiedColumn(name).Reference
	if r == nil || r.Target.Root() != t.Root() {
		name.fail("%s does not refer to %s", name, t.Name)
	}
	return r
}

func (c *compiler) addPrimary(d columnDecl) {
	p := &Primary{Column: d.Column, Owner: c.referenceTo(d.Table, d.spec.Primary), Explicit: d.spec.Explicit}
	holds := p.Owner.Table
	p.Value = holds.ID[0]
	if via := d.spec.Via; via.given() {
		if p.Value = holds.column(via); p.Value.Reference == nil {
			via.fail("%s is not a reference", p.Value)
		}
		holds = p.Value.Reference.Target
	}
	if d.Reference.Target != holds {
		d.spec.Ref.fail("the primary %s holds ids of %s, so it must refer to that table", d.name, holds.Name)
	}
	if d.Required || d.InKey() {
		d.name.fail("the primary %s can be neither required nor part of the key", d.name)
	}
	d.Reference.Primary, d.Reference.OnDelete = p, Clear
	d.Table.Primaries = append(d.Table.Primaries, p)
}

// part returns the columns that a mapping means by a name: a reference's, or one column.
func (t *Table) part(name word) []*Column {
	if r := byName(t.References, name.text, func(r *Reference) string { return r.Name }); r != nil {
		return r.Columns
	}
	return []*Column{t.column(name)}
}
