package eim

import (
	"context"
	"regexp"
	"strings"

	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// SQLRequest is one statement in the database's own SQL.
type SQLRequest struct {
	Statement string
	// Header, if set, receives the names of the result's columns.
	Header func(names []string) error
	// Row, if set, receives each row of the result, with nil for NULL. The slice is reused.
	Row func(cells []*string) error
}

// A query runs on a snapshot, so that it neither waits for a task nor holds one up.
var queryPattern = regexp.MustCompile(`(?i)^\s*(select|values|table|show)\b`)

// Upkeep is refused inside a transaction, and changes no row.
var upkeepPattern = regexp.MustCompile(`(?i)^\s*(vacuum|pragma|reindex|cluster|(create(\s+unique)?|drop)\s+index\s+concurrently)\b`)

// SQL runs a statement in a transaction of its own, if it allows one, and returns the number of
// rows that it gave or changed. It is no task: what it changes is neither logged nor can be undone.
func (db *DB) SQL(ctx context.Context, r SQLRequest) (rows int64, err error) {
	q := store.Query{SQL: r.Statement, Header: r.Header}
	query := func(tx store.Tx) (err error) {
		rows, err = tx.Query(ctx, q, r.each())
		return err
	}
	switch {
	case strings.TrimSpace(r.Statement) == "":
		err = badOption("the statement is empty")
	case upkeepPattern.MatchString(r.Statement):
		rows, err = db.store.Alone(ctx, q, r.each())
	case queryPattern.MatchString(r.Statement):
		err = db.read(ctx, query)
	default:
		err = db.write(ctx, func(tx store.Tx) error {
			if err := query(tx); err != nil {
				return err
			}
			return txnlog.NoteStatement(ctx, tx, db.model, r.Statement)
		})
	}
	return rows, err
}

func (r SQLRequest) each() store.Each {
	var cells []*string
	return func(row value.Row) error {
		if r.Row == nil {
			return nil
		}
		cells = cells[:0]
		for _, v := range row {
			if v == value.Null {
				cells = append(cells, nil)
			} else {
				cells = append(cells, new(v.String()))
			}
		}
		return r.Row(cells)
	}
}
