package exporter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/engine/lookup"
	"eim/internal/model"
	"eim/internal/value"
)

// complete follows the links of some rows of a table.
func (p *plan) complete(ctx context.Context, s lookup.Session, t *table, rows []value.Row) (f fetched, err error) {
	f = fetched{rows: rows, links: make([]followed, len(t.links))}
	for n := 0; err == nil && n < len(t.links); n++ {
		f.links[n], err = p.follow(ctx, s, t.links[n], rows)
	}
	return f, err
}

func (p *plan) follow(ctx context.Context, s lookup.Session, l *link, holders []value.Row) (f followed, err error) {
	var keys []value.Row
	keys, f.places = l.distinct(holders)
	matches, err := l.index.Find(ctx, s, keys)
	if err != nil {
		return f, err
	}
	targets := make([]value.Row, len(keys))
	for i, match := range matches {
		if len(match) == 0 {
			targets[i] = make(value.Row, len(l.rows.Columns))
			if !slices.Contains(p.dangling, l.reference) {
				p.dangling = append(p.dangling, l.reference)
			}
		} else if targets[i] = match[0]; l.nameless(match[0]) {
			return f, fmt.Errorf("%s refers through %s to the row %s of %s, whose key (%s) is empty, so no file can name it; fill that in, or choose another key",
				l.reference.Table.Name, l.reference.Name, value.Join(l.rows.ID(match[0])), l.rows.Table.Name, strings.Join(model.Names(l.rows.Table.Key), ", "))
		} else if p.Referred != nil {
			p.Referred(l.rows.Table, l.rows.ID(match[0]))
		}
	}
	f.fetched, err = p.complete(ctx, s, &l.table, targets)
	return f, err
}

// nameless reports whether an application's record has nothing in its key, so that a reference to
// it would look like none.
func (l *link) nameless(target value.Row) bool {
	t := l.rows.Table
	return t.Adopted && len(t.Key) > 0 && !slices.ContainsFunc(t.Key, func(c *model.Column) bool {
		slot := slices.Index(l.rows.Columns, c)
		return slot < 0 || target[slot] != value.Null
	})
}

// distinct returns the keys that some rows refer to, and each row's place among them, or -1.
func (l *link) distinct(holders []value.Row) (keys []value.Row, places []int32) {
	places = make([]int32, len(holders))
	seen, key := map[string]int32{}, make(value.Row, len(l.from))
	for i, holder := range holders {
		for n, slot := range l.from {
			key[n] = lookup.Canonical(l.index.By[n], holder[slot])
		}
		if slices.Contains(key, value.Null) || key[0] == model.NoMatch {
			places[i] = -1
			continue
		}
		text := value.Key(key)
		place, known := seen[text]
		if !known {
			place, seen[text], keys = int32(len(keys)), int32(len(keys)), append(keys, slices.Clone(key))
		}
		places[i] = place
	}
	return keys, places
}
