package value

// Slab hands out rows of one width from few allocations.
type Slab struct {
	width, rows int
	free        Row
	arena       *Arena
}

// slabRows bounds an allocation, so that a high guess wastes little.
const slabRows = 1024

// NewSlab prepares for about this many rows. It allocates nothing until one is taken.
func NewSlab(rows, width int) *Slab { return &Slab{width: width, rows: min(max(rows, 1), slabRows)} }

// Row returns a row of Nulls.
func (s *Slab) Row() Row {
	if len(s.free) < s.width {
		s.free = Make[Value](s.arena, s.rows*s.width)
	}
	row := s.free[:s.width:s.width]
	s.free = s.free[s.width:]
	return row
}

// Copy returns a row that starts with the values of another.
func (s *Slab) Copy(from Row) Row {
	row := s.Row()
	copy(row, from)
	return row
}
