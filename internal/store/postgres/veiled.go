package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/store"
	"eim/internal/value"
)

// writtenQuery counts the rows that this transaction has deleted or updated in some tables.
// It gives -1 on a server that keeps no such counts.
const writtenQuery = `
SELECT CASE WHEN current_setting('track_counts')::bool
	THEN sum(pg_stat_get_xact_tuples_deleted(id) + pg_stat_get_xact_tuples_updated(id)) ELSE -1 END
FROM (SELECT DISTINCT coalesce(relid, name::regclass) AS id FROM unnest($1) name LEFT JOIN pg_partition_tree(name::regclass) ON true) t`

// deleteUnlessHidden runs a delete, and refuses it if it reached rows that row security hides.
// A foreign key's action ignores that security, and only the server's counts show its work.
func (t *tx) deleteUnlessHidden(ctx context.Context, s statement, l *layout) error {
	if len(l.Veiled) == 0 {
		_, err := t.run(ctx, s)
		return err
	}
	tables := append(slices.Clone(l.Veiled), t.db.dialect.Table(s.table))
	count := statement{sql: writtenQuery}
	count.addArray(len(tables), func(i int) value.Value { return value.Value(tables[i]) })
	before, err := t.number(ctx, count)
	if err != nil {
		return err
	}
	tag, err := t.run(ctx, s)
	if err != nil {
		return err
	}
	after, err := t.number(ctx, count)
	if err == nil && (before < 0 || after-before > tag.RowsAffected()) {
		return &store.Refusal{Table: s.table.Name, Message: fmt.Sprintf(
			"the delete would reach rows of %s that row security hides, so undo could not restore them; use a role that sees them", strings.Join(l.Veiled, ", "))}
	}
	return err
}
