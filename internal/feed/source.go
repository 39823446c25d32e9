package feed

import (
	"slices"

	"eim/internal/engine/exporter"
	"eim/internal/model"
)

// source is a table that a category's rows are made from, with the way back to their records:
// a row of it belongs to the rows of up whose into columns equal its from columns. One of the
// main record's tables has no up, and its from columns are the record's id.
//
// The way back is followed in the database as it is now. If it was another when the row changed,
// then some row nearer to the record has changed too, and leads there itself.
type source struct {
	table *model.Table
	// watched lists the columns in which an update matters.
	watched    []*model.Column
	from, into []*model.Column
	up         *source
	// everyRow is set where the log does not tell which rows of up a change concerns.
	everyRow bool
	// idle is set for a table that only lends the record its id, as a party does.
	idle bool
}

// tracer finds the sources of a request.
type tracer struct {
	exporter.Request
	lists *model.Lists
}

// sourcesOf lists each source before the one that it leads up to.
func sourcesOf(m *model.Model, r exporter.Request) (sources []*source) {
	t := tracer{r, m.Lists}
	main := map[*model.Table]*source{}
	for _, mapping := range r.Interface.Main {
		main[mapping.Table] = newSource(mapping.Table.ID, nil, nil)
		sources = append(sources, t.bound(main[mapping.Table], &mapping.Bindings)...)
	}
	read := r.Extra
	if r.Matches != nil {
		read = slices.Concat(read, r.Matches.Columns())
	}
	for _, mapping := range r.Interface.Children {
		if slices.ContainsFunc(r.Fields, func(f *model.Field) bool {
			return f.Mapping.Owner != nil && slices.Contains(exporter.FieldsOf(mapping, func(*model.Column) bool { return true }), f)
		}) {
			child, chosenBy := childSource(mapping, main)
			sources = append(append(sources, t.bound(child, &mapping.Bindings)...), child)
			read = slices.Concat(read, chosenBy)
		}
	}
	for _, mapping := range r.Interface.Main {
		s := main[mapping.Table]
		s.watched = append(s.watched, read...)
		s.idle = mapping != r.Interface.Target && s.table == r.Interface.Target.Table.Root() &&
			!slices.ContainsFunc(s.watched, func(c *model.Column) bool { return c.Table == s.table && !slices.Contains(s.from, c) })
		sources = append(sources, s)
	}
	for _, excluded := range r.Interface.Excludes {
		sources = append(sources, newSource(excluded.ID, nil, nil))
	}
	return sources
}

func newSource(from, into []*model.Column, up *source) *source {
	return &source{table: from[0].Table, watched: slices.Clone(from), from: from, into: into, up: up}
}

// childSource also returns the main record's columns that choose among the children.
func childSource(m *model.Mapping, main map[*model.Table]*source) (child *source, chosenBy []*model.Column) {
	child = newSource(m.Owner.Columns, m.Owner.To, main[m.Owner.Target])
	if len(m.Primaries) > 0 {
		// Only the child that the pointer names is in the row.
		primary := m.Primaries[0].Primary
		if pointer := primary.Column; slices.Equal(m.Table.ID, []*model.Column{primary.Value}) {
			child.from, child.into, child.up = m.Table.ID, []*model.Column{pointer}, main[pointer.Table]
		}
	}
	for _, flag := range m.Primaries {
		child.watched, chosenBy = append(child.watched, flag.Primary.Value), append(chosenBy, flag.Primary.Column)
	}
	for column, copied := range m.Implied {
		child.watched, chosenBy = append(child.watched, column), append(chosenBy, copied)
	}
	return child, append(chosenBy, m.Owner.To...)
}

// bound makes s watch the columns that fill the request's fields, and returns the sources beyond it.
func (t tracer) bound(s *source, b *model.Bindings) (beyond []*source) {
	for _, v := range b.Values {
		if !t.asksFor(v.Field) {
			continue
		}
		s.watched = append(s.watched, v.Column)
		if list := v.Column.Picklist; list != nil && list.Multilingual {
			display := newSource(t.lists.Table.ID, nil, s)
			display.everyRow = true
			display.watched = append(display.watched, t.lists.Code, t.lists.Type, t.lists.Value, t.lists.Language, t.lists.Active)
			beyond = append(beyond, display)
		}
	}
	if t.asksFor(b.Conflict) {
		s.watched = append(s.watched, b.Table.System.Conflict)
	}
	for _, link := range b.Links {
		r := link.Reference
		named := slices.ContainsFunc(link.Fields(), t.asksFor)
		if named || t.asksFor(link.ID) {
			s.watched = append(s.watched, r.Columns...)
		}
		if named {
			far := newSource(r.To, r.Columns, s)
			beyond = append(append(beyond, t.bound(far, &link.Bindings)...), far)
		}
	}
	return beyond
}

func (t tracer) asksFor(f *model.Field) bool { return slices.Contains(t.Fields, f) }
