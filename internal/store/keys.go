package store

import (
	"slices"
	"strconv"
	"sync"

	"github.com/google/uuid"

	"eim/internal/model"
	"eim/internal/value"
)

// ByNulls groups keys by the columns in which they are NULL, as an index can serve = and
// IS NULL but not a mixture.
func ByNulls(keys []value.Row) [][]value.Row {
	if len(keys) == 0 {
		return nil
	}
	// Mostly all are like the first.
	groups := [][]value.Row{append(make([]value.Row, 0, len(keys)), keys[0])}
	alike := func(a, b value.Value) bool { return (a == value.Null) == (b == value.Null) }
	for _, key := range keys[1:] {
		at := slices.IndexFunc(groups, func(group []value.Row) bool { return slices.EqualFunc(group[0], key, alike) })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], key)
	}
	return groups
}

// RandomIDs gives ids to a table whose application makes its own uuids.
func RandomIDs(count int) []value.Value {
	ids := make([]value.Value, count)
	for i := range ids {
		ids[i] = value.Value(uuid.NewString())
	}
	return ids
}

// Counter gives ids to tables that have no sequence. It gives each out once, although the
// rows of earlier ones may not be written yet. The zero Counter is ready for use.
type Counter struct {
	mu   sync.Mutex
	last map[string]int64
}

// Take returns count ids above the highest one that the table holds.
func (c *Counter) Take(t *model.Table, highest int64, count int) []value.Value {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last == nil {
		c.last = map[string]int64{}
	}
	last := max(highest, c.last[t.Name])
	ids := make([]value.Value, count)
	for i := range ids {
		last++
		ids[i] = value.Value(strconv.FormatInt(last, 10))
	}
	c.last[t.Name] = last
	return ids
}
