package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"eim/internal/store"
	"eim/internal/value"
)

var errEnded = errors.New("the transaction has ended")

// session is what a transaction shares with those nested in it.
type session struct {
	db   *database
	mode store.Mode
	// conn is nil once the outermost transaction has ended.
	conn *pgconn.PgConn
	// buffer holds the data of one write after another.
	buffer     []byte
	savepoints int
	// altered is set once the transaction has changed the catalogue.
	altered bool
	// deferral is the result of deferralQuery, once it has been asked.
	deferral *value.Value
}

type tx struct {
	*session
	outer     *tx
	savepoint string
	// modes holds the caller's own SET CONSTRAINTS statements that are in force.
	modes string
	// supplied holds, by sequence, the highest number that was inserted without asking it.
	supplied map[string]int64
	ended    bool
}

// deferralQuery spells the statement that defers the constraints that start out deferred.
// It gives NULL if one shares its name with another that does not.
const deferralQuery = `
SELECT CASE WHEN count(*) = 0 THEN ''
	WHEN bool_and(alike) THEN 'SET CONSTRAINTS ' || string_agg(name, ', ') || ' DEFERRED;' END
FROM (SELECT format('%s.%I', connamespace::regnamespace, conname) AS name,
		NOT EXISTS (SELECT FROM pg_constraint o
			WHERE (o.conname, o.connamespace) = (c.conname, c.connamespace) AND NOT o.condeferred) AS alike
	FROM pg_constraint c
	WHERE condeferred AND has_schema_privilege(connamespace, 'USAGE') AND NOT pg_is_other_temp_schema(connamespace)) d`

func (t *tx) Dialect() store.Dialect { return t.db.dialect }

func (t *tx) Begin(ctx context.Context) (store.Tx, error) {
	t.savepoints++
	inner := &tx{session: t.session, outer: t, modes: t.modes, savepoint: fmt.Sprintf("eim_%d", t.savepoints)}
	script := "SAVEPOINT " + inner.savepoint + ";"
	if t.deferral == nil {
		script += deferralQuery
	}
	row, err := t.script(ctx, script)
	if err != nil {
		return nil, err
	}
	if t.deferral == nil {
		t.deferral = &row[0]
	}
	return inner, nil
}

func (t *tx) Commit(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !t.open() {
		return errEnded
	}
	// An interrupted commit would leave its outcome unknown.
	ctx = context.WithoutCancel(ctx)
	if t.outer != nil {
		return t.release(ctx)
	}
	if t.conn.TxStatus() == 'E' {
		return errors.New("the transaction cannot commit, as one of its statements failed")
	}
	if err := t.passSupplied(ctx); err != nil {
		return err
	}
	defer t.end()
	return t.explain(ctx, statement{sql: "COMMIT", writes: true}, t.conn.Exec(ctx, "COMMIT").Close())
}

// release checks the deferred constraints and ends a savepoint.
//
// The server checks them when they are made immediate, and has no command to give them back
// their former modes, so they are deferred again by name. Where names will not do, a rollback
// restores the modes; but it also forgets the checks, which every later savepoint then repeats.
func (t *tx) release(ctx context.Context) error {
	script := "SAVEPOINT eim_check; SET CONSTRAINTS ALL IMMEDIATE; ROLLBACK TO eim_check;"
	if t.deferral != nil && *t.deferral != value.Null {
		script = "SET CONSTRAINTS ALL IMMEDIATE;" + t.deferral.String() + t.modes
	}
	script += "RELEASE " + t.savepoint
	if err := t.conn.Exec(ctx, script).Close(); err != nil {
		return t.explain(ctx, statement{sql: script, writes: true}, err)
	}
	t.outer.modes = t.modes
	for sequence, highest := range t.supplied {
		t.outer.supply(sequence, highest)
	}
	t.end()
	return nil
}

func (t *tx) Rollback(ctx context.Context) error {
	if !t.open() {
		return nil
	}
	defer t.end()
	ctx = context.WithoutCancel(ctx)
	if t.outer != nil {
		_, err := t.script(ctx, "ROLLBACK TO "+t.savepoint+"; RELEASE "+t.savepoint)
		return err
	}
	_ = t.conn.Exec(ctx, "ROLLBACK").Close() // If this fails the connection is closed, which rolls back too.
	return nil
}

func (t *tx) open() bool { return !t.ended && t.conn != nil }

func (t *tx) end() {
	t.ended = true
	if t.altered {
		t.forgetCatalogue()
	}
	if t.outer == nil {
		t.db.giveBack(t.conn)
		t.conn = nil
	}
}

func (t *tx) forgetCatalogue() {
	t.db.layouts.Clear()
	t.deferral = nil
}

func (t *tx) Exec(ctx context.Context, sql string, args ...value.Value) (int64, error) {
	return t.Query(ctx, store.Query{SQL: sql, Args: args}, nil)
}

func (t *tx) Query(ctx context.Context, q store.Query, each store.Each) (int64, error) {
	s := statement{sql: q.SQL, header: q.Header, each: each}
	for _, arg := range q.Args {
		s.addText(arg)
	}
	switch s.verb() {
	case "INSERT", "UPDATE", "DELETE", "MERGE":
		s.writes = true
	}
	tag, err := t.run(ctx, s)
	switch command, _, _ := strings.Cut(tag.String(), " "); {
	case command == "CREATE" || command == "ALTER" || command == "DROP" || command == "DO":
		t.altered = true
		t.forgetCatalogue()
	case tag.String() == "SET CONSTRAINTS":
		mode := q.SQL + "\n;"
		t.modes = strings.ReplaceAll(t.modes, mode, "") + mode
	}
	return tag.RowsAffected(), err
}
