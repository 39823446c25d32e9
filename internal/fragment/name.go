package fragment

import (
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
)

// source is a table that a query reads or a statement writes.
type source struct {
	// name is what the user calls it, and alias what the database is told. A fresh alias
	// keeps it apart from any name that the engine gives a condition's own tables.
	name, alias token
	// table is nil when the model does not have it, and its columns are then unknown.
	table *model.Table
}

// byName finds an item by its exact name, or else in any case.
func byName[T any](items []T, want string, name func(T) string) (found T, ok bool) {
	at := slices.IndexFunc(items, func(item T) bool { return name(item) == want })
	if at < 0 {
		at = slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(name(item), want) })
	}
	if at < 0 {
		return found, false
	}
	return items[at], true
}

func tableName(t *model.Table) string { return t.Name }

func (s Scope) baseTables() []*model.Table {
	if s.Model == nil {
		return nil
	}
	return s.Model.Tables
}

func (s Scope) interfaceTables() (tables []*model.Table) {
	if s.Model != nil {
		for _, iface := range s.Model.Interfaces {
			tables = append(tables, iface.Staging.Table)
		}
	}
	return tables
}

// table finds the table that a path names in the model, or returns nil. Siebel's usual owners
// stand for the model's schema.
func (s Scope) table(path []token) *model.Table {
	name := path[len(path)-1].text
	tables := slices.Concat(s.baseTables(), s.interfaceTables())
	if len(path) > 1 {
		owner := path[len(path)-2].text
		if t, ok := byName(tables, owner+"."+name, tableName); ok {
			return t
		}
		if !slices.Contains([]string{"SIEBEL", "DBO", strings.ToUpper(s.Owner)}, strings.ToUpper(owner)) {
			return nil
		}
	}
	t, _ := byName(tables, name, tableName)
	return t
}

func (s Scope) extra(t *model.Table) []store.ColumnInfo {
	if s.Extra == nil || !slices.Contains(s.interfaceTables(), t) {
		return nil
	}
	return s.Extra(t)
}

// member finds a column of a table and returns its bare name. The column is nil for one that
// users added.
func (s Scope) member(t *model.Table, name string) (n node, c *model.Column, ok bool) {
	if c, ok := byName(t.Columns, name, func(c *model.Column) string { return c.Name }); ok {
		return written(c.Type.Kind, func(w *writer) string { return w.dialect.Column(c) }), c, true
	}
	extra, ok := byName(s.extra(t), name, func(c store.ColumnInfo) string { return c.Name })
	n = named(token{tokenQuoted, extra.Name})
	n.kind = extra.Type.Kind
	return n, nil, ok
}

func tableNode(t *model.Table) node {
	return written(unknown, func(w *writer) string { return w.dialect.Table(t) })
}

// source resolves a table's name, and returns the SQL that names it.
func (p *parser) source(path []token) (source, node) {
	s := source{name: path[len(path)-1], table: p.scope.table(path)}
	if s.table == nil && len(path) > 2 {
		return s, p.fail("the name of the table %s has three parts; write TABLE or SCHEMA.TABLE", s.name)
	}
	if s.table == nil {
		return s, named(path...)
	}
	return s, tableNode(s.table)
}

// enter adds a source to the innermost query, under the alias that may follow it.
func (p *parser) enter(s source, table node) node {
	if p.accept("AS") || p.seesName() {
		s.name = p.name()
	}
	if s.alias = s.name; s.table != nil || s.name.kind == tokenEnd {
		p.aliases++
		s.alias = token{tokenWord, fmt.Sprint("eim_source", p.aliases)}
	}
	frame := &p.frames[len(p.frames)-1]
	if *frame = append(*frame, s); len(*frame) > MaxDepth {
		p.fail("a query can read at most %d tables", MaxDepth)
	}
	return clause("@1 AS @2", table, named(s.alias))
}

func (p *parser) column(path []token) node {
	name, qualifier := path[len(path)-1], ""
	if len(path) > 1 {
		qualifier = path[len(path)-2].text
	}
	n, ok := p.find(qualifier, name, true)
	switch {
	case ok:
		return n
	case qualifier != "" && len(p.visible(qualifier)) == 0:
		return p.fail("%s is not one of the tables here (%s); reach another with a subquery", qualifier, tableNames(p.visible("")))
	case name.kind == tokenQuoted:
		return p.fail("there is no column %q; text goes in single quotes%s", name.text, p.hint(name.text, p.visible(qualifier)))
	}
	return p.noColumn(name.text, p.visible(qualifier))
}

