package srvrmgr

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"eim/internal/suggest"
)

// column is as wide as its longest cell, and at least width.
type column struct {
	name  string
	width int
}

var columnPattern = regexp.MustCompile(`^\s*(\w+)\s*(?:\(\s*(\d{1,3})\s*\))?\s*$`)

// pick returns the columns that "show" names, each as NAME or NAME(WIDTH), and their places in all.
func pick(all []column, shown []string) (picked []column, places []int, err error) {
	var names []string
	for _, c := range all {
		names = append(names, c.name)
	}
	if shown == nil {
		shown = names
	}
	for _, text := range shown {
		parts := columnPattern.FindStringSubmatch(text)
		if parts == nil {
			return nil, nil, fmt.Errorf("show takes these, with commas between: %s", strings.Join(names, ", "))
		}
		at := slices.Index(names, strings.ToUpper(parts[1]))
		if at < 0 {
			return nil, nil, fmt.Errorf("there is no column %s%s", parts[1], suggest.Hint(parts[1], names))
		}
		width, _ := strconv.Atoi(parts[2])
		picked, places = append(picked, column{names[at], max(len(names[at]), cmp.Or(width, all[at].width))}), append(places, at)
	}
	return picked, places, nil
}

func (s *session) printTable(c command, all []column, rows [][]string) error {
	columns, places, err := pick(all, c.columns)
	if err != nil {
		return err
	}
	const headerLines = 2
	lines := make([][]string, headerLines+len(rows))
	for i := range columns {
		col := &columns[i]
		for r, row := range rows {
			cell := s.cell(row[places[i]])
			col.width = max(col.width, utf8.RuneCountInString(cell))
			lines[headerLines+r] = append(lines[headerLines+r], cell)
		}
		lines[0], lines[1] = append(lines[0], col.name), append(lines[1], strings.Repeat("-", col.width))
	}
	if s.header {
		fmt.Fprintln(s)
	} else {
		lines = lines[headerLines:]
	}
	for _, cells := range lines {
		if s.Delimiter == "" {
			for i, col := range columns {
				cells[i] = fmt.Sprintf("%-*s", col.width, cells[i])
			}
		}
		fmt.Fprintln(s, strings.Join(cells, cmp.Or(s.Delimiter, "  ")))
	}
	if s.footer && len(rows) == 1 {
		fmt.Fprint(s, "\n1 row returned.\n")
	} else if s.footer {
		fmt.Fprintf(s, "\n%d rows returned.\n", len(rows))
	}
	return nil
}

// cell keeps text from adding a line or a field.
func (s *session) cell(text string) string {
	text = s.Escape(strings.Join(strings.Fields(text), " "))
	if s.Delimiter == "" {
		return text
	}
	return strings.ReplaceAll(text, s.Delimiter, " ")
}
