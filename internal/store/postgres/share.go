package postgres

import (
	"context"
	"strings"
	"time"

	"eim/internal/model"
	"eim/internal/store"
)

// twinPatience bounds the wait for a connection, of which a pooler may have none to spare.
const twinPatience = time.Second

func (t *tx) Share(ctx context.Context) (store.Twin, error) {
	if t.mode != store.Snapshot || t.outer != nil {
		return nil, nil
	}
	snapshot, err := t.script(ctx, "SELECT pg_export_snapshot()")
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, tables []*model.Table) store.Tx {
		ctx, stop := context.WithTimeout(ctx, twinPatience)
		defer stop()
		// The server cannot see a deadlock that runs through this process, so the twin takes
		// now the locks that it will need. Planning a query takes those of the indexes too.
		var locks strings.Builder
		for _, table := range tables {
			locks.WriteString("SELECT FROM " + t.db.dialect.Table(table) + " LIMIT 0;")
		}
		twin, _, err := t.db.start(ctx, store.Snapshot, beginSnapshot+"SET TRANSACTION SNAPSHOT "+literal(snapshot[0].String())+";",
			"SET LOCAL lock_timeout = 1;"+locks.String()+"SET LOCAL lock_timeout TO DEFAULT")
		if err != nil {
			return nil
		}
		return twin
	}, nil
}