func (p *parser) noColumn(name string, tables []*model.Table) node {
	if len(tables) == 0 {
		return p.fail("there is no table here to hold the column %s", name)
	}
	return p.fail("there is no column %s in %s%s", name, tableNames(tables), p.hint(name, tables))
}

func matches(qualifier, name string) bool {
	return qualifier == "" || strings.EqualFold(qualifier, name)
}

// find resolves a column from the innermost query outwards. With guess, a table whose columns
// are unknown is taken to have it.
func (p *parser) find(qualifier string, name token, guess bool) (node, bool) {
	for _, frame := range slices.Backward(p.frames) {
		var found []node
		var unlisted []source
		for _, s := range frame {
			if !matches(qualifier, s.name.text) {
				continue
			}
			if s.table == nil {
				unlisted = append(unlisted, s)
			} else if n, _, ok := p.scope.member(s.table, name.text); ok {
				found = append(found, spell(n.kind, "@1.@2", named(s.alias), n))
			}
		}
		switch {
		case len(found) > 1:
			return p.fail("several tables have a column %s; put one's name and a dot before it", name.text), true
		case len(found) == 1:
			return found[0], true
		case guess && len(unlisted) == 1 && unlisted[0].alias.kind != tokenEnd:
			// Left bare, a name that this table lacks would reach the outer one, and match every row.
			return named(unlisted[0].alias, name), true
		case guess && unlisted != nil:
			return named(name), true
		}
	}
	if p.scope.Model == nil {
		return named(name), guess
	}
	return p.findOwn(qualifier, name.text)
}

func (p *parser) findOwn(qualifier, name string) (node, bool) {
	for _, t := range p.scope.Tables {
		if n, c, ok := p.scope.member(t, name); ok && matches(qualifier, t.LocalName()) {
			if c == nil {
				return spell(n.kind, "@1.@2", tableNode(t), n), true
			}
			return p.own(c), true
		}
	}
	if f, ok := byName(p.plainFields(), name, func(f *model.Field) string { return f.Name }); ok && qualifier == "" {
		return p.own(f.Base), true
	}
	return node{}, false
}

func (p *parser) own(c *model.Column) node {
	if !slices.Contains(p.columns, c) {
		p.columns = append(p.columns, c)
	}
	return written(c.Type.Kind, func(w *writer) string { return w.column(c) })
}

func (p *parser) plainFields() []*model.Field {
	return slices.DeleteFunc(slices.Clone(p.scope.Fields), func(f *model.Field) bool {
		return f.Role != model.RoleValue || f.Base == nil || !slices.Contains(p.scope.Tables, f.Base.Table)
	})
}

// visible lists the model's tables that a column with this qualifier could be in.
func (p *parser) visible(qualifier string) (tables []*model.Table) {
	for _, frame := range slices.Backward(p.frames) {
		for _, s := range frame {
			if s.table != nil && matches(qualifier, s.name.text) {
				tables = append(tables, s.table)
			}
		}
	}
	for _, t := range p.scope.Tables {
		if matches(qualifier, t.LocalName()) {
			tables = append(tables, t)
		}
	}
	return tables
}

func tableNames(tables []*model.Table) string {
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = t.Name
	}
	return strings.Join(slices.Compact(names), " or ")
}

func (p *parser) hint(name string, tables []*model.Table) string {
	var names []string
	for _, t := range tables {
		names = append(names, model.Names(t.Columns)...)
		for _, extra := range p.scope.extra(t) {
			names = append(names, extra.Name)
		}
	}
	return suggest.Hint(name, append(names, model.FieldNames(p.plainFields())...))
}

// target reads the name of a column that a statement fills.
func (p *parser) target(t *model.Table) node {
	path := p.path()
	name := path[len(path)-1]
	if t == nil {
		return named(name)
	}
	if n, _, ok := p.scope.member(t, name.text); ok {
		return n
	}
	return p.noColumn(name.text, []*model.Table{t})
}
