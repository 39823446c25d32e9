package sqlite

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// tableFacts is what the catalogue says of a table. One that is missing has no columns.
type tableFacts struct {
	store.TableInfo
	// columns is keyed by name in lower case.
	columns map[string]columnFacts
	// drastic is set where a conflict would delete another row or end the transaction.
	drastic bool
	// stored is false for a view or a virtual table, and acts is set where one of the table's
	// foreign keys has an action.
	stored, acts bool
	// collated is set where the table or one of its indexes may compare text other than by its bytes.
	collated bool
}

var drasticPattern = regexp.MustCompile(`(?i)\bON\s+CONFLICT\s+(REPLACE|ROLLBACK)\b`)

func collates(sql value.Value) bool { return strings.Contains(strings.ToUpper(string(sql)), "COLLATE") }

type columnFacts struct {
	affinity affinity
	// fallback is the SQL of the column's default, if it has one.
	fallback string
}

func (f *tableFacts) column(c *model.Column) columnFacts { return f.columns[strings.ToLower(c.Name)] }

const describeTable = `
SELECT 'column', name, type, "notnull" OR pk, dflt_value, (SELECT max(strict) FROM pragma_table_list($1)), hidden
FROM pragma_table_xinfo($1) WHERE hidden <> 1
UNION ALL
SELECT 'indexed', name, NULL, NULL, NULL, NULL, NULL FROM pragma_table_info($1) WHERE pk = 1
UNION ALL
SELECT 'indexed', c.name, NULL, NULL, NULL, NULL, NULL FROM pragma_index_list($1) i, pragma_index_info(i.name) c WHERE c.seqno = 0 AND NOT i.partial
UNION ALL
SELECT 'unique', (SELECT group_concat(coalesce(name, 'an expression'), ', ' ORDER BY seqno) FROM pragma_index_info(i.name)) || iif(partial, ', in some rows', ''),
	NULL, NULL, NULL, NULL, NULL FROM pragma_index_list($1) i WHERE "unique" AND origin <> 'pk'
UNION ALL
SELECT 'unique', group_concat(name, ', ' ORDER BY pk), NULL, NULL, NULL, NULL, NULL FROM pragma_table_info($1) WHERE pk HAVING count(*) > 0
UNION ALL
SELECT 'action', NULL, NULL, NULL, NULL, NULL, NULL FROM pragma_foreign_key_list($1)
WHERE on_delete NOT IN ('NO ACTION', 'RESTRICT') OR on_update NOT IN ('NO ACTION', 'RESTRICT')
UNION ALL
SELECT type, name, NULL, NULL, sql, NULL, NULL FROM sqlite_schema WHERE tbl_name = $1 COLLATE NOCASE`

// vouch forgets what the connection knows of the tables, if the schema has changed since.
func (t *tx) vouch() error {
	if t.vouched {
		return nil
	}
	version, err := t.integer("PRAGMA schema_version")
	if c := t.conn; c.catalogue == nil || c.catalogueVersion != version {
		c.catalogue, c.catalogueVersion = map[string]*tableFacts{}, version
	}
	if t.vouched = err == nil; t.vouched && !t.plain {
		t.conn.committedVersion = version
	}
	return err
}

