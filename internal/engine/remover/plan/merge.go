package plan

import (
	"context"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// group is a merge group's rows in one of the record's tables.
type group struct {
	unit int
	// keeper is the survivor's row or, in an extension that the survivor lacks, the first loser's.
	keeper value.Row
	losers []value.Row
}

// merge drafts a merge.
func (d *draft) merge(ctx context.Context) error {
	root := d.process.Interface.Target.Table.Root()
	groups := map[*part][]group{}
	for _, t := range d.tables {
		if t.Root() != root {
			continue
		}
		var err error
		if groups[d.parts[t.Table]], err = d.removeLosers(ctx, d.parts[t.Table]); err != nil {
			return err
		}
	}
	for _, unit := range d.units {
		for i := range unit.Records {
			d.watch(&unit.Records[i])
		}
	}
	moved := map[*model.Reference]int{}
	for _, t := range d.mergeOrder(root) {
		for _, r := range t.References {
			if target := d.parts[r.Target]; target != nil && r != t.Extends {
				moved[r] = len(target.gone)
				if err := d.move(ctx, r, target.gone); err != nil {
					return err
				}
			}
		}
		if d.process.FillBlanks {
			d.fillBlanks(t, groups[t])
		}
		if err := d.untangle(ctx, t, groups[t]); err != nil {
			return err
		}
		if err := d.settle(ctx, t); err != nil {
			return err
		}
	}
	return d.checkStragglers(ctx, moved)
}

// removeLosers removes the losers' rows from one of the record's tables.
func (d *draft) removeLosers(ctx context.Context, t *part) ([]group, error) {
	sure := surelyHas(d.process.Interface.Target.Table, t.Table)
	ids := newKeyList(t.ID, 2*len(d.units))
	for unit, u := range d.units {
		if !d.isBlocked(unit) {
			ids.add(u.Survivor)
			for _, loser := range u.Records {
				ids.add(loser.ID)
			}
		}
	}
	rows := ids.keys
	if !sure || t.mustRead || d.process.FillBlanks {
		rows = make([]value.Row, len(ids.keys))
		if err := d.read(ctx, t.table, ids, t.guarded(), func(place int, row value.Row) { rows[place] = row }); err != nil {
			return nil, err
		}
		if sure && slices.ContainsFunc(rows, func(row value.Row) bool { return row == nil }) {
			return nil, store.ErrStale
		}
	}
	var groups []group
	for unit, u := range d.units {
		if d.isBlocked(unit) {
			continue
		}
		g := group{unit: unit, keeper: rows[ids.add(u.Survivor)]}
		heir := g.keeper
		for _, loser := range u.Records {
			row := rows[ids.add(loser.ID)]
			if row == nil {
				continue
			}
			if g.keeper == nil {
				g.keeper, heir = row, t.edit(row, unit).next
				t.put(heir, t.ID, u.Survivor)
				t.put(heir, t.Extends.Columns, u.Survivor)
			}
			d.remove(t, row, unit).heir, g.losers = heir, append(g.losers, row)
		}
		if g.losers != nil {
			groups = append(groups, g)
		}
	}
	return groups, nil
}

// mergeOrder puts each table after those whose rows may give way under it, and the record's
// own tables last.
func (d *draft) mergeOrder(root *model.Table) []*part {
	var order, own []*part
	seen := map[*model.Table]bool{}
	var visit func(t *model.Table)
	visit = func(t *model.Table) {
		if seen[t] || d.parts[t] == nil || d.parts[t].empty {
			return
		}
		seen[t] = true
		if t.Root() == root {
			own = append(own, d.parts[t])
			return
		}
		for _, r := range t.References {
			if canGiveWay(r.Target) {
				visit(r.Target)
			}
		}
		order = append(order, d.parts[t])
	}
	for _, t := range d.tables {
		visit(t.Table)
	}
	return append(order, own...)
}

// move points the rows that refer to parents at their heirs.
func (d *draft) move(ctx context.Context, r *model.Reference, parents []*gone) error {
	t := d.parts[r.Table]
	return d.referring(ctx, r, parents, func(parent *gone, row value.Row) {
		if t.Adopted {
			d.mentions = append(d.mentions, mention{r, row, parent})
		}
		if t.goes(row) != nil && t.editOf[t.key(row, t.ID)] == nil {
			return
		}
		heir := parent.part.pick(parent.heir, r.To)
		if hasNull(heir) {
			d.block(parent.unit, t, row, "refers to a loser by "+names(r.To)+", which the survivor lacks")
		}
		merged := r.Target.Root() == d.process.Interface.Target.Table.Root()
		if merged && namesOwnChild(r) && parent.part.key(parent.heir, r.Primary.Owner.Columns) != t.key(row, t.ID) {
			// The survivor is another parent's child, so it cannot be this one's primary.
			heir = value.Row{d.noPrimary(r.Primary.Column)}
		}
		t.put(t.edit(row, parent.unit).next, r.Columns, heir)
	})
}

// checkStragglers looks at the references to rows that gave way after the referring table had
// been settled, which only a cycle of such tables brings about.
func (d *draft) checkStragglers(ctx context.Context, moved map[*model.Reference]int) error {
	for _, t := range d.tables {
		t := d.parts[t.Table]
		for _, r := range t.References {
			count, asked := moved[r]
			if !asked {
				continue
			}
			err := d.referring(ctx, r, d.parts[r.Target].gone[count:], func(parent *gone, row value.Row) {
				d.mentions = append(d.mentions, mention{r, row, parent})
				e := t.editOf[t.key(row, t.ID)]
				if e == nil || !e.dropped && t.key(e.next, r.Columns) != parent.part.key(parent.heir, r.To) {
					d.block(parent.unit, t, row, "refers through "+names(r.Columns)+" to a row of "+r.Target.Name+" that the merge would replace")
				}
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
