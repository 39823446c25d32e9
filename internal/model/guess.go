package model

import (
	"slices"
	"strings"

	"eim/internal/suggest"
)

// Undeclared finds the adopted columns that are no reference, but have the name and the kind of
// one: artist_id beside a table artist or artists. It gives the table that each seems to refer to.
func (m *Model) Undeclared() map[*Column]*Table {
	byName := map[string]*Table{}
	for _, t := range m.Tables {
		if !t.Adopted || len(t.ID) != 1 {
			continue
		}
		name := suggest.Fold(t.LocalName())
		for _, ending := range [][2]string{{"", ""}, {"s", ""}, {"es", ""}, {"ies", "y"}} {
			if stem, ok := strings.CutSuffix(name, suggest.Fold(ending[0])); ok {
				byName[t.Schema+"."+stem+suggest.Fold(ending[1]+"id")] = t
			}
		}
	}
	found := map[*Column]*Table{}
	for _, t := range m.Tables {
		for _, c := range t.Columns {
			target := byName[t.Schema+"."+suggest.Fold(c.Name)]
			if t.Adopted && target != nil && target != t && target.ID[0].Type.Kind == c.Type.Kind && !c.Refers() {
				found[c] = target
			}
		}
	}
	return found
}

// Refers reports whether the column is part of any reference.
func (c *Column) Refers() bool {
	return slices.ContainsFunc(c.Table.References, func(r *Reference) bool { return slices.Contains(r.Columns, c) })
}
