package exporter

import (
	"sync"
	"unsafe"

	"eim/internal/spool"
	"eim/internal/value"
)

// A chunk ends at whichever of these it reaches first.
const (
	chunkRows  = 4096
	chunkBytes = 4 << 20
	// shelfMemory is what a shelf holds before it turns to a temporary file.
	shelfMemory = 48 << 20
)

// shelf keeps rows of one width, and gives them back in order, a chunk at a time. One goroutine
// may take them while another adds, and never holds that one up, so a slow output does not
// prolong a statement.
type shelf struct {
	width    int
	open     []byte
	openRows int

	mu      sync.Mutex
	changed sync.Cond
	waiting []shelved
	// held counts the bytes of the waiting chunks that are not in overflow.
	held     int
	overflow *spool.Spool
	count    int
	ended    bool
}

// shelved is a chunk, which without data is in the overflow.
type shelved struct {
	data string
	ref  spool.Ref
	rows int
}

func newShelf(width int) *shelf {
	s := &shelf{width: width, overflow: spool.New(0)}
	s.changed.L = &s.mu
	return s
}

func (s *shelf) close() error { return s.overflow.Close() }

func (s *shelf) add(row value.Row) error {
	s.open = value.AppendRow(s.open, row)
	if s.openRows++; s.openRows < chunkRows && len(s.open) < chunkBytes {
		return nil
	}
	return s.seal(false)
}

// end follows the last add.
func (s *shelf) end() error { return s.seal(true) }

func (s *shelf) seal(last bool) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Broadcast()
	if s.ended = last; s.openRows == 0 {
		return nil
	}
	c, size := shelved{data: unsafe.String(unsafe.SliceData(s.open), len(s.open)), rows: s.openRows}, len(s.open)
	if s.held+size <= shelfMemory {
		// The chunk keeps the bytes.
		if s.held, s.open = s.held+size, nil; !last {
			s.open = make([]byte, 0, size+size/16)
		}
	} else {
		c.ref, err = s.overflow.Append(value.Row{value.Value(c.data)})
		c.data, s.open = "", s.open[:0]
	}
	if s.openRows = 0; err == nil {
		s.waiting, s.count = append(s.waiting, c), s.count+c.rows
	}
	return err
}

// size counts the rows that have been shelved, and reports whether they are all.
func (s *shelf) size() (count int, ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count, s.ended
}

// next waits for a chunk, and returns its rows in an arena, which may be nil. After the last it returns none.
func (s *shelf) next(arena *value.Arena) ([]value.Row, error) {
	c, err := s.take()
	rows, slab := value.Make[value.Row](arena, c.rows), arena.NewSlab(c.rows, s.width)
	for i := 0; err == nil && i < len(rows); i++ {
		rows[i] = slab.Row()
		c.data, err = value.DecodeRow(c.data, rows[i])
	}
	return rows, err
}

// each hands over the chunks. The caller may keep their rows.
func (s *shelf) each(use func([]value.Row) error) error {
	for {
		rows, err := s.next(nil)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := use(rows); err != nil {
			return err
		}
	}
}

func (s *shelf) take() (c shelved, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.waiting) == 0 {
		if s.ended {
			return c, nil
		}
		s.changed.Wait()
	}
	c, s.waiting[0] = s.waiting[0], shelved{}
	if s.waiting, s.held = s.waiting[1:], s.held-len(c.data); c.data == "" {
		packed := make(value.Row, 1)
		err = s.overflow.Read(c.ref, packed)
		c.data = string(packed[0])
	}
	return c, err
}
