package adopt

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// These bound the work on a table of any size.
const (
	sampleRows       = 10_000
	mostTriedColumns = 24
	mostSuggestions  = 3
)

// sample answers questions about a table's data. After a failure it answers no, and keeps the error.
type sample struct {
	*table
	ctx context.Context
	tx  store.Tx
	err error
}

// digests holds a hash of each value that was read, by column. That of NULL is zero.
type digests map[*column][]uint64

func (s *sample) asModel(columns []*column) []*model.Column {
	t := s.Table()
	for i, c := range columns {
		t.Columns = append(t.Columns, &model.Column{Table: t, Index: i, Name: c.Name, Type: c.Type})
	}
	return t.Columns
}

func (s *sample) read(columns []*column, where string) digests {
	found, seed := digests{}, maphash.MakeSeed()
	if s.err != nil || len(columns) == 0 {
		return found
	}
	wanted := s.asModel(columns)
	s.err = s.tx.Select(s.ctx, store.Select{Table: wanted[0].Table, Columns: wanted, Where: where, Limit: sampleRows}, func(row value.Row) error {
		for i, c := range columns {
			var digest uint64
			if row[i] != value.Null {
				digest = maphash.String(seed, string(c.Type.Normal(row[i])))
			}
			found[c] = append(found[c], digest)
		}
		return nil
	})
	return found
}

// distinct reports whether every row has something in these columns, and no two the same.
func (d digests) distinct(columns []*column) bool {
	seen := map[uint64]bool{0: true}
	for row := range d[columns[0]] {
		var digest uint64
		for _, c := range columns {
			digest = digest*1_000_003 + d[c][row]
		}
		if seen[digest] {
			return false
		}
		seen[digest] = true
	}
	return true
}

// identifies reports whether the columns tell the first rows apart.
func (s *sample) identifies(columns []*column) bool { return s.read(columns, "").distinct(columns) }

// nullsAreDistinct asks the same of the rows that a unique index lets pass: those with a NULL.
func (s *sample) nullsAreDistinct(columns []*column) bool {
	return s.read(columns, s.anyNull(columns)).distinct(columns)
}

func (s *sample) anyNull(columns []*column) string {
	return strings.Join(s.quoted(columns), " IS NULL OR ") + " IS NULL"
}

func (s *sample) quoted(columns []*column) []string {
	var quoted []string
	for _, c := range s.asModel(columns) {
		quoted = append(quoted, s.tx.Dialect().Column(c))
	}
	return quoted
}

// identifiesAll reports whether the columns are filled and unique in the whole table. Rows
// will be written by them, so no sample will do.
func (s *sample) identifiesAll(columns []*column) bool {
	if s.err != nil {
		return false
	}
	sql := fmt.Sprintf("SELECT 1 FROM %s GROUP BY %s HAVING count(*) > 1 OR %s LIMIT 1",
		s.tx.Dialect().Table(s.Table()), strings.Join(s.quoted(columns), ", "), s.anyNull(columns))
	unique := true
	_, s.err = s.tx.Query(s.ctx, store.Query{SQL: sql}, func(value.Row) error {
		unique = false
		return nil
	})
	return unique
}

// suggest returns the best columns, and else pairs of columns, that are unique in the first rows.
func (s *sample) suggest() [][]string {
	columns := slices.DeleteFunc(slices.Clone(s.columns), func(c *column) bool { return oddness(c) == unfit || slices.Contains(s.id, c) })
	slices.SortStableFunc(columns, func(a, b *column) int { return cmp.Compare(oddness(a), oddness(b)) })
	columns = columns[:min(len(columns), mostTriedColumns)]
	data := s.read(columns, "")
	if len(data) == 0 {
		return nil
	}
	s.sampled = len(data[columns[0]]) == sampleRows
	var sets [][]*column
	var rest []*column
	for _, c := range columns {
		if data.distinct([]*column{c}) {
			sets = append(sets, []*column{c})
		} else if !slices.Contains(data[c], 0) || c.refers {
			rest = append(rest, c)
		}
	}
	for i, a := range rest {
		for _, b := range rest[i+1:] {
			if pair := []*column{a, b}; len(sets) < mostSuggestions && data.distinct(pair) {
				sets = append(sets, pair)
			}
		}
	}
	var suggestions [][]string
	for _, set := range sets[:min(len(sets), mostSuggestions)] {
		suggestions = append(suggestions, names(set))
	}
	return suggestions
}

const unfit = 4

var namingPattern = regexp.MustCompile(`(?i)(name|title|code|mail|number|sku|slug|key|_no)$`)

// oddness ranks a column as part of a business key.
func oddness(c *column) int {
	switch kind := c.Type.Kind; {
	case !c.canBeKey() || c.volatile || kind == value.KindBinary || kind == value.KindFloat || kind == value.KindDecimal || kind == value.KindBoolean:
		return unfit
	case c.refers:
		return 1
	case namingPattern.MatchString(c.Name):
		return 0
	case kind == value.KindText:
		return 2
	default:
		return 3
	}
}
