package tabular

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"eim/internal/value"
)

// sheet streams the rows of one worksheet.
type sheet struct {
	*markup
	book *workbook
	done bool
	row  Record
	// column is that of the latest cell, counted from 1.
	column int
}

// sheetCell is a cell as the file stores it.
type sheetCell struct {
	kind, text string
	style      int
	formula    bool
}

func (b *workbook) openSheet(entry sheetEntry) (*sheet, error) {
	m, data, err := b.markup(entry.part, "sheetData")
	return &sheet{markup: m, book: b, done: data.empty}, err
}

// nextRow returns the next row that is not empty. It ends with its last value.
func (s *sheet) nextRow() (Record, error) {
	for !s.done {
		t, err := s.next()
		switch {
		case err != nil:
		case t.name == "sheetData":
			s.done, err = true, s.finish()
		case t.name == "row" && !t.closes:
			if err = s.readRow(t); err == nil && slices.ContainsFunc(s.row.Cells, filled) {
				return s.row, nil
			}
		}
		if err != nil {
			return Record{}, atLine(s.row.Line, err)
		}
	}
	return Record{}, io.EOF
}

func (s *sheet) readRow(row tag) error {
	s.row = Record{Line: s.row.Line + 1, Cells: s.row.Cells[:0], Typed: s.row.Typed[:0]}
	s.column = 0
	for name, text := row.nextAttribute(); name != ""; name, text = row.nextAttribute() {
		if name == "r" {
			line, _ := strconv.Atoi(text)
			s.row.Line = max(s.row.Line, line)
			break
		}
	}
	return s.within(row, func(t tag) error {
		if t.name != "c" {
			return nil
		}
		cell, err := s.readCell(t)
		if err != nil {
			return err
		}
		return s.place(cell)
	})
}

func (s *sheet) readCell(t tag) (cell sheetCell, err error) {
	s.column++
	for name, text := t.nextAttribute(); name != ""; name, text = t.nextAttribute() {
		switch name {
		case "r":
			s.column = columnNumber(text)
		case "s":
			cell.style, _ = strconv.Atoi(text)
		case "t":
			cell.kind = text
		}
	}
	err = s.within(t, func(t tag) (err error) {
		switch t.name {
		case "f":
			cell.formula = true
		case "v":
			cell.text, err = s.content(t)
		case "is":
			cell.kind = "inlineStr"
			cell.text, err = s.richText(t)
		}
		return err
	})
	return cell, err
}

// columnNumber reads the letters of a reference such as AB12.
func columnNumber(reference string) int {
	n := 0
	for i := 0; i < len(reference) && reference[i] >= 'A' && n <= MaxColumns; i++ {
		n = n*26 + int(reference[i]&^' '-'A') + 1
	}
	return n
}

func (s *sheet) place(cell sheetCell) error {
	switch {
	case s.column > MaxColumns:
		return errManyColumns
	case s.column <= len(s.row.Cells):
		return errWorkbook
	}
	v, typed, err := s.value(cell)
	if v != value.Null {
		widen(&s.row, s.column)
		s.row.Cells[s.column-1], s.row.Typed[s.column-1] = v, typed
	}
	return err
}

func (s *sheet) value(cell sheetCell) (v value.Value, typed bool, err error) {
	switch {
	case cell.kind == "str", cell.kind == "inlineStr":
		return value.Value(cell.text), false, nil
	case cell.text == "" && cell.formula:
		s.spoil("has a formula without a saved result; open the workbook in a spreadsheet and save it")
		return "#FORMULA", false, nil
	case cell.text == "":
		return value.Null, false, nil
	}
	switch cell.kind {
	case "s":
		index, err := strconv.Atoi(cell.text)
		if err != nil {
			return "", false, errWorkbook
		}
		v, err = s.book.sharedText(index)
		return v, false, err
	case "e":
		s.spoil(fmt.Sprintf("holds the error %.20s", cell.text))
		return value.Value(cell.text), false, nil
	case "b":
		return value.Value(strconv.FormatBool(cell.text == "1" || cell.text == "true")), true, nil
	case "d":
		moment := strings.Replace(strings.TrimSuffix(cell.text, "Z"), "T", " ", 1)
		return value.Value(strings.TrimSuffix(strings.TrimSuffix(moment, ".000"), " 00:00:00")), true, nil
	}
	var format numberFormat
	if cell.style >= 0 && cell.style < len(s.book.formats) {
		format = s.book.formats[cell.style]
	}
	text, typed := format.show(cell.text, s.book.from1904)
	return value.Value(text), typed, nil
}

// spoil fails the row for its latest cell.
func (s *sheet) spoil(problem string) {
	s.row.Problem = cmp.Or(s.row.Problem, fmt.Sprintf("cell %s%d %s", columnLetters(s.column), s.row.Line, problem))
}

// widen adds the empty cells that a sheet does not store.
func widen(row *Record, width int) {
	for len(row.Cells) < width {
		row.Cells, row.Typed = append(row.Cells, value.Null), append(row.Typed, false)
	}
}
