package tabular

import (
	"errors"
	"io"
	"slices"
	"strings"

	"eim/internal/value"
)

var (
	errOpenQuote = errors.New(`a quote opens here and is never closed; close it, and write a quote inside a cell as ""`)
	// errShort asks for more text before the row is split again.
	errShort = errors.New("the row goes on")
)

// scanner splits delimited text into rows. Unlike encoding/csv it keeps a quoted CRLF, ends
// lines at a bare CR too, and forgives a stray quote without letting it swallow other rows.
type scanner struct {
	text
	separator byte
	raw       bool
	// padded is set when blanks follow the separators, and so are no part of the cells.
	padded bool
	// lines counts those before unread.
	lines int
	cells value.Row
	// breaks counts the line ends inside the quoted cells of the current row.
	breaks int
}

// next returns the next row that is not empty.
func (s *scanner) next() (Record, error) {
	for s.unread != "" || !s.ended {
		line := s.lines + 1
		size, err := s.split()
		if errors.Is(err, errShort) {
			if err = s.extend(); err == nil {
				continue
			}
			if s.breaks > 0 && errors.Is(err, errLongLine) {
				err = errOpenQuote
			}
		}
		if err == nil {
			err = s.check(s.unread[:size])
		}
		if err != nil {
			return Record{}, atLine(line, err)
		}
		s.unread, s.lines = s.unread[size:], line+s.breaks
		if slices.ContainsFunc(s.cells, filled) {
			return Record{Line: line, Cells: s.cells}, nil
		}
	}
	return Record{}, io.EOF
}

// split fills cells from the first row of unread, and returns the row's size.
func (s *scanner) split() (int, error) {
	s.cells, s.breaks = s.cells[:0], 0
	text := s.unread
	for at := 0; ; at++ {
		if s.padded {
			at += s.blanks(text[at:])
		} else {
			at += s.plainCells(text[at:])
		}
		cell, size, err := s.cell(text[at:])
		switch {
		case err != nil:
			return 0, err
		case len(cell) > MaxCell:
			return 0, errLongCell
		case len(s.cells) >= MaxColumns:
			return 0, errManyColumns
		case !s.raw:
			cell = unguard(cell)
		}
		s.cells = append(s.cells, value.Value(cell))
		switch at += size; {
		case at < len(text) && text[at] == s.separator:
		case at+1 >= len(text) && !s.ended:
			return 0, errShort
		case strings.HasPrefix(text[at:], "\r\n"):
			return at + 2, nil
		default:
			return min(at+1, len(text)), nil
		}
	}
}

// careful marks the bytes that plainCells leaves to cell.
var careful = [256]bool{'"': true, '\'': true, '\r': true, '\n': true}

// plainCells is the quick way through most of a file. It takes the cells that end in a
// separator before anything that needs care, and returns their size.
func (s *scanner) plainCells(text string) int {
	cells, separator, start := s.cells, s.separator, 0
	for i := range min(len(text), MaxColumns) { // So little text cannot break a limit unseen.
		if c := text[i]; c == separator {
			cells, start = append(cells, value.Value(text[start:i])), i+1
		} else if careful[c] {
			break
		}
	}
	s.cells = cells
	return start
}

// cell reads up to the next separator or line end that is outside quotes.
func (s *scanner) cell(text string) (cell string, size int, err error) {
	if open := s.blanks(text); open < len(text) && text[open] == '"' {
		inner, closed := quoted(text[open+1:])
		breaks := lineBreaks(inner)
		s.breaks += breaks
		if closed {
			size = open + len(inner) + 2
			size += s.blanks(text[size:])
		}
		switch {
		case !closed && !s.ended:
			return "", 0, errShort
		case closed && (size == len(text) || s.ends(text[size])):
			return strings.ReplaceAll(inner, `""`, `"`), size, nil
		case !closed || breaks > 0:
			return "", 0, errOpenQuote
		}
		// The quotes are part of the text, as in: "Big" Joe.
	}
	for size = 0; size < len(text) && !s.ends(text[size]); {
		size++
	}
	return text[:size], size, nil
}

func (s *scanner) ends(c byte) bool { return c == s.separator || c == '\n' || c == '\r' }

func (s *scanner) blanks(text string) int {
	n := 0
	for n < len(text) && text[n] == ' ' && s.separator != ' ' {
		n++
	}
	return n
}

// quoted returns what precedes the first quote that is not doubled.
func quoted(text string) (inner string, closed bool) {
	for at := 0; ; at += 2 {
		n := strings.IndexByte(text[at:], '"')
		if n < 0 {
			return text, false
		}
		if at += n; at+1 == len(text) || text[at+1] != '"' {
			return text[:at], true
		}
	}
}

func lineBreaks(text string) int {
	n := strings.Count(text, "\n")
	if returns := strings.Count(text, "\r"); returns > 0 {
		n += returns - strings.Count(text, "\r\n")
	}
	return n
}
