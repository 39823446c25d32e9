// Package batch gives the engine its input, from a file or from an interface table, and
// takes back the outcome of each row.
package batch

import (
	"context"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Batch is a list of interface rows that has been read once, and can be read again in any
// order. Positions count from 0 in the order that decides which duplicate wins: line order
// in a file, ROW_ID as text in a table. A Batch is safe for concurrent use.
type Batch interface {
	// Fields lists the fields that Row.Values holds. Any other is Unset in every row.
	Fields() []*model.Field
	Len() int
	// Size is about the number of bytes in the rows.
	Size() int64
	// Fingerprint is a digest of the rows' ids and data, by which a task that was killed
	// knows its input again.
	Fingerprint() string
	// Read returns the rows at these positions. The caller may change them. The arena may be nil.
	Read(positions []int32, arena *value.Arena) ([]Row, error)
	// Record writes outcomes to the interface table, in the transaction that changed the
	// base tables. It may be called again for rows whose transaction was rolled back.
	Record(ctx context.Context, tx store.Tx, positions []int32, outcomes []job.Outcome) error
	// RecordsAll is false if Record passes over the rows that succeed, which then need no Marks.
	RecordsAll() bool
	// Label names a row in a message: "line 12", or "ROW_ID 7".
	Label(position int32) string
	Close() error
}

// Row is one interface row.
type Row struct {
	Position int32
	// ID is the row's ROW_ID in the interface table, and MergeID its IF_ROW_MERGE_ID. A file
	// without a ROW_ID column gives no ID until a row is staged.
	ID, MergeID value.Value
	// Values are canonical and fit their fields. An empty cell is Null. Empty appears only
	// for a field of an adopted table, from a source that tells it from NULL.
	Values value.Row
	// Invalid lists the cells that do not fit; their Values are Null.
	Invalid []Invalid
	// Filtered is set when FILTER QUERY leaves the row out.
	Filtered bool
}

// Invalid is a cell that does not fit its field or, when Field is nil, a ragged line.
type Invalid struct {
	Field   *model.Field
	Problem job.Problem
}
