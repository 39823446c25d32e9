package postgres

import (
	"fmt"
	"slices"
	"strings"

	"eim/internal/value"
)

// match finds the rows of a table by a list of keys.
//
// A task fills tables faster than the server gathers statistics, and a plan made from stale
// ones can scan a table once for each key. So a match reads the indexes from the catalogue and
// leaves the planner one way to go:
//
//   - Where an index covers the key, it is searched once for each key. Its first column is
//     matched by = ANY(ARRAY[key]), which an index can serve but a hash or merge join cannot.
//   - Otherwise the table is read once and joined to the keys by hashing, and an index that
//     starts with part of the key narrows that read.
type match struct {
	table string
	// inputs are the columns of the list, each an array taken apart.
	inputs []string
	// given and null are the columns in which the keys hold values and NULLs.
	given, null []*column
	// keys and arrays name, for each of given, its input and its parameter.
	keys, arrays map[*column]string
	// path holds the leading columns of the chosen index that the key has.
	path    []*column
	covered bool
}

// newMatch adds keys to s. They must all be NULL in the same columns.
func newMatch(s *statement, table string, l *layout, by []*column, keys []value.Row) *match {
	m := &match{table: table, keys: map[*column]string{}, arrays: map[*column]string{}}
	for at, c := range by {
		if keys[0][at] == value.Null {
			m.null = append(m.null, c)
			continue
		}
		m.given = append(m.given, c)
		m.arrays[c] = s.addColumn(keys, at)
		m.keys[c] = m.input(c, m.arrays[c])
	}
	m.chooseIndex(l.Indexes, by)
	switch {
	case len(m.given) == 0:
	case m.covered:
		s.without = []string{"seqscan"}
	case len(m.path) > 0:
		s.without = []string{"seqscan", "nestloop", "mergejoin"}
	default:
		s.without = []string{"nestloop"}
	}
	return m
}

// input adds an array of a column's values to the list, and returns the name of its element.
func (m *match) input(c *column, array string) string {
	name := fmt.Sprintf("eim_%d", len(m.inputs))
	m.inputs = append(m.inputs, c.cast("unnest("+array+")")+" AS "+name)
	return name
}

// list is the keys as a table. In a select list, unnest streams instead of storing its rows.
func (m *match) list() string { return "(SELECT " + strings.Join(m.inputs, ", ") + ") eim_keys" }

func (m *match) chooseIndex(indexes []index, by []*column) {
	for _, index := range indexes {
		var path []*column
		given := 0
		for _, number := range index.Columns {
			at := slices.IndexFunc(by, func(c *column) bool { return c.Number == number })
			if at < 0 || by[at].Array {
				break
			}
			path = append(path, by[at])
			if m.keys[by[at]] != "" {
				given++
			}
		}
		if !index.Usable || given == 0 || index.Sparse && m.keys[path[0]] == "" {
			continue
		}
		covered := given == len(m.given) || index.Unique && given == len(index.Columns)
		if covered && !m.covered || covered == m.covered && len(path) > len(m.path) {
			m.path, m.covered = path, covered
		}
	}
}

func (m *match) column(c *column) string { return m.table + "." + quote(c.Name) }

// conditions joins the table to the list.
//
// The last column of the index is matched as a range, whose size the planner takes to be large
// whatever the statistics say, so that it does not settle for an index on that column alone.
// Neither a range nor ANY lets it drop an ORDER BY, by which a select insists on the index.
func (m *match) conditions() []string {
	var all []string
	for _, c := range m.null {
		all = append(all, m.column(c)+" IS NULL")
	}
	for _, c := range m.given {
		name, key, place := m.column(c), m.keys[c], slices.Index(m.path, c)
		equal := c.comparable(name) + " = " + c.comparable(key)
		switch {
		case !m.covered:
			all = append(all, equal)
		case place < 0:
			all = append(all, "("+equal+") IS TRUE")
		case place == 0:
			all = append(all, name+" = ANY(ARRAY["+key+"])")
		case place < len(m.path)-1:
			all = append(all, name+" = "+key)
		default:
			all = append(all, name+" BETWEEN "+key+" AND "+key)
		}
	}
	if at := slices.IndexFunc(m.path, func(c *column) bool { return m.keys[c] != "" }); at >= 0 && !m.covered {
		c := m.path[at]
		all = append(all, fmt.Sprintf("%s = ANY(ARRAY(SELECT DISTINCT %s))", m.column(c), c.cast("unnest("+m.arrays[c]+")")))
	}
	return all
}

func where(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// byNulls groups keys by the columns in which they are NULL, as an index can serve = and
// IS NULL but not a mixture.
func byNulls(keys []value.Row) [][]value.Row {
	var groups [][]value.Row
	places := map[string]int{}
	var pattern []byte
	for _, key := range keys {
		pattern = pattern[:0]
		for at, v := range key {
			if v == value.Null {
				pattern = appendLength(pattern, at)
			}
		}
		place, seen := places[string(pattern)]
		if !seen {
			place, places[string(pattern)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], key)
	}
	return groups
}
