package copier

import (
	"fmt"
	"slices"

	"eim/internal/engine/exporter"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/suggest"
	"eim/internal/value"
)

// load is what a copy takes to one interface table.
type load struct {
	iface *model.Interface
	// chosen is set when the user asked for the table: for all its records, or for those that
	// matches holds for. They come with their children.
	chosen  bool
	matches job.SQL
	// parents lists further records, which come only because others refer to them.
	parents []value.Row
	// considered holds the ids that need not be looked for again.
	considered map[string]bool

	// mappings are the destinations that the copy fills, and fields what the source has of them.
	mappings []*model.Mapping
	fields   []*model.Field
}

func (l *load) whole() bool { return l.chosen && l.matches == nil }

// holds reports whether a table is one of the main record's.
func holds(iface *model.Interface, t *model.Table) bool {
	return !iface.KeyOnly && slices.ContainsFunc(iface.Main, func(m *model.Mapping) bool { return m.Table == t })
}

// newLoad checks that the source fits an interface table.
func (p *Plan) newLoad(iface *model.Interface, chosen bool) (*load, error) {
	l := &load{iface: iface, chosen: chosen, considered: map[string]bool{}, mappings: slices.Clone(iface.Main)}
	for _, t := range iface.Excludes {
		if err := p.mirror.need(t); err != nil {
			return nil, err
		}
	}
	for _, child := range iface.Children {
		if chosen && p.copies(child.Table) {
			l.mappings = append(l.mappings, child)
		}
	}
	var fields []*model.Field
	for _, m := range l.mappings {
		if err := p.check(m); err != nil {
			return nil, err
		}
		fields = append(fields, exporter.FieldsOf(m, p.takes)...)
	}
	l.fields = slices.DeleteFunc(slices.Clone(iface.Fields), func(f *model.Field) bool { return !slices.Contains(fields, f) })
	p.loads = append(p.loads, l)
	return l, nil
}

// copies reports whether the source has a table that is to be copied if it is asked for.
func (p *Plan) copies(t *model.Table) bool {
	theirs := p.mirror.tables[t]
	return theirs != nil && !p.ignoredTables[theirs]
}

func (p *Plan) takes(c *model.Column) bool {
	return p.mirror.has(c) && !p.ignoredColumns[p.mirror.columns[c]]
}

// check fails if a copy of one destination would lose a column, or mistake a record.
func (p *Plan) check(m *model.Mapping) error {
	needed := m.Table.Key
	if m.Owner != nil {
		needed = slices.Concat(needed, m.Owner.Columns)
	}
	if err := p.mirror.need(m.Table, needed...); err != nil {
		return err
	}
	for _, theirs := range p.mirror.tables[m.Table].Columns {
		kept := p.mirror.columns[m.Table.Column(theirs.Name)] == theirs
		if !kept && !theirs.System && !theirs.Computed && !p.ignoredColumns[theirs] {
			return fmt.Errorf("the target has no column %[1]s; add it, or leave it out with --ignore %[1]s%[2]s",
				theirs, suggest.Hint(theirs.Name, model.Names(m.Table.Columns)))
		}
	}
	if err := p.checkIDs(m.Table); err != nil {
		return err
	}
	for _, link := range p.links(m) {
		if err := p.mirror.needLink(link); err != nil {
			return err
		}
		if t := link.Table; len(t.Key) == 0 && t.IDSource != model.IDSupplied {
			return fmt.Errorf("%s refers to %s, whose records have no user key and get new ids in the target; give it a key", m.Table.Name, t.Name)
		}
	}
	return nil
}

// links lists the references of a destination that the copy carries.
func (p *Plan) links(m *model.Mapping) []*model.Link {
	return slices.DeleteFunc(slices.Clone(m.Links), func(l *model.Link) bool { return !p.takes(l.Reference.Columns[0]) })
}

// mainFields keeps the fields of the main record, which are all that a parent comes with.
func mainFields(fields []*model.Field) []*model.Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f *model.Field) bool { return f.Mapping.Owner != nil })
}
