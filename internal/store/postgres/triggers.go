package postgres

import (
	"context"

	"eim/internal/model"
	"eim/internal/store"
)

// triggersQuery takes a table, and lists its triggers and rules, and those of its partitions. Only
// a volatile function can write, so it follows each of those whose name occurs in the code.
const triggersQuery = `
SELECT json_build_object('Name', name, 'OnInsert', events & 4 > 0, 'OnDelete', events & 8 > 0, 'OnUpdate', events & 16 > 0,
	'Source', source, 'Writes', writes, 'Called', ARRAY(
		WITH RECURSIVE called(code) AS (
			SELECT source
			UNION
			SELECT coalesce(pg_get_function_sqlbody(f.oid), prosrc) FROM called, pg_proc f
			WHERE provolatile = 'v' AND prorettype <> 'trigger'::regtype AND pronamespace <> 'pg_catalog'::regnamespace
				AND strpos(regexp_replace(lower(code), '[\s"]+\(', '(', 'g'), lower(proname) || '(') > 0)
		SELECT code FROM called WHERE code <> source))
FROM (
	SELECT 'the trigger ' || tgname, tgtype, prosrc COLLATE "C",
		CASE WHEN lanname IN ('c', 'internal') THEN ARRAY[split_part(encode(tgargs, 'escape'), '\000', 1)] END
	FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid JOIN pg_language l ON l.oid = prolang
	WHERE tgrelid IN (SELECT $1::text::regclass UNION SELECT relid FROM pg_partition_tree($1::text::regclass))
		AND tgparentid = 0 AND NOT tgisinternal AND tgenabled IN ('O', 'A') AND NOT starts_with(tgname, '` + store.CapturePrefix + `')
	UNION ALL
	SELECT 'the rule ' || rulename, CASE ev_type WHEN '3' THEN 4 WHEN '4' THEN 8 ELSE 16 END, pg_get_ruledef(oid), NULL
	FROM pg_rewrite WHERE ev_class = $1::text::regclass AND ev_enabled IN ('O', 'A')
) t(name, events, source, writes) ORDER BY name`

func (t *tx) Triggers(ctx context.Context, table *model.Table) ([]store.Trigger, error) {
	return objects[store.Trigger](ctx, t, triggersQuery, t.db.dialect.Table(table))
}
