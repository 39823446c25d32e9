package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

func (t *tx) Select(ctx context.Context, q store.Select, each store.Each) error {
	if len(q.By) > 0 {
		return t.probe(ctx, q, each)
	}
	d := t.db.dialect
	sql := d.selectFrom(q) + where(filter(q))
	if len(q.OrderBy) > 0 {
		sql += " ORDER BY " + list(q.OrderBy, d.sortKey)
	}
	if q.Limit > 0 {
		sql += " LIMIT " + strconv.Itoa(q.Limit)
	}
	s := statement{sql: sql + locking(q), each: each, borrowed: q.Borrowed, table: q.Table}
	if q.Indexed {
		s.without = []string{"sort"}
	}
	_, err := t.run(ctx, s)
	return err
}

func (t *tx) probe(ctx context.Context, q store.Select, each store.Each) error {
	d := t.db.dialect
	for _, keys := range store.ByNulls(q.Keys) {
		l, by, err := t.layoutOf(ctx, q.By)
		if err != nil {
			return err
		}
		s := statement{each: each, table: q.Table}
		m, err := t.match(ctx, &s, l, by, keys)
		if err != nil {
			return err
		}
		conditions := where(append(m.conditions(), filter(q)...))
		switch alone := m.alone(); {
		case alone != "" && q.Where == "":
			s.sql = d.selectFrom(q) + " WHERE " + alone + locking(q)
		case m.search:
			s.without = append(s.without, "sort", "incremental_sort")
			s.sql = fmt.Sprintf("SELECT eim_found.* FROM %s, LATERAL (%s%s ORDER BY %s%s) eim_found",
				m.list(), d.selectFrom(q), conditions, list(m.path, func(p *part) string { return p.name }), locking(q))
		default:
			s.sql = d.selectFrom(q) + ", " + m.list() + conditions + locking(q)
		}
		if _, err := t.run(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (d dialect) selectFrom(q store.Select) string {
	outputs := make([]string, 0, len(q.Columns)+len(q.Computed))
	for _, c := range q.Columns {
		outputs = append(outputs, d.Column(c))
	}
	for _, expression := range q.Computed {
		outputs = append(outputs, enclose(expression))
	}
	return "SELECT " + strings.Join(outputs, ", ") + " FROM " + d.Table(q.Table)
}

// enclose keeps an expression apart from what follows, even if it ends in a comment.
func enclose(expression string) string { return "(" + expression + "\n)" }

func filter(q store.Select) []string {
	if q.Where == "" {
		return nil
	}
	return []string{enclose(q.Where)}
}

func locking(q store.Select) string {
	if q.ForUpdate {
		return " FOR UPDATE OF " + quote(tableName(q.Table))
	}
	return ""
}

// sortKey orders a column as SQLite does: text by its bytes, and NULL first.
func (d dialect) sortKey(c *model.Column) string {
	key := d.qualified(c)
	// The ids of eim's own tables have that collation, and an expression would cost each row a copy.
	if isText(c) && (c.Table.Adopted || !slices.Contains(c.Table.ID, c)) {
		key += `::text COLLATE "C"`
	}
	if !c.Required {
		key += " NULLS FIRST"
	}
	return key
}

// estimateQuery scales the last count of rows to the present size of a table and its
// partitions. Without a count it takes a row to be 100 bytes.
const estimateQuery = `
SELECT CASE WHEN EXISTS (SELECT FROM %s) THEN greatest(1, sum(pg_relation_size(oid) * CASE WHEN reltuples > 0 AND relpages > 0
	THEN reltuples / relpages / current_setting('block_size')::int ELSE 0.01 END))::bigint ELSE 0 END
FROM pg_class WHERE oid = ANY(ARRAY(SELECT relid FROM pg_partition_tree($1::regclass)) || $1::regclass)`

func (t *tx) Estimate(ctx context.Context, table *model.Table) (int64, error) {
	name := t.db.dialect.Table(table)
	s := statement{sql: fmt.Sprintf(estimateQuery, name), table: table}
	s.addText(value.Value(name))
	return t.number(ctx, s)
}

// number runs a query whose result is one integer.
func (t *tx) number(ctx context.Context, s statement) (int64, error) {
	var n int64
	s.each = func(row value.Row) (err error) {
		n, err = strconv.ParseInt(string(row[0]), 10, 64)
		return err
	}
	_, err := t.run(ctx, s)
	return n, err
}
