// Package postgres is the store for PostgreSQL. It writes with COPY, and hands the server
// keys and new values as arrays, so that one statement serves any number of rows.
//
// It keeps no state in a session: every setting and lock ends with its transaction, and no
// statement has a name. It therefore works through a pooler in transaction mode.
package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgproto3"

	"eim/internal/store"
	"eim/internal/value"
)

const (
	// oldestVersion is the first with NULLS NOT DISTINCT, which user keys need.
	oldestVersion = 15
	// patience is how long a server may take to accept a connection or to heed a cancel.
	patience   = 10 * time.Second
	readBuffer = 128 << 10
	mostIdle   = 8
)

// keepalive has the server end the transaction, and free its locks, 35 seconds after this host
// has gone silent. Left to the system, that takes two hours.
const keepalive = `SET LOCAL tcp_keepalives_idle = 15; SET LOCAL tcp_keepalives_interval = 5; SET LOCAL tcp_keepalives_count = 4;`

// clientCheck has the server end a statement whose client has died, which would otherwise keep
// its locks until it was done. A server on another system, such as Windows, refuses the setting.
const clientCheck = `SELECT set_config('client_connection_check_interval', '2s', true) WHERE version() ~ ' on [^ ]*(linux|darwin|bsd)';`

// settings make the server spell values as value.Value does, whatever its own defaults.
const settings = `SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = postgres;
SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on;
SET LOCAL jit = off; SET LOCAL plan_cache_mode = auto;` + keepalive + clientCheck

type database struct {
	dialect dialect
	config  *pgconn.Config

	// layouts remembers what the catalogue said of each table, by its quoted name.
	layouts sync.Map
	ids     store.Counter

	mu     sync.Mutex
	idle   []*pgconn.PgConn
	closed bool
}

// Open connects to the database at url. Without a schema, tables are found on the search path.
func Open(ctx context.Context, url, schema string) (store.DB, error) {
	config, err := configure(url)
	if err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, connectError(config, err)
	}
	db := &database{dialect: dialect{schema}, config: config, idle: []*pgconn.PgConn{conn}}
	version, _, _ := strings.Cut(conn.ParameterStatus("server_version"), ".")
	if major, err := strconv.Atoi(version); err == nil && major < oldestVersion {
		_ = db.Close()
		return nil, fmt.Errorf("the server runs PostgreSQL %d, and eim needs %d or later", major, oldestVersion)
	}
	return db, nil
}

func configure(url string) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(url)
	// Both the parser's message and a misread host or database can hold part of the password.
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		return nil, errors.New("the database URL is not valid; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
			"percent-encode any punctuation in the password, and check the options after the question mark")
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "eim"
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = patience
	}
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, readBuffer), w)
	}
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: patience}
	}
	return config, nil
}

func (db *database) Writers() int           { return 3 }
func (db *database) Dialect() store.Dialect { return db.dialect }

func (db *database) Begin(ctx context.Context, mode store.Mode) (store.Tx, error) {
	t, _, err := db.begin(ctx, mode, "")
	if err != nil {
		return nil, err
	}
	return t, nil
}

const beginSnapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"

// begin opens a transaction. In the same round trip it runs first, and returns the last row of that.
func (db *database) begin(ctx context.Context, mode store.Mode, first string) (*tx, value.Row, error) {
	if mode == store.Snapshot {
		// The first query, which is among the settings, fixes the snapshot.
		return db.start(ctx, mode, beginSnapshot, first)
	}
	return db.start(ctx, mode, "BEGIN ISOLATION LEVEL READ COMMITTED;", first)
}

// start passes over connections that died while idle.
func (db *database) start(ctx context.Context, mode store.Mode, opening, first string) (*tx, value.Row, error) {
	script := opening + settings + db.searchPath() + first
	for {
		conn := db.takeIdle()
		fresh := conn == nil
		if fresh {
			var err error
			if conn, err = pgconn.ConnectConfig(ctx, db.config); err != nil {
				return nil, nil, reconnectError(ctx, db.config, err)
			}
		}
		t := &tx{session: &session{db: db, conn: conn, mode: mode}}
		row, err := t.script(ctx, script)
		if err == nil {
			return t, row, nil
		}
		db.giveBack(conn)
		// The cause of a cancellation may be another connection's transient failure.
		if fresh || ctx.Err() != nil || !errors.Is(err, store.ErrTransient) {
			return nil, nil, err
		}
	}
}

// searchPath spells the statement that puts the chosen schema first. The rest of the path stays,
// as extensions keep their types and operators there.
func (db *database) searchPath() string {
	if db.dialect.schema == "" {
		return ""
	}
	return fmt.Sprintf("SELECT set_config('search_path', %s || current_setting('search_path'), true);",
		literal(quote(db.dialect.schema)+", "))
}

func (db *database) takeIdle() *pgconn.PgConn {
	db.mu.Lock()
	defer db.mu.Unlock()
	last := len(db.idle) - 1
	if last < 0 {
		return nil
	}
	conn := db.idle[last]
	db.idle = db.idle[:last]
	return conn
}

// giveBack keeps a sound connection for the next transaction, and closes any other.
func (db *database) giveBack(conn *pgconn.PgConn) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed || len(db.idle) == mostIdle || conn.IsClosed() || conn.TxStatus() != 'I' {
		hangUp(conn)
		return
	}
	db.idle = append(db.idle, conn)
}

func (db *database) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, conn := range db.idle {
		hangUp(conn)
	}
	db.idle, db.closed = nil, true
	return nil
}

func hangUp(conn *pgconn.PgConn) {
	_ = conn.Close(context.Background()) // The server cleans up whether or not it hears the goodbye.
}
