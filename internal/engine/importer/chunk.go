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
	// units is nil in a chunk of rows that the survey found unchanged.
	units []unit
	// after is the last chunk that holds a parent of this one's rows, or nil. All chunks up to
	// that one must be written first.
	previous, after *chunk
	// applied is closed when the chunk is written, and committed when it and all before it are.
	applied, committed chan struct{}
}

// needsCommitted returns the last chunk that must be committed before a transaction that
// starts with first can write c, or nil.
func (c *chunk) needsCommitted(first *chunk) *chunk {
	if c.after != nil && c.after.first >= first.first {
		return first.previous
	}
	return c.after
}

// cutter cuts a batch into transactions, and those into chunks.
type cutter struct {
	chunkRows, transactionRows int
	transactions               [][]*chunk

	last                *chunk
	rows, inTransaction int
}

// take adds the next count of positions to the last chunk, or to a new one if that is full.
func (k *cutter) take(positions []int32, count int) *chunk {
	if k.inTransaction == 0 || k.inTransaction >= k.transactionRows {
		k.transactions, k.inTransaction = append(k.transactions, nil), 0
	}
	if k.inTransaction == 0 || len(k.last.positions) >= k.chunkRows {
		k.last = &chunk{first: k.rows, positions: positions[:0], previous: k.last, applied: make(chan struct{}), committed: make(chan struct{})}
		k.transactions[len(k.transactions)-1] = append(k.transactions[len(k.transactions)-1], k.last)
	}
	k.last.positions = k.last.positions[:len(k.last.positions)+count]
	k.rows, k.inTransaction = k.rows+count, k.inTransaction+count
	return k.last
}

// order sorts the rows that need work into units, parents first, and sets apart those that need none.
func (s *survey) order() (ranks []rank, changing, unchanged []int32) {
	s.holders = holders{}
	g := &s.graph
	ranks = g.ranks()
	shared := make([]bool, len(g.leaders))
	for _, position := range s.positions {
		if leader := g.leaders.Find(position); leader != position {
			g.leaders[position], shared[position], shared[leader] = leader, true, true
		}
	}
	changing = slices.DeleteFunc(s.positions, func(position int32) bool {
		rank := ranks[position]
		settled := s.unchanged.has(position) && !shared[position] && rank.level == 0 && !rank.cyclic
		if settled {
			unchanged = append(unchanged, position)
		}
		return settled
	})
	slices.SortFunc(changing, func(a, b int32) int {
		x, y := g.leaders[a], g.leaders[b]
		return cmp.Or(cmp.Compare(ranks[x].level, ranks[y].level), cmp.Compare(x, y), cmp.Compare(a, b))
	})
	return ranks, changing, unchanged
}

// cut returns the batch's transactions. Unless the process says otherwise they suit this many writers.
func (s *survey) cut(lanes int) [][]*chunk {
	ranks, changing, unchanged := s.order()
	// One writer looks ahead only within a transaction, and SQLite writes each page once for each.
	large := max(s.tuning.WholeRows, s.batch.Len()/8)
	k := cutter{chunkRows: s.chunkRows(), transactionRows: cmp.Or(s.process.CommitRows, large)}
	if s.batch.Len()-s.added > manyRecords {
		k.chunkRows = (k.chunkRows + 3) / 4
	}
	if lanes > 1 {
		k.chunkRows = min(k.chunkRows, max(len(changing)/(2*lanes), leastShare))
		k.transactionRows = cmp.Or(s.process.CommitRows, k.chunkRows)
	}
	leaders := s.graph.leaders
	// lower is the last chunk with a unit of a lower level than the one at hand.
	var lower *chunk
	for level := int32(0); len(changing) > 0; {
		size, rank := 1, ranks[leaders[changing[0]]]
		for size < len(changing) && leaders[changing[size]] == leaders[changing[0]] {
			size++
		}
		if rank.level > level {
			level, lower = rank.level, k.last
		}
		c := k.take(changing, size)
		if c.after = lower; lower == c {
			c.after = c.previous
		}
		c.units = append(c.units, unit{
			start: int32(len(c.positions) - size), end: int32(len(c.positions)),
			cyclic: rank.cyclic, dependent: rank.cyclic || rank.level > 0, referenced: rank.referenced,
		})
		changing = changing[size:]
	}
	k.chunkRows, k.transactionRows, k.inTransaction = s.tuning.ChunkRows, cmp.Or(s.process.CommitRows, 4*s.tuning.ChunkRows), 0
	for ; len(unchanged) > 0; unchanged = unchanged[1:] {
		k.take(unchanged, 1)
	}
	return k.transactions
}

const (
	// leastShare is the fewest rows that are worth a connection of their own.
	leastShare = 500
	// Beyond manyRecords that exist, the indexes that find them leave little memory for chunks,
	// which then hold the stored rows too.
	manyRecords = 600_000
)
