package task

import (
	"context"
	"slices"
	"strings"

	"eim/internal/attachment"
	"eim/internal/change"
	"eim/internal/store"
	"eim/internal/value"
)

// Apply writes a change set with its journal and its entries in the transaction log. Sets that
// depend on each other must be applied in order, as undo reverses that order.
//
// A step that would read the files of attachments goes a few files at a time, and leaves them
// out of its Whole.
func (q *Series) Apply(ctx context.Context, set change.Set) error {
	for {
		at := slices.IndexFunc(set, readsFiles)
		if at < 0 {
			return q.apply(ctx, set)
		}
		if err := q.apply(ctx, set[:at]); err != nil {
			return err
		}
		if err := q.applyInGroups(ctx, set[at]); err != nil {
			return err
		}
		set = set[at+1:]
	}
}

// readsFiles reports whether the writer would get back content that the step does not hold yet.
func readsFiles(step *change.Step) bool {
	a := step.Table().Attachment
	return a != nil && len(step.Rows) > 0 &&
		(step.Op == change.Delete && step.Old == nil || step.Op == change.Update && !slices.Contains(step.Columns, a.Content))
}

func (q *Series) applyInGroups(ctx context.Context, step *change.Step) error {
	table, width := step.Table(), len(step.Table().ID)
	sized := store.Select{Table: table, Columns: append(slices.Clone(table.ID), table.Attachment.Size), By: step.Columns, Keys: step.Rows}
	if step.Op == change.Update {
		sized.By, sized.Keys = table.ID, nil
		for _, row := range step.Rows {
			sized.Keys = append(sized.Keys, row[:width])
		}
	}
	var ids []value.Row
	sizes := map[string]int64{}
	err := q.tx.Select(ctx, sized, func(row value.Row) error {
		ids, sizes[value.Key(row[:width])] = append(ids, slices.Clone(row[:width])), attachment.SizeOf(row[width])
		return nil
	})
	if err != nil {
		return err
	}
	columns, rows, old := step.Columns, step.Rows, step.Old
	if step.Op == change.Delete {
		columns, rows = table.ID, ids
	}
	for _, group := range attachment.Groups(rows, func(row value.Row) int64 { return sizes[value.Key(row[:width])] }) {
		part := &change.Step{Op: step.Op, Columns: columns, Rows: group}
		if old != nil {
			part.Old, old = old[:len(group)], old[len(group):]
		}
		if err := q.apply(ctx, change.Set{part}); err != nil {
			return err
		}
		// Only one group's files are held at a time.
		if err := q.Finish(ctx); err != nil {
			return err
		}
		for _, whole := range part.Whole {
			// The values of a row may share their memory with its content.
			kept := make(value.Row, len(whole))
			for i, v := range whole {
				if i != table.Attachment.Content.Index {
					kept[i] = value.Value(strings.Clone(string(v)))
				}
			}
			step.Whole = append(step.Whole, kept)
		}
	}
	return nil
}
