package importer

import (
	"context"
	"slices"

	"eim/internal/engine/lookup"
	"eim/internal/engine/resolve"
	"eim/internal/value"
)

// hierarchy is a reference through which no record may become its own ancestor. A new record
// can close a circle only with others of the batch. One that exists can close it through
// records that the batch never names, so when one moves, the survey reads their ancestors.
type hierarchy struct {
	link  *resolve.Link
	table int
	// byTarget finds a parent by what its children hold.
	byTarget *lookup.Index
	// newParents holds, for each record that the batch makes a parent, its own reference.
	newParents map[identity]value.Row
	// parents holds the ancestors of those, as the batch found them.
	parents map[identity]identity
}

func (im *importer) addHierarchies() {
	for _, t := range im.main {
		for _, l := range t.destination.Refs {
			if l.Moving && l.Reference.Hierarchy && l.Table == t.model() {
				im.hierarchies = append(im.hierarchies, &hierarchy{link: l, table: t.place, byTarget: l.Rows.Index(l.Reference.To)})
			}
		}
	}
}

// note takes in a row's parent, and reports whether the row moves a record that exists.
func (h *hierarchy) note(row *resolve.Row, rekeyed bool) bool {
	var stored value.Row
	if row.Found.Exists() {
		stored = row.Found.Stored[h.table]
	}
	if stored != nil && rekeyed {
		// Rows that name it by its new key cannot find it yet.
		h.reach(h.newParents, stored)
	}
	ref := row.Refs[h.link.Place]
	if ref == nil || ref.Row != nil && stored != nil && sameAt(stored, h.link.Slots, ref.Row, h.link.To) {
		return false
	}
	if ref.Row != nil {
		h.reach(h.newParents, ref.Row)
	}
	return stored != nil
}

func sameAt(a value.Row, aSlots []int, b value.Row, bSlots []int) bool {
	return slices.EqualFunc(aSlots, bSlots, func(i, j int) bool { return a[i] == b[j] })
}

// reach adds a record to those to climb from, unless it has no parent or has been passed.
func (h *hierarchy) reach(next map[identity]value.Row, record value.Row) {
	id := identityOf(h.link.Rows.ID(record))
	if _, passed := h.parents[id]; passed || next[id] != nil {
		return
	}
	up := make(value.Row, len(h.link.Slots))
	for i, slot := range h.link.Slots {
		up[i] = lookup.Canonical(h.byTarget.By[i], record[slot])
	}
	if !slices.Contains(up, value.Null) {
		next[id] = up
	}
}

// climb reads the ancestors of the new parents, one generation at a time.
func (h *hierarchy) climb(ctx context.Context, s lookup.Session) error {
	for generation := h.newParents; len(generation) > 0; {
		var children []identity
		var keys []value.Row
		for id, up := range generation {
			children, keys, h.parents[id] = append(children, id), append(keys, up), nobody
		}
		found, err := h.byTarget.Find(ctx, s, keys)
		if err != nil {
			return err
		}
		generation = map[identity]value.Row{}
		for i, matches := range found {
			if len(matches) > 0 {
				h.parents[children[i]] = identityOf(h.link.Rows.ID(matches[0]))
				h.reach(generation, matches[0])
			}
		}
	}
	return nil
}
