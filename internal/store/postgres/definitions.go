package postgres

import (
	"context"
	"encoding/json"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// definitionsQuery takes the schema that the user chose, if any. Partitions go by their parents.
const definitionsQuery = `
SELECT json_build_object(
	'Schema', nullif(nspname, coalesce($1::name, current_schema())), 'Name', relname,
	'Comment', obj_description(c.oid, 'pg_class'), 'Aside', nspname <> $1::name,
	'Obstacle', CASE
		WHEN relkind IN ('v', 'm') THEN 'it is a view'
		WHEN relkind = 'f' THEN 'it is a foreign table'
		WHEN relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) THEN 'other tables inherit from it'
		WHEN NOT has_schema_privilege(n.oid, 'USAGE') THEN
			format('this role cannot use its schema; ask the owner to run: GRANT USAGE ON SCHEMA %I TO %I', nspname, current_user)
		WHEN NOT has_table_privilege(c.oid, 'SELECT') THEN
			format('this role cannot read it; ask the owner to run: GRANT SELECT, INSERT, UPDATE, DELETE ON TABLE %I.%I TO %I', nspname, relname, current_user)
		END,
	'Grants', ARRAY(
		SELECT format('GRANT %s ON TABLE %I.%I TO %I', string_agg(p, ', '), nspname, relname, current_user)
		FROM unnest('{INSERT,UPDATE,DELETE}'::text[]) p WHERE NOT has_table_privilege(c.oid, p) HAVING count(*) > 0
		UNION ALL
		SELECT format('GRANT USAGE, UPDATE ON SEQUENCE %s.%I TO %I', s.relnamespace::regnamespace, s.relname, current_user)
		FROM pg_depend JOIN pg_class s ON s.oid = objid
		WHERE (classid, refclassid, refobjid) = ('pg_class'::regclass, 'pg_class'::regclass, c.oid)
			AND CASE WHEN s.relkind = 'S' THEN NOT has_sequence_privilege(s.oid, 'USAGE, UPDATE') END),
	'Columns', (SELECT json_agg(json_build_object('Comment', col_description(attrelid, attnum)) ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
	'PrimaryKey', (SELECT json_agg(attname ORDER BY array_position(conkey, attnum))
		FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey) WHERE conrelid = c.oid AND contype = 'p'),
	'Uniques', (SELECT json_agg(json_build_object(
			'Name', i.relname, 'Where', pg_get_expr(indpred, indrelid, true),
			'Parts', ARRAY(SELECT coalesce(attname::text, pg_get_indexdef(indexrelid, k, true))
				FROM generate_series(1, indnkeyatts) k LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[k - 1]) ORDER BY k)) ORDER BY i.relname)
		FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid AND indisunique AND indisvalid AND NOT indisprimary))
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND nspname !~ '^pg_' AND nspname <> 'information_schema'
	AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e'))
ORDER BY nspname <> coalesce($1::name, current_schema()), nspname, relname`

// foreignKeysQuery leaves out the copies that partitions have of their parents' keys. The delete
// rules are in the order of model.DeleteRule.
const foreignKeysQuery = `
SELECT json_build_object('Name', conname,
	'From', json_build_object('Schema', nullif(fn.nspname, coalesce($1::name, current_schema())), 'Name', f.relname),
	'Target', json_build_object('Schema', nullif(tn.nspname, coalesce($1::name, current_schema())), 'Name', t.relname),
	'Columns', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY(conkey) ORDER BY array_position(conkey, attnum)),
	'To', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY(confkey) ORDER BY array_position(confkey, attnum)),
	'Sets', (SELECT json_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY(confdelsetcols)),
	'OnDelete', CASE confdeltype WHEN 'n' THEN 0 WHEN 'c' THEN 1 WHEN 'd' THEN 3 ELSE 2 END)
FROM pg_constraint
	JOIN pg_class f ON f.oid = conrelid JOIN pg_namespace fn ON fn.oid = f.relnamespace
	JOIN pg_class t ON t.oid = coalesce(pg_partition_root(confrelid), confrelid) JOIN pg_namespace tn ON tn.oid = t.relnamespace
WHERE contype = 'f' AND conparentid = 0 AND f.relpersistence <> 't'
ORDER BY fn.nspname, f.relname, conkey, conname`

// objects runs a query that takes one name and gives one JSON object a row.
func objects[T any](ctx context.Context, t *tx, sql, name string) ([]T, error) {
	var all []T
	s := statement{sql: sql, each: func(row value.Row) error {
		all = append(all, *new(T))
		return json.Unmarshal([]byte(row[0]), &all[len(all)-1])
	}}
	s.addText(value.Value(name))
	_, err := t.run(ctx, s)
	return all, err
}

func (t *tx) ForeignKeys(ctx context.Context) ([]store.ForeignKey, error) {
	return objects[store.ForeignKey](ctx, t, foreignKeysQuery, t.db.dialect.schema)
}

func (t *tx) Definitions(ctx context.Context) ([]*store.Definition, error) {
	all, err := objects[*store.Definition](ctx, t, definitionsQuery, t.db.dialect.schema)
	if err != nil {
		return nil, err
	}
	usable := slices.DeleteFunc(slices.Clone(all), func(d *store.Definition) bool { return d.Obstacle != "" })
	tables := make([]*model.Table, len(usable))
	for i, d := range usable {
		tables[i] = d.Table()
	}
	layouts, err := t.describe(ctx, tables)
	if err != nil {
		return nil, err
	}
	for i, d := range usable {
		// Names are looked up in the catalogue of now, not in that of the snapshot.
		if layouts[i] == nil || len(layouts[i].Columns) != len(d.Columns) {
			d.Obstacle = "it changed while it was read"
			continue
		}
		for at, c := range layouts[i].Columns {
			d.Columns[at].ColumnInfo = c.info()
		}
	}
	return all, nil
}
