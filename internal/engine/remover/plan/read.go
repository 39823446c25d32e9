package plan

import (
	"context"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

const (
	// Below manyKeys it is not worth a round trip to learn a table's size.
	manyKeys = 500
	// probeCost is what looking up one key costs, in rows read by a scan. A scan that returns
	// nothing passes idleScan times as many rows in the same time.
	probeCost = 2
	idleScan  = 10
)

func (p *Planner) sizeOf(ctx context.Context, t *table) (size int64, err error) {
	if t.size == 0 {
		t.size, err = p.tx.Estimate(ctx, t.Table)
	}
	return t.size, err
}

// keyList gathers distinct keys of some columns.
type keyList struct {
	by     []*model.Column
	keys   []value.Row
	places map[string]int
	// folded finds what a column's collation takes for equal although it is spelt otherwise.
	folded map[string]int
}

func newKeyList(by []*model.Column, size int) *keyList {
	return &keyList{by: by, keys: make([]value.Row, 0, size), places: make(map[string]int, size)}
}

// add returns the key's place in the list.
func (l *keyList) add(key value.Row) int {
	text := keyOf(l.by, key)
	place, known := l.places[text]
	if !known {
		place, l.places[text], l.keys = len(l.keys), len(l.keys), append(l.keys, key)
	}
	return place
}

func (l *keyList) placeOf(key value.Row, loosely bool) (place int, found bool) {
	if place, found = l.places[keyOf(l.by, key)]; found || !loosely {
		return place, found
	}
	fold := func(key value.Row) string {
		parts := make(value.Row, len(key))
		for i, v := range key {
			parts[i] = value.Value(strings.ToLower(strings.TrimRight(v.String(), " ")))
		}
		return keyOf(l.by, parts)
	}
	if l.folded == nil {
		l.folded = map[string]int{}
		for place, known := range l.keys {
			l.folded[fold(known)] = place
		}
	}
	place, found = l.folded[fold(key)]
	return place, found
}

// read gives each row that has one of the keys, and that key's place. The rows may be kept.
func (p *Planner) read(ctx context.Context, t *table, l *keyList, lock bool, each func(place int, row value.Row)) error {
	if len(l.keys) == 0 || t.empty {
		return nil
	}
	if p.blind && p.trail.leadsTo(l) {
		return errCrossed
	}
	q := store.Select{Table: t.Table, Columns: t.columns, By: l.by, Keys: l.keys, ForUpdate: lock}
	// Only the database knows how an application's text compares.
	collated := t.Adopted && slices.ContainsFunc(l.by, func(c *model.Column) bool { return c.Type.Kind != value.KindInteger })
	if len(l.keys) >= manyKeys && !lock && !collated {
		size, err := p.sizeOf(ctx, t)
		if err != nil {
			return err
		}
		if size <= int64(len(l.keys)*probeCost) {
			q.By, q.Keys = nil, nil
		}
	}
	slab := value.NewSlab(len(l.keys), len(t.columns))
	return p.tx.Select(ctx, q, func(row value.Row) error {
		if place, found := l.placeOf(t.pick(row, l.by), collated); found {
			if p.room -= weight(row); p.room < 0 {
				return ErrTooLarge
			}
			if p.blind && p.trail.has(t.ID, t.id(row)) {
				return errCrossed
			}
			each(place, slab.Copy(row))
		}
		return nil
	})
}

// unused reports whether no row holds a reference, where finding out is cheaper than looking
// up this many keys.
func (p *Planner) unused(ctx context.Context, r *model.Reference, keys int) (bool, error) {
	if used, known := p.used[r]; known || keys < manyKeys || r.Required() || r.Table.Adopted {
		return known && !used, nil
	}
	size, err := p.sizeOf(ctx, p.known[r.Table])
	if err != nil || size > int64(keys*p.parts*probeCost*idleScan) {
		return false, err
	}
	used := false
	q := store.Select{Table: r.Table, Columns: r.Columns, Where: p.tx.Dialect().Column(r.Columns[0]) + " IS NOT NULL", Limit: 1}
	err = p.tx.Select(ctx, q, func(value.Row) error {
		used = true
		return nil
	})
	if err != nil {
		// The planner outlives a plan that fails while it is made ahead.
		return false, err
	}
	p.used[r] = used
	return !used, nil
}

// referring gives each row that refers to one of parents.
func (p *Planner) referring(ctx context.Context, r *model.Reference, parents []*gone, each func(parent *gone, row value.Row)) error {
	if len(parents) == 0 || !p.live(r) {
		return nil
	}
	if unused, err := p.unused(ctx, r, len(parents)); err != nil || unused {
		return err
	}
	if err := p.ensureIndex(ctx, r, len(parents)); err != nil {
		return err
	}
	t, list := p.known[r.Table], newKeyList(r.Columns, len(parents))
	if r == t.Extends {
		list.by = t.ID
	}
	asked := make([]*gone, 0, len(parents))
	for _, parent := range parents {
		if key := p.known[r.Target].pick(parent.row, r.To); !hasNull(key) && list.add(key) == len(asked) {
			asked = append(asked, parent)
		}
	}
	return p.read(ctx, t, list, false, func(place int, row value.Row) { each(asked[place], row) })
}
