package eim

import (
	"context"

	"eim/internal/store"
	"eim/internal/task"
)

// TaskEntry is a task in the history.
type TaskEntry = task.Entry

// ErrNoTask reports an id that the history does not hold.
var ErrNoTask = task.ErrNoTask

// Tasks lists up to limit tasks, newest first, without their steps and logs. If before is
// not zero, it starts below that id.
func (db *DB) Tasks(ctx context.Context, limit int, before int64) (entries []TaskEntry, err error) {
	if limit < 1 {
		return nil, badOption("--limit must be 1 or more")
	}
	err = db.read(ctx, func(tx store.Tx) error {
		entries, err = task.History(ctx, tx, limit, before)
		return err
	})
	return entries, err
}

// Task returns one task, with its report and log.
func (db *DB) Task(ctx context.Context, id int64) (entry *TaskEntry, err error) {
	err = db.read(ctx, func(tx store.Tx) error {
		entry, err = task.Find(ctx, tx, id)
		return err
	})
	return entry, err
}
