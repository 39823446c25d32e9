package spool

import (
	"fmt"
	"slices"
	"unsafe"

	"eim/internal/value"
)

// A read from the file takes the least window at first, and twice as much each time that the
// next row lies just beyond.
const (
	leastWindow = 256
	mostWindow  = 64 << 10
)

// Reader reads many rows, and is quickest when they come in about the order of the spool.
// It is not safe for concurrent use.
type Reader struct {
	spool *Spool
	// window holds the spool's bytes from a row on, within its block. They never change, so
	// values can share them.
	window []byte
	from   Ref
}

// Reader returns a reader for one goroutine.
func (s *Spool) Reader() *Reader { return &Reader{spool: s} }

// Read fills row with the first len(row) values of a stored row.
func (s *Spool) Read(ref Ref, row value.Row) error { return s.Reader().Read(ref, row) }

// Read fills row with the first len(row) values of a stored row.
func (r *Reader) Read(ref Ref, row value.Row) error {
	s, block, start := r.spool, int(ref>>blockBits), int(ref&(blockSize-1))
	if !s.spilled && s.blocks[block] != nil {
		_, err := decode(s.blocks[block][start:], row)
		return err
	}
	size, at := leastWindow, int64(ref)-int64(r.from)
	if at >= 0 && at < int64(len(r.window)) && block == int(r.from>>blockBits) {
		if _, err := decode(r.window[at:], row); err == nil {
			return nil
		}
	}
	if at > 0 && at < 2*int64(len(r.window)) {
		size = min(2*len(r.window), mostWindow)
	}
	// Only decoding tells whether the window holds all of the row.
	for left := s.length(block) - start; ; size *= 4 {
		r.window, r.from = make([]byte, min(size, left)), ref
		if err := s.fill(r.window, block, start); err != nil {
			r.window = nil
			return err
		}
		if _, err := decode(r.window, row); err == nil || size >= left {
			return err
		}
	}
}

// decode returns the number of bytes that it took.
func decode(data []byte, row value.Row) (int, error) {
	rest, err := value.DecodeRow(unsafe.String(unsafe.SliceData(data), len(data)), row)
	return len(data) - len(rest), err
}

func (s *Spool) length(block int) int {
	if s.blocks[block] != nil {
		return len(s.blocks[block])
	}
	return int(s.starts[block+1] - s.starts[block])
}

// fill copies a block's bytes from start on.
func (s *Spool) fill(into []byte, block, start int) error {
	if s.blocks[block] != nil {
		copy(into, s.blocks[block][start:])
	} else if _, err := s.file.ReadAt(into, s.starts[block]+int64(start)); err != nil {
		return fmt.Errorf("cannot read rows back from a temporary file: %w", err)
	}
	return nil
}

// Each fills row with every stored row in turn. They must all be of its width, and their
// values last only as long as the call.
func (s *Spool) Each(row value.Row, use func(Ref)) error {
	var buffer []byte
	for n, block := range s.blocks {
		if block == nil {
			buffer = slices.Grow(buffer[:0], s.length(n))[:s.length(n)]
			if err := s.fill(buffer, n, 0); err != nil {
				return err
			}
			block = buffer
		}
		for at := 0; at < len(block); {
			size, err := decode(block[at:], row)
			if err != nil {
				return err
			}
			use(Ref(n<<blockBits | at))
			at += size
		}
	}
	return nil
}
