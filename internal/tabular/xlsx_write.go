package tabular

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"unicode/utf16"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"eim/internal/value"
)

var errManyRows = fmt.Errorf("a sheet holds at most %d rows under its header; write CSV or Parquet instead", excelize.TotalRows-1)

// excelWriter streams rows into a frame that excelize made. Its own stream writer keeps the
// whole archive in memory, and replaces control characters.
type excelWriter struct {
	archive *zip.Writer
	sheet   *bufio.Writer
	// tail is the sheet's markup after its rows.
	tail    []byte
	columns []Column
	letters []string
	line    int
}

func newExcelWriter(out io.Writer, columns []Column, o WriteOptions) (Writer, error) {
	if len(columns) > MaxColumns {
		return nil, errManyColumns
	}
	frame, err := newFrame(columns, o)
	if err != nil {
		return nil, err
	}
	w := &excelWriter{archive: zip.NewWriter(out), columns: columns, line: 1}
	for i := range columns {
		w.letters = append(w.letters, columnLetters(i+1))
	}
	return clearFractions(w, columns), w.start(frame.Bytes())
}

// start copies the frame, with the sheet last and open after its header.
func (w *excelWriter) start(frame []byte) error {
	parts, err := zip.NewReader(bytes.NewReader(frame), int64(len(frame)))
	if err != nil {
		return err
	}
	for _, part := range parts.File {
		if part.Name != dataPart {
			err = cmp.Or(err, w.archive.Copy(part))
		}
	}
	markup, readErr := fs.ReadFile(parts, dataPart)
	sheet, createErr := w.archive.Create(dataPart)
	if err = cmp.Or(err, readErr, createErr); err != nil {
		return err
	}
	end := bytes.Index(markup, []byte("</sheetData>"))
	w.sheet, w.tail = bufio.NewWriterSize(sheet, blockSize), markup[end:]
	_, err = w.sheet.Write(markup[:end])
	return err
}

func (w *excelWriter) Write(row value.Row) error {
	if w.line++; w.line > excelize.TotalRows {
		return errManyRows
	}
	line := strconv.Itoa(w.line)
	out := appendAll(w.sheet.AvailableBuffer(), `<row r="`, line, `">`)
	for i, cell := range row {
		text := cell.String()
		if text == "" {
			continue
		}
		if err := w.check(w.columns[i], text); err != nil {
			return err
		}
		open := `<t>`
		if text[0] <= ' ' || text[len(text)-1] <= ' ' {
			open = `<t xml:space="preserve">`
		}
		out = appendAll(out, `<c r="`, w.letters[i], line, `" t="inlineStr"><is>`, open)
		out = append(appendEscaped(out, text), `</t></is></c>`...)
	}
	_, err := w.sheet.Write(append(out, `</row>`...))
	return err
}

func (w *excelWriter) check(column Column, text string) error {
	if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
		return fmt.Errorf("%s in row %d is longer than the %d characters that a sheet's cell holds; write CSV or Parquet instead",
			column.Name, w.line, excelize.TotalCellChars)
	}
	return checkText(column, text)
}

func (w *excelWriter) Close() error {
	_, _ = w.sheet.Write(w.tail) // Flush repeats an error.
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	return w.archive.Close()
}

// appendEscaped writes text so that unescapeText, like a spreadsheet, gets all of it back.
func appendEscaped(out []byte, text string) []byte {
	start := 0
	for i, r := range text {
		var escape string
		switch {
		case r == '&':
			escape = "&amp;"
		case r == '<':
			escape = "&lt;"
		case r == '>':
			escape = "&gt;"
		case r == '\r':
			escape = "&#13;"
		case r < ' ' && r != '\t' && r != '\n', r == 0xfffe, r == 0xffff, r == '_' && looksEscaped(text[i:]):
			escape = fmt.Sprintf("_x%04X_", r)
		default:
			continue
		}
		out, start = appendAll(out, text[start:i], escape), i+len(string(r))
	}
	return append(out, text[start:]...)
}

// looksEscaped leaves out the closing underscore, which the next character's escape may supply.
func looksEscaped(text string) bool {
	return len(text) > 6 && text[1] == 'x' && escapes.MatchString(text[:6]+"_")
}

func appendAll(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = append(out, text...)
	}
	return out
}
