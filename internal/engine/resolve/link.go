package resolve

import (
	"context"
	"math/bits"
	"slices"

	"eim/internal/engine/lookup"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// Link is a reference, ready for one batch. Its Filler describes the target's key.
type Link struct {
	*model.Link
	Filler
	Key *Key
	// Place is the link's place among a row's Refs or, in an inner hop, among Ref.Parts.
	Place int
	// Slots places the reference's columns in the rows that hold it, and To the columns
	// that they copy in the target's rows.
	Slots, To []int
	// InKey is set when the reference is part of a key.
	InKey bool
	// InContent is set when it serves only to match the rows that do not give their id.
	InContent bool
	// Moving is set when the target's table, or that of an inner hop, is one that the batch
	// itself imports, so that the target may not be there yet.
	Moving bool

	// cells lists every cell that the link reads.
	cells  []int
	idCell int
	byID   *lookup.Index
}

// Ref is what a reference found. A nil *Ref is one that the row does not name. Rows that
// name the same record share one Ref.
type Ref struct {
	// Row is the target, if there is exactly one.
	Row value.Row
	// Key is what was looked up, and Parts what the references within it found.
	Key   value.Row
	Parts []*Ref

	matches []value.Row
	wanting *part
	byID    bool
	problem *job.Problem
}

func (r *Resolver) link(link *model.Link, holder *lookup.Table, place int) *Link {
	l := &Link{Link: link, Place: place, Slots: holder.Slots(link.Reference.Columns), idCell: -1}
	l.Filler = r.filler(&link.Bindings, nil, func(*model.Column, []*model.Field) bool { return true })
	l.To = l.Rows.Slots(link.Reference.To)
	columns := slices.DeleteFunc(slices.Clone(link.Table.Key), func(c *model.Column) bool { return fieldsFor(&link.Bindings, c) == nil })
	if len(columns) == 0 {
		columns = boundColumns(&link.Bindings)
	}
	l.Key = r.key(&l.Filler, columns, &link.Bindings)
	if link.ID != nil {
		l.idCell, l.byID = r.Cell(link.ID), l.Rows.Index(link.Reference.To)
		r.tell(&l.Filler, link.ID)
	}
	for _, f := range linkFields(link) {
		if cell := r.Cell(f); cell >= 0 {
			l.cells = append(l.cells, cell)
		}
	}
	iface := r.Process.Interface
	l.Moving = r.Process.Type == job.Import && !iface.KeyOnly &&
		(slices.ContainsFunc(iface.Main, func(m *model.Mapping) bool { return m.Table == link.Table }) ||
			slices.ContainsFunc(l.Refs, func(inner *Link) bool { return inner.Moving }))
	return l
}

func boundColumns(b *model.Bindings) []*model.Column {
	var columns []*model.Column
	for _, v := range b.Values {
		columns = append(columns, v.Column)
	}
	for _, link := range b.Links {
		columns = append(columns, link.Reference.Columns...)
	}
	return columns
}

// Session is a way to resolve one part of a batch. It is not safe for concurrent use.
type Session struct {
	*Resolver
	Lookup  lookup.Session
	Speller Speller
	// Moved makes references to the batch's own records ask the database, as they must once
	// the records that they name have been written.
	Moved bool
	// Renamed, which may be nil, holds the old keys of the records that the batch has renamed.
	Renamed *Overlay
}

// Follow resolves these links of every live row.
func (s *Session) Follow(ctx context.Context, rows []Row, links []*Link) error {
	if err := s.respell(ctx, rows); err != nil {
		return err
	}
	live := value.Make[*Row](s.Lookup.Arena, len(rows))[:0]
	for i := range rows {
		if rows[i].Live() {
			live = append(live, &rows[i])
		}
	}
	for _, link := range links {
		refs, err := s.follow(ctx, link, live)
		if err != nil {
			return err
		}
		for i, row := range live {
			row.Refs[link.Place] = refs[i]
		}
	}
	return nil
}

// follow resolves a link once for each distinct record that rows name.
func (s *Session) follow(ctx context.Context, l *Link, rows []*Row) ([]*Ref, error) {
	distinct, places := l.distinct(rows, s.Lookup.Arena)
	found := value.Make[Ref](s.Lookup.Arena, len(distinct))
	parts := value.Make[*Ref](s.Lookup.Arena, len(distinct)*len(l.Refs))
	for i := range found {
		found[i].Parts = parts[i*len(l.Refs) : (i+1)*len(l.Refs)]
	}
	for _, inner := range l.Refs {
		refs, err := s.follow(ctx, inner, distinct)
		if err != nil {
			return nil, err
		}
		for i, ref := range refs {
			found[i].Parts[inner.Place] = ref
		}
	}
	if err := s.lookUp(ctx, l, distinct, found); err != nil {
		return nil, err
	}
	refs := value.Make[*Ref](s.Lookup.Arena, len(rows))
	for i, place := range places {
		if place >= 0 {
			refs[i] = &found[place]
		}
	}
	return refs, nil
}

// distinct returns one row for each record that rows name, and each row's place among
// those, or -1.
func (l *Link) distinct(rows []*Row, arena *value.Arena) (distinct []*Row, places []int32) {
	distinct, places = value.Make[*Row](arena, len(rows))[:0], value.Make[int32](arena, len(rows))
	// seen is a hash table, at most half full, of one more than each place.
	seen := value.Make[int32](arena, 2<<bits.Len(uint(len(rows))))
	cells := make(value.Row, len(l.cells))
	for i, row := range rows {
		if !l.NamedBy(row) {
			places[i] = -1
			continue
		}
		for n, cell := range l.cells {
			cells[n] = row.Cells[cell]
		}
		at := int(value.Hash(0, cells)) & (len(seen) - 1)
		for seen[at] != 0 && !l.namesAlike(row, distinct[seen[at]-1]) {
			at = (at + 1) & (len(seen) - 1)
		}
		if seen[at] == 0 {
			distinct = append(distinct, row)
			seen[at] = int32(len(distinct))
		}
		places[i] = seen[at] - 1
	}
	return distinct, places
}

func (l *Link) namesAlike(a, b *Row) bool {
	return !slices.ContainsFunc(l.cells, func(cell int) bool { return a.Cells[cell] != b.Cells[cell] })
}

func (s *Session) lookUp(ctx context.Context, l *Link, rows []*Row, refs []Ref) error {
	arena := s.Lookup.Arena
	built, keys, ids := arena.NewSlab(len(rows), len(l.Key.parts)), value.Make[value.Row](arena, len(rows)), value.Make[value.Row](arena, len(rows))
	for i, row := range rows {
		ref := &refs[i]
		ref.Key = built.Row()
		switch ref.wanting = l.Key.build(ref.Key, row, ref.Parts, nil); {
		case ref.wanting == nil:
			keys[i] = ref.Key
		case l.idCell >= 0 && Filled(row.Cells[l.idCell]):
			ref.Key, ref.wanting, ref.byID = row.Cells[l.idCell:l.idCell+1], nil, true
			ids[i] = ref.Key
		}
	}
	session := s.Lookup
	session.Fresh = session.Fresh || s.Moved && l.Moving
	matches, err := l.Key.find(ctx, session, keys)
	if err != nil {
		return err
	}
	var byID [][]value.Row
	if l.idCell >= 0 {
		if byID, err = l.byID.Find(ctx, session, ids); err != nil {
			return err
		}
	}
	for i, row := range rows {
		ref := &refs[i]
		if ref.byID {
			ref.settle(byID[i])
		} else {
			ref.settle(l.Key.narrow(s.Renamed.addTo(matches[i], l.Key.Index, keys[i]), l.Key.Conflict(row)))
		}
	}
	return nil
}

func (ref *Ref) settle(matches []value.Row) {
	ref.matches, ref.Row = matches, nil
	if len(matches) == 1 {
		ref.Row = matches[0]
	}
}

// Missing reports whether the reference's whole key is known, or could be once an inner hop
// is found, and yet matches nothing.
func (ref *Ref) Missing() bool {
	return !ref.byID && len(ref.matches) == 0 && (ref.wanting == nil || ref.wanting.link != nil)
}

// Again resolves a reference once more, with the records that the batch is about to write.
// It returns ref itself if they change nothing.
func (l *Link) Again(row *Row, ref *Ref, pending *Overlay) *Ref {
	if ref == nil || !l.Moving || ref.byID || pending.empty() {
		return ref
	}
	again := Ref{Key: ref.Key, Parts: ref.Parts, matches: ref.matches, wanting: ref.wanting}
	moved := false
	for _, inner := range l.Refs {
		if part := inner.Again(row, ref.Parts[inner.Place], pending); part != ref.Parts[inner.Place] {
			again.Parts = slices.Clone(again.Parts)
			again.Parts[inner.Place], moved = part, true
		}
	}
	if moved {
		again.Key, again.matches = make(value.Row, len(l.Key.parts)), nil
		again.wanting = l.Key.build(again.Key, row, again.Parts, nil)
	}
	matches := l.Key.narrow(pending.addTo(again.matches, l.Key.Index, again.Key), l.Key.Conflict(row))
	if !moved && len(matches) == len(ref.matches) {
		return ref
	}
	changed := again
	changed.settle(matches)
	return &changed
}
