package sqlite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// definitionsQuery asks nothing of a view or a virtual table, which may be broken or need a
// module that is not here.
const definitionsQuery = `
SELECT CASE WHEN t.type = 'view' THEN json_object('Name', t.name, 'Obstacle', 'it is a view')
	WHEN t.sql LIKE 'CREATE VIRTUAL %' THEN json_object('Name', t.name, 'Obstacle', 'it is a virtual table')
	ELSE json_object('Name', t.name,
		'Columns', json((SELECT json_group_array(json_object('Name', name, 'Native', type, 'Default', dflt_value,
				'Required', json(iif("notnull" OR pk, 'true', 'false')), 'Computed', json(iif(hidden, 'true', 'false'))) ORDER BY cid)
			FROM pragma_table_xinfo(t.name))),
		'PrimaryKey', json((SELECT json_group_array(name ORDER BY pk) FROM pragma_table_xinfo(t.name) WHERE pk)),
		'Uniques', json((SELECT json_group_array(json_object('Name', i.name,
				'Parts', json((SELECT json_group_array(name ORDER BY seqno) FROM pragma_index_info(i.name))),
				'Where', (SELECT sql FROM sqlite_schema WHERE name = i.name)) ORDER BY i.name)
			FROM pragma_index_list(t.name) i WHERE "unique" AND origin <> 'pk'))) END
FROM sqlite_schema t
WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\'
	AND t.name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
ORDER BY t.name`

// foreignKeysQuery spells names as their tables do, and the delete rules as model.DeleteRule does.
const foreignKeysQuery = `
SELECT json_object('From', json_object('Name', t.name), 'Target', json_object('Name', coalesce(p.name, k."table")),
	'Columns', json_group_array(k."from" ORDER BY k.seq),
	'To', json_group_array((SELECT c.name FROM pragma_table_xinfo(p.name) c
		WHERE iif(k."to" IS NULL, c.pk = k.seq + 1, c.name = k."to" COLLATE NOCASE)) ORDER BY k.seq),
	'OnDelete', CASE k.on_delete WHEN 'SET NULL' THEN 0 WHEN 'CASCADE' THEN 1 WHEN 'SET DEFAULT' THEN 3 ELSE 2 END)
FROM sqlite_schema t JOIN pragma_foreign_key_list(t.name) k
	LEFT JOIN sqlite_schema p ON p.type = 'table' AND p.name = k."table" COLLATE NOCASE
WHERE t.type = 'table' GROUP BY t.name, k.id ORDER BY t.name, k.id DESC`

// objects runs a query that gives one JSON object a row.
func objects[T any](ctx context.Context, t *tx, sql string, args ...value.Value) ([]T, error) {
	var all []T
	err := t.do(ctx, func() error {
		_, err := t.query(store.Query{SQL: sql, Args: args}, func(row value.Row) error {
			all = append(all, *new(T))
			return json.Unmarshal([]byte(row[0].String()), &all[len(all)-1])
		})
		return err
	})
	return all, err
}

func (t *tx) ForeignKeys(ctx context.Context) ([]store.ForeignKey, error) {
	return objects[store.ForeignKey](ctx, t, foreignKeysQuery)
}

var (
	eventPattern = regexp.MustCompile(`(?i)\b(INSERT|UPDATE|DELETE)\s+O[NF]\b`)
	indexPattern = regexp.MustCompile(`(?is)^[^(]*\((.*?)\)\s*(?:WHERE\b\s*(.*))?$`)
)

func (t *tx) Definitions(ctx context.Context) ([]*store.Definition, error) {
	all, err := objects[*store.Definition](ctx, t, definitionsQuery)
	for _, d := range all {
		for i := range d.Columns {
			d.Columns[i].Type = typeOf(d.Columns[i].Native)
		}
		for i := range d.Uniques {
			readIndex(&d.Uniques[i])
		}
		if err == nil && d.Obstacle == "" {
			err = t.do(ctx, func() error { return t.rehearse(d) })
		}
	}
	return all, err
}

// rehearse compiles a table's reads and writes, and runs none. Only that shows a function or a
// collation that the application registers in its own connections, or a foreign key to no key.
func (t *tx) rehearse(d *store.Definition) error {
	table, keys, settings := quote(d.Name), []string{"NULL"}, []string{}
	for _, c := range d.Columns {
		if slices.Contains(d.PrimaryKey, c.Name) || len(d.PrimaryKey) == 0 && slices.ContainsFunc(d.Uniques, func(u store.UniqueIndex) bool { return slices.Contains(u.Parts, c.Name) }) {
			keys = append(keys, quote(c.Name))
		}
		if !c.Computed {
			settings = append(settings, quote(c.Name)+" = ?")
		}
	}
	for i, sql := range []string{
		"SELECT * FROM " + table + " ORDER BY " + strings.Join(keys, ", "),
		"INSERT INTO " + table + " DEFAULT VALUES", "UPDATE " + table + " SET " + strings.Join(settings, ", "), "DELETE FROM " + table,
	} {
		switch _, err := t.conn.prepare(sql); {
		case err == nil:
			t.conn.discard(sql)
			continue
		case errors.Is(err, store.ErrTransient):
			return err
		case i == 0:
			d.Obstacle = fmt.Sprintf("it needs what only its application has (%v)", err)
		default:
			d.Unwritable = err.Error()
		}
		break
	}
	return nil
}

func (t *tx) Triggers(ctx context.Context, table *model.Table) ([]store.Trigger, error) {
	const query = `SELECT json_object('Name', 'the trigger ' || name, 'Source', sql) FROM sqlite_schema
		WHERE type = 'trigger' AND tbl_name = $1 COLLATE NOCASE AND instr(name, $2) <> 1 ORDER BY name`
	all, err := objects[store.Trigger](ctx, t, query, value.Text(table.Name), store.CapturePrefix)
	for i := range all {
		event := strings.ToUpper(eventPattern.FindString(all[i].Source))
		all[i].OnInsert, all[i].OnUpdate, all[i].OnDelete = strings.HasPrefix(event, "I"), strings.HasPrefix(event, "U"), strings.HasPrefix(event, "D")
	}
	return all, err
}

// readIndex finds an index's expressions and condition in its statement, which comes in Where:
// the catalogue has them nowhere else.
func readIndex(index *store.UniqueIndex) {
	found := indexPattern.FindStringSubmatch(index.Where)
	if found == nil {
		return
	}
	index.Where = found[2]
	written := strings.Split(found[1], ",")
	for i, column := range index.Parts {
		if column == "" && len(written) == len(index.Parts) {
			index.Parts[i] = strings.TrimSpace(written[i])
		} else if column == "" {
			index.Parts[i] = "an expression"
		}
	}
}
