package txnlog

import (
	"context"
	"fmt"
	"strings"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

type postgresCapture struct{}

// function lives beside the queue, under the same name.
func (postgresCapture) function(d store.Dialect) string { return d.Table(queue) }

// createFunction makes the one function of all triggers. It runs with its owner's rights, so
// that a role needs none on the queue, and therefore with a fixed search path. It reads rows as
// JSON, so that a change to a table cannot break the application's writes.
const createFunction = `BEGIN EXECUTE format($create$
CREATE FUNCTION %[1]s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' SET bytea_output = hex SET extra_float_digits = 3
AS %%L $create$, format($body$ BEGIN
	INSERT INTO %%s.eim__capture (item_name, old_row, new_row) VALUES (TG_ARGV[0],
		(SELECT json_object_agg(key, value) FROM json_each_text(to_json(OLD)) WHERE key = ANY (TG_ARGV[1:])),
		(SELECT json_object_agg(key, value) FROM json_each_text(to_json(NEW)) WHERE key = ANY (TG_ARGV[1:])));
	RETURN NULL;
END $body$, (SELECT relnamespace::regnamespace FROM pg_class WHERE oid = %[2]s::regclass))); END`

func (p postgresCapture) setUp(d store.Dialect) []string {
	function := p.function(d)
	return []string{
		"CREATE TABLE IF NOT EXISTS " + d.Table(queue) +
			" (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, item_name text NOT NULL, old_row text, new_row text)",
		"DO " + literal(d, fmt.Sprintf(createFunction, strings.ReplaceAll(function, "%", "%%"), literal(d, d.Table(queue)))),
		"REVOKE ALL ON FUNCTION " + function + "() FROM PUBLIC",
	}
}

// notByEIM holds except for the rows that eim's own statements write.
const notByEIM = "pg_catalog.pg_trigger_depth() > 0 OR pg_catalog.current_setting('eim.logging', true) IS DISTINCT FROM 'on'"

func (p postgresCapture) triggers(_ context.Context, tx store.Tx, t *model.Table) ([]trigger, error) {
	d := tx.Dialect()
	arguments := []string{literal(d, t.Name)}
	for _, c := range LinkColumns(t) {
		arguments = append(arguments, literal(d, capturedName(d, c)))
	}
	call := fmt.Sprintf("EXECUTE FUNCTION %s(%s)", p.function(d), strings.Join(arguments, ", "))
	return []trigger{
		trigger(fmt.Sprintf("AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW WHEN (%s) %s", d.Table(t), notByEIM, call)),
		trigger(fmt.Sprintf("AFTER TRUNCATE ON %s %s", d.Table(t), call)),
	}, nil
}

func (p postgresCapture) installed(ctx context.Context, tx store.Tx) (names, drop []string, err error) {
	function := p.function(tx.Dialect()) + "()"
	_, err = tx.Query(ctx, store.Query{
		SQL:  "SELECT tgname::text FROM pg_trigger WHERE tgfoid = to_regprocedure($1) GROUP BY 1 HAVING bool_and(tgenabled IN ('O', 'A'))",
		Args: []value.Value{value.Value(function)},
	}, func(row value.Row) error {
		names = append(names, string(row[0]))
		return nil
	})
	return names, []string{"DROP FUNCTION IF EXISTS " + function + " CASCADE"}, err
}

func (postgresCapture) bypass(ctx context.Context, tx store.Tx, _ change.Set, write func() error) error {
	if _, err := tx.Exec(ctx, "SET LOCAL eim.logging = 'on'"); err != nil {
		return err
	}
	return write()
}
