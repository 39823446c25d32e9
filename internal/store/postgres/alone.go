package postgres

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"eim/internal/store"
)

const showPath = "SELECT current_setting('search_path')"

var errPooled = errors.New("a pooler cannot choose the schema for a statement outside a transaction; connect to PostgreSQL directly")

func (db *database) Alone(ctx context.Context, q store.Query, each store.Each) (int64, error) {
	config, err := db.configWithPath(ctx)
	if err != nil {
		return 0, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(e.Message, "unsupported startup parameter") {
		return 0, errPooled
	} else if err != nil {
		return 0, reconnectError(ctx, config, err)
	}
	defer hangUp(conn)
	t := &tx{session: &session{db: db, conn: conn}}
	path, err := t.script(ctx, showPath)
	if err != nil {
		return 0, err
	}
	// A pooler can also be told to ignore the parameter.
	if db.dialect.schema != "" && path[0].String() != config.RuntimeParams["search_path"] {
		return 0, errPooled
	}
	return t.Query(ctx, q, each)
}

// configWithPath gives a connection our search path from its start. Through a pooler, a SET would
// stay behind for other clients, and the statement might go to another connection.
func (db *database) configWithPath(ctx context.Context) (*pgconn.Config, error) {
	if db.dialect.schema == "" {
		return db.config, nil
	}
	t, path, err := db.begin(ctx, store.Snapshot, showPath)
	if err != nil {
		return nil, err
	}
	config := db.config.Copy()
	config.RuntimeParams["search_path"] = path[0].String()
	return config, t.Rollback(ctx)
}
