package plan

import (
	"context"
	"slices"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// settle completes a table's edits: it parts the rows whose keys have become equal, and replaces
// those whose ids have changed.
func (d *draft) settle(ctx context.Context, t *part) error {
	if len(t.edits) == 0 {
		return nil
	}
	// Which of two rows gives way must not depend on the order in which they were read.
	slices.SortFunc(t.edits, func(a, b *edit) int { return slices.Compare(t.id(a.row), t.id(b.row)) })
	for _, key := range uniqueKeys(t.Table) {
		if d.process.Type == job.Merge || t.separates(key) {
			if err := d.separate(ctx, t, key); err != nil {
				return err
			}
		}
	}
	for _, e := range t.edits {
		if e.dropped || slices.Equal(e.row, e.next) {
			continue
		}
		if !d.process.Updates.Allows(t.Table) {
			d.block(e.unit, t, e.row, "would have a row changed, which UPDATE ROWS forbids")
		}
		if t.changes(e, t.ID) {
			d.remove(t, e.row, e.unit).heir = e.next
		}
	}
	return d.protectKeys(ctx, t)
}

// separates reports whether CONFLICT_ID is part of a key's index.
func (t *table) separates(key []*model.Column) bool {
	return t.System.Conflict != nil && slices.Equal(key, t.Key)
}

// separate finds the edits that give a row the key of another.
func (d *draft) separate(ctx context.Context, t *part, key []*model.Column) error {
	var movers []*edit
	var places []int
	list := newKeyList(key, 0)
	for _, e := range t.edits {
		if !e.dropped && t.changes(e, key) && (slices.Equal(key, t.Key) || !hasNull(t.pick(e.next, key))) {
			movers, places = append(movers, e), append(places, list.add(t.pick(e.next, key)))
		}
	}
	holders := make([][]value.Row, len(list.keys))
	err := d.read(ctx, t.table, list, false, func(place int, row value.Row) {
		if e := t.editOf[t.key(row, t.ID)]; t.goes(row) == nil && (e == nil || !t.changes(e, key)) {
			holders[place] = append(holders[place], t.current(row))
		}
	})
	unites := d.process.Type == job.Merge && isLink(t.Table) && d.process.Deletes.Allows(t.Table)
	for i, e := range movers {
		rivals, twin := holders[places[i]], -1
		if unites {
			twin = slices.IndexFunc(rivals, func(rival value.Row) bool { return t.sameData(rival, e.next) })
		}
		switch {
		case twin >= 0:
			e.dropped, d.remove(t, e.row, e.unit).heir = true, rivals[twin]
			continue
		case t.separates(key):
			at := t.slot(t.System.Conflict)
			if slices.ContainsFunc(rivals, func(rival value.Row) bool { return rival[at] == e.next[at] }) {
				e.next[at] = e.row[0]
			}
		case len(rivals) > 0:
			d.block(e.unit, t, e.row, "would have two different rows with the same "+names(key))
		}
		holders[places[i]] = append(rivals, e.next)
	}
	return err
}

func (t *table) sameData(a, b value.Row) bool {
	for at, c := range t.columns {
		if a[at] != b[at] && isData(c) && !c.Type.Equal(a[at], b[at]) {
			return false
		}
	}
	return true
}

// protectKeys blocks an edit of columns that other rows refer to, as no order of updates would
// keep that reference whole.
func (d *draft) protectKeys(ctx context.Context, t *part) error {
	for _, r := range referrersByKey(t.Table) {
		var changed []*gone
		for _, e := range t.edits {
			if t.changes(e, r.To) && t.goes(e.row) == nil {
				changed = append(changed, &gone{row: e.row, unit: e.unit})
			}
		}
		err := d.referring(ctx, r, changed, func(parent *gone, _ value.Row) {
			d.block(parent.unit, t, parent.row, "would have "+names(r.To)+" changed, to which "+r.Table.Name+" refers")
		})
		if err != nil {
			return err
		}
	}
	return nil
}
