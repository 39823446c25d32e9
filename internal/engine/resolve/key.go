package resolve

import (
	"context"
	"slices"

	"eim/internal/engine/lookup"
	"eim/internal/model"
	"eim/internal/value"
)

// Key is a way to find a table's rows from an interface row.
type Key struct {
	Index *lookup.Index
	// Destination is nil for the key of a reference.
	Destination *Destination
	// ByContent marks the stand-in for a user key: rows match when all their values do.
	ByContent bool
	// ConflictCell and ConflictSlot place CONFLICT_ID, where it matters, or are -1.
	ConflictCell, ConflictSlot int

	filler   *Filler
	parts    []part
	fields   []*model.Field
	finds    bool
	synonyms *synonyms
}

// part is the source of one column of a key: a cell, a reference, or else a default.
type part struct {
	column *model.Column
	slot   int
	cell   int
	link   *Link
	// to is the column's place in its reference.
	to       int
	fallback value.Value
	// owned marks a child's reference to its parent.
	owned bool
}

func (r *Resolver) key(f *Filler, columns []*model.Column, b *model.Bindings) *Key {
	table := f.Rows.Table
	k := &Key{Index: f.Rows.Index(columns), filler: f, ConflictCell: -1, ConflictSlot: -1}
	for _, c := range columns {
		p := part{column: c, slot: f.Rows.Slot(c), cell: -1, fallback: r.Default(f, c)}
		if at := slices.IndexFunc(f.Plain, func(plain Plain) bool { return plain.Column == c }); at >= 0 {
			p.cell = f.Plain[at].Cell
		}
		for _, link := range f.Refs {
			if to := slices.Index(link.Reference.Columns, c); to >= 0 && p.link == nil {
				p.link, p.to, link.InKey = link, to, true
			}
		}
		fields := fieldsFor(b, c)
		p.owned = fields == nil && c.Reference != nil && c.Default == value.Null
		k.parts, k.fields = append(k.parts, p), append(k.fields, fields...)
	}
	if table.System.Conflict != nil && len(table.Key) > 0 {
		if b.Conflict != nil {
			k.ConflictCell = r.Cell(b.Conflict)
		}
		if k.ConflictCell >= 0 || slices.ContainsFunc(r.Process.Interface.Main, func(m *model.Mapping) bool { return m.Table == table }) {
			k.ConflictSlot = f.Rows.Slot(table.System.Conflict)
		}
	}
	if s := table.Synonyms; s != nil && !r.Process.NoSynonyms && slices.Contains(columns, s.For) {
		k.synonyms = r.synonyms(k, s)
	}
	return k
}

// contentKey matches rows by every column that the process fills and that a database can
// compare, beside these.
func (r *Resolver) contentKey(d *Destination, columns []*model.Column) *Key {
	columns = slices.Clone(columns)
	for _, link := range d.Refs {
		columns = append(columns, link.Reference.Columns...)
	}
	for _, p := range d.Plain {
		if kind := p.Column.Type.Kind; kind != value.KindJSON && kind != value.KindOther && !p.Column.Filled && p.Column.Picklist == nil {
			columns = append(columns, p.Column)
		}
	}
	if len(columns) == 0 {
		columns = d.Table.ID
	}
	k := r.key(&d.Filler, columns, &d.Bindings)
	k.ByContent = true
	return k
}

// fieldsFor lists the fields that fill a column.
func fieldsFor(b *model.Bindings, c *model.Column) []*model.Field {
	for _, v := range b.Values {
		if v.Column == c {
			return []*model.Field{v.Field}
		}
	}
	for _, link := range b.Links {
		if slices.Contains(link.Reference.Columns, c) {
			return linkFields(link)
		}
	}
	return nil
}

// unresolved starts the stand-in for a reference that found nothing. The stand-in is the
// same for all who name that record, and equals no stored value.
const unresolved = "\xfd"

// build fills key from a row and the references that it resolved. What the row leaves out
// comes from stored, the record as it is, or else from the defaults. It returns the first
// part that is wanting, or nil.
func (k *Key) build(key value.Row, row *Row, refs []*Ref, stored value.Row) (wanting *part) {
	for i := range k.parts {
		p := &k.parts[i]
		var v value.Value
		switch {
		case p.cell >= 0 && Filled(row.Cells[p.cell]):
			v = row.Cells[p.cell]
		case k.ByContent && p.cell >= 0 && row.Cells[p.cell].Given() && (!p.column.Required || BlankIsText(p.column)):
			v = row.Cells[p.cell]
		case k.ByContent && p.cell >= 0 && row.Cells[p.cell] == value.Null && BlankIsText(p.column):
			v = value.Empty
		case p.link != nil && refs[p.link.Place] != nil:
			ref := refs[p.link.Place]
			if ref.Row != nil {
				v = lookup.Canonical(p.column, ref.Row[p.link.To[p.to]])
				break
			}
			v = value.Value(unresolved + value.Key(ref.Key))
			if wanting == nil {
				wanting = p
			}
		case stored != nil:
			v = lookup.Canonical(p.column, stored[p.slot])
		case p.column.Derive != nil:
			v = Derive(p.column, func(c *model.Column) value.Value { return k.filler.CellOf(row, c) })
		default:
			v = p.fallback
		}
		if v == value.Null && p.column.Required && !p.owned && wanting == nil {
			wanting = p
		}
		key[i] = v
	}
	return wanting
}

