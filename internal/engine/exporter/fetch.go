package exporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"eim/internal/engine/lookup"
	"eim/internal/engine/scope"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

const (
	// Below fewRecords it is not worth a round trip to learn a table's size.
	fewRecords = 500
	// searchCost is what finding a record's rows in an index costs, in rows read from a range.
	searchCost = 8
)

// chunk is all that the database says of some records.
type chunk struct {
	target         fetched
	main, children []grouped
}

// fetched is some rows of one table, and what their links found.
type fetched struct {
	rows  []value.Row
	links []followed
}

// followed holds the distinct targets of a link. places has each holder's among them, or -1.
type followed struct {
	fetched
	places []int32
}

// grouped holds a part's rows, record by record. Those of record i start at starts[i].
type grouped struct {
	fetched
	starts []int
}

// scan reads the target's rows of the chosen records.
func (p *plan) scan(ctx context.Context) (*shelf, error) {
	t := p.target.rows
	q := store.Select{Table: t.Table, Columns: t.Columns}
	if d := p.from.Dialect(); p.IDs == nil {
		q.Where, q.OrderBy = scope.Search(d, p.Interface, p.Matches), order(t)
	} else {
		q.Where, q.By, q.Keys = scope.Where(d, p.Interface, p.Matches), t.Table.ID, p.IDs
	}
	records := newShelf(len(t.Columns))
	if err := p.from.Select(ctx, q, records.add); err != nil {
		return nil, errors.Join(err, records.Close())
	}
	return records, nil
}

// order lists the columns that put a table's rows in order: its id or, without one, all that
// are read and that a database can compare.
func order(t *lookup.Table) []*model.Column {
	if len(t.Table.ID) > 0 {
		return t.Table.ID
	}
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *model.Column) bool {
		return c.Type.Kind == value.KindJSON || c.Type.Kind == value.KindOther
	})
}

func (p *plan) fetchAll(ctx context.Context, records *shelf, out chan<- *chunk) error {
	if err := p.chooseRanges(ctx, records.count); err != nil {
		return err
	}
	return records.each(func(rows []value.Row) error {
		c, err := p.fetch(ctx, lookup.Session{Reader: p.from, Parts: float64(records.count) / float64(len(rows))}, rows)
		if err != nil {
			return err
		}
		select {
		case out <- c:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

// chooseRanges marks the parts that the records need much of. Only in eim's own tables is
// the owner sure to have an index, in the order in which the records come.
func (p *plan) chooseRanges(ctx context.Context, records int) error {
	if records < fewRecords || p.IDs != nil || p.target.rows.Table.Adopted {
		return nil
	}
	for _, part := range slices.Concat(p.main, p.children) {
		if t := part.rows.Table; !t.Adopted && slices.Equal(part.owner, []mainSlot{{0, 0}}) {
			size, err := p.from.Estimate(ctx, t)
			if err != nil {
				return err
			}
			part.ranged = size > 0 && size <= int64(records)*searchCost
		}
	}
	return nil
}

func (p *plan) fetch(ctx context.Context, s lookup.Session, records []value.Row) (c *chunk, err error) {
	c = &chunk{}
	if err := p.saveFiles(ctx, &p.target, records); err != nil {
		return nil, err
	}
	if c.target, err = p.complete(ctx, s, &p.target, records); err != nil {
		return nil, err
	}
	for n, part := range slices.Concat(p.main, p.children) {
		g, err := p.fetchPart(ctx, s, part, c)
		if err != nil {
			return nil, err
		}
		if n < len(p.main) {
			c.main = append(c.main, g)
		} else {
			c.children = append(c.children, g)
		}
	}
	return c, nil
}

func (p *plan) fetchPart(ctx context.Context, s lookup.Session, part *part, c *chunk) (g grouped, err error) {
	var groups [][]value.Row
	if part.ranged {
		groups, err = p.readRange(ctx, part, c.target.rows)
	} else {
		groups, err = part.index.Find(ctx, s, c.keys(part))
	}
	if err != nil {
		return g, err
	}
	rows := make([]value.Row, 0, len(groups))
	g.starts = make([]int, len(groups)+1)
	for i, group := range groups {
		rows = append(rows, group...)
		g.starts[i+1] = len(rows)
		if len(group) > 1 {
			part.sort(rows[g.starts[i]:], c, i)
		}
	}
	if err := p.saveFiles(ctx, &part.table, rows); err != nil {
		return g, err
	}
	g.fetched, err = p.complete(ctx, s, &part.table, rows)
	return g, err
}

// keys returns what each record's rows in a part hold of it.
func (c *chunk) keys(part *part) []value.Row {
	keys := value.Rows(len(c.target.rows), len(part.owner))
	for i, key := range keys {
		for n, slot := range part.owner {
			key[n] = lookup.Canonical(part.index.By[n], c.value(i, slot))
		}
		if slices.Contains(key, value.Null) {
			keys[i] = nil
		}
	}
	return keys
}

// value returns a column of a main record.
func (c *chunk) value(record int, at mainSlot) value.Value {
	if at.table == 0 {
		return c.target.rows[record][at.slot]
	}
	if g := &c.main[at.table-1]; g.starts[record] < g.starts[record+1] {
		return g.rows[g.starts[record]][at.slot]
	}
	return value.Null
}

// readRange reads a part's rows for all ids from the first record's to the last's.
func (p *plan) readRange(ctx context.Context, part *part, records []value.Row) ([][]value.Row, error) {
	d, owner := p.from.Dialect(), part.index.By[0]
	q := store.Select{Table: part.rows.Table, Columns: part.rows.Columns, Where: fmt.Sprintf("%s BETWEEN %s AND %s",
		d.Column(owner), d.Literal(records[0][0], owner.Type), d.Literal(records[len(records)-1][0], owner.Type))}
	groups, firsts := make([][]value.Row, len(records)), make([]value.Row, len(records))
	slab, slot, at := value.NewSlab(len(records), len(q.Columns)), part.rows.Slot(owner), 0
	return groups, p.from.Select(ctx, q, func(row value.Row) error {
		// Rows mostly come in the records' order.
		found := true
		if id := row[slot]; at+1 < len(records) && records[at+1][0] == id {
			at++
		} else {
			at, found = slices.BinarySearchFunc(records, id, func(record value.Row, id value.Value) int { return cmp.Compare(record[0], id) })
		}
		if found {
			if groups[at] == nil {
				groups[at] = firsts[at : at : at+1]
			}
			groups[at] = append(groups[at], slab.Copy(row))
		}
		return nil
	})
}
