package eim

import (
	"context"

	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/txnlog"
)

// Purged is what a purge removed.
type Purged struct {
	*task.Purged
	// Log is what an erasure of all tasks took from the transaction log.
	Log LogPurge `json:"log,omitzero"`
	// Held is what the log still has after an erasure.
	Held txnlog.Held `json:"still_logged,omitzero"`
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