func (t *tx) describe(table *model.Table) (*tableFacts, error) {
	if err := t.vouch(); err != nil {
		return nil, err
	}
	if facts := t.conn.catalogue[table.Name]; facts != nil {
		return facts, nil
	}
	facts := &tableFacts{columns: map[string]columnFacts{}}
	_, err := t.query(store.Query{SQL: describeTable, Args: []value.Value{value.Text(table.Name)}}, func(row value.Row) error {
		switch name, native := row[1].String(), row[2].String(); row[0] {
		case "column":
			facts.Columns = append(facts.Columns, store.ColumnInfo{
				Name: name, Type: typeOf(native), Native: native, Required: row[3] == "1", Default: row[4].String(), Computed: row[6] != "0",
			})
			column := columnFacts{affinity: affinityOf(native), fallback: row[4].String()}
			if row[5] == "1" && strings.EqualFold(native, "ANY") {
				column.affinity = noAffinity
			}
			facts.columns[strings.ToLower(name)] = column
		case "table":
			facts.drastic = drasticPattern.MatchString(row[4].String())
			facts.stored = strings.HasPrefix(row[4].String(), "CREATE TABLE")
			facts.collated = facts.collated || collates(row[4])
		case "action":
			facts.acts = true
		case "index":
			facts.Indexes = append(facts.Indexes, name)
			facts.collated = facts.collated || collates(row[4])
		case "indexed":
			facts.Indexed = append(facts.Indexed, name)
		case "unique":
			facts.Uniques = append(facts.Uniques, name)
		case "trigger":
			facts.Reactive = facts.Reactive || !strings.HasPrefix(name, store.CapturePrefix)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	t.conn.catalogue[table.Name] = facts
	return facts, nil
}

func (t *tx) Tables(ctx context.Context, tables []*model.Table) (map[*model.Table]*store.TableInfo, error) {
	found := map[*model.Table]*store.TableInfo{}
	return found, t.do(ctx, func() error {
		for _, table := range tables {
			facts, err := t.describe(table)
			if err != nil {
				return err
			}
			if len(facts.Columns) > 0 {
				found[table] = &facts.TableInfo
			}
		}
		return nil
	})
}

func (t *tx) codecs(columns []*model.Column) ([]codec, error) {
	codecs := make([]codec, len(columns))
	for i, c := range columns {
		if !c.Table.Adopted {
			codecs[i] = ownCodec(c.Type)
			continue
		}
		facts, err := t.describe(c.Table)
		if err != nil {
			return nil, err
		}
		codecs[i] = codec{name: c.String(), kind: c.Type.Kind, affinity: facts.column(c).affinity, adopted: true}
	}
	return codecs, nil
}

// Respell has nothing to do, as SQLite has no types that it alone can read.
func (t *tx) Respell(_ context.Context, _ *model.Column, values []value.Value) ([]value.Value, error) {
	return values, nil
}

// integer returns the one value of a query, or zero where there is none.
func (t *tx) integer(sql string, args ...value.Value) (n int64, err error) {
	_, err = t.query(store.Query{SQL: sql, Args: args}, func(row value.Row) (err error) {
		if row[0] != value.Null {
			n, err = strconv.ParseInt(string(row[0]), 10, 64)
		}
		return err
	})
	return n, err
}

// Estimate follows the leftmost path of the table's tree, and takes every page to have as
// many children or rows as the one that it meets on that level.
func (t *tx) Estimate(ctx context.Context, table *model.Table) (rows int64, err error) {
	const leftmostPath = `
		SELECT CAST(exp(sum(ln(ncell + (pagetype = 'internal')))) + 0.5 AS INTEGER)
		FROM (SELECT * FROM dbstat WHERE name = (SELECT name FROM sqlite_schema WHERE name = $1 COLLATE NOCASE) LIMIT 8)
		WHERE trim(path, '0/') = ''`
	err = t.do(ctx, func() error {
		if rows, err = t.integer("SELECT 1 FROM " + quote(table.Name) + " LIMIT 1"); rows == 0 {
			return err
		}
		rows, err = t.integer(leftmostPath, value.Text(table.Name))
		rows = max(rows, 1)
		return err
	})
	return rows, err
}

func (t *tx) NewIDs(ctx context.Context, table *model.Table, count int) (ids []value.Value, err error) {
	err = t.do(ctx, func() error {
		facts, err := t.describe(table)
		if err != nil {
			return err
		}
		if fallback := facts.column(table.ID[0]).fallback; strings.Contains(fallback, "(") {
			const repeat = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT (%s) FROM n LIMIT %d"
			_, err := t.query(store.Query{SQL: fmt.Sprintf(repeat, fallback, count)}, func(row value.Row) error {
				ids = append(ids, row[0])
				return nil
			})
			return err
		}
		if table.ID[0].Type.Kind == value.KindUUID {
			ids = store.RandomIDs(count)
			return nil
		}
		highest, err := t.highestID(table)
		if err == nil {
			ids = t.db.ids.Take(table, highest, count)
		}
		return err
	})
	return ids, err
}

// highestID counts the ids of deleted rows too, where AUTOINCREMENT promises that.
func (t *tx) highestID(table *model.Table) (int64, error) {
	highest := fmt.Sprintf("SELECT max(%s) AS id FROM %s", qualified(table.ID[0]), quote(table.Name))
	sequences, err := t.integer("SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_sequence'")
	if err != nil {
		return 0, err
	}
	if sequences > 0 {
		highest = "SELECT max(id) FROM (" + highest + " UNION ALL SELECT seq FROM sqlite_sequence WHERE name = $1 COLLATE NOCASE)"
	}
	return t.integer(highest, value.Text(table.Name))
}
