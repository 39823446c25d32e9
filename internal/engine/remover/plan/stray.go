package plan

import (
	"context"
	"fmt"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// canSweep reports whether the children of this many parents can go unread. They cannot while a
// record that stays may have one of them for its primary, as plain SQL can arrange.
func (p *Planner) canSweep(ctx context.Context, child *table, parents int) (bool, error) {
	if !child.leaf {
		return false, nil
	}
	for _, r := range child.Referrers {
		if !p.live(r) {
			continue
		}
		if strays, err := p.mayStray(ctx, r, parents); err != nil || strays {
			return false, err
		}
	}
	return true, nil
}

// mayStray looks for a primary that names another parent's child, where that is cheaper than
// looking up this many keys.
func (p *Planner) mayStray(ctx context.Context, r *model.Reference, keys int) (bool, error) {
	if strays, known := p.strays[r]; known || keys < manyKeys {
		return strays || !known, nil
	}
	size, err := p.sizeOf(ctx, p.known[r.Table])
	if err != nil || size > int64(keys*p.parts*probeCost*idleScan) {
		return true, err
	}
	d, owner := p.tx.Dialect(), r.Primary.Owner
	parentKey := r.Table.ID
	if owner.Target == r.Table {
		parentKey = owner.To
	}
	own := make([]string, len(parentKey))
	for i, c := range parentKey {
		own[i] = fmt.Sprintf("c.%s = p.%s", d.Column(owner.Columns[i]), d.Column(c))
	}
	sql := fmt.Sprintf("SELECT COUNT(*) FROM %s p JOIN %s c ON c.%s = p.%s WHERE (%s) IS NOT TRUE",
		d.Table(r.Table), d.Table(r.Target), d.Column(r.To[0]), d.Column(r.Columns[0]), strings.Join(own, " AND "))
	_, err = p.tx.Query(ctx, store.Query{SQL: sql}, func(row value.Row) error {
		p.strays[r] = row[0] != "0"
		return nil
	})
	return p.strays[r], err
}
