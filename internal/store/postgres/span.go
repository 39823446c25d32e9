package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"eim/internal/value"
)

const (
	// Below manyKeys it is not worth a round trip to learn how close together they lie.
	manyKeys = 2000
	// searchCost is what searching an index for one key costs, in rows read along it.
	searchCost = 3
	// sampleKeys tell, at little cost, most lists of keys that lie far apart.
	sampleKeys = 64
)

// match is newMatch, but reads along the index from the first key to the last where few other
// rows lie between them.
func (t *tx) match(ctx context.Context, s *statement, l *layout, by []*column, keys []value.Row) (*match, error) {
	m := newMatch(s, t.db.dialect.Table(s.table), l, by, keys)
	if len(keys) < manyKeys || len(m.path) == 0 || !m.path[0].given() {
		return m, nil
	}
	p := m.path[0]
	sorted := t.inOrder(p, keys)
	if sorted == nil {
		return m, nil
	}
	between := func(s *statement, keys int) string {
		bound := func(v value.Value) string {
			return p.cast(s.add(parameter(value.Text(string(v))), textOID, textFormat))
		}
		return fmt.Sprintf("%s BETWEEN %s AND %s", p.name, bound(sorted[0]), bound(sorted[keys-1]))
	}
	count := statement{table: s.table, without: []string{"seqscan", "bitmapscan"}}
	sparse := func(keys int) string {
		return fmt.Sprintf("EXISTS (SELECT FROM %s WHERE %s OFFSET %d)", m.table, between(&count, keys), keys*searchCost)
	}
	count.sql = fmt.Sprintf("SELECT CASE WHEN %s THEN 0 WHEN %s THEN 0 ELSE 1 END", sparse(sampleKeys), sparse(len(keys)))
	dense, err := t.number(ctx, count)
	if dense == 1 {
		m.search, m.span = false, between(s, len(keys))
		s.without = hashOnly
	}
	return m, err
}

// inOrder sorts one part of the keys as the server does, or returns nil where only the server can.
func (t *tx) inOrder(p *part, keys []value.Row) []value.Value {
	compare := cmp.Compare[value.Value]
	switch {
	case p.valueType().Kind == value.KindInteger:
		compare = func(a, b value.Value) int { return cmp.Compare(a.Int(), b.Int()) }
	case !p.Bytewise || t.conn.ParameterStatus("server_encoding") != "UTF8":
		return nil
	}
	sorted := make([]value.Value, len(keys))
	for i, key := range keys {
		sorted[i] = value.Value(key[p.at].String())
	}
	slices.SortFunc(sorted, compare)
	return sorted
}
