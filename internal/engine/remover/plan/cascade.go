package plan

import (
	"context"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/value"
)

// sweep deletes the rows of a leaf that refer to some parents.
type sweep struct {
	reference *model.Reference
	keys      []value.Row
	// brood is the number of rows that a parent has on average.
	brood int
	// doubtful is set where the average says too little.
	doubtful bool
}

// cascade drafts a delete.
func (d *draft) cascade(ctx context.Context) error {
	before := len(d.blocked)
	for unit := range d.units {
		if d.isBlocked(unit) {
			continue
		}
		for i := range d.units[unit].Records {
			record := &d.units[unit].Records[i]
			d.removeRecord(d.parts[record.Table], record.ID, unit).named = true
			d.watch(record)
		}
	}
	for more := true; more; {
		more = false
		for _, t := range d.tables {
			if t := d.parts[t.Table]; t.followed < len(t.gone) {
				more = true
				if err := d.follow(ctx, t); err != nil {
					return err
				}
			}
		}
	}
	if len(d.blocked) > before {
		// The blocked were not followed to the end, so it is not yet known which rows stay.
		return nil
	}
	d.release()
	for _, t := range d.tables {
		for _, primary := range t.primaries {
			if err := d.releasePrimary(ctx, primary); err != nil {
				return err
			}
		}
	}
	for _, t := range d.tables {
		if err := d.settle(ctx, d.parts[t.Table]); err != nil {
			return err
		}
	}
	return nil
}

// removeRecord removes a row and those that it extends, whose other extensions then follow.
func (d *draft) removeRecord(t *part, row value.Row, unit int) *gone {
	g := d.remove(t, row, unit)
	if t.Extends != nil {
		d.removeRecord(d.parts[t.Extends.Target], t.id(row), unit)
	}
	return g
}

