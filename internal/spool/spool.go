// Package spool keeps rows for reading again in any order: in memory while they are few,
// and in a private temporary file once they are not. The rows hold no pointers while they
// wait, so they cost the garbage collector nothing.
package spool

import (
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
)

// Ref finds a row again: by its block, and its place there. It is below 1<<RefBits.
type Ref uint64

// RefBits is the number of bits that a Ref uses.
const RefBits = 40

// Spool is an append-only list of rows. Reads may run at once, but not beside Append.
type Spool struct {
	budget *Budget
	// blocks holds whole rows. Once there is a file, all but the last are only there.
	blocks [][]byte
	size   int64
	last   []byte

	file *os.File
	// starts places the blocks that are in the file, and the end of the last.
	starts []int64
	// spilled is set once the last block is only a buffer for the file.
	spilled bool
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

// New returns a spool that turns to a file when the budget is used up, and gives back its share.
func (b *Budget) New() *Spool { return &Spool{budget: b, starts: []int64{0}} }

// Size is the number of bytes in the rows.
func (s *Spool) Size() int64 { return s.size }

// Append stores a copy of row.
func (s *Spool) Append(row value.Row) (Ref, error) {
	size, n := value.RowSize(row), len(s.blocks)-1
	if n < 0 || len(s.blocks[n])+size >= min(cap(s.blocks[n]), blockSize) {
		if err := s.addBlock(size); err != nil {
			return 0, err
		}
		n++
	}
	start := len(s.blocks[n])
	s.blocks[n] = value.AppendRow(s.blocks[n], row)
	s.last, s.size = s.blocks[n][start:], s.size+int64(size)
	return Ref(n<<blockBits | start), nil
}

// Last returns the row that was appended last, as value.AppendRow spells it, until the next Append.
func (s *Spool) Last() []byte { return s.last }

func (s *Spool) addBlock(size int) error {
	capacity := max(size, firstBlock<<min(len(s.blocks), 6))
	if s.file == nil && (int64(capacity) <= s.budget.left.Load() || s.blocks == nil) {
		s.budget.Add(-capacity)
		s.blocks = append(s.blocks, make([]byte, 0, capacity))
		return nil
	}
	// Rows that were read from memory share its bytes, so only the file's own buffer is used again.
	var buffer []byte
	if s.spilled {
		buffer = s.blocks[len(s.blocks)-1][:0]
	}
	if err := s.flush(); err != nil {
		return fmt.Errorf("cannot keep rows in a temporary file: %w", err)
	}
	if cap(buffer) < capacity {
		buffer = make([]byte, 0, capacity)
	}
	s.blocks, s.spilled = append(s.blocks, buffer), true
	return nil
}

// flush moves every block to the file.
func (s *Spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "eim-spool-"); err != nil {
			return err
		}
		// Unlinked now, the file cannot outlive a kill. Windows refuses, so Close tries again.
		_ = os.Remove(s.file.Name())
		for _, block := range s.blocks {
			s.budget.Add(cap(block))
		}
	}
	for n := len(s.starts) - 1; n < len(s.blocks); n++ {
		if _, err := s.file.WriteAt(s.blocks[n], s.starts[n]); err != nil {
			return err
		}
		s.starts, s.blocks[n] = append(s.starts, s.starts[n]+int64(len(s.blocks[n]))), nil
	}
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
