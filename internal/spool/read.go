package spool

import (
	"encoding/binary"
	"fmt"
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
	// window holds the file's bytes from offset on.
	window []byte
	offset int64
}

// Reader returns a reader for one goroutine.
func (s *Spool) Reader() *Reader { return &Reader{spool: s} }

// Read fills row with the first len(row) values of a stored row.
func (s *Spool) Read(ref Ref, row value.Row) error { return s.Reader().Read(ref, row) }

// Read fills row with the first len(row) values of a stored row.
func (r *Reader) Read(ref Ref, row value.Row) error {
	if ref&inFile == 0 {
		_, err := decode(r.spool.blocks[ref>>blockBits][ref&(blockSize-1):], row)
		return err
	}
	_, err := r.readFile(int64(ref&^inFile), row)
	return err
}

// decode returns the number of bytes that it took. They never change, so values can share them.
func decode(data []byte, row value.Row) (int, error) {
	rest, err := value.DecodeRow(unsafe.String(unsafe.SliceData(data), len(data)), row)
	return len(data) - len(rest), err
}

// readFile returns the offset of the next row.
func (r *Reader) readFile(offset int64, row value.Row) (int64, error) {
	header, err := r.bytes(offset, headerSize)
	if err != nil {
		return 0, err
	}
	size := headerSize + int(binary.LittleEndian.Uint32(header))
	data, err := r.bytes(offset, size)
	if err != nil {
		return 0, err
	}
	_, err = decode(data[headerSize:], row)
	return offset + int64(size), err
}

func (r *Reader) bytes(offset int64, size int) ([]byte, error) {
	s, at := r.spool, offset-r.offset
	if at >= 0 && at+int64(size) <= int64(len(r.window)) {
		return r.window[at:][:size], nil
	}
	if offset >= s.written {
		return append([]byte(nil), s.pending[offset-s.written:][:size]...), nil
	}
	ahead := leastWindow
	if at > 0 && at < 2*int64(len(r.window)) {
		ahead = min(2*len(r.window), mostWindow)
	}
	window := make([]byte, min(int64(max(size, ahead)), s.written-offset))
	if _, err := s.file.ReadAt(window, offset); err != nil {
		return nil, fmt.Errorf("cannot read rows back from a temporary file: %w", err)
	}
	r.window, r.offset = window, offset
	return window[:size], nil
}

// Each fills row with every stored row in turn, in no particular order. They must all be of
// its width.
func (s *Spool) Each(row value.Row, use func(Ref)) error {
	for n, block := range s.blocks {
		for at := 0; at < len(block); {
			size, err := decode(block[at:], row)
			if err != nil {
				return err
			}
			use(Ref(n<<blockBits | at))
			at += size
		}
	}
	r := s.Reader()
	for offset := int64(0); offset < s.written+int64(len(s.pending)); {
		next, err := r.readFile(offset, row)
		if err != nil {
			return err
		}
		use(inFile | Ref(offset))
		offset = next
	}
	return nil
}
