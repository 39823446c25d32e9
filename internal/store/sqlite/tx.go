package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"eim/internal/store"
	"eim/internal/value"
)

var errEnded = errors.New("the transaction has ended")

// session is what a transaction shares with those nested in it.
type session struct {
	db   *db
	mode store.Mode
	// conn is nil once the transaction has ended.
	conn *conn
	// lost is set when SQLite has ended the transaction, as RAISE(ROLLBACK) does. A later
	// statement would commit on its own, so none may run.
	lost       error
	savepoints int
	// vouched is set while the connection's catalogue is known to hold: from a look at the
	// schema's version until a statement in plain SQL.
	vouched bool
	// plain is set once the transaction has run such a statement.
	plain bool
}

func (s *session) end() {
	if s.conn != nil {
		s.db.put(s.conn, s.mode)
		s.conn = nil
	}
	if s.mode == store.Write {
		<-s.db.turn
	}
}

type tx struct {
	*session
	// savepoint is empty in the outermost transaction.
	savepoint string
	done      bool
}

func (t *tx) Dialect() store.Dialect { return dialect{} }

// do runs work unless the transaction is over, and stops it when ctx is cancelled.
func (t *tx) do(ctx context.Context, work func() error) error {
	if t.done || t.conn == nil {
		return errEnded
	}
	if err := cmp.Or(context.Cause(ctx), t.lost); err != nil {
		return err
	}
	defer t.conn.interruptOn(ctx)()
	err := work()
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	if !t.conn.inTransaction() {
		t.lost = errEnded
		if err != nil {
			// The cause is kept as text alone: a Refusal would say that the task can go on.
			t.lost = fmt.Errorf("SQLite rolled back the whole transaction: %s", err.Error())
		}
	}
	return err
}

func (t *tx) Exec(ctx context.Context, sql string, args ...value.Value) (int64, error) {
	return t.Query(ctx, store.Query{SQL: sql, Args: args}, nil)
}

func (t *tx) Query(ctx context.Context, q store.Query, each store.Each) (count int64, err error) {
	err = t.do(ctx, func() error {
		t.vouched, t.plain = false, true
		count, err = t.query(q, each)
		return err
	})
	return count, err
}

func (t *tx) query(q store.Query, each store.Each) (int64, error) {
	s, err := t.conn.prepare(q.SQL)
	if err != nil {
		return 0, err
	}
	// The columns of SELECT * may have changed by the next time.
	defer t.conn.discard(q.SQL)
	if err := s.bindArguments(q.Args); err != nil {
		return 0, err
	}
	names, codecs := s.results()
	if q.Header != nil && len(names) > 0 {
		if err := q.Header(names); err != nil {
			return 0, err
		}
	}
	return s.run(codecs, each)
}

func (t *tx) Begin(ctx context.Context) (store.Tx, error) {
	nested := &tx{session: t.session, savepoint: "eim_" + strconv.Itoa(t.savepoints)}
	if err := t.do(ctx, func() error { return t.conn.exec("SAVEPOINT " + nested.savepoint) }); err != nil {
		return nil, err
	}
	t.savepoints++
	return nested, nil
}

func (t *tx) Commit(ctx context.Context) error {
	err := t.do(ctx, func() error {
		if t.conn.owesForeignKeys() {
			return &store.Refusal{Message: "FOREIGN KEY constraint failed"}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case t.savepoint != "":
		err = t.conn.exec("RELEASE " + t.savepoint)
		t.done = err == nil
		return err
	}
	t.done = true
	defer t.end()
	if err = t.conn.await(ctx, "COMMIT"); err == nil && t.mode == store.Write {
		t.db.committed(t.conn)
	}
	return err
}

func (t *tx) Rollback(context.Context) error {
	if t.done || t.conn == nil {
		return nil
	}
	t.done = true
	if t.conn.catalogueVersion != t.conn.committedVersion {
		// Another change could bring the version that this rollback takes back.
		t.conn.catalogue = nil
	}
	if t.savepoint == "" {
		defer t.end()
		if t.lost != nil {
			return nil
		}
		return t.conn.exec("ROLLBACK")
	}
	t.vouched = false
	if t.lost == nil {
		t.lost = t.conn.exec("ROLLBACK TO " + t.savepoint)
	}
	if t.lost == nil {
		t.lost = t.conn.exec("RELEASE " + t.savepoint)
	}
	return t.lost
}
