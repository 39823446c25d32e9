package plan

import (
	"context"
	"slices"

	"eim/internal/model"
	"eim/internal/value"
)

// heirs maps what a reference holds of a row that goes to that row.
func (d *draft) heirs(r *model.Reference) map[string]*gone {
	heirs := map[string]*gone{}
	if target := d.parts[r.Target]; target != nil {
		for _, g := range target.gone {
			heirs[target.key(g.row, r.To)] = g
		}
	}
	return heirs
}

// inherited is what a reference must hold in place of values.
func inherited(r *model.Reference, heirs map[string]*gone, values value.Row) value.Row {
	if g := heirs[keyOf(r.Columns, values)]; g != nil && !hasNull(values) {
		return g.part.pick(g.heir, r.To)
	}
	return values
}

// fillBlanks gives each empty column of a survivor the value of its first loser that has one.
// The user key stays, as it names the survivor. A reference is taken whole or not at all.
func (d *draft) fillBlanks(t *part, groups []group) {
	blank := func(v value.Value) bool { return v == value.Null || v == value.Empty || v == model.NoMatch }
	for _, c := range t.Columns {
		if len(groups) == 0 || !isData(c) || c.InKey() || slices.Contains(t.ID, c) {
			continue
		}
		columns, r := []*model.Column{c}, c.Reference
		var heirs map[string]*gone
		if r != nil {
			columns, heirs = r.Columns, d.heirs(r)
		}
		for _, g := range groups {
			own := t.pick(t.current(g.keeper), columns)
			if !blank(own[slices.Index(columns, c)]) {
				continue
			}
			for _, loser := range g.losers {
				offer := t.pick(loser, columns)
				if r != nil {
					offer = inherited(r, heirs, offer)
				}
				if slices.EqualFunc(own, offer, func(have, get value.Value) bool { return !blank(get) && (blank(have) || have == get) }) {
					e := t.edit(g.keeper, g.unit)
					t.put(e.next, columns, offer)
					e.filled = append(e.filled, c)
					break
				}
			}
		}
	}
}

// untangle keeps survivors from becoming their own ancestors, through any reference of a table
// to itself.
func (d *draft) untangle(ctx context.Context, t *part, groups []group) error {
	for _, r := range t.References {
		touched := slices.ContainsFunc(t.edits, func(e *edit) bool { return t.changes(e, r.Columns) })
		if r.Target != t.Table || len(groups) == 0 || !touched {
			continue
		}
		tree := &tree{part: t, r: r, heirs: d.heirs(r), rows: map[string]value.Row{}}
		if err := d.climb(ctx, tree, groups); err != nil {
			return err
		}
		for _, g := range groups {
			if survivor := tree.rows[t.key(g.keeper, r.To)]; survivor != nil && !tree.untangle(survivor, g.unit) {
				d.block(g.unit, t, survivor, "would have a record become its own ancestor through "+names(r.Columns))
			}
		}
	}
	return nil
}

// tree is the part of a hierarchy above the records of a merge.
type tree struct {
	*part
	r     *model.Reference
	heirs map[string]*gone
	// rows holds the rows as they were read, by what a child holds of them.
	rows map[string]value.Row
}

// climb reads the groups' records and their ancestors, a level at a time.
func (d *draft) climb(ctx context.Context, t *tree, groups []group) error {
	level := newKeyList(t.ID, 2*len(groups))
	for _, g := range groups {
		level.add(t.id(g.keeper))
		for _, loser := range g.losers {
			level.add(t.id(loser))
		}
	}
	for len(level.keys) > 0 {
		var found []value.Row
		err := d.read(ctx, t.table, level, false, func(_ int, row value.Row) {
			t.rows[t.key(row, t.r.To)], found = row, append(found, row)
		})
		if err != nil {
			return err
		}
		level = newKeyList(t.r.To, 0)
		for _, row := range found {
			if parent := t.pick(row, t.r.Columns); !hasNull(parent) && t.rows[keyOf(t.r.To, parent)] == nil {
				level.add(parent)
			}
		}
	}
	return nil
}

func (t *tree) parentOf(row value.Row) (key string, has bool) {
	parent := t.pick(row, t.r.Columns)
	return keyOf(t.r.To, parent), !hasNull(parent)
}

// loop returns the last row on a way up from survivor that leads back to it, or nil.
func (t *tree) loop(survivor value.Row) value.Row {
	self, row := t.key(survivor, t.r.To), survivor
	// The bound ends a cycle further up that was there before.
	for range len(t.rows) {
		parent, has := t.parentOf(t.current(row))
		if has && parent == self {
			return row
		}
		if row = t.rows[parent]; !has || row == nil {
			break
		}
	}
	return nil
}

// untangle gives a survivor that has come under itself the parent of the loser above it. It
// reports false if the survivor would be left without a parent that it must have.
func (t *tree) untangle(survivor value.Row, unit int) bool {
	passed := map[*gone]bool{}
	for last := t.loop(survivor); last != nil; last = t.loop(survivor) {
		above, climbed := last, false
		for {
			parent, has := t.parentOf(above)
			loser := t.heirs[parent]
			if !has || loser == nil || loser.unit != unit || passed[loser] || t.rows[parent] == nil {
				break
			}
			above, climbed, passed[loser] = t.rows[parent], true, true
		}
		e := t.edit(survivor, unit)
		if climbed {
			t.put(e.next, t.r.Columns, inherited(t.r, t.heirs, t.pick(above, t.r.Columns)))
			continue
		}
		if !t.changes(e, t.r.Columns) {
			// The loop is another group's doing, or was there before.
			return true
		}
		if t.r.Required() {
			// Where every row needs a parent, the top one is its own.
			t.put(e.next, t.r.Columns, t.pick(survivor, t.r.To))
			return !t.r.Hierarchy
		}
		t.blank(e.next, t.r)
	}
	return true
}

// blank empties the optional columns of a reference.
func (t *table) blank(row value.Row, r *model.Reference) {
	for _, c := range r.Columns {
		if !c.Required {
			row[t.slot(c)] = value.Null
		}
	}
}
