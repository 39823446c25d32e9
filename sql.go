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

// SQL runs a statement in a transaction of its own, and returns the number of rows that it
// gave or changed. It is no task: what it changes is neither logged nor can be undone.
func (db *DB) SQL(ctx context.Context, r SQLRequest) (rows int64, err error) {
	if strings.TrimSpace(r.Statement) == "" {
		return 0, badOption("the statement is empty")
	}
	in, isQuery := db.write, queryPattern.MatchString(r.Statement)
	if isQuery {
		in = db.read
	}
	var cells []*string
	err = in(ctx, func(tx store.Tx) (err error) {
		rows, err = tx.Query(ctx, store.Query{SQL: r.Statement, Header: r.Header}, func(row value.Row) error {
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
		})
		if err != nil || isQuery {
			return err
		}
		return txnlog.NoteStatement(ctx, tx, db.model, r.Statement)
	})
	return rows, err
}
