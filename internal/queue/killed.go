package queue

import (
	"context"
	"slices"

	"eim"
	"eim/internal/store"
	"eim/internal/task"
)

// MarkKilled shows as interrupted the tasks of commands that were killed, whose records still
// say that they run. A live task holds locks on its tables, so it can tell only at a moment
// when no task holds any.
func MarkKilled(ctx context.Context, db *eim.DB, tasks []Task) error {
	unwatched := func(t Task) bool { return t.State == task.Running && t.Worker == "" }
	if !slices.ContainsFunc(tasks, unwatched) {
		return nil
	}
	var all store.Locks
	for _, table := range db.Model().Tables {
		all.Write = append(all.Write, table.Name)
	}
	attempt, giveUp := context.WithCancel(ctx)
	defer giveUp()
	held, err := db.Backend().Store.Lock(attempt, all, func(string) { giveUp() })
	if err != nil && attempt.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return err
	}
	defer held.Release()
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
			now.State, now.Error = task.Interrupted, "killed; the same command finishes the job"
		}
		tasks[i].TaskEntry = *now
	}
	return nil
}
