// Package lookup finds base rows by key, in bulk. It asks the database for just the keys it
// is given until the job proves to need a large part of a table; then it reads that table
// once, and answers from a copy. A small job never scans a large table, and a large job
// never asks row by row.
package lookup

import (
	"context"
	"slices"
	"sync"

	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/value"
)

// Reader is the part of a transaction that look-ups use.
type Reader interface {
	Select(ctx context.Context, q store.Select, each store.Each) error
	Estimate(ctx context.Context, t *model.Table) (int64, error)
}

// Finder holds the tables that one job looks up. Declare them, with their columns and
// indexes, before the first Find; after that it is safe for concurrent use.
type Finder struct {
	tables []*Table
	budget *spool.Budget
}

// Table is a base table, narrowed to the columns that the job needs.
type Table struct {
	Table *model.Table
	// Columns starts with the table's ID. The rows that Find returns are in this order.
	Columns []*model.Column
	indexes []*Index
	budget  *spool.Budget

	mu sync.Mutex
	// asked weighs the probes so far, and estimate is the table's size, or -1 before it is known.
	asked    float64
	estimate int64
	copy     *tableCopy
}

// Table returns the finder's view of t.
func (f *Finder) Table(t *model.Table) *Table {
	for _, known := range f.tables {
		if known.Table == t {
			return known
		}
	}
	if f.budget == nil {
		f.budget = new(spool.Budget).Add(copyMemory)
	}
	f.tables = append(f.tables, &Table{Table: t, Columns: slices.Clone(t.ID), budget: f.budget, estimate: -1})
	return f.tables[len(f.tables)-1]
}

// Tables lists the base tables that have been declared.
func (f *Finder) Tables() []*model.Table {
	tables := make([]*model.Table, len(f.tables))
	for i, t := range f.tables {
		tables[i] = t.Table
	}
	return tables
}

// Forget drops the copies, and so frees their memory and files. Later look-ups start afresh.
func (f *Finder) Forget() {
	f.budget = new(spool.Budget).Add(copyMemory)
	for _, t := range f.tables {
		if t.copy != nil {
			_ = t.copy.rows.Close() // Only scratch data is at stake.
		}
		t.copy, t.budget, t.asked, t.estimate = nil, f.budget, 0, -1
		for _, ix := range t.indexes {
			ix.memo = memo{}
		}
	}
}

// Slot adds a column to those that are read, and returns its place among them.
func (t *Table) Slot(c *model.Column) int {
	if !slices.Contains(t.Columns, c) {
		t.Columns = append(t.Columns, c)
	}
	return slices.Index(t.Columns, c)
}

// Slots is Slot for several columns.
func (t *Table) Slots(columns []*model.Column) []int {
	slots := make([]int, len(columns))
	for i, c := range columns {
		slots[i] = t.Slot(c)
	}
	return slots
}

// ID returns the id of one of the table's rows.
func (t *Table) ID(row value.Row) value.Row { return row[:len(t.Table.ID)] }

// Index finds a table's rows by some of their columns. NULL equals NULL.
type Index struct {
	Table *Table
	By    []*model.Column
	slots []int
	memo  memo
}

// Index returns the index on these columns.
func (t *Table) Index(by []*model.Column) *Index {
	for _, known := range t.indexes {
		if slices.Equal(known.By, by) {
			return known
		}
	}
	t.indexes = append(t.indexes, &Index{Table: t, By: by, slots: t.Slots(by)})
	return t.indexes[len(t.indexes)-1]
}

// SearchedBy reports whether rows are found by a column, other than through the user key.
func (t *Table) SearchedBy(c *model.Column) bool {
	return slices.ContainsFunc(t.indexes, func(ix *Index) bool { return slices.Contains(ix.By, c) && !slices.Equal(ix.By, t.Table.Key) })
}

// AppendKey appends the canonical key of one of the table's rows.
func (ix *Index) AppendKey(key, row value.Row) value.Row {
	for i, slot := range ix.slots {
		key = append(key, Canonical(ix.By[i], row[slot]))
	}
	return key
}

// Canonical spells a stored value as keys are spelt.
func Canonical(c *model.Column, stored value.Value) value.Value {
	if c.Type.Kind == value.KindText {
		return stored
	}
	return c.Type.Normal(stored)
}

// Session is a way to read, for one part of a job.
type Session struct {
	Reader Reader
	// Parts is how many parts of this size the whole job has. From it the finder judges
	// whether a copy will pay.
	Parts float64
	// Fresh asks the database, as a copy does not see what has been written since it was made.
	Fresh bool
	// Arena, if set, holds what is found.
	Arena *value.Arena
}

// Find returns the rows that match each canonical key. A nil key is passed over. The
// results may be shared, and must not be changed.
func (ix *Index) Find(ctx context.Context, s Session, keys []value.Row) ([][]value.Row, error) {
	wanted := 0
	for _, key := range keys {
		if key != nil {
			wanted++
		}
	}
	if wanted == 0 {
		return value.Make[[]value.Row](s.Arena, len(keys)), nil
	}
	if !s.Fresh {
		whole, err := ix.Table.copyFor(ctx, s, wanted)
		if err != nil {
			return nil, err
		}
		if whole != nil {
			return whole.find(ix, keys, wanted, s.Arena)
		}
	}
	return ix.probe(ctx, s, keys, wanted)
}

// The costs that decide between probing and copying, in rows scanned.
const (
	keyCost  = 4
	tripCost = 100
	// Below smallJob it is not worth a round trip to learn a table's size.
	smallJob = 2000
	// Beyond largestCopy the copy's own indexes would take too much memory.
	largestCopy = 3_000_000
)

// Expect gets ready for a job that will look up this many keys, by copying the table now if
// it would later. Several tables can then be read at once, each through its own reader.
func (t *Table) Expect(ctx context.Context, r Reader, keys int) error {
	_, err := t.copyFor(ctx, Session{Reader: r}, keys)
	return err
}

// copyFor returns the table's copy, making it if probing would cost more, or else nil.
func (t *Table) copyFor(ctx context.Context, s Session, keys int) (whole *tableCopy, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.copy != nil {
		return t.copy, nil
	}
	cost := float64(keys*keyCost + tripCost)
	t.asked += cost
	expected := max(t.asked, cost*s.Parts)
	if expected < smallJob {
		return nil, nil
	}
	if t.estimate < 0 {
		if t.estimate, err = s.Reader.Estimate(ctx, t.Table); err != nil {
			return nil, err
		}
	}
	if float64(t.estimate) <= min(expected, largestCopy) {
		t.copy, err = copyOf(ctx, s.Reader, t)
	}
	return t.copy, err
}
