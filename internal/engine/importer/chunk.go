package importer

import (
	"cmp"
	"slices"
)

// unit is a run of a chunk's rows that must be planned together, in the order of their lines.
type unit struct {
	start, end int32
	// A cyclic unit refers to itself, a dependent one to itself or others, and others refer to
	// a referenced one.
	cyclic, dependent, referenced bool
}

// chunk is a run of whole units that is looked up, planned and written at once.
type chunk struct {
	// first is the number of rows in earlier chunks.
	first     int
	positions []int32
	units     []unit
	// after is the last chunk that holds a parent of this one's rows, or nil. All chunks up to
	// that one must be written first.
	after *chunk
	// applied is closed when the chunk is written, and committed when it and all before it are.
	applied, committed chan struct{}
	// previous is the chunk before this one.
	previous *chunk
}

// needsCommitted returns the last chunk that must be committed before a transaction that
// starts with first can write c, or nil.
func (c *chunk) needsCommitted(first *chunk) *chunk {
	if c.after != nil && c.after.first >= first.first {
		return first.previous
	}
	return c.after
}

// cut orders the batch, parents first, and cuts it into transactions of about this many
// rows, and those into chunks.
func (s *survey) cut(transactionRows int) [][]*chunk {
	s.connect()
	g := &s.graph
	ranks := g.ranks()
	for _, position := range s.positions {
		g.leaders[position] = g.find(position)
	}
	slices.SortFunc(s.positions, func(a, b int32) int {
		x, y := g.leaders[a], g.leaders[b]
		return cmp.Or(cmp.Compare(ranks[x].level, ranks[y].level), cmp.Compare(x, y), cmp.Compare(a, b))
	})
	var transactions [][]*chunk
	// lower is the last chunk with a unit of a lower level than the one at hand.
	var c, lower *chunk
	level, chunkRows, inTransaction := int32(0), s.chunkRows(), 0
	for start, end := 0, 0; start < len(s.positions); start = end {
		leader := g.leaders[s.positions[start]]
		for end < len(s.positions) && g.leaders[s.positions[end]] == leader {
			end++
		}
		rank := ranks[leader]
		if rank.level > level {
			level, lower = rank.level, c
		}
		if c == nil || inTransaction >= transactionRows {
			transactions, inTransaction = append(transactions, nil), 0
		}
		if inTransaction == 0 || len(c.positions) >= chunkRows {
			c = &chunk{first: start, previous: c, applied: make(chan struct{}), committed: make(chan struct{})}
			transactions[len(transactions)-1] = append(transactions[len(transactions)-1], c)
		}
		if c.after = lower; lower == c {
			c.after = c.previous
		}
		c.positions, inTransaction = s.positions[c.first:end], inTransaction+end-start
		c.units = append(c.units, unit{
			start: int32(start - c.first), end: int32(end - c.first),
			cyclic: rank.cyclic, dependent: rank.cyclic || rank.level > 0, referenced: rank.referenced,
		})
	}
	return transactions
}
