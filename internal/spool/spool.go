// Package spool keeps rows for reading again in any order: in memory while they are few,
// and in a private temporary file beyond that. The rows hold no pointers while they wait,
// so they cost the garbage collector nothing.
package spool

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"eim/internal/value"
)

const (
	blockBits = 20
	blockSize = 1 << blockBits
	// firstBlock keeps a small job small. Blocks double until they reach blockSize.
	firstBlock = 1 << 14
	headerSize = 4
)

// Ref finds a row again. It is below 1<<RefBits.
type Ref uint64

// RefBits is the number of bits that a Ref uses.
const RefBits = 40

const inFile Ref = 1 << (RefBits - 1)

// Spool is an append-only list of rows. Reads may run at once, but not beside Append.
type Spool struct {
	budget *Budget
	blocks [][]byte
	size   int64

	file    *os.File
	written int64
	pending []byte
	last    []byte
}

// New returns a spool that holds about memory bytes before it turns to a file.
func New(memory int) *Spool { return new(Budget).Add(memory).New() }

// Budget is memory that several spools share. The zero Budget has none.
type Budget struct{ left atomic.Int64 }

// Add gives the budget more bytes.
func (b *Budget) Add(memory int) *Budget {
	b.left.Add(int64(memory))
	return b
}

// New returns a spool that turns to a file when the budget is used up.
func (b *Budget) New() *Spool { return &Spool{budget: b} }

// Size is the number of bytes in the rows.
func (s *Spool) Size() int64 { return s.size }

// Append stores a copy of row.
func (s *Spool) Append(row value.Row) (Ref, error) {
	size := value.RowSize(row)
	s.size += int64(size)
	if block := s.blockFor(size); block >= 0 {
		start := len(s.blocks[block])
		s.blocks[block] = value.AppendRow(s.blocks[block], row)
		s.last = s.blocks[block][start:]
		return Ref(block<<blockBits | start), nil
	}
	ref := inFile | Ref(s.written+int64(len(s.pending)))
	s.pending = value.AppendRow(binary.LittleEndian.AppendUint32(s.pending, uint32(size)), row)
	if s.last = s.pending[len(s.pending)-size:]; len(s.pending) < blockSize {
		return ref, nil
	}
	return ref, s.flush()
}

// Last returns the row that was appended last, as value.AppendRow spells it. The next Append
// reuses the bytes.
func (s *Spool) Last() []byte { return s.last }

// blockFor returns a block with room for size bytes, or -1 when memory is used up.
func (s *Spool) blockFor(size int) int {
	last := len(s.blocks) - 1
	if last >= 0 && len(s.blocks[last])+size < cap(s.blocks[last]) {
		return last
	}
	capacity := max(size, firstBlock<<min(len(s.blocks), 6))
	if int64(capacity) > s.budget.left.Load() {
		return -1
	}
	s.budget.Add(-capacity)
	s.blocks = append(s.blocks, make([]byte, 0, capacity))
	return last + 1
}

func (s *Spool) flush() error {
	if s.file == nil {
		file, err := os.CreateTemp("", "eim-spool-")
		if err != nil {
			return fmt.Errorf("cannot keep rows in a temporary file: %w", err)
		}
		s.file = file
		// Unlinked now, the file cannot outlive a kill. Windows refuses, so Close tries again.
		_ = os.Remove(file.Name())
	}
	if _, err := s.file.Write(s.pending); err != nil {
		return fmt.Errorf("cannot keep rows in a temporary file: %w", err)
	}
	s.written += int64(len(s.pending))
	s.pending = s.pending[:0]
	return nil
}

// Close removes the temporary file.
func (s *Spool) Close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if failure := os.Remove(s.file.Name()); !errors.Is(failure, os.ErrNotExist) {
		err = errors.Join(err, failure)
	}
	s.file = nil
	return err
}
