package lookup

import (
	"context"
	"strings"
	"sync"

	"eim/internal/store"
	"eim/internal/value"
)

// memo holds the answers to an index's first probes, as a job asks for most keys twice. Like a
// copy, it does not see what has been written since.
type memo struct {
	mu      sync.Mutex
	answers map[string][]value.Row
	// size is about the bytes of the answers.
	size int
}

const memoSize = 1 << 20

// recall fills in the matches that it knows, and returns keys without those.
func (m *memo) recall(keys []value.Row, matches [][]value.Row) []value.Row {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil {
		return keys
	}
	left := make([]value.Row, len(keys))
	for i, key := range keys {
		if key == nil {
			continue
		}
		var known bool
		if matches[i], known = m.answers[value.Key(key)]; !known {
			left[i] = key
		}
	}
	return left
}

func (m *memo) keep(places map[string]int, found [][]value.Row) {
	const overhead = 64
	size := 0
	for key, place := range places {
		size += overhead + len(key)
		for _, row := range found[place] {
			size += overhead + value.RowSize(row)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size+size > memoSize {
		return
	}
	if m.size += size; m.answers == nil {
		m.answers = make(map[string][]value.Row, len(places))
	}
	for key, place := range places {
		m.answers[strings.Clone(key)] = found[place]
	}
}

// probe asks the database for each distinct key.
func (ix *Index) probe(ctx context.Context, s Session, keys []value.Row, wanted int) ([][]value.Row, error) {
	matches := make([][]value.Row, len(keys))
	if !s.Fresh {
		keys = ix.memo.recall(keys, matches)
	}
	places := make(map[string]int, wanted)
	distinct, placeOf := make([]value.Row, 0, wanted), make([]int, len(keys))
	for i, key := range keys {
		if key == nil {
			continue
		}
		text := value.Key(key)
		place, known := places[text]
		if !known {
			place, places[text], distinct = len(distinct), len(distinct), append(distinct, key)
		}
		placeOf[i] = place
	}
	if len(distinct) == 0 {
		return matches, nil
	}
	t := ix.Table
	found, slab := make([][]value.Row, len(distinct)), value.NewSlab(len(distinct), len(t.Columns))
	var key value.Row
	err := s.Reader.Select(ctx, store.Select{Table: t.Table, Columns: t.Columns, By: ix.By, Keys: distinct}, func(row value.Row) error {
		// A column's collation may match more than the exact key. Such rows are passed over.
		key = ix.AppendKey(key[:0], row)
		if place, ok := places[value.Key(key)]; ok {
			found[place] = append(found[place], slab.Copy(row))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		if key != nil {
			matches[i] = found[placeOf[i]]
		}
	}
	if !s.Fresh {
		ix.memo.keep(places, found)
	}
	return matches, nil
}
