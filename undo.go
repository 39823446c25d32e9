package eim

import (
	"context"
	"fmt"
	"strings"

	"eim/internal/engine/undo"
	"eim/internal/store"
	"eim/internal/task"
)

type (
	// UndoBlocked is the error of an undo that changed nothing, because later work is in the way.
	UndoBlocked = undo.Blocked
	// UndoConflict is one row that is in the way.
	UndoConflict = undo.Conflict
)

// UndoRequest restores what a task changed in the base tables, with the same ids.
type UndoRequest struct {
	Task int64 `json:"task" yaml:"task"`
	// DespiteTriggers goes ahead although triggers write what no journal holds. Without it,
	// such an undo fails with an [*UndoPartial], unless it is a dry run.
	DespiteTriggers bool `json:"despite_triggers,omitempty" yaml:"despite_triggers"`
}

// UndoPartial is the error of an undo that changed nothing, because it could not reverse everything.
type UndoPartial struct {
	Task int64
	// Effects says what each trigger writes.
	Effects []string
}

func (e *UndoPartial) Error() string {
	return fmt.Sprintf("undo can restore only the rows that task %d itself wrote, and not what triggers write:\n  %s\n"+
		"Nothing was changed; to restore those rows all the same, give --despite-triggers", e.Task, strings.Join(e.Effects, "\n  "))
}

// Undo runs one [UndoRequest] as a task, which can be undone in turn. If later work is in the
// way, the error is an [*UndoBlocked].
func (db *DB) Undo(ctx context.Context, r UndoRequest, o TaskOptions) (*Report, error) {
	return db.Do(ctx, o, r)
}

func (r UndoRequest) prepare(ctx context.Context, db *DB, w *work) error {
	plan, err := undo.Prepare(ctx, db.store, db.model, r.Task)
	if err != nil {
		return err
	}
	w.command = fmt.Sprintf("undo %d", r.Task)
	w.key, w.reach = digest(w.command), plan.Reach
	var effects []string
	err = db.read(ctx, func(tx store.Tx) error {
		standing, err := task.ReadStanding(ctx, tx, r.Task)
		if err == nil && standing.UndoneBy == 0 {
			effects, err = task.SideEffects(ctx, tx, db.model, standing.Changes)
		}
		return err
	})
	if err == nil && effects != nil && !r.DespiteTriggers && !w.dryRun {
		return &UndoPartial{r.Task, effects}
	}
	w.run = func(ctx context.Context, t *task.Task) error {
		t.WarnOfSideEffects(effects)
		return plan.Run(ctx, t)
	}
	return err
}
