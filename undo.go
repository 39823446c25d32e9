package eim

import (
	"context"
	"fmt"
	"strings"

	"eim/internal/engine/undo"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/txnlog"
)

type (
	// UndoBlocked is the error of an undo that changed nothing, because later work is in the way.
	UndoBlocked = undo.Blocked
	// UndoConflict is one row that is in the way.
	UndoConflict = undo.Conflict
)

// Purged is what a purge removed.
type Purged struct {
	*task.Purged
	// Log is what an erasure of all tasks took from the transaction log.
	Log LogPurge `json:"log,omitzero"`
	// Held is what the log still has after an erasure.
	Held txnlog.Held `json:"still_logged,omitzero"`
}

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

// PurgeRequest removes undo journals: those of Tasks, or of all tasks, or else those that are
// older than the preference undo-days.
type PurgeRequest struct {
	Tasks []int64 `json:"tasks,omitempty" yaml:"tasks"`
	All   bool    `json:"all,omitempty" yaml:"all"`
	// Erase also removes the other places where those tasks left users' values: the arguments
	// of their commands, the examples in their reports, their logs, their checkpoints, and the
	// rows that they staged from files. With All, it also purges the transaction log and its DX
	// files as far as every reader has had them.
	Erase  bool `json:"erase,omitempty" yaml:"erase"`
	DryRun bool `json:"dry_run,omitempty" yaml:"dry_run"`
	// Events, if set, hears of a wait for a task that is writing.
	Events func(Event) `json:"-" yaml:"-"`
}

// Purge runs a [PurgeRequest]. The tasks stay in the history, but cannot be undone any more.
func (db *DB) Purge(ctx context.Context, r PurgeRequest) (_ *Purged, err error) {
	if r.All && len(r.Tasks) > 0 {
		return nil, badOption("name tasks or give --all, not both")
	}
	var purged Purged
	// The log goes first, so that the erasure overwrites the space that it frees.
	if r.Erase && r.All && !r.DryRun {
		if purged.Log, err = db.PurgeLog(ctx, false); err != nil {
			return nil, err
		}
	}
	o := task.PurgeOptions{Tasks: r.Tasks, All: r.All, Erase: r.Erase, DryRun: r.DryRun}
	purged.Purged, err = task.Purge(ctx, db.store, db.model, o, func(holder string) {
		if r.Events != nil {
			r.Events(Event{Notice: "waiting for " + holder})
		}
	})
	if err == nil && purged.Erased > 0 {
		err = db.read(ctx, func(tx store.Tx) (err error) {
			purged.Held, err = txnlog.Holding(ctx, tx, db.docking(), purged.ErasedTasks)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return &purged, nil
}
