package lookup

import (
	"context"
	"errors"
	"slices"
	"sync"

	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/value"
)

const (
	// copyMemory is what the copies of one finder hold in memory. The rest goes to temporary files.
	copyMemory = 112 << 20
	// A table with more rows than this leaves the memory to its indexes.
	mostInMemory = 600_000
)

// tableCopy is a table as it was when it was read.
type tableCopy struct {
	rows  *spool.Spool
	count int

	mu      sync.Mutex
	buckets map[*Index]*buckets
}

// buckets is a hash index that holds no keys and no pointers: a match is checked against the
// row itself. An entry is a row's place in the spool, under the low bits of its key's hash.
type buckets struct {
	// starts places each bucket's entries.
	starts  []uint32
	entries []uint64
}

const (
	rowsPerBucket = 3
	refMask       = 1<<spool.RefBits - 1
)

func (b *buckets) of(hash uint64) uint32 { return uint32(hash >> 32 * uint64(len(b.starts)-1) >> 32) }

func copyOf(ctx context.Context, r Reader, t *Table) (*tableCopy, error) {
	c := &tableCopy{rows: t.budget.New(), buckets: map[*Index]*buckets{}}
	if t.estimate > mostInMemory {
		c.rows = spool.New(0)
	}
	err := r.Select(ctx, store.Select{Table: t.Table, Columns: t.Columns, Borrowed: true}, func(row value.Row) error {
		c.count++
		_, err := c.rows.Append(row)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, c.rows.Close())
	}
	return c, nil
}

// bucketsOf indexes the copy, the first time that an index is used.
func (c *tableCopy) bucketsOf(ix *Index) (*buckets, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if built := c.buckets[ix]; built != nil {
		return built, nil
	}
	b := &buckets{starts: make([]uint32, c.count/rowsPerBucket+2), entries: make([]uint64, c.count)}
	entries, places := make([]uint64, 0, c.count), make([]uint32, 0, c.count)
	row := make(value.Row, len(ix.Table.Columns))
	var key value.Row
	err := c.rows.Each(row, func(ref spool.Ref) {
		key = ix.AppendKey(key[:0], row)
		hash := value.Hash(0, key)
		entries, places = append(entries, hash<<spool.RefBits|uint64(ref)), append(places, b.of(hash))
	})
	if err != nil {
		return nil, err
	}
	for _, place := range places {
		b.starts[place]++
	}
	for i := 1; i < len(b.starts); i++ {
		b.starts[i] += b.starts[i-1]
	}
	for i, place := range slices.Backward(places) {
		b.starts[place]--
		b.entries[b.starts[place]] = entries[i]
	}
	c.buckets[ix] = b
	return b, nil
}

// candidates is the part of a bucket that starts with the first entry that may match a hash.
type candidates struct {
	hash       uint64
	start, end uint32
}

// narrow finds each key's candidates. Its loops are short, so that their cache misses overlap.
func (b *buckets) narrow(keys []value.Row, arena *value.Arena) []candidates {
	all := value.Make[candidates](arena, len(keys))
	for i, key := range keys {
		all[i].hash = value.Hash(0, key)
	}
	for i := range all {
		place := b.of(all[i].hash)
		all[i].start, all[i].end = b.starts[place], b.starts[place+1]
	}
	for i := range all {
		c := &all[i]
		for c.start < c.end && !c.fits(b.entries[c.start]) {
			c.start++
		}
	}
	return all
}

func (c *candidates) fits(entry uint64) bool { return entry&^refMask == c.hash<<spool.RefBits }

func (c *tableCopy) find(ix *Index, keys []value.Row, wanted int, arena *value.Arena) ([][]value.Row, error) {
	matches := value.Make[[]value.Row](arena, len(keys))
	if c.count == 0 {
		return matches, nil
	}
	b, err := c.bucketsOf(ix)
	if err != nil {
		return nil, err
	}
	reader, slab := c.rows.Reader(), arena.NewSlab(wanted, len(ix.Table.Columns))
	// A key with many rows is looked up once, however often it is asked for.
	several := map[string][]value.Row{}
	var found []value.Row
	for i, candidates := range b.narrow(keys, arena) {
		key := keys[i]
		if key == nil || candidates.start == candidates.end {
			continue
		}
		if found == nil {
			found = value.Make[value.Row](arena, wanted)[:0]
		}
		if len(several) > 0 {
			if matches[i] = several[value.Key(key)]; matches[i] != nil {
				continue
			}
		}
		first := len(found)
		for _, entry := range b.entries[candidates.start:candidates.end] {
			if !candidates.fits(entry) {
				continue
			}
			row := slab.Row()
			if err := reader.Read(spool.Ref(entry&refMask), row); err != nil {
				return nil, err
			}
			if ix.holds(row, key) {
				found = append(found, row)
			}
		}
		matches[i] = found[first:len(found):len(found)]
		if len(matches[i]) > fewMatches {
			several[value.Key(key)] = matches[i]
		}
	}
	return matches, nil
}

const fewMatches = 8

func (ix *Index) holds(row, key value.Row) bool {
	for i, slot := range ix.slots {
		if row[slot] != key[i] && Canonical(ix.By[i], row[slot]) != key[i] {
			return false
		}
	}
	return true
}