// follow finds what refers to the rows that have been added to those that go.
func (d *draft) follow(ctx context.Context, t *part) error {
	parents := slices.Clone(t.gone[t.followed:])
	t.followed = len(t.gone)
	if err := d.complete(ctx, t, parents); err != nil {
		return err
	}
	parents = slices.DeleteFunc(parents, func(g *gone) bool { return g.absent || d.isBlocked(g.unit) })
	for _, r := range t.Referrers {
		if !d.live(r) {
			continue
		}
		child, cascades, asked := d.parts[r.Table], rule(d.process, r) == model.Cascade, parents
		sweeps, err := d.canSweep(ctx, child.table, len(parents))
		if err != nil {
			return err
		}
		if sweeps {
			if err := d.sweep(ctx, r, parents); err != nil {
				return err
			}
			continue
		}
		if r == child.Extends {
			asked = slices.DeleteFunc(slices.Clone(parents), func(g *gone) bool { return child.goes(g.row) != nil })
		}
		err = d.referring(ctx, r, asked, func(parent *gone, row value.Row) {
			if cascades {
				d.removeRecord(child, row, parent.unit)
			}
			if !cascades || child.Adopted {
				d.mentions = append(d.mentions, mention{r, row, parent})
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) sweep(ctx context.Context, r *model.Reference, parents []*gone) error {
	parent, child := d.known[r.Target], d.known[r.Table]
	keys := make([]value.Row, 0, len(parents))
	for _, g := range parents {
		if key := parent.pick(g.row, r.To); !hasNull(key) {
			keys = append(keys, key)
		}
	}
	// Take as many parents at a time as have one step's worth of children, on average.
	for _, t := range []*table{parent, child} {
		if _, err := d.sizeOf(ctx, t); err != nil {
			return err
		}
	}
	brood := int(max(1, child.size/max(1, parent.size)))
	doubtful := len(keys) < manyKeys && child.size > int64(mostSwept(r.Table))
	for some := range slices.Chunk(keys, max(1, stepRows(r.Table)/brood)) {
		d.sweeps = append(d.sweeps, sweep{r, some, brood, doubtful})
	}
	return d.ensureIndex(ctx, r, len(keys))
}

// release deals with the rows that stay although they refer to one that goes.
func (d *draft) release() {
	// A unit may count on another to remove a row that restricts it.
	counting := map[int][]mention{}
	var failed []int
	for _, m := range d.mentions {
		g, restricts := d.parts[m.reference.Table].goes(m.row), rule(d.process, m.reference) == model.Restrict
		switch {
		case g == nil && restricts:
			d.restrict(m)
			failed = append(failed, m.parent.unit)
		case g == nil:
			d.clear(m)
		case restricts && g.named && !g.shared:
			counting[g.unit] = append(counting[g.unit], m)
		}
	}
	for i := 0; i < len(failed); i++ {
		for _, m := range counting[failed[i]] {
			d.restrict(m)
			failed = append(failed, m.parent.unit)
		}
		delete(counting, failed[i])
	}
}

func names(columns []*model.Column) string { return strings.Join(model.Names(columns), ", ") }

func (d *draft) restrict(m mention) {
	if r := m.reference; !d.isBlocked(m.parent.unit) {
		d.block(m.parent.unit, d.parts[r.Table], m.row,
			"refers to this "+r.Target.Name+" through "+names(r.Columns)+", which forbids the delete without --cascade")
	}
}

// clear empties a reference, or gives it its default. Required columns of a composite
// reference stay, as they may serve others too.
func (d *draft) clear(m mention) {
	r, t := m.reference, d.parts[m.reference.Table]
	e := t.edit(m.row, m.parent.unit)
	toDefault, sound := rule(d.process, r) == model.SetDefault, true
	for _, c := range r.Sets {
		switch {
		case r.Primary != nil:
			e.next[t.slot(c)] = d.noPrimary(c)
		case toDefault:
			e.next[t.slot(c)] = c.Default
			sound = sound && (c.Default != value.Null || !c.Required && !c.Filled)
		case !c.Required:
			e.next[t.slot(c)] = value.Null
		}
	}
	next := t.pick(e.next, r.Columns)
	defaultGoes := toDefault && slices.Equal(r.To, r.Target.ID) && m.parent.part.goes(next) != nil
	if !sound || defaultGoes || !t.changes(e, r.Columns) || t.changes(e, t.ID) {
		d.block(m.parent.unit, t, m.row, "refers to this "+r.Target.Name+" through "+names(r.Columns)+", which has no other value to take")
	}
}

func (d *draft) noPrimary(c *model.Column) value.Value {
	if d.process.MarkLostPrimary && !c.Table.Adopted && c.Type.Kind == value.KindText {
		return model.NoMatch
	}
	return value.Null
}

// releasePrimary clears the primaries whose last link to the far record goes.
func (d *draft) releasePrimary(ctx context.Context, p *model.Primary) error {
	link, parent := d.parts[p.Owner.Table], d.parts[p.Column.Table]
	if parent == nil {
		return nil
	}
	owners := newKeyList(parent.ID, 0)
	if p.Owner.Target == parent.Table {
		owners.by = p.Owner.To
	}
	pair := append(slices.Clone(p.Owner.Columns), p.Value)
	cut := map[string]*gone{}
	for _, g := range link.gone {
		if g.absent {
			continue
		}
		if owner := link.pick(g.row, p.Owner.Columns); !slices.Equal(owners.by, parent.ID) || parent.goes(owner) == nil {
			owners.add(owner)
			cut[link.key(g.row, pair)] = g
		}
	}
	var lost []value.Row
	pairs := newKeyList(pair, 0)
	err := d.read(ctx, parent.table, owners, false, func(place int, row value.Row) {
		if key := append(slices.Clone(owners.keys[place]), row[parent.slot(p.Column)]); cut[keyOf(pair, key)] != nil && parent.goes(row) == nil {
			pairs.add(key)
			lost = append(lost, row)
		}
	})
	if err != nil {
		return err
	}
	err = d.read(ctx, link.table, pairs, false, func(place int, row value.Row) {
		if link.goes(row) == nil {
			lost[place] = nil
		}
	})
	for place, row := range lost {
		if row != nil {
			parent.edit(row, cut[keyOf(pair, pairs.keys[place])].unit).next[parent.slot(p.Column)] = d.noPrimary(p.Column)
		}
	}
	return err
}
