package tabular

import (
	"bufio"
	"io"
	"strings"

	"eim/internal/value"
)

type delimitedWriter struct {
	out       *bufio.Writer
	separator byte
	raw       bool
	// special marks the bytes that call for quotes.
	special [256]bool
}

func newDelimitedWriter(name string, out io.Writer, columns []Column, o WriteOptions) (_ Writer, err error) {
	w := &delimitedWriter{out: bufio.NewWriterSize(out, blockSize), separator: usualSeparator(name), raw: o.Raw}
	if o.Delimiter != "" {
		if w.separator, err = parseSeparator(o.Delimiter); err != nil {
			return nil, err
		}
	}
	for _, c := range []byte{w.separator, '"', '\r', '\n'} {
		w.special[c] = true
	}
	if o.BOM {
		_, _ = w.out.WriteString("\ufeff") // A bufio.Writer keeps its error for the next write.
	}
	// A spreadsheet may split at these instead, and find a formula after one.
	if !o.Raw {
		w.special[','], w.special[';'], w.special['\t'] = true, true, true
	}
	if err = w.Write(headerRow(columns)); w.separator != ',' && !o.Raw {
		return clearFractions(w, columns), err
	}
	return w, err
}

func (w *delimitedWriter) Write(row value.Row) error {
	line := w.out.AvailableBuffer()
	for i, cell := range row {
		if i > 0 {
			line = append(line, w.separator)
		}
		line = w.appendCell(line, cell.String())
	}
	if len(line) == 0 {
		line = append(line, `""`...) // Most readers skip an empty line.
	}
	_, err := w.out.Write(append(line, '\n'))
	return err
}

func (w *delimitedWriter) appendCell(line []byte, cell string) []byte {
	if !w.raw && needsGuard(cell) {
		cell = "'" + cell
	}
	if !w.needsQuotes(cell) {
		return append(line, cell...)
	}
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(cell, `"`, `""`)...)
	return append(line, '"')
}

func (w *delimitedWriter) needsQuotes(cell string) bool {
	for i := range len(cell) {
		if w.special[cell[i]] {
			return true
		}
	}
	return cell != "" && (cell[0] == ' ' || cell[len(cell)-1] == ' ')
}

func (w *delimitedWriter) Close() error { return w.out.Flush() }
