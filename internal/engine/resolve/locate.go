package resolve

import (
	"context"
	"slices"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// Found is what is known of a row's main record before anything is written.
type Found struct {
	// By is the place, in the resolver's Keys, of the key that names the record: the first
	// that the row gives. It is -1 when the row gives none.
	By int
	// Matches lists the rows that this key finds.
	Matches []value.Row
	// Stored holds, when one record matches, its row in each main table, or nil where it has none.
	Stored []value.Row
	// Keys holds what the row would make of each of the resolver's Keys.
	Keys []value.Row
	// Taken is another of the keys, if it belongs to some other record, and Rival that record.
	Taken *Key
	Rival value.Row

	// whole has a bit for each of Keys that lacks no part.
	whole uint32
	// changes has a bit for each of Keys, other than By, that the record does not have yet.
	changes uint32
}

// Changes reports whether the nth key is new to the record, and is not the one that names it.
func (f *Found) Changes(n int) bool { return f.changes&(1<<n) != 0 }

// Rekeys reports whether any key Changes.
func (f *Found) Rekeys() bool { return f.changes != 0 }

// Whole reports whether the nth key lacks no part.
func (f *Found) Whole(n int) bool { return f.whole&(1<<n) != 0 }

// Exists reports whether the row names one record that is in the database.
func (f *Found) Exists() bool { return f.Stored != nil }

// KeyLinks lists the references that are part of the main record's keys.
func (r *Resolver) KeyLinks() []*Link {
	var links []*Link
	for _, d := range r.Main {
		for _, link := range d.Refs {
			if link.InKey || link.InContent {
				links = append(links, link)
			}
		}
	}
	return links
}

// Locate finds the main record of each live row, whose KeyLinks have been followed.
func (s *Session) Locate(ctx context.Context, rows []Row) error {
	slabs := make([]*value.Slab, len(s.Keys))
	for n, key := range s.Keys {
		slabs[n] = s.Lookup.Arena.NewSlab(len(rows), len(key.parts))
	}
	keys := value.Make[value.Row](s.Lookup.Arena, len(rows)*len(s.Keys))
	for i := range rows {
		row := &rows[i]
		row.Found = Found{By: -1}
		if !row.Live() {
			continue
		}
		row.Found.Keys = keys[i*len(s.Keys) : (i+1)*len(s.Keys)]
		for n, key := range s.Keys {
			row.Found.Keys[n] = slabs[n].Row()
			if row.Found.By < 0 && key.finds && key.namedBy(row) {
				row.Found.By = n
				s.buildKey(row, n)
			}
		}
	}
	if err := s.findRecords(ctx, rows); err != nil {
		return err
	}
	if err := s.readRecords(ctx, rows); err != nil {
		return err
	}
	return s.findRivals(ctx, rows)
}

func (r *Resolver) buildKey(row *Row, n int) {
	key, found := r.Keys[n], &row.Found
	var stored value.Row
	if found.Exists() && n != found.By {
		stored = found.Stored[key.Destination.Index]
	}
	found.whole &^= 1 << n
	if key.build(found.Keys[n], row, row.Refs, stored) == nil {
		found.whole |= 1 << n
	}
}

// Rekey builds a row's keys again, after its references have changed. The old ones, which a
// copy of the row may share, stay as they are.
func (r *Resolver) Rekey(row *Row) {
	row.Found.Keys = make([]value.Row, len(r.Keys))
	for n, key := range r.Keys {
		row.Found.Keys[n] = make(value.Row, len(key.parts))
		r.buildKey(row, n)
	}
}

func (s *Session) findRecords(ctx context.Context, rows []Row) error {
	keys := value.Make[value.Row](s.Lookup.Arena, len(rows))
	for n, key := range s.Keys {
		for i := range rows {
			if keys[i] = nil; rows[i].Found.By == n && rows[i].Found.Whole(n) {
				keys[i] = rows[i].Found.Keys[n]
			}
		}
		matches, err := key.find(ctx, s.Lookup, keys)
		if err != nil {
			return err
		}
		for i, asked := range keys {
			if asked != nil {
				rows[i].Found.Matches = key.narrow(matches[i], key.Conflict(&rows[i]))
			}
		}
	}
	return nil
}

// readRecords completes each record that was found with its rows in the other main tables.
func (s *Session) readRecords(ctx context.Context, rows []Row) error {
	width := len(s.Main)
	var stored []value.Row
	ids := value.Make[value.Row](s.Lookup.Arena, len(rows))
	for _, d := range s.Main {
		// A delete or merge has no use for a table of which the batch says nothing.
		needed := s.Process.Type == job.Import || d == s.Target || len(d.Plain)+len(d.Refs)+len(s.Children) > 0
		for i := range rows {
			found := &rows[i].Found
			ids[i] = nil
			if len(found.Matches) != 1 || s.Keys[found.By].ByContent {
				continue
			}
			if stored == nil {
				stored = value.Make[value.Row](s.Lookup.Arena, len(rows)*width)
			}
			found.Stored = stored[i*width : (i+1)*width]
			if finder := s.Keys[found.By].Destination; finder == d {
				found.Stored[d.Index] = found.Matches[0]
			} else if needed {
				ids[i] = finder.Rows.ID(found.Matches[0])
			}
		}
		matches, err := d.byID.Find(ctx, s.Lookup, ids)
		if err != nil {
			return err
		}
		for i, match := range matches {
			if len(match) > 0 {
				rows[i].Found.Stored[d.Index] = match[0]
			}
		}
	}
	return nil
}

// findRivals builds the keys that did not find the record, and looks up those that it does
// not already have.
func (s *Session) findRivals(ctx context.Context, rows []Row) error {
	keys := value.Make[value.Row](s.Lookup.Arena, len(rows))
	var current value.Row
	for n, key := range s.Keys {
		for i := range rows {
			found := &rows[i].Found
			if keys[i] = nil; found.By < 0 || found.By == n || key.ByContent {
				continue
			}
			s.buildKey(&rows[i], n)
			current = current[:0]
			if found.Exists() && found.Stored[key.Destination.Index] != nil {
				current = key.Index.AppendKey(current, found.Stored[key.Destination.Index])
			}
			if slices.Equal(current, found.Keys[n]) {
				continue
			}
			if found.changes |= 1 << n; found.Whole(n) {
				keys[i] = found.Keys[n]
			}
		}
		matches, err := key.Index.Find(ctx, s.Lookup, keys)
		if err != nil {
			return err
		}
		for i, match := range matches {
			if len(match) == 0 {
				continue
			}
			if rivals := key.narrow(match, s.ConflictOf(&rows[i], key)); len(rivals) > 0 {
				rows[i].Found.Taken, rows[i].Found.Rival = key, rivals[0]
			}
		}
	}
	return nil
}

// ConflictOf is the CONFLICT_ID that a row's record has, or would have, in a key's table.
func (r *Resolver) ConflictOf(row *Row, key *Key) value.Value {
	if stored := row.Found.Stored; stored != nil && stored[key.Destination.Index] != nil && key.ConflictSlot >= 0 {
		return stored[key.Destination.Index][key.ConflictSlot]
	}
	if given := key.Conflict(row); given != value.Null {
		return given
	}
	return model.NoConflict
}

// ID is the id of the record that a row found.
func (r *Resolver) ID(row *Row) value.Row {
	return r.Keys[row.Found.By].Destination.Rows.ID(row.Found.Matches[0])
}

// LocateChildren finds the children that rows name under main records that exist. It needs
// the children's links followed, and Locate.
func (s *Session) LocateChildren(ctx context.Context, rows []Row) error {
	width := len(s.Children)
	all := value.Make[[]value.Row](s.Lookup.Arena, len(rows)*width)
	keys := value.Make[value.Row](s.Lookup.Arena, len(rows))
	for i := range rows {
		rows[i].Children = all[i*width : (i+1)*width]
	}
	for n, d := range s.Children {
		slab := s.Lookup.Arena.NewSlab(len(rows), len(d.Key.parts))
		for i := range rows {
			row := &rows[i]
			if keys[i] = nil; !row.Found.Exists() || row.Found.Stored[d.owner] == nil || !d.NamedBy(row) {
				continue
			}
			if key := slab.Row(); d.ChildKey(key, row, row.Found.Stored) {
				keys[i] = key
			}
		}
		matches, err := d.Key.find(ctx, s.Lookup, keys)
		if err != nil {
			return err
		}
		for i := range rows {
			rows[i].Children[n] = d.Key.narrow(matches[i], d.Key.Conflict(&rows[i]))
		}
	}
	return nil
}

// ChildKey fills key for the child that a row names under a main record, given as its rows
// in the main tables. It reports whether the key lacks no part.
func (d *Destination) ChildKey(key value.Row, row *Row, main []value.Row) bool {
	wanting := d.Key.build(key, row, row.Refs, nil)
	for i, c := range d.Owner.Columns {
		key[slices.Index(d.Key.Index.By, c)] = d.OwnerValue(main, i)
	}
	return wanting == nil
}

// OwnerValue is what a child of this main record holds in the nth column of its Owner.
func (d *Destination) OwnerValue(main []value.Row, n int) value.Value {
	return main[d.owner][d.ownerTo[n]]
}
