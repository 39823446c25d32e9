// Package change holds the change set: the inserts, updates and deletes, with old values,
// that import, delete, merge and undo each produce. Writing, the undo journal, the
// transaction log and reports all consume it, so there is one writer of base tables.
package change

import (
	"eim/internal/model"
	"eim/internal/value"
)

// Op is the kind of a step.
type Op string

// The kinds of step.
const (
	Insert Op = "insert"
	Update Op = "update"
	Delete Op = "delete"
)

// Set is a list of steps, applied in order.
type Set []*Step

// Step is one kind of change to rows of one table. Apply completes it.
//
// Insert: Columns starts with the table's ID, and Rows holds the new values. Any other
// column takes its default. Where the database had a hand in the rows, Apply widens
// Columns and Rows to what it stored.
//
// Update: Columns starts with the table's ID, Rows holds the new values and Old those that
// were read. Apply sets Whole.
//
// Delete: every row goes whose Columns equal one of Rows; they may be its id, or a
// reference to its parent. Apply sets Whole. A caller that has read and locked the rows may
// give them whole in Old, and they are not read again. If Most is set and more rows go, Apply
// fails with ErrCrowded.
type Step struct {
	Op      Op
	Columns []*model.Column
	Rows    []value.Row
	Old     []value.Row
	Most    int
	// Whole holds rows in the order of the table's columns: for an update each of Rows as
	// it now is, for a delete the rows that went.
	Whole []value.Row
	// Carried is what ON UPDATE CASCADE did to other rows. The log needs it; an undo cascades alike.
	Carried Set
}

// Table is the table that the step writes.
func (s *Step) Table() *model.Table { return s.Columns[0].Table }

// Count is the number of rows that an applied step changed.
func (s *Step) Count() int {
	if s.Op == Delete {
		return len(s.Whole)
	}
	return len(s.Rows)
}
