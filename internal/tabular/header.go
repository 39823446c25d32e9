package tabular

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"eim/internal/suggest"
	"eim/internal/value"
)

// sampleRows is how many rows, empty ones aside, are searched for the header.
const sampleRows = 50

var errEmpty = errors.New("the file is empty; it needs a header row that names the columns")

// sample is the first rows of delimited text or a sheet.
type sample []Record

// takeSample copies rows from next. With an error it returns those that came before.
func takeSample(next func() (Record, error)) (sample, error) {
	var s sample
	for len(s) < sampleRows {
		row, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return s, err
		}
		row.Cells, row.Typed = slices.Clone(row.Cells), slices.Clone(row.Typed)
		s = append(s, row)
	}
	return s, nil
}

// header returns the row that names the columns, and how many of its names are known.
func (s sample) header(known func(string) bool) (at, hits int) {
	widest := 0
	for i, row := range s {
		n := count(row.Cells, func(v value.Value) bool { return filled(v) && known(headerName(v)) })
		width := count(row.Cells, filled)
		// One cell that happens to spell a column's name does not make titles of the rows above.
		if n > hits && (width > widest || n > 1) {
			at, hits = i, n
		}
		widest = max(widest, width)
	}
	if hits == 0 {
		usual := s.usualFill()
		at = slices.IndexFunc(s, func(row Record) bool { return 2*count(row.Cells, filled) > usual })
	}
	return at, hits
}

// usualFill is the most common number of filled cells in a row.
func (s sample) usualFill() int {
	return s.usual(func(row value.Row) int { return count(row, filled) })
}

// usualWidth is the most common number of cells in a row.
func (s sample) usualWidth() int { return s.usual(func(row value.Row) int { return len(row) }) }

func (s sample) usual(measure func(value.Row) int) int {
	rows, best := map[int]int{}, 0
	for _, row := range s {
		n := measure(row.Cells)
		if rows[n]++; rows[n] >= rows[best] {
			best = n
		}
	}
	return best
}

// mostlyFills reports whether most rows have something in a column.
func (s sample) mostlyFills(column int) bool {
	return 2*count(s, func(row Record) bool { return column < len(row.Cells) && filled(row.Cells[column]) }) > len(s)
}

// layout says where in a file's rows the named columns are.
type layout struct {
	names []string
	// places holds each name's position in a row.
	places []int
	// headerLine is zero in a file without a header.
	headerLine int
	// width is the most cells that a row may have, counting empty ones that have no name.
	width int
}

func newLayout(s sample, o ReadOptions) (layout, error) {
	var l layout
	names := o.Columns
	if len(names) == 0 {
		if len(s) == 0 {
			return l, errEmpty
		}
		at, _ := s.header(o.Known)
		for _, cell := range s[at].Cells {
			names = append(names, headerName(cell))
		}
		l.headerLine, s = s[at].Line, s[at+1:]
	}
	for place, name := range names {
		if name == "" && s.mostlyFills(place) {
			name = unnamed(place)
		}
		if name != "" {
			l.names, l.places = append(l.names, name), append(l.places, place)
		}
	}
	if len(l.names) == 0 {
		return l, errEmpty
	}
	// A surplus empty cell is a trailing separator only where every line has it. In just some
	// lines it shows that an unquoted separator has shifted the cells.
	l.width = len(names)
	if usual := s.usualWidth(); len(s) > 1 && !slices.ContainsFunc(s, func(row Record) bool { return len(row.Cells) < usual }) {
		l.width = max(l.width, usual)
	}
	if err := checkNames(l.names); err != nil {
		return l, atLine(l.headerLine, err)
	}
	return l, nil
}

// span is the fewest cells that reach every named column.
func (l *layout) span() int { return l.places[len(l.places)-1] + 1 }

// fit reduces a row to its named columns, or marks it as ragged.
func (l *layout) fit(r *Record) {
	if len(r.Cells) == len(l.names) && len(r.Cells) == l.span() {
		return
	}
	if problem := l.misfit(r.Cells); problem != "" {
		*r = ragged(r.Line, r.Cells, len(l.names), problem)
		return
	}
	r.Cells = pick(r.Cells, l.places)
	if r.Typed != nil {
		r.Typed = pick(r.Typed, l.places)
	}
}

func (l *layout) misfit(cells value.Row) string {
	if len(cells) < l.span() || len(cells) > l.width {
		return fmt.Sprintf("the header has %d cells, but the line has %d", l.span(), len(cells))
	}
	named := l.places
	for place, cell := range cells {
		if len(named) > 0 && named[0] == place {
			named = named[1:]
		} else if filled(cell) {
			return fmt.Sprintf("column %d has a value but no header", place+1)
		}
	}
	return ""
}

// ragged makes a record whose length differs from the header's width.
func ragged(line int, cells value.Row, width int, problem string) Record {
	if len(cells) == width {
		cells = append(cells, value.Null)
	}
	return Record{Line: line, Cells: cells, Problem: problem}
}

// pick keeps the items at the ascending places.
func pick[S ~[]E, E any](items S, places []int) S {
	for i, place := range places {
		items[i] = items[place]
	}
	return items[:len(places)]
}

// checkNames refuses a header in which two columns would match the same name.
func checkNames(names []string) error {
	if len(names) > MaxColumns {
		return errManyColumns
	}
	seen := make(map[string]string, len(names))
	for _, name := range names {
		folded := suggest.Fold(name)
		if first, repeated := seen[folded]; repeated {
			return fmt.Errorf("the header has both %.100q and %.100q, which name the same column; rename or remove one", first, name)
		}
		seen[folded] = name
	}
	return nil
}

// unnamed is what a column with data but no header is called, so that users can map or ignore it.
func unnamed(place int) string { return fmt.Sprintf("column %d", place+1) }

func headerName(cell value.Value) string { return strings.TrimSpace(cell.String()) }

func filled(cell value.Value) bool { return strings.TrimSpace(string(cell)) != "" }

func count[E any](items []E, counts func(E) bool) int {
	n := 0
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}
