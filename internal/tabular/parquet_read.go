package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"eim/internal/value"
)

// parquetBatch is how many rows pass to or from the library at once.
const parquetBatch = 256

var errParquet = errors.New("the file is damaged, encrypted or not Parquet; write it again")

type parquetReader struct {
	names []string
	spell []speller
	typed []bool

	groups []parquet.RowGroup
	rows   parquet.Rows
	// batch is reused for every read, and pending is what is left of it.
	batch, pending []parquet.Row

	// line counts rows from 1, as there are no lines.
	line  int
	text  []byte
	ends  []int
	cells value.Row
}

func openParquet(src *source, _ ReadOptions) (_ Reader, err error) {
	defer survive(&err)
	in, err := src.whole()
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(in, in.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, errParquet
	}
	var unpacked uint64
	for _, group := range file.Metadata().RowGroups {
		if unpacked += min(uint64(group.TotalByteSize), MaxUnpacked+1); tooPacked(uint64(in.Size()), unpacked) {
			return nil, errUnpacked
		}
	}
	r := &parquetReader{groups: file.RowGroups(), batch: make([]parquet.Row, parquetBatch)}
	for i, field := range file.Schema().Fields() {
		if !field.Leaf() || field.Repeated() {
			return nil, fmt.Errorf("the column %.100q holds lists or records; write it as JSON text, or leave it out", field.Name())
		}
		spell, typed := spellerOf(field.Type())
		r.names = append(r.names, cmp.Or(strings.TrimSpace(field.Name()), unnamed(i)))
		r.spell, r.typed = append(r.spell, spell), append(r.typed, typed)
	}
	if len(r.names) == 0 {
		return nil, errEmpty
	}
	r.cells, r.ends = make(value.Row, len(r.names)), make([]int, len(r.names))
	return r, checkNames(r.names)
}

// survive turns the panics that damaged pages cause in the library into an error.
func survive(err *error) {
	if recover() != nil {
		*err = errParquet
	}
}

func (r *parquetReader) Next() (_ Record, err error) {
	defer survive(&err)
	for len(r.pending) == 0 {
		if err := r.readBatch(); err != nil {
			return Record{}, err
		}
	}
	row := r.pending[0]
	r.pending, r.line, r.text = r.pending[1:], r.line+1, r.text[:0]
	if len(row) != len(r.cells) {
		return Record{}, errParquet
	}
	for i, v := range row {
		if !v.IsNull() {
			r.text = r.spell[i](r.text, v)
		}
		r.ends[i] = len(r.text)
	}
	return r.record(row)
}

// record cuts the cells from one copy of the row's text.
func (r *parquetReader) record(row parquet.Row) (Record, error) {
	record := Record{Line: r.line, Cells: r.cells, Typed: r.typed}
	text, start := string(r.text), 0
	for i, end := range r.ends {
		cell := text[start:end]
		switch start = end; {
		case row[i].IsNull():
			r.cells[i] = value.Null
		case len(cell) > MaxCell:
			return Record{}, atLine(r.line, errLongCell)
		case !utf8.ValidString(cell):
			r.cells[i] = value.Value(strings.ToValidUTF8(cell, "\ufffd"))
			record.Problem = r.names[i] + " is not UTF-8 text"
		default:
			r.cells[i] = value.Text(cell)
		}
	}
	return record, nil
}

func (r *parquetReader) readBatch() error {
	if r.rows == nil {
		if len(r.groups) == 0 {
			return io.EOF
		}
		r.rows, r.groups = r.groups[0].Rows(), r.groups[1:]
	}
	n, err := r.rows.ReadRows(r.batch)
	r.pending = r.batch[:n]
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return errParquet
	case n == 0:
		return r.Close()
	}
	return nil
}

func (r *parquetReader) Header() []string { return r.names }
func (r *parquetReader) Traits() Traits   { return Traits{Format: Parquet, Exact: true} }

// Close ends the current row group.
func (r *parquetReader) Close() error {
	rows := r.rows
	if r.rows = nil; rows == nil {
		return nil
	}
	return rows.Close()
}
