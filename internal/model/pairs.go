package model

import (
	"cmp"
	"slices"

	"eim/internal/value"
)

// Partners lists the required references of an application's table to others that in turn
// require it. Neither table can have a first row without the other.
func (t *Table) Partners() (partners []*Reference) {
	for _, r := range t.References {
		if t.Adopted && r.Target != t && r.Required() && r.back() != nil {
			partners = append(partners, r)
		}
	}
	return partners
}

// back returns a required reference that leads the other way, or nil.
func (r *Reference) back() *Reference {
	others := r.Target.References
	if at := slices.IndexFunc(others, func(o *Reference) bool { return o.Target == r.Table && o.Required() }); at >= 0 {
		return others[at]
	}
	return nil
}

// addPairs gives tables that require each other an interface table that loads both: one record
// as the main one, and the other as its primary child.
func (c *compiler) addPairs(taken nameSet) {
	for _, d := range c.tables {
		partners := d.Partners()
		if len(partners) != 1 || len(partners[0].Columns) != 1 {
			continue
		}
		r, back := partners[0], partners[0].back()
		name := d.name.with(snake(d.Name) + "_WITH_" + snake(r.label()))
		if pointer := r.Columns[0]; pointer.InKey() || slices.Contains(d.ID, pointer) || taken.has("EIM_"+name.text) {
			continue
		}
		taken.add("EIM_" + name.text)
		c.deriveInterface(name.with(shorten("EIM_"+name.text)), interfaceSpec{
			Entities: words{name},
			Main:     named[mappingSpec]{{d.name.with(d.Name), mappingSpec{Omit: words{name.with(r.Name)}}}},
			Children: named[mappingSpec]{{name.with(r.Target.Name), mappingSpec{
				Prefix: snake(r.label()) + "_", Owner: name.with(back.Name), Marks: name.with(r.label() + "_CHILD"),
			}}},
		}, func(d *deriver) {
			d.addPointer(&Primary{Column: r.Columns[0], Owner: back, Value: r.To[0]})
			r.Pair, back.Pair = d.Interface, cmp.Or(back.Pair, d.Interface)
		})
	}
}

// addPointer makes a reference of the main record a primary in this interface table alone.
func (d *deriver) addPointer(p *Primary) {
	d.Pair = true
	child := d.Children[0]
	flag := Field{Name: "IS_" + snake(withoutID(p.Column.Name)), Role: RolePrimary, Type: value.Type{Kind: value.KindFlag}, Base: p.Column, Mapping: child}
	child.Primaries = append(child.Primaries, PrimaryFlag{p, d.addField(flag, word{})})
}
