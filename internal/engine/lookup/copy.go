package lookup

import (
	"context"
	"errors"
	"math/bits"
	"slices"
	"sync"

	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/value"
)

// copyMemory is what one table's copy holds in memory. The rest goes to a temporary file.
const copyMemory = 24 << 20

// tableCopy is a table as it was when it was read.
type tableCopy struct {
	rows *spool.Spool
	refs []spool.Ref

	mu     sync.Mutex
	chains map[*Index]*chains
}

// chains is a hash index that holds no keys and no pointers: a match is checked against
// the row itself. Rows count from 1, so that 0 ends a chain.
type chains struct {
	heads []uint32
	links []link
}

type link struct{ next, tag uint32 }

func copyOf(ctx context.Context, r Reader, t *Table) (*tableCopy, error) {
	c := &tableCopy{rows: spool.New(copyMemory), refs: make([]spool.Ref, 0, t.estimate), chains: map[*Index]*chains{}}
	err := r.Select(ctx, store.Select{Table: t.Table, Columns: t.Columns}, func(row value.Row) error {
		ref, err := c.rows.Append(row)
		c.refs = append(c.refs, ref)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, c.rows.Close())
	}
	return c, nil
}

// chainsOf indexes the copy, the first time that an index is used.
func (c *tableCopy) chainsOf(ix *Index) (*chains, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if built := c.chains[ix]; built != nil {
		return built, nil
	}
	built := &chains{heads: make([]uint32, 1<<bits.Len(uint(len(c.refs)))), links: make([]link, len(c.refs)+1)}
	row := make(value.Row, slices.Max(ix.slots)+1)
	var key value.Row
	for i, ref := range c.refs {
		if err := c.rows.Read(ref, row); err != nil {
			return nil, err
		}
		key = ix.AppendKey(key[:0], row)
		head, tag := built.bucket(key)
		built.links[i+1], *head = link{*head, tag}, uint32(i+1)
	}
	c.chains[ix] = built
	return built, nil
}

func (c *chains) bucket(key value.Row) (head *uint32, tag uint32) {
	hash := value.Hash(0, key)
	return &c.heads[hash&uint64(len(c.heads)-1)], uint32(hash >> 32)
}

func (c *tableCopy) find(ix *Index, keys []value.Row, wanted int) ([][]value.Row, error) {
	matches := make([][]value.Row, len(keys))
	if len(c.refs) == 0 {
		return matches, nil
	}
	index, err := c.chainsOf(ix)
	if err != nil {
		return nil, err
	}
	slab, found := value.NewSlab(wanted, len(ix.Table.Columns)), make([]value.Row, 0, wanted)
	// A key with many rows is looked up once, however often it is asked for.
	several := map[string][]value.Row{}
	var stored value.Row
	for i, key := range keys {
		if key == nil {
			continue
		}
		if len(several) > 0 {
			if matches[i] = several[value.Key(key)]; matches[i] != nil {
				continue
			}
		}
		first := len(found)
		head, tag := index.bucket(key)
		for n := *head; n != 0; n = index.links[n].next {
			if index.links[n].tag != tag {
				continue
			}
			row := slab.Row()
			if err := c.rows.Read(c.refs[n-1], row); err != nil {
				return nil, err
			}
			if stored = ix.AppendKey(stored[:0], row); slices.Equal(stored, key) {
				found = append(found, row)
			}
		}
		matches[i] = found[first:len(found):len(found)]
		if len(matches[i]) > 1 {
			several[value.Key(key)] = matches[i]
		}
	}
	return matches, nil
}
