package model

import (
	"cmp"
	"slices"
	"strings"

	"eim/internal/suggest"
)

// interfaceDecl is all that the files say about an interface table.
type interfaceDecl struct {
	name word
	spec interfaceSpec
}

// addInterfaces derives the interface tables that the files give, and one for each base
// table that they leave out.
func (c *compiler) addInterfaces(files []*file) {
	decls := layerInterfaces(files)
	mapped, taken := map[*Table]bool{}, nameSet{}
	for _, t := range c.Tables {
		taken.add(t.Name)
	}
	for _, d := range decls {
		if taken.has(d.name.text) {
			d.name.fail("the name %s is taken by another table", d.name)
		}
		taken.add(d.name.text)
		i := c.deriveInterface(d.name, d.resolve(decls, 0))
		for _, m := range i.Mappings() {
			mapped[m.Table] = true
		}
	}
	for _, d := range c.tables {
		if !mapped[d.Table] {
			mapped[d.Table] = true
			name := taken.unique("EIM_" + snake(d.Name))
			taken.add(name)
			c.deriveInterface(d.name.with(name), d.ownInterface())
		}
	}
	c.addPairs(taken)
}

// ownInterface describes the interface table of a base table that has none.
func (d tableDecl) ownInterface() interfaceSpec {
	spec := interfaceSpec{Description: d.Description, Entities: words{d.name.with(d.Name)}}
	for t := d.Table; ; t = t.Extends.Target {
		spec.Main = slices.Insert(spec.Main, 0, entry[mappingSpec]{name: d.name.with(t.Name)})
		if t.Extends == nil {
			return spec
		}
	}
}

// layerInterfaces lays each file's interface tables over those of the same name before it.
func layerInterfaces(files []*file) []*interfaceDecl {
	var decls []*interfaceDecl
	entities := map[string]string{}
	for _, f := range files {
		for _, e := range f.Interfaces {
			name := e.name.with(e.name.ownName())
			for _, entity := range e.spec.Entities {
				folded := suggest.Fold(entity.text)
				if other, ok := entities[folded]; ok && other != name.text {
					entity.fail("%s already names %s", entity, other)
				}
				entities[folded] = name.text
			}
			if at := slices.IndexFunc(decls, func(d *interfaceDecl) bool { return d.name.text == name.text }); at >= 0 {
				decls[at].spec = decls[at].spec.under(e.spec)
			} else {
				decls = append(decls, &interfaceDecl{name, e.spec})
			}
		}
	}
	return decls
}

// resolve lays the declaration over the one that it is like.
func (d *interfaceDecl) resolve(all []*interfaceDecl, depth int) interfaceSpec {
	like := d.spec.Like
	if !like.given() {
		return d.spec
	}
	name := func(d *interfaceDecl) string { return d.name.text }
	other := byName(all, like.text, name)
	if other == nil {
		like.fail("there is no interface table %s%s", like, suggest.Hint(like.text, namesOf(all, name)))
	}
	if depth > len(all) {
		like.fail("%s ends up being like itself", d.name)
	}
	base := other.resolve(all, depth+1)
	return interfaceSpec{Main: base.Main, Children: base.Children}.under(d.spec)
}

// under returns s with top laid over it: lists grow, and top's other settings win.
func (s interfaceSpec) under(top interfaceSpec) interfaceSpec {
	if top.FindBy == nil {
		top.FindBy = s.FindBy
	}
	return interfaceSpec{
		Description: cmp.Or(top.Description, s.Description),
		Entities:    slices.Concat(s.Entities, top.Entities),
		Like:        cmp.Or(top.Like, s.Like),
		Main:        layerMappings(s.Main, top.Main),
		Target:      cmp.Or(top.Target, s.Target),
		Children:    layerMappings(s.Children, top.Children),
		FindBy:      top.FindBy,
		UpdateOnly:  s.UpdateOnly || top.UpdateOnly,
		KeyOnly:     s.KeyOnly || top.KeyOnly,
		Excludes:    slices.Concat(s.Excludes, top.Excludes),
		Aliases:     slices.Concat(s.Aliases, top.Aliases),
	}
}

func layerMappings(base, top named[mappingSpec]) named[mappingSpec] {
	layered := slices.Clone(base)
	for _, e := range top {
		at := slices.IndexFunc(base, func(b entry[mappingSpec]) bool { return strings.EqualFold(b.name.text, e.name.text) })
		if at < 0 {
			layered = append(layered, e)
		} else {
			layered[at].spec = base[at].spec.under(e.spec)
		}
	}
	return layered
}

// under is as for an interface table. Where both name a column, the later entry counts.
func (s mappingSpec) under(top mappingSpec) mappingSpec {
	return mappingSpec{
		Prefix:    cmp.Or(top.Prefix, s.Prefix),
		Fields:    slices.Concat(s.Fields, top.Fields),
		Only:      append(slices.Clip(s.Only), top.Only...),
		Omit:      slices.Concat(s.Omit, top.Omit),
		Defaults:  slices.Concat(s.Defaults, top.Defaults),
		Finds:     cmp.Or(top.Finds, s.Finds),
		Marks:     cmp.Or(top.Marks, s.Marks),
		Owner:     cmp.Or(top.Owner, s.Owner),
		Implied:   slices.Concat(s.Implied, top.Implied),
		Primaries: slices.Concat(s.Primaries, top.Primaries),
	}
}