// namedBy reports whether a row gives the parts of the key that have no default.
func (k *Key) namedBy(row *Row) bool {
	named := k.ByContent
	for i := range k.parts {
		p := &k.parts[i]
		given := p.cell >= 0 && Filled(row.Cells[p.cell]) || p.link != nil && row.Refs[p.link.Place] != nil ||
			slices.ContainsFunc(p.column.Derive, func(c *model.Column) bool { return Filled(k.filler.CellOf(row, c)) })
		defaulted := p.fallback != value.Null || p.column.Default != value.Null
		if !given && p.column.Required && !defaulted && !k.ByContent {
			return false
		}
		named = named || given && (!defaulted || len(k.parts) == 1)
	}
	return named
}

// Covers reports whether a column is part of the key.
func (k *Key) Covers(c *model.Column) bool { return slices.Contains(k.Index.By, c) }

// Conflict is the CONFLICT_ID that a row gives for this key, or Null.
func (k *Key) Conflict(row *Row) value.Value {
	if k.ConflictCell < 0 || !row.Cells[k.ConflictCell].Given() {
		return value.Null
	}
	return row.Cells[k.ConflictCell]
}

// narrow keeps the matches that have this CONFLICT_ID, or all of them if it is Null.
func (k *Key) narrow(matches []value.Row, conflict value.Value) []value.Row {
	if conflict == value.Null || k.ConflictSlot < 0 {
		return matches
	}
	return slices.DeleteFunc(slices.Clone(matches), func(match value.Row) bool { return match[k.ConflictSlot] != conflict })
}

// find looks keys up, and then tries those that match nothing as synonyms.
func (k *Key) find(ctx context.Context, s lookup.Session, keys []value.Row) ([][]value.Row, error) {
	matches, err := k.Index.Find(ctx, s, keys)
	if err != nil || k.synonyms == nil {
		return matches, err
	}
	return matches, k.synonyms.find(ctx, s, keys, matches)
}

// synonyms finds records by another name. The other parts of the key must still match.
type synonyms struct {
	key *Key
	// at is the part of the key that a synonym stands in for.
	at      int
	byName  *lookup.Index
	owner   []int
	records *lookup.Index
}

func (r *Resolver) synonyms(k *Key, s *model.Synonyms) *synonyms {
	table := r.Finder.Table(s.Name.Table)
	return &synonyms{
		key: k, at: slices.Index(k.Index.By, s.For), byName: table.Index([]*model.Column{s.Name}),
		owner: table.Slots(s.Owner.Columns), records: k.Index.Table.Index(s.Owner.To),
	}
}

func (y *synonyms) find(ctx context.Context, s lookup.Session, keys []value.Row, matches [][]value.Row) error {
	names := value.Make[value.Row](s.Arena, len(keys))
	for i, key := range keys {
		if key != nil && len(matches[i]) == 0 {
			names[i] = key[y.at : y.at+1]
		}
	}
	named, err := y.byName.Find(ctx, s, names)
	if err != nil {
		return err
	}
	var owners []value.Row
	var askers []int
	for i, rows := range named {
		for _, row := range rows {
			owners, askers = append(owners, Pick(row, y.owner)), append(askers, i)
		}
	}
	records, err := y.records.Find(ctx, s, owners)
	if err != nil {
		return err
	}
	for n, i := range askers {
		for _, record := range records[n] {
			key := y.key.Index.AppendKey(nil, record)
			if key[y.at] = keys[i][y.at]; slices.Equal(key, keys[i]) {
				matches[i] = withRow(y.key.Index.Table, matches[i], record)
			}
		}
	}
	return nil
}

// withRow adds a row to matches, unless its id is among them.
func withRow(t *lookup.Table, matches []value.Row, row value.Row) []value.Row {
	if slices.ContainsFunc(matches, func(match value.Row) bool { return slices.Equal(t.ID(match), t.ID(row)) }) {
		return matches
	}
	return append(slices.Clip(matches), row)
}

// Pick returns the values in these slots of a row, or the columns in those of its layout.
func Pick[S ~[]E, E any](row S, slots []int) S {
	picked := make(S, len(slots))
	for i, slot := range slots {
		picked[i] = row[slot]
	}
	return picked
}
