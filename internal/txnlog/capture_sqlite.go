package txnlog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

type sqliteCapture struct{}

func (sqliteCapture) setUp(d store.Dialect) []string {
	return []string{"CREATE TABLE IF NOT EXISTS " + d.Table(queue) + " (ID INTEGER PRIMARY KEY, ITEM_NAME TEXT NOT NULL, OLD_ROW TEXT, NEW_ROW TEXT)"}
}

// object spells the JSON of a row: OLD, NEW or an alias.
func object(d store.Dialect, t *model.Table, row string) string {
	var pairs []string
	for _, c := range LinkColumns(t) {
		pairs = append(pairs, fmt.Sprintf(`%s, CASE typeof(%[2]s) WHEN 'blob' THEN '\x' || lower(hex(%[2]s)) ELSE %[2]s || '' END`,
			literal(d, c.Name), row+"."+d.Column(c)))
	}
	return "json_object(" + strings.Join(pairs, ", ") + ")"
}

func (sqliteCapture) triggers(ctx context.Context, tx store.Tx, t *model.Table) ([]trigger, error) {
	d := tx.Dialect()
	on := func(event, before, after, from string) trigger {
		return trigger(fmt.Sprintf("%s ON %s BEGIN INSERT INTO %s (ITEM_NAME, OLD_ROW, NEW_ROW) SELECT %s, %s, %s%s; END",
			event, d.Table(t), d.Table(queue), literal(d, t.Name), before, after, from))
	}
	before, after, rival := object(d, t, "OLD"), object(d, t, "NEW"), object(d, t, "rival")
	// REPLACE deletes the rows in its way without running delete triggers. They count as updated,
	// since the statement may as well ignore the conflict, and readers look at what is there.
	conflict, err := conflicts(ctx, tx, t)
	rivals := fmt.Sprintf(" FROM %s AS rival WHERE (%s)", d.Table(t), conflict)
	return []trigger{
		on("AFTER INSERT", "NULL", after, ""),
		on("AFTER UPDATE", before, after, ""),
		on("AFTER DELETE", before, "NULL", ""),
		on("BEFORE INSERT", rival, rival, rivals),
		on("BEFORE UPDATE", rival, rival, rivals+" AND NOT "+sameID(d, t, "OLD")),
	}, err
}

func sameID(d store.Dialect, t *model.Table, row string) string {
	parts := make([]string, len(t.ID))
	for i, c := range t.ID {
		parts[i] = fmt.Sprintf("rival.%s IS %s.%[1]s", d.Column(c), row)
	}
	return "(" + strings.Join(parts, " AND ") + ")"
}

// uniqueKeys spells a condition for each whole unique index on plain columns.
const uniqueKeys = `
SELECT group_concat(format('rival."%w" = NEW."%w" COLLATE "%w"', c.name, c.name, c.coll), ' AND ')
FROM pragma_index_list($1) i, pragma_index_xinfo(i.name) c
WHERE i."unique" AND NOT i.partial AND c.key GROUP BY i.name HAVING min(c.cid) >= 0 ORDER BY 1`

// conflicts spells the condition under which a row called rival is in the way of NEW.
func conflicts(ctx context.Context, tx store.Tx, t *model.Table) (string, error) {
	conditions := []string{sameID(tx.Dialect(), t, "NEW")}
	_, err := tx.Query(ctx, store.Query{SQL: uniqueKeys, Args: []value.Value{value.Value(t.Name)}}, func(row value.Row) error {
		conditions = append(conditions, string(row[0]))
		return nil
	})
	return strings.Join(conditions, " OR "), err
}

func (sqliteCapture) installed(ctx context.Context, tx store.Tx) (names, drop []string, err error) {
	_, err = tx.Query(ctx, store.Query{
		SQL:  `SELECT name, format('DROP TRIGGER "%w"', name) FROM sqlite_schema WHERE type = 'trigger' AND name GLOB $1`,
		Args: []value.Value{store.CapturePrefix + "_*"},
	}, func(row value.Row) error {
		names, drop = append(names, string(row[0])), append(drop, string(row[1]))
		return nil
	})
	return names, drop, err
}

// bypass takes the set's own rows out of the queue again, as a trigger here cannot tell who
// set it off. No one else writes meanwhile.
func (sqliteCapture) bypass(ctx context.Context, tx store.Tx, set change.Set, write func() error) error {
	var last int64
	err := tx.Select(ctx, store.Select{Table: queue, Computed: []string{"max(ID)"}}, func(row value.Row) error {
		last = row[0].Int()
		return nil
	})
	if err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	writes, err := readQueue(ctx, tx, last, 0)
	if err != nil {
		return err
	}
	own, tables := map[ownWrite]int{}, map[string]*model.Table{}
	for _, step := range set {
		tables[step.Table().Name] = step.Table()
		for i := range step.Count() {
			if step.Op == change.Delete {
				own[newOwnWrite(step.Op, step.Table(), (&Change{Table: step.Table(), Old: step.Whole[i]}).ID())]++
			} else {
				own[newOwnWrite(step.Op, step.Table(), step.Rows[i])]++
			}
		}
	}
	return dequeue(ctx, tx, slices.DeleteFunc(writes, func(w captured) bool {
		table := tables[w.table]
		if table == nil {
			return true
		}
		op, row := change.Update, w.after
		if w.before == nil {
			op = change.Insert
		} else if w.after == nil {
			op, row = change.Delete, w.before
		}
		key := newOwnWrite(op, table, capturedRow(tx.Dialect(), row, table.ID))
		own[key]--
		return own[key] < 0
	}))
}

type ownWrite struct {
	op    change.Op
	table *model.Table
	id    string
}

// newOwnWrite takes a row that starts with the table's id.
func newOwnWrite(op change.Op, table *model.Table, row value.Row) ownWrite {
	id := make(value.Row, len(table.ID))
	for i, c := range table.ID {
		id[i] = c.Type.Normal(row[i])
	}
	return ownWrite{op, table, value.Key(id)}
}
