package importer

import (
	"context"
	"slices"

	"eim/internal/engine/lookup"
	"eim/internal/model"
)

// firstLoad is how many times the rows of a table a batch must add for the table to count as empty.
const firstLoad = 20

// postponable lists the plain indexes that a first load would fill and does not need, in
// tables that eim created.
func (s *survey) postponable(ctx context.Context, r lookup.Reader) ([]model.Index, error) {
	if s.added <= s.tuning.WholeRows || s.step.Resumed {
		return nil, nil
	}
	var indexes []model.Index
	for _, t := range s.tables {
		table := t.model()
		if table.Adopted || !t.used || s.step.Writer.Reactive(table) {
			continue
		}
		rows, err := r.Estimate(ctx, table)
		if err != nil {
			return nil, err
		}
		for _, index := range table.AllIndexes() {
			c := index.Columns[0]
			filled := c.Required || slices.Contains(t.columns, c)
			if rows*firstLoad < int64(s.added) && filled && !index.Unique && !t.rows.SearchedBy(c) && !s.appends(c) {
				indexes = append(indexes, index)
			}
		}
	}
	return indexes, nil
}

// appends reports whether a column's index only grows at its end, which costs less than to build
// it: the column holds the batch's own new ids, and one writer inserts them in order.
func (s *survey) appends(c *model.Column) bool {
	r := c.Reference
	return s.lanes() == 1 && r != nil && (r == c.Table.Extends || r.Primary != nil && r.Primary.Value == r.Primary.Owner.Table.ID[0])
}
