package exporter

import (
	"context"
	"fmt"
	"slices"

	"eim/internal/engine/lookup"
	"eim/internal/store"
	"eim/internal/value"
)

const (
	// searchCost is what finding a record's rows in an index costs, in rows read from a range.
	searchCost = 8
	// likelyChunks is the least that a scan which is still running is taken to have.
	likelyChunks = 16
)

// chunk is all that the database says of some records.
type chunk struct {
	target         fetched
	main, children []grouped
	// total counts the records of all chunks, once that is known.
	total int
	// arena holds its slices.
	arena *value.Arena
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

func (p *plan) fetchAll(ctx context.Context, from lookup.Reader, records *shelf, out chan<- *chunk) error {
	for {
		arena := p.arenas.Take()
		rows, err := records.next(arena)
		if err != nil || len(rows) == 0 {
			return err
		}
		total, known := records.size()
		parts := float64(total) / float64(len(rows))
		if !known {
			total, parts = 0, max(parts, likelyChunks)
		}
		c, err := p.fetch(ctx, lookup.Session{Reader: from, Parts: parts, Arena: arena}, rows)
		if err != nil {
			return err
		}
		c.total, c.arena = total, arena
		select {
		case out <- c:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (p *plan) fetch(ctx context.Context, s lookup.Session, records []value.Row) (c *chunk, err error) {
	c = &chunk{}
	if err := p.saveFiles(ctx, s.Reader, &p.target, records); err != nil {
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
		groups, err = p.readRange(ctx, s, part, c.target.rows)
		part.ranged = groups != nil
	}
	if err == nil && groups == nil {
		groups, err = part.index.Find(ctx, s, c.keys(part))
	}
	if err != nil {
		return g, err
	}
	rows := value.Make[value.Row](s.Arena, len(groups))[:0]
	g.starts = value.Make[int](s.Arena, len(groups)+1)
	for i, group := range groups {
		rows = append(rows, group...)
		g.starts[i+1] = len(rows)
		if len(group) > 1 {
			part.sort(rows[g.starts[i]:], c, i)
		}
	}
	if err := p.saveFiles(ctx, s.Reader, &part.table, rows); err != nil {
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

// readRange reads a part's rows for all ids from the first record's to the last's. It gives up,
// and returns nil, if they are so many that a search for each record costs less.
func (p *plan) readRange(ctx context.Context, s lookup.Session, part *part, records []value.Row) ([][]value.Row, error) {
	d, owner := p.from.Dialect(), part.index.By[0]
	q := store.Select{Table: part.rows.Table, Columns: part.rows.Columns, OrderBy: part.index.By, Indexed: true, Limit: searchCost * len(records)}
	q.Where = fmt.Sprintf("%s BETWEEN %s AND %s", d.Column(owner), d.Literal(records[0][0], owner.Type), d.Literal(records[len(records)-1][0], owner.Type))
	groups, firsts := value.Make[[]value.Row](s.Arena, len(records)), value.Make[value.Row](s.Arena, len(records))
	slab, slot := s.Arena.NewSlab(len(records), len(q.Columns)), part.rows.Slot(owner)
	at, count := 0, 0
	err := s.Reader.Select(ctx, q, func(row value.Row) error {
		for count++; at < len(records)-1 && records[at][0] < row[slot]; {
			at++
		}
		if records[at][0] == row[slot] {
			if groups[at] == nil {
				groups[at] = firsts[at : at : at+1]
			}
			groups[at] = append(groups[at], slab.Copy(row))
		}
		return nil
	})
	if count == q.Limit {
		return nil, err
	}
	return groups, err
}
