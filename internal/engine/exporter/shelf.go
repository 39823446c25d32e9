package exporter

import (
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

// shelf keeps rows of one width, and gives them back in order, a chunk at a time. A read
// holds its transaction until it ends, so its rows wait here for work that needs the database.
type shelf struct {
	*spool.Spool
	count, width int
	chunks       []shelved
	open         []byte
	openRows     int
}

type shelved struct {
	ref  spool.Ref
	rows int
}

func newShelf(width int) *shelf { return &shelf{Spool: spool.New(shelfMemory), width: width} }

func (s *shelf) add(row value.Row) error {
	s.open = value.AppendRow(s.open, row)
	s.count++
	if s.openRows++; s.openRows < chunkRows && len(s.open) < chunkBytes {
		return nil
	}
	return s.seal()
}

func (s *shelf) seal() error {
	if s.openRows == 0 {
		return nil
	}
	ref, err := s.Append(value.Row{value.Value(s.open)})
	s.chunks = append(s.chunks, shelved{ref, s.openRows})
	s.open, s.openRows = s.open[:0], 0
	return err
}

// each hands over the chunks. The caller may keep their rows.
func (s *shelf) each(use func([]value.Row) error) error {
	if err := s.seal(); err != nil {
		return err
	}
	for _, c := range s.chunks {
		rows, err := s.read(c)
		if err != nil {
			return err
		}
		if err := use(rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *shelf) read(c shelved) ([]value.Row, error) {
	packed := make(value.Row, 1)
	err := s.Read(c.ref, packed)
	rows, data := value.Rows(c.rows, s.width), string(packed[0])
	for i := 0; err == nil && i < len(rows); i++ {
		data, err = value.DecodeRow(data, rows[i])
	}
	return rows, err
}
