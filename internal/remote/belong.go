package remote

import (
	"context"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// side reads the ids and references of the source or of the copy.
type side struct {
	tx store.Tx
	// columns names the source's columns as this side has them.
	columns func([]*model.Column) []*model.Column
	// isEmpty is kept for the source, which does not change. Most tables of a large model are.
	isEmpty map[*model.Table]bool
}

func (s side) read(ctx context.Context, columns, by []*model.Column, k keys, each store.Each) error {
	if len(k) == 0 {
		return nil
	}
	t := by[0].Table
	if _, known := s.isEmpty[t]; !known && s.isEmpty != nil {
		rows, err := s.tx.Estimate(ctx, t)
		if err != nil {
			return err
		}
		s.isEmpty[t] = rows == 0
	}
	if s.isEmpty[t] {
		return nil
	}
	by = s.columns(by)
	return s.tx.Select(ctx, store.Select{Table: by[0].Table, Columns: s.columns(columns), By: by, Keys: k.rows()}, each)
}

// links returns, by their ids, the rows that match. They are laid out by Column.Index, and hold
// only txnlog.LinkColumns.
func (s side) links(ctx context.Context, by []*model.Column, k keys) (map[string]value.Row, error) {
	t := by[0].Table
	columns, rows := txnlog.LinkColumns(t), map[string]value.Row{}
	return rows, s.read(ctx, columns, by, k, func(read value.Row) error {
		row := make(value.Row, len(t.Columns))
		for i, c := range columns {
			row[c.Index] = read[i]
		}
		rows[keyOf(t.ID, read)] = row
		return nil
	})
}

// claim is a row whose belonging is in question.
type claim struct {
	row     value.Row
	belongs bool
	// dependants belong if this row does.
	dependants []*claim
}

func (c *claim) grant() {
	if !c.belongs {
		c.belongs = true
		for _, dependant := range c.dependants {
			dependant.grant()
		}
	}
}

// belonging returns the ids of those of a table's rows that belong to the organization. It
// follows ties backwards, a table at a time, until it meets the organization or runs out.
func (l *limiter) belonging(ctx context.Context, table *model.Table, rows map[string]value.Row) (map[string]bool, error) {
	claims, open := map[*model.Table]map[string]*claim{}, map[*model.Table][]*claim{}
	claimOf := func(t *model.Table, id string, row value.Row) *claim {
		if claims[t] == nil {
			claims[t] = map[string]*claim{}
		}
		if claims[t][id] == nil {
			claims[t][id] = &claim{row: row, belongs: !l.limited[t] || t == l.organizations && id == keyOf(t.ID, l.organization)}
			open[t] = append(open[t], claims[t][id])
		}
		return claims[t][id]
	}
	for id, row := range rows {
		claimOf(table, id, row)
	}
	for len(open) > 0 {
		round := open
		open = map[*model.Table][]*claim{}
		for t, waiting := range round {
			for _, tie := range l.into[t] {
				waiting = slices.DeleteFunc(waiting, func(c *claim) bool { return c.belongs })
				wanted, byKey := keys{}, map[string][]*claim{}
				for _, c := range waiting {
					wanted.add(c.row, tie.to)
					key := keyIn(c.row, tie.to)
					byKey[key] = append(byKey[key], c)
				}
				found, err := l.source.links(ctx, tie.from, wanted)
				if err != nil {
					return nil, err
				}
				for id, row := range found {
					from := claimOf(tie.from[0].Table, id, row)
					for _, c := range byKey[keyIn(row, tie.from)] {
						if from.dependants = append(from.dependants, c); from.belongs {
							c.grant()
						}
					}
				}
			}
		}
	}
	belongs := make(map[string]bool, len(rows))
	for id := range rows {
		belongs[id] = claims[table][id].belongs
	}
	return belongs, nil
}
