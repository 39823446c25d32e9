package model

import (
	"hash/fnv"
	"slices"
	"strconv"

	"eim/internal/value"
)

func (c *compiler) setLists(source Source, spec *listsSpec) {
	if spec == nil {
		return
	}
	at := word{"lists", source.Name, 0}
	if c.Lists != nil {
		at.fail("an earlier file already gives `lists`")
	}
	t := c.table(at.need("table", spec.Table))
	column := func(key string, name word) *Column { return t.column(at.need(key, name)) }
	c.Lists = &Lists{
		Table: t, Type: column("type", spec.Type), Value: column("value", spec.Value), Code: column("code", spec.Code),
		Language: column("language", spec.Language), Active: column("active", spec.Active),
		DefaultLanguage: at.need("default_language", spec.DefaultLanguage).text,
	}
}

// seedPicklists makes each value a seed row of the lists' table. Its id depends on the list
// and the value alone, so it stays when a file is edited.
func (c *compiler) seedPicklists(picklists named[words]) {
	for _, list := range picklists {
		if c.Lists == nil {
			list.name.fail("the model has no `lists` to keep the picklist %s in", list.name)
		}
		for _, v := range list.spec {
			c.Lists.seed(list.name, v)
		}
	}
}

func (l *Lists) seed(list, v word) {
	hash := fnv.New64a()
	hash.Write([]byte(list.text + "\x00" + v.text))
	id := "0-" + strconv.FormatUint(hash.Sum64(), 36)
	if l.Table.hasSeed(value.Value(id)) {
		return
	}
	cell := func(c *Column, text string) entry[word] { return entry[word]{v.with(c.Name), v.with(text)} }
	tableDecl{Table: l.Table, name: v}.addSeed(named[word]{
		cell(l.Table.ID[0], id), cell(l.Type, list.text), cell(l.Value, v.text), cell(l.Code, v.text),
		cell(l.Language, l.DefaultLanguage), cell(l.Active, "Y"),
	})
}

func (t *Table) hasSeed(id value.Value) bool {
	return slices.ContainsFunc(t.Seed, func(row value.Row) bool { return row[t.ID[0].Index] == id })
}

func (d tableDecl) addSeed(cells named[word]) {
	at := d.name
	if d.Adopted {
		at.fail("%s is adopted, so eim puts no seed rows in it", d.Name)
	}
	row := slices.Repeat(value.Row{value.Unset}, len(d.Columns))
	for _, cell := range cells {
		column := d.column(cell.name)
		at, row[column.Index] = cell.name, cell.spec.valueFor(column)
	}
	id := row[d.ID[0].Index]
	if d.Extends != nil {
		row[d.Extends.Columns[0].Index] = id
	}
	for i, column := range d.Columns {
		defaulted := row[i] == value.Unset && (column.Default != value.Null || column.Filled)
		if column.Required && !row[i].Given() && !defaulted {
			at.fail("this seed row of %s lacks %s, which is required and has no default", d.Name, column.Name)
		}
	}
	if d.hasSeed(id) {
		at.fail("%s already has a seed row %s", d.Name, id)
	}
	d.Seed = append(d.Seed, row)
}
