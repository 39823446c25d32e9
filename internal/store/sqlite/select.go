package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	lib "modernc.org/sqlite/lib"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// mostParameters is SQLite's limit for one statement.
const mostParameters = lib.SQLITE_MAX_VARIABLE_NUMBER

// rowsPerSearch spreads the cost of starting a statement, while its text stays quick to prepare.
const rowsPerSearch = 250

// indexed reports whether an index is sure to find the rows that have some values in by.
func (t *tx) indexed(by []*model.Column) (bool, error) {
	table := by[0].Table
	if !table.Adopted && (slices.Equal(by, table.ID) || slices.Equal(by, table.Key)) {
		return true, nil
	}
	facts, err := t.describe(table)
	if err != nil || len(by) > 1 {
		return false, err
	}
	// An index does not serve a column that has another collation.
	return slices.Contains(facts.Indexed, by[0].Name) && (!facts.collated || by[0].Type.Kind == value.KindInteger), nil
}

// perStatement cuts keys up so that no two statements find the same row.
func perStatement(keys []value.Row, indexed bool, by []*model.Column) [][]value.Row {
	most := rowsPerStatement(indexed, len(by))
	if indexed {
		// Keys in order walk the index from end to end.
		slices.SortFunc(keys, slices.Compare)
	}
	if indexed || len(keys) <= most || !by[0].Table.Adopted {
		return slices.Collect(slices.Chunk(keys, most))
	}
	// Keys that NOCASE or RTRIM takes for equal stay together.
	var names []string
	alike := map[string][]value.Row{}
	for _, key := range keys {
		var name string
		for _, v := range key {
			name += strings.ToLower(strings.TrimRight(v.String(), " ")) + ","
		}
		if alike[name] == nil {
			names = append(names, name)
		}
		alike[name] = append(alike[name], key)
	}
	var all [][]value.Row
	for _, name := range names {
		for some := range slices.Chunk(alike[name], most) {
			if all == nil || len(all[len(all)-1])+len(some) > most {
				all = append(all, nil)
			}
			all[len(all)-1] = append(all[len(all)-1], some...)
		}
	}
	return all
}

// rowsPerStatement gives a statement as many rows as it can take if it may have to scan the table.
func rowsPerStatement(indexed bool, width int) int {
	if indexed {
		return min(rowsPerSearch, mostParameters/width)
	}
	return mostParameters / width
}

func (t *tx) Select(ctx context.Context, q store.Select, each store.Each) error {
	return t.do(ctx, func() error {
		_, err := t.read(q, each)
		return err
	})
}

func (t *tx) read(q store.Select, each store.Each) (int64, error) {
	codecs, err := t.codecs(q.Columns)
	if err != nil {
		return 0, err
	}
	var results []string
	for _, c := range q.Columns {
		results = append(results, qualified(c))
	}
	for _, expression := range q.Computed {
		results, codecs = append(results, enclose(expression)), append(codecs, codec{})
	}
	if len(results) == 0 {
		results = []string{"NULL"}
	}
	sql := "SELECT " + strings.Join(results, ", ") + " FROM " + quote(q.Table.Name) + " WHERE 1"
	if q.Where != "" {
		sql += " AND " + enclose(q.Where)
	}
	if len(q.By) > 0 {
		return t.byKeys(sql+" AND ", q.By, q.Keys, codecs, each)
	}
	if len(q.OrderBy) > 0 {
		sql += " ORDER BY " + list(q.OrderBy, func(c *model.Column) string { return qualified(c) + " COLLATE BINARY" })
	}
	if q.Limit > 0 {
		sql += " LIMIT " + strconv.Itoa(q.Limit)
	}
	s, err := t.conn.prepare(sql)
	if err != nil {
		return 0, err
	}
	s.borrowed = q.Borrowed
	return s.run(codecs, each)
}

// enclose keeps an expression whole, even one that ends in a comment.
func enclose(expression string) string { return "(" + expression + "\n)" }

