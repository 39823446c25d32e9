// Package resolve turns the business keys in interface rows into base rows: the records
// that they refer to, their main records, and their children. Import, delete and merge all
// find records this way.
//
// It works on many rows at once, in rounds, each a bulk look-up: references from the
// innermost hop outwards, then main records, then children.
package resolve

import (
	"fmt"
	"maps"
	"slices"

	"eim/internal/batch"
	"eim/internal/engine/lookup"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// Resolver is a process's mappings, narrowed to the fields that its batch has.
type Resolver struct {
	Process *job.Process
	Finder  *lookup.Finder
	// Main follows the interface table's Main. Children holds those that rows can name.
	Main     []*Destination
	Target   *Destination
	Children []*Destination
	// Keys lists the keys of the main record, those that find it first and in order.
	Keys []*Key
	// Links lists the references of all destinations.
	Links []*Link

	fields []*model.Field
	// given is the number of fields that come from the batch; the rest come from the process.
	given int
	// used marks the cells that the process reads.
	used     []bool
	advisers advisers
}

// Destination is a mapping, ready for one batch.
type Destination struct {
	*model.Mapping
	Filler
	// Key is the user key or, where there is none, all that a row says.
	Key *Key

	byID *lookup.Index
	// owner is the main destination that a child refers to, and ownerTo the slots, there,
	// of what it stores.
	owner   int
	ownerTo []int
}

// New prepares a process for a batch with these fields.
func New(p *job.Process, fields []*model.Field) (*Resolver, error) {
	r := &Resolver{Process: p, Finder: &lookup.Finder{}, fields: slices.Clone(fields), given: len(fields)}
	supplied := slices.AppendSeq(slices.Collect(maps.Keys(p.Defaults)), maps.Keys(p.Fixed))
	slices.SortFunc(supplied, func(a, b *model.Field) int { return a.Index - b.Index })
	for _, f := range supplied {
		if !slices.Contains(r.fields, f) {
			r.fields = append(r.fields, f)
		}
	}
	r.used = make([]bool, len(r.fields))
	for _, m := range p.Interface.Main {
		r.Main = append(r.Main, r.destination(m))
	}
	r.Target = r.Main[p.Interface.Target.Index]
	for _, m := range p.Interface.Children {
		if r.wantsChild(m) {
			r.Children = append(r.Children, r.destination(m))
		}
	}
	return r, r.chooseKeys()
}

// wantsChild reports whether the process takes children from rows for this mapping.
func (r *Resolver) wantsChild(m *model.Mapping) bool {
	return slices.ContainsFunc(m.Table.Columns, r.Process.UsesColumn) &&
		slices.ContainsFunc(tellingFields(&m.Bindings, m.Owner), func(f *model.Field) bool { return slices.Contains(r.fields, f) })
}

// Cell returns the place of a field in a row's Cells, or -1 when no row has it.
func (r *Resolver) Cell(f *model.Field) int {
	cell := slices.Index(r.fields, f)
	if cell >= 0 {
		r.used[cell] = true
	}
	return cell
}

func (r *Resolver) destination(m *model.Mapping) *Destination {
	p := r.Process
	findBy := r.findBy()
	// Delete and merge need keys alone. So does an import that leaves a column out.
	wanted := func(c *model.Column, fields []*model.Field) bool {
		return c.InKey() || slices.ContainsFunc(fields, func(f *model.Field) bool { return slices.Contains(findBy, f) }) ||
			len(m.Table.Key) == 0 && p.Type != job.Import || p.Type == job.Import && p.UsesColumn(c)
	}
	d := &Destination{Mapping: m, Filler: r.filler(&m.Bindings, m.Owner, wanted)}
	d.defaults = m.Defaults
	for _, link := range d.Refs {
		link.Place = len(r.Links)
		r.Links = append(r.Links, link)
	}
	d.byID = d.Rows.Index(m.Table.ID)
	columns := m.Table.Key
	if m.Owner != nil {
		d.owner = slices.IndexFunc(r.Main, func(main *Destination) bool { return main.Table == m.Owner.Target })
		if d.owner < 0 {
			// The child refers to another extension of the same party, which has the same id.
			d.owner, d.ownerTo = r.Target.Index, r.Target.Rows.Slots(r.Target.Table.ID)
		} else {
			d.ownerTo = r.Main[d.owner].Rows.Slots(m.Owner.To)
		}
		if !slices.Contains(columns, m.Owner.Columns[0]) {
			columns = slices.Concat(m.Owner.Columns, columns)
		}
	}
	if len(m.Table.Key) == 0 {
		d.Key = r.contentKey(d, columns)
	} else {
		d.Key = r.key(&d.Filler, columns, &m.Bindings)
	}
	d.Key.Destination = d
	return d
}

func (r *Resolver) findBy() []*model.Field {
	if len(r.Process.FindBy) > 0 {
		return r.Process.FindBy
	}
	return r.Process.Interface.FindBy
}

// chooseKeys puts the keys of the main record in the order in which they find it.
func (r *Resolver) chooseKeys() error {
	if fields := r.findBy(); len(fields) > 0 {
		key, err := r.keyOfFields(fields)
		if err != nil {
			return err
		}
		r.Keys = append(r.Keys, key)
	}
	only := len(r.Keys) > 0
	for _, d := range r.Main {
		if len(d.Table.Key) > 0 {
			d.Key.finds = d.Finds && !only
			r.Keys = append(r.Keys, d.Key)
		}
	}
	// A row that cannot name its record, as a note cannot, is matched by its content.
	t := r.Target
	switch {
	case only:
	case !slices.ContainsFunc(r.Keys, func(k *Key) bool { return k.finds }):
		t.Key.finds = true
		r.Keys = append(r.Keys, t.Key)
	case slices.Equal(t.Table.Key, t.Table.ID) && t.Table.ID[0].Filled && r.Process.Type == job.Import:
		key := r.contentKey(t, nil)
		for _, link := range t.Refs {
			link.InKey = slices.ContainsFunc(link.Reference.Columns, (*model.Column).InKey)
			link.InContent = true
		}
		key.Destination, key.finds = t, true
		r.Keys = append(r.Keys, key)
	}
	return nil
}

func (r *Resolver) keyOfFields(fields []*model.Field) (*Key, error) {
	for _, f := range fields {
		if !slices.Contains(r.fields, f) {
			return nil, fmt.Errorf("records are to be found by %s, but the input has no such column", f.Name)
		}
	}
	for _, d := range slices.Backward(r.Main) {
		var columns []*model.Column
		for _, f := range fields {
			columns = append(columns, columnsFilledBy(&d.Bindings, f)...)
		}
		if !slices.ContainsFunc(fields, func(f *model.Field) bool { return columnsFilledBy(&d.Bindings, f) == nil }) {
			slices.SortFunc(columns, func(a, b *model.Column) int { return a.Index - b.Index })
			key := r.key(&d.Filler, slices.Compact(columns), &d.Bindings)
			key.Destination, key.finds = d, true
			return key, nil
		}
	}
	return nil, fmt.Errorf("records can be found only by columns of one of their own tables, which %v are not", model.FieldNames(fields))
}

func columnsFilledBy(b *model.Bindings, f *model.Field) []*model.Column {
	for _, v := range b.Values {
		if v.Field == f {
			return []*model.Column{v.Column}
		}
	}
	for _, link := range b.Links {
		if link.ID == f || slices.Contains(link.Fields(), f) {
			return link.Reference.Columns
		}
	}
	return nil
}

// Row is an interface row on its way to being resolved.
type Row struct {
	batch.Row
	// Cells are the row's values with the process's defaults and fixed values applied.
	Cells value.Row
	// Refs holds what each of the resolver's Links found.
	Refs []*Ref
	// Found is what Locate found of the main record.
	Found Found
	// Children holds, for each of the resolver's Children, the base rows with the row's key.
	Children [][]value.Row
	// Problems is set when the row cannot be used at all.
	Problems []job.Problem
}

// Live reports whether the row is worth resolving.
func (r *Row) Live() bool { return !r.Filtered && r.Problems == nil }

// Read reads rows from a batch. The arena may be nil.
func (r *Resolver) Read(b batch.Batch, positions []int32, arena *value.Arena) ([]Row, error) {
	read, err := b.Read(positions, arena)
	if err != nil {
		return nil, err
	}
	rows := value.Make[Row](arena, len(read))
	refs, width := value.Make[*Ref](arena, len(read)*len(r.Links)), len(r.Links)
	slab := arena.NewSlab(len(read), len(r.fields))
	for i := range read {
		row := &rows[i]
		row.Row, row.Cells, row.Refs = read[i], read[i].Values, refs[i*width:(i+1)*width]
		if len(r.Process.Defaults)+len(r.Process.Fixed) > 0 {
			row.Cells = r.supply(slab.Copy(row.Values))
		}
		for _, bad := range row.Invalid {
			_, fixed := r.Process.Fixed[bad.Field]
			if cell := slices.Index(r.fields, bad.Field); cell < 0 || r.used[cell] && !fixed {
				row.Problems = append(row.Problems, bad.Problem)
			}
		}
	}
	return rows, nil
}

func (r *Resolver) supply(cells value.Row) value.Row {
	for i, f := range r.fields {
		if fixed, ok := r.Process.Fixed[f]; ok {
			cells[i] = fixed
		} else if !cells[i].Given() {
			if fallback, ok := r.Process.Defaults[f]; ok {
				cells[i] = fallback
			}
		}
	}
	return cells
}
