package task

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// traced returns db, made to log its statements if the log wants them.
func traced(db store.DB, log *Log) store.DB {
	if !log.Wants(Statements) {
		return db
	}
	return tracedDB{db, log}
}

type tracedDB struct {
	store.DB
	log *Log
}

func (db tracedDB) Begin(ctx context.Context, mode store.Mode) (store.Tx, error) {
	tx, err := db.DB.Begin(ctx, mode)
	if err != nil {
		return nil, err
	}
	return tracedTx{tx, db.log, "COMMIT"}, nil
}

// tracedTx logs a bulk read or write as the one statement that it stands for, without its values.
type tracedTx struct {
	store.Tx
	log    *Log
	commit string
}

func (t tracedTx) note(started time.Time, rows int64, err error, statement string) error {
	outcome := fmt.Sprintf("%d rows", rows)
	if err != nil {
		outcome = "failed"
	}
	t.log.Printf(Statements, "%.3fs %s: %s", time.Since(started).Seconds(), outcome, statement)
	return err
}

func list(columns []*model.Column) string { return strings.Join(model.Names(columns), ", ") }

func (t tracedTx) Select(ctx context.Context, q store.Select, each store.Each) error {
	statement := "SELECT " + list(q.Columns) + " FROM " + q.Table.Name
	if q.By != nil {
		statement += fmt.Sprintf(" BY (%s) IN %d keys", list(q.By), len(q.Keys))
	}
	if q.Where != "" {
		statement += " WHERE " + withoutLiterals(q.Where)
	}
	started, rows := time.Now(), int64(0)
	err := t.Tx.Select(ctx, q, func(row value.Row) error { rows++; return each(row) })
	return t.note(started, rows, err, statement)
}

func (t tracedTx) Insert(ctx context.Context, columns []*model.Column, rows []value.Row) error {
	started := time.Now()
	err := t.Tx.Insert(ctx, columns, rows)
	if len(columns) == 0 {
		return err
	}
	return t.note(started, int64(len(rows)), err, fmt.Sprintf("INSERT INTO %s (%s)", columns[0].Table.Name, list(columns)))
}

func (t tracedTx) Update(ctx context.Context, u store.Update) error {
	started, table := time.Now(), u.Columns[0].Table
	err := t.Tx.Update(ctx, u)
	return t.note(started, int64(len(u.Rows)), err, fmt.Sprintf("UPDATE %s SET %s BY (%s)", table.Name, list(u.Columns[len(table.ID):]), list(table.ID)))
}

func (t tracedTx) Delete(ctx context.Context, by []*model.Column, keys []value.Row, each store.Each) error {
	started := time.Now()
	err := t.Tx.Delete(ctx, by, keys, each)
	t.log.Printf(Statements, "%.3fs %d keys: DELETE FROM %s BY (%s)", time.Since(started).Seconds(), len(keys), by[0].Table.Name, list(by))
	return err
}

func (t tracedTx) Exec(ctx context.Context, sql string, args ...value.Value) (int64, error) {
	started := time.Now()
	rows, err := t.Tx.Exec(ctx, sql, args...)
	return rows, t.note(started, rows, err, withoutLiterals(sql))
}

func (t tracedTx) Query(ctx context.Context, q store.Query, each store.Each) (int64, error) {
	started := time.Now()
	rows, err := t.Tx.Query(ctx, q, each)
	return rows, t.note(started, rows, err, withoutLiterals(q.SQL))
}

func (t tracedTx) Begin(ctx context.Context) (store.Tx, error) {
	tx, err := t.Tx.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return tracedTx{tx, t.log, "RELEASE SAVEPOINT"}, nil
}

func (t tracedTx) Commit(ctx context.Context) error {
	started := time.Now()
	err := t.Tx.Commit(ctx)
	t.log.Printf(Statements, "%.3fs: %s", time.Since(started).Seconds(), t.commit)
	return err
}

// sqlTokens finds quoted names, parameters and words, which stay, and texts and numbers.
var sqlTokens = regexp.MustCompile("\"[^\"]*\"|`[^`]*`" + `|[$\pL_][$\pL\d_]*|(?:'[^']*')+|\d[\d.]*`)

// withoutLiterals hides a statement's texts and numbers, as a variable may have put a
// password in one.
func withoutLiterals(sql string) string {
	hidden := sqlTokens.ReplaceAllStringFunc(sql, func(token string) string {
		if first := token[0]; first == '\'' || '0' <= first && first <= '9' {
			return "?"
		}
		return token
	})
	return strings.Join(strings.Fields(hidden), " ")
}