// byKeys ends sql with a condition that finds keys, runs it, and returns the number of rows.
func (t *tx) byKeys(sql string, by []*model.Column, keys []value.Row, results []codec, each store.Each) (int64, error) {
	codecs, err := t.codecs(by)
	if err != nil {
		return 0, err
	}
	indexed, err := t.indexed(by)
	if err != nil {
		return 0, err
	}
	var total int64
	for _, group := range store.ByNulls(withMisfits(keys, codecs)) {
		for _, chunk := range perStatement(group, indexed, by) {
			s, err := t.conn.prepare(sql + matching(by, chunk))
			if err != nil {
				return 0, err
			}
			if err := bindKeys(s, codecs, chunk); err != nil {
				return 0, err
			}
			count, err := s.run(results, each)
			if err != nil {
				return 0, err
			}
			total += count
		}
	}
	return total, nil
}

func bindKeys(s *stmt, codecs []codec, keys []value.Row) error {
	var at int32
	for _, key := range keys {
		for i := range codecs {
			if key[i] == value.Null {
				continue
			}
			at++
			err := s.bind(at, &codecs[i], key[i])
			if store.Recoverable(err) {
				// What a column cannot hold matches nothing in it.
				err = s.bind(at, &codecs[i], value.Null)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// withMisfits adds the other reading of each key part for a column without affinity, in
// which 5 and '5' differ but are spelt alike.
func withMisfits(keys []value.Row, codecs []codec) []value.Row {
	for i, c := range codecs {
		if !c.adopted || c.affinity != noAffinity || c.kind == value.KindBinary {
			continue
		}
		keys = slices.Clip(keys)
		for _, key := range keys {
			if _, isNumber := c.parseNumber(string(key[i])); isNumber {
				other := slices.Clone(key)
				other[i] = value.Misfit + key[i]
				keys = append(keys, other)
			}
		}
	}
	return keys
}

// matching spells the condition for a group of keys. With IN, SQLite reads no row twice,
// whether it finds a good index, a poor one or none.
func matching(by []*model.Column, keys []value.Row) string {
	if needsKeyExpressions(by) {
		return matchingUserKey(by, keys)
	}
	var conditions []string
	var given []*model.Column
	for i, c := range by {
		if keys[0][i] == value.Null {
			conditions = append(conditions, qualified(c)+" IS NULL")
			continue
		}
		given = append(given, c)
		if !c.Required {
			// SQLite does not see that IN implies the condition of a sparse index.
			conditions = append(conditions, qualified(c)+" IS NOT NULL")
		}
	}
	if len(given) > 0 {
		conditions = append(conditions, fmt.Sprintf("(%s) IN (SELECT * FROM (%s))", list(given, qualified), values(parameters(len(given)), len(keys))))
	}
	return strings.Join(conditions, " AND ")
}

// needsKeyExpressions reports whether by is best served by the index that eim made on the
// user key, and that index holds an expression in place of an optional part.
func needsKeyExpressions(by []*model.Column) bool {
	table := by[0].Table
	prefix := table.Key[:min(len(by), len(table.Key))]
	return !table.Adopted && len(table.ID) > 0 &&
		slices.ContainsFunc(prefix, func(c *model.Column) bool { return !c.Required }) &&
		!slices.ContainsFunc(prefix, func(c *model.Column) bool { return !slices.Contains(by, c) })
}

// matchingUserKey uses a join, as IN over several columns cannot search by an expression.
func matchingUserKey(by []*model.Column, keys []value.Row) string {
	table := by[0].Table
	cells, conditions := parameters(len(by)), make([]string, len(by))
	for i, c := range by {
		if keys[0][i] == value.Null {
			cells[i] = "NULL"
		}
		stored, given := qualified(c), fmt.Sprintf("eim_key.column%d", i+1)
		if !c.Required {
			stored, given = neverNull(stored, c), neverNull(given, c)
		}
		conditions[i] = stored + " = " + given
	}
	return fmt.Sprintf("(%[1]s) IN (SELECT %[1]s FROM (%s) AS eim_key CROSS JOIN %s ON %s)",
		list(table.ID, qualified), values(cells, len(keys)), quote(table.Name), strings.Join(conditions, " AND "))
}

func parameters(count int) []string { return slices.Repeat([]string{"?"}, count) }

func values(cells []string, rows int) string {
	row := "(" + strings.Join(cells, ",") + ")"
	return "VALUES " + strings.Repeat(row+",", rows-1) + row
}
