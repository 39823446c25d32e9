package batch

import (
	"strings"

	"eim/internal/tabular"
	"eim/internal/value"
)

// spoolMemory is the bytes of a batch that stay in memory.
const spoolMemory = 48 << 20

// record is a line of a file as the spool keeps it: three notes, then a cell for each header.
type record value.Row

const (
	// typedAt has a byte for each cell, or none; 1 marks a typed cell.
	typedAt = iota
	// problemAt says why the line as a whole cannot be loaded.
	problemAt
	// extraAt joins the cells that go beyond the header.
	extraAt
	cellsAt
)

func newRecord(width int) record { return make(record, cellsAt+width) }

func (r record) cells() value.Row { return value.Row(r[cellsAt:]) }

func (r record) cell(at int) value.Value { return r[cellsAt+at] }

func (r record) typed(at int) bool { return at < len(r[typedAt]) && r[typedAt][at] == 1 }

func (r record) fill(from tabular.Record, separator string) {
	n := copy(r.cells(), from.Cells)
	clear(r.cells()[n:])
	r[typedAt], r[problemAt], r[extraAt] = value.Null, value.Value(from.Problem), value.Null
	if n < len(from.Cells) {
		r[extraAt] = value.Value(joinCells(from.Cells[n:], separator))
	}
	if from.Typed != nil {
		marks := make([]byte, len(from.Typed))
		for i, typed := range from.Typed {
			if typed {
				marks[i] = 1
			}
		}
		r[typedAt] = value.Value(marks)
	}
}

// line spells the whole record, for one whose cells may be in the wrong columns.
func (r record) line(separator string) string {
	line := joinCells(r.cells(), separator)
	if r[extraAt] == value.Null {
		return strings.TrimRight(line, separator)
	}
	return line + separator + string(r[extraAt])
}

func joinCells(cells value.Row, separator string) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cell.String()
	}
	return strings.Join(texts, separator)
}
