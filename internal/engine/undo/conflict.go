package undo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// Kind is the way in which later work stands in the way of an undo.
type Kind string

// The kinds of conflict.
const (
	Changed Kind = "changed"
	Gone    Kind = "deleted"
	// Referrer is a row that refers to one that undo would take away.
	Referrer Kind = "referrer"
	// TargetGone is a row that undo would restore with a reference to nothing.
	TargetGone Kind = "target_gone"
	KeyTaken   Kind = "key_taken"
	Cycle      Kind = "cycle"
)

// Conflict is one row that keeps a task from being undone.
type Conflict struct {
	Kind  Kind   `json:"kind"`
	Table string `json:"table"`
	// Record names the row by its user key, or by its id where that is all that is known.
	Record string `json:"record"`
	ID     string `json:"id"`
	// Problem completes the sentence: "was changed since".
	Problem string `json:"problem"`
	// Task is the later task that is the cause, if one is known.
	Task int64 `json:"task,omitempty"`

	// row is whole, as far as it is known.
	row     value.Row
	table   *model.Table
	culprit culprit
}

func conflictAt(t *model.Table, row value.Row, kind Kind, problem string) Conflict {
	return Conflict{
		Kind: kind, Table: t.Name, Problem: problem, table: t, row: value.Own(row),
		Record: strings.Clone(t.RecordName(row)), ID: strings.Clone(value.Join(model.Pick(row, t.ID)).String()),
		culprit: culprit{by: t.ID, key: strings.Clone(model.MapKey(row, t.ID))},
	}
}

// nameLink names a row whose key is all references by the records that it joins.
func (c *Conflict) nameLink(ctx context.Context, tx store.Tx) error {
	var names []string
	for _, column := range c.table.Key {
		name, err := task.ReferredTo(ctx, tx, column, c.row[column.Index])
		if err != nil || name == "" {
			return err
		}
		names = append(names, name)
	}
	c.Record = cmp.Or(strings.Join(names, " and "), c.Record)
	return nil
}

func (c Conflict) String() string {
	text := fmt.Sprintf("%s %q %s", c.Table, c.Record, c.Problem)
	if c.Task != 0 {
		text += fmt.Sprintf(" (task %d)", c.Task)
	}
	return text
}

// Blocked is the error of an undo that changed nothing, because of later work.
type Blocked struct {
	Task      int64      `json:"task"`
	Conflicts []Conflict `json:"conflicts"`
	// More is set when there are conflicts beyond those listed.
	More bool `json:"more,omitempty"`
	// Refusal holds the database's own words, if it was the first to object.
	Refusal string `json:"refusal,omitempty"`
}

// A Blocked lists up to mostConflicts, and its message shows shownConflicts of them.
const (
	mostConflicts  = 100
	shownConflicts = 20
)

func (b *Blocked) Error() string {
	if len(b.Conflicts) == 0 {
		return fmt.Sprintf("cannot undo task %d, and nothing was changed; the database refused: %s", b.Task, b.Refusal)
	}
	lines := []string{fmt.Sprintf("cannot undo task %d, and nothing was changed; later work is in the way:", b.Task)}
	var latest int64
	for i, c := range b.Conflicts {
		if latest = max(latest, c.Task); i < shownConflicts {
			lines = append(lines, "  "+c.String())
		}
	}
	if hidden := len(b.Conflicts) - shownConflicts; b.More {
		lines = append(lines, fmt.Sprintf("  and over %d more", hidden))
	} else if hidden > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", hidden))
	}
	if latest != 0 {
		lines = append(lines, fmt.Sprintf("Undo the later work first, starting with `eim undo %d`", latest))
	}
	return strings.Join(lines, "\n")
}

// findings are what a run has found in its way.
type findings struct {
	conflicts []Conflict
	more      bool
	// doubts are taken keys that the database may allow. lastEnds are the loose ends, in
	// adopted tables, of the group being written. Either explains a refusal.
	doubts, lastEnds []Conflict
	// leftOut holds the rows that a conflict kept from coming back. What refers to them is no
	// further conflict.
	leftOut map[rowID]bool
}

type rowID struct {
	table *model.Table
	key   string
}

// add keeps the first conflict of each row.
func (f *findings) add(c Conflict) {
	switch {
	case f.more || slices.ContainsFunc(f.conflicts, func(have Conflict) bool { return have.Table == c.Table && have.ID == c.ID }):
	case len(f.conflicts) == mostConflicts:
		f.more = true
	default:
		f.conflicts = append(f.conflicts, c)
	}
}

func (f *findings) leaveOut(t *model.Table, row value.Row) {
	if f.leftOut == nil {
		f.leftOut = map[rowID]bool{}
	}
	f.leftOut[rowID{t, model.MapKey(row, t.ID)}] = true
}
