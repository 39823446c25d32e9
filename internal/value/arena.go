package value

// Arena lends memory to slabs, and takes it all back at once for the next piece of work, which
// then runs in memory that the processor has at hand. A nil Arena leaves it to the collector.
type Arena struct {
	blocks []Row
	// The next cells come from this block, after those that are used.
	block, used int
}

const arenaCells = 64 << 10

// NewSlab is like the function of that name.
func (a *Arena) NewSlab(rows, width int) *Slab {
	s := NewSlab(rows, width)
	s.arena = a
	return s
}

func (a *Arena) take(cells int) Row {
	if a == nil || cells > arenaCells {
		return make(Row, cells)
	}
	if a.used+cells > arenaCells {
		a.block, a.used = a.block+1, 0
	}
	if a.block == len(a.blocks) {
		a.blocks = append(a.blocks, make(Row, arenaCells))
	}
	a.used += cells
	taken := a.blocks[a.block][a.used-cells : a.used]
	clear(taken)
	return taken
}

// Reset ends the life of every row that the arena has lent. Their values live on.
func (a *Arena) Reset() { a.block, a.used = 0, 0 }
