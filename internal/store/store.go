// Package store is the contract between the engine and a database: bulk reads, bulk writes,
// DDL, the catalogue and locks. The packages postgres and sqlite fulfil it, and storetest
// holds the one suite that both pass.
package store

import (
	"context"

	"eim/internal/model"
	"eim/internal/value"
)

// DB is an open database. It is safe for concurrent use.
type DB interface {
	// Begin starts a transaction. Where Writers is 1, a goroutine must end one transaction
	// before it begins another.
	Begin(ctx context.Context, mode Mode) (Tx, error)
	// Alone runs a statement outside any transaction, as VACUUM needs, on a connection that
	// serves nothing afterwards.
	Alone(ctx context.Context, q Query, each Each) (int64, error)
	// Writers is the number of transactions that can usefully write at once.
	Writers() int
	// Lock keeps other tasks, in any process, from the named things until they are
	// released or this process dies. If it has to wait, it tells waiting who holds them.
	Lock(ctx context.Context, locks Locks, waiting func(holder string)) (Held, error)
	Dialect() Dialect
	Close() error
}

// Mode is the kind of a transaction.
type Mode uint8

// The modes.
const (
	// Write sees what others have committed by the start of each statement.
	Write Mode = iota
	// Snapshot only reads, and sees one state of the database throughout.
	Snapshot
)

// Locks names what a task writes, which it holds alone, and what it reads, which it shares.
// A database may lock more than is asked.
type Locks struct {
	Write, Read []string
	// Realm is set for work that locks no table, and whose names no other realm uses. It waits for
	// no other realm, even in a database that locks more than is asked.
	Realm string
}

// Each receives the rows of a read. The row is reused; its values are not. It must not use
// the transaction.
type Each func(value.Row) error

// Tx is a transaction. It is not safe for concurrent use. After a failed statement it can
// only be rolled back, so work that may be refused goes in a nested transaction.
type Tx interface {
	Dialect() Dialect

	// Select streams the rows that q describes.
	Select(ctx context.Context, q Select, each Each) error
	// Estimate returns roughly the number of rows in a table, without reading them. It is
	// zero only for a table that is empty.
	Estimate(ctx context.Context, t *model.Table) (int64, error)

	// Respell returns values as a column would give them back, for the types that only the
	// database can read: {a, b} is {a,b}. One that the type does not take whole becomes Null.
	Respell(ctx context.Context, c *model.Column, values []value.Value) ([]value.Value, error)

	// Insert adds rows, as a plain INSERT would. A column that is not listed, or is Unset in
	// a row, is left to the database. A row may refer to an earlier one.
	Insert(ctx context.Context, columns []*model.Column, rows []value.Row) error
	// Update changes rows by id.
	Update(ctx context.Context, u Update) error
	// Delete removes the rows whose by columns equal one of keys. If each is not nil it
	// receives them whole, in the order of the table's columns.
	Delete(ctx context.Context, by []*model.Column, keys []value.Row, each Each) error
	// NewIDs takes count ids for a table whose IDSource is IDDatabase.
	NewIDs(ctx context.Context, t *model.Table, count int) ([]value.Value, error)

	// Exec runs one statement with the parameters $1, $2... and returns the rows it affected.
	Exec(ctx context.Context, sql string, args ...value.Value) (int64, error)
	// Query is Exec for a statement that may return rows.
	Query(ctx context.Context, q Query, each Each) (int64, error)

	// Tables describes the named tables as the catalogue has them, leaving out any that do
	// not exist.
	Tables(ctx context.Context, tables []*model.Table) (map[*model.Table]*TableInfo, error)
	// Definitions describes every table and view of the database, in order of name.
	Definitions(ctx context.Context) ([]*Definition, error)
	// Triggers lists those of a table, but for the ones that log changes for eim.
	Triggers(ctx context.Context, t *model.Table) ([]Trigger, error)
	// ForeignKeys lists those of the whole database.
	ForeignKeys(ctx context.Context) ([]ForeignKey, error)

	// Begin starts a nested transaction: a savepoint. Its Commit also checks the deferred
	// constraints, so that a refusal is found while it can still be undone alone.
	Begin(ctx context.Context) (Tx, error)
	Commit(ctx context.Context) error
	// Rollback does nothing after Commit, and works although ctx is cancelled.
	Rollback(ctx context.Context) error
}

// Select is a read of one table.
type Select struct {
	Table   *model.Table
	Columns []*model.Column
	// Computed lists SQL expressions whose values follow those of Columns.
	Computed []string
	// By, when set, limits the read to rows whose By columns equal one of Keys, which are
	// distinct. NULL equals NULL. An index that starts with one of these columns is used.
	By   []*model.Column
	Keys []value.Row
	// Where is a condition in which the table goes by Dialect.Table.
	Where string
	// OrderBy compares text byte by byte. It and Limit do not go with By.
	OrderBy []*model.Column
	Limit   int
	// Indexed promises an index in the order of OrderBy that also serves Where, so nothing need be sorted.
	Indexed bool
	// Borrowed promises that no value is kept beyond its row's call, which spares a copy.
	Borrowed bool
	// ForUpdate keeps others from changing the rows until the transaction ends.
	ForUpdate bool
}

// Update sets Columns to the values in Rows. Columns starts with the table's ID, which
// finds each row.
type Update struct {
	Columns []*model.Column
	Rows    []value.Row
	// Old, when set, makes the update fail with ErrStale unless every row still exists and
	// holds these values.
	Old []value.Row
	// Each, when set, receives each updated row whole, as the database now holds it, in any
	// order.
	Each Each
}

// Query is a statement in plain SQL.
type Query struct {
	SQL  string
	Args []value.Value
	// Header, when set, receives the names of the result's columns before any row.
	Header func(names []string) error
}

// TableInfo is what a task needs to know of a table as it is now.
type TableInfo struct {
	Columns []ColumnInfo
	// Reactive is set when a write can do more than it says, or depends on the order of
	// writes: the table has triggers, rules, row security or exclusion constraints.
	Reactive bool
	Indexes  []string
	// Indexed names the columns that an index starts with, and finds every value of.
	Indexed []string
	// Uniques spells the columns of each unique index, the primary key included.
	Uniques []string
}

// ColumnInfo is a column in the catalogue.
type ColumnInfo struct {
	Name     string
	Type     value.Type
	Native   string
	Required bool
	// Default is the SQL that fills the column when an insert leaves it out.
	Default  string
	Computed bool
	// Labels are the values of an enum.
	Labels []string
}

// In runs work in a transaction, and commits unless work fails.
func In(ctx context.Context, db DB, mode Mode, work func(Tx) error) error {
	tx, err := db.Begin(ctx, mode)
	if err != nil {
		return err
	}
	return finish(ctx, tx, work)
}

// Try runs work in a nested transaction, and undoes just that if it fails.
func Try(ctx context.Context, outer Tx, work func(Tx) error) error {
	tx, err := outer.Begin(ctx)
	if err != nil {
		return err
	}
	return finish(ctx, tx, work)
}

func finish(ctx context.Context, tx Tx, work func(Tx) error) error {
	err := work(tx)
	if err == nil {
		err = tx.Commit(ctx)
	}
	if err != nil {
		// A refusal is the row's fault only if the transaction outlives it.
		if failure := tx.Rollback(ctx); failure != nil && Recoverable(err) {
			return failure
		}
	}
	return err
}
