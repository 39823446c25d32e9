package postgres

import (
	"cmp"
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
//   - Where an index covers the key, it is searched once for each key. Its columns are matched
//     by ANY and BETWEEN, which no hash or merge join can serve.
//   - Otherwise the table is read once and joined to the keys by hashing. An index that starts
//     with part of the key narrows that read.
//   - Many keys that lie close together in an index are found that way too: see tx.match.
//
// A select insists on its index with ORDER BY. A write cannot, so it searches by several
// columns only where no other index could tempt the planner.
type match struct {
	table string
	// inputs are the columns of the list, each an array taken apart.
	inputs []string
	parts  []*part
	// path holds the parts that the chosen index starts with.
	path []*part
	// search is set if the index is searched for each key.
	search bool
	// span, if set, is the stretch of the index in which all the keys lie.
	span string
}

var hashOnly = []string{"seqscan", "nestloop", "mergejoin"}

// part is one column of the keys.
type part struct {
	*column
	at int
	// name is the table's column, and key the list's. key and array are empty for NULLs.
	name, key, array string
}

func (p *part) given() bool { return p.key != "" }

// inArray is the condition that the column holds this part of some key.
func (p *part) inArray() string {
	return fmt.Sprintf("%s = ANY(ARRAY(SELECT %s))", p.name, p.cast("unnest("+p.array+")"))
}

// alone returns a condition that finds keys of one part with no join, or else nothing.
func (m *match) alone() string {
	switch p := m.parts[0]; {
	case len(m.parts) > 1:
	case m.search:
		// One search for all the keys walks the index in order.
		return p.inArray()
	case m.span != "" && p.Bytewise:
		// The server hashes a constant array. coalesce keeps it from the index.
		return fmt.Sprintf("%s AND coalesce(%s) = ANY(%s)", m.span, p.name, p.array)
	}
	return ""
}

// newMatch adds keys to s. They must all be NULL in the same columns.
func newMatch(s *statement, table string, l *layout, by []*column, keys []value.Row) *match {
	m := &match{table: table}
	for at, c := range by {
		p := &part{column: c, at: at, name: m.column(c)}
		if keys[0][at] != value.Null {
			p.array = s.addColumn(keys, at)
			p.key = m.input(c, p.array)
		}
		m.parts = append(m.parts, p)
	}
	m.chooseIndex(l.Indexes, keys, s.writes)
	switch {
	case len(m.inputs) == 0:
	case m.search:
		s.without = []string{"seqscan"}
	case len(m.path) > 0:
		s.without = hashOnly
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

func (m *match) column(c *column) string { return m.table + "." + quote(c.Name) }

func (m *match) chooseIndex(indexes []index, keys []value.Row, writes bool) {
	var paths [][]*part
	for _, index := range indexes {
		path, given := m.pathThrough(index)
		if given == 0 {
			continue
		}
		paths = append(paths, path)
		if covers := given == len(m.inputs) || index.Unique && given == len(index.Columns); covers && len(path) > len(m.path) {
			m.path, m.search = path, true
		}
	}
	if writes && len(m.path) > 1 && (len(paths) > 1 || len(m.inputs) < len(m.parts)) {
		m.search = false
	}
	if !m.search && len(paths) > 0 {
		m.path = slices.MaxFunc(paths, func(a, b []*part) int { return variety(keys, lead(a).at) - variety(keys, lead(b).at) })
	}
}

// pathThrough returns the parts that an index starts with, and how many of them hold values.
func (m *match) pathThrough(index index) (path []*part, given int) {
	for _, number := range index.Columns {
		at := slices.IndexFunc(m.parts, func(p *part) bool { return p.Number == number && !p.Array })
		if at < 0 || !index.Usable || index.Sparse && given == 0 && !m.parts[at].given() {
			break
		}
		if path = append(path, m.parts[at]); m.parts[at].given() {
			given++
		}
	}
	return path, given
}

func lead(path []*part) *part { return path[slices.IndexFunc(path, (*part).given)] }

// variety counts the distinct values in a sample of one column. More suggests fewer rows for each.
func variety(keys []value.Row, at int) int {
	seen := map[value.Value]bool{}
	for i := 0; i < len(keys); i += 1 + len(keys)/256 {
		seen[keys[i][at]] = true
	}
	return len(seen)
}

// conditions joins the table to the list.
func (m *match) conditions() []string {
	var all []string
	for _, p := range m.parts {
		all = append(all, m.condition(p))
	}
	if !m.search && len(m.path) > 0 {
		all = append(all, cmp.Or(m.span, lead(m.path).inArray()))
	}
	return all
}

func (m *match) condition(p *part) string {
	plain := p.name + " IS NULL"
	if p.given() {
		plain = p.comparable(p.name) + " = " + p.comparable(p.key)
	}
	switch place := slices.Index(m.path, p); {
	case len(m.path) == 0:
		return plain
	case p.given() && !m.search:
		// A join on the bare column invites a scan of any whole index that is in its order.
		return "coalesce(" + p.comparable(p.name) + ") = " + p.comparable(p.key)
	case place < 0:
		return "(" + plain + ") IS TRUE" // This keeps it from other indexes.
	case !p.given():
		return plain
	case place == 0:
		return p.name + " = ANY(ARRAY[" + p.key + "])"
	case place < len(m.path)-1:
		return p.name + " = " + p.key
	default:
		return p.name + " BETWEEN " + p.key + " AND " + p.key
	}
}

func where(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}
