package queue

import (
	"context"
	"slices"
	"time"

	"eim"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// markKilled shows as interrupted the tasks of commands that were killed, whose records still
// say that they run. A live task holds locks, so it can tell only at a moment
// when no task holds any. It writes no row, and waits for no task.
func markKilled(ctx context.Context, db *eim.DB, tasks []Task) error {
	unwatched := func(t Task) bool { return t.State == task.Running && t.Worker == "" }
	if !slices.ContainsFunc(tasks, unwatched) {
		return nil
	}
	if standby, err := isStandby(ctx, db.Backend().Store); standby || err != nil {
		return err
	}
	attempt, giveUp := context.WithTimeout(ctx, 2*time.Second)
	defer giveUp()
	for _, locks := range task.AllLocks(db.Model()) {
		held, err := db.Backend().Store.Lock(attempt, locks, func(string) { giveUp() })
		if err != nil {
			// The locks are busy, or not this user's to take, so the records stand.
			return ctx.Err()
		}
		defer held.Release()
	}
	for i, t := range tasks {
		if !unwatched(t) {
			continue
		}
		// It may have ended since it was read.
		now, err := db.Task(ctx, t.Task)
		if err != nil {
			return err
		}
		if now.State == task.Running {
			tasks[i].State, tasks[i].Error = task.Interrupted, "killed; the same command finishes the job"
		} else {
			tasks[i].TaskEntry = *now
		}
	}
	return nil
}

// isStandby finds a replica, where the locks of the primary's tasks do not show.
func isStandby(ctx context.Context, db store.DB) (standby bool, err error) {
	if db.Dialect().Product() == store.SQLite {
		return false, nil
	}
	err = store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		_, err := tx.Query(ctx, store.Query{SQL: "SELECT 1 WHERE pg_is_in_recovery()"}, func(value.Row) error {
			standby = true
			return nil
		})
		return err
	})
	return standby, err
}
