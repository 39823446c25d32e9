package undo

import (
	"context"
	"errors"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// culprit describes the write that caused a conflict.
type culprit struct {
	// by are columns of the row written, and key is their model.MapKey.
	by  []*model.Column
	key string
	// writing, when set, lists columns of which an update must have set one.
	writing []*model.Column
}

// blamedTasks bounds the search for the tasks that caused conflicts.
const blamedTasks = 200

// blame gives each conflict the last task that wrote its culprit, as far as journals tell.
func (u *run) blame(ctx context.Context, tx store.Tx, conflicts []Conflict) error {
	if len(conflicts) == 0 {
		return nil
	}
	later, err := task.StandingAfter(ctx, tx, u.task, blamedTasks)
	if err != nil {
		return err
	}
	for _, id := range later {
		standing, err := task.ReadStanding(ctx, tx, id)
		if err != nil {
			return err
		}
		suspect := id != u.step.ID && slices.ContainsFunc(standing.Changes, func(written task.Change) bool {
			return slices.ContainsFunc(conflicts, func(c Conflict) bool { return c.Task == 0 && c.culprit.by[0].Table.Name == written.Table })
		})
		if !suspect {
			continue
		}
		if err := u.searchJournal(ctx, tx, id, conflicts); err != nil && !errors.Is(err, task.ErrNoJournal) {
			return err
		}
	}
	return nil
}

func (u *run) searchJournal(ctx context.Context, tx store.Tx, id int64, conflicts []Conflict) error {
	journal, err := task.OpenJournal(ctx, tx, u.step.Model, id)
	for n := 0; err == nil && n < journal.Len(); n++ {
		var entries []change.Entry
		entries, err = journal.Read(ctx, tx, n)
		for _, entry := range entries {
			written := writtenKeys{entry: entry}
			for i, c := range conflicts {
				if c.Task == 0 && written.include(c.culprit) {
					conflicts[i].Task = id
				}
			}
		}
	}
	return err
}

// writtenKeys holds the keys of an entry's rows, in the columns that were last asked for.
type writtenKeys struct {
	entry change.Entry
	by    []*model.Column
	keys  map[string]bool
}

func (w *writtenKeys) include(c culprit) bool {
	entry := w.entry
	has := func(column *model.Column) bool { return slices.Contains(entry.Columns, column) }
	if slices.ContainsFunc(c.by, func(column *model.Column) bool { return !has(column) }) {
		return false
	}
	if entry.Op == change.Update && c.writing != nil && !slices.ContainsFunc(entry.Columns[len(entry.Table().ID):], func(set *model.Column) bool {
		return slices.Contains(c.writing, set)
	}) {
		return false
	}
	if !slices.Equal(w.by, c.by) {
		w.by, w.keys = c.by, make(map[string]bool, len(entry.Rows))
		whole := make(value.Row, len(entry.Table().Columns))
		for _, row := range entry.Rows {
			w.keys[model.MapKey(model.Overlay(whole, entry.Columns, row), c.by)] = true
		}
	}
	return w.keys[c.key]
}
