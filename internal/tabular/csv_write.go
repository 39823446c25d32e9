package tabular

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"eim/internal/value"
)

type delimitedWriter struct {
	out       *bufio.Writer
	separator byte
	raw       bool
	// special lists the bytes that call for quotes, and isSpecial marks them.
	special   []byte
	isSpecial [256]bool
}

func newDelimitedWriter(name string, out io.Writer, columns []Column, o WriteOptions) (_ Writer, err error) {
	w := &delimitedWriter{out: bufio.NewWriterSize(out, blockSize), separator: usualSeparator(name), raw: o.Raw}
	if o.Delimiter != "" {
		if w.separator, err = parseSeparator(o.Delimiter); err != nil {
			return nil, err
		}
	}
	if o.BOM {
		_, _ = w.out.WriteString("\ufeff") // A bufio.Writer keeps its error for the next write.
	}
	if w.special = []byte{w.separator, '"', '\r', '\n'}; !o.Raw {
		// A spreadsheet may split at these instead, and find a formula after one.
		w.special = append(w.special, ",;\t"...)
	}
	for _, c := range w.special {
		w.isSpecial[c] = true
	}
	if err = w.Write(headerRow(columns)); w.separator != ',' && !o.Raw {
		return clearFractions(w, columns), err
	}
	return w, err
}

func (w *delimitedWriter) Write(row value.Row) error {
	line, plain := w.appendPlain(w.out.AvailableBuffer(), row)
	if !plain {
		line = line[:0]
		for _, cell := range row {
			line = append(w.appendCell(line, cell.String()), w.separator)
		}
	}
	if line = line[:max(len(line)-1, 0)]; len(line) == 0 {
		line = append(line, `""`...) // Most readers skip an empty line.
	}
	_, err := w.out.Write(append(line, '\n'))
	return err
}

// appendPlain appends the cells as they are, each with a separator, and reports whether that
// will do. It is quicker to search a whole line than each of its cells.
func (w *delimitedWriter) appendPlain(line []byte, row value.Row) (_ []byte, plain bool) {
	for _, v := range row {
		cell := v.String()
		if hasOuterSpace(cell) || !w.raw && needsGuard(cell) {
			return line, false
		}
		line = append(append(line, cell...), w.separator)
	}
	for _, c := range w.special {
		if c != w.separator && bytes.IndexByte(line, c) >= 0 {
			return line, false
		}
	}
	return line, bytes.Count(line, []byte{w.separator}) == len(row)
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
		if w.isSpecial[cell[i]] {
			return true
		}
	}
	return hasOuterSpace(cell)
}

func hasOuterSpace(cell string) bool {
	return cell != "" && (cell[0] == ' ' || cell[len(cell)-1] == ' ')
}

func (w *delimitedWriter) Close() error { return w.out.Flush() }
