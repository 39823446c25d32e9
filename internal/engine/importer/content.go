package importer

import (
	"context"
	"fmt"
	"slices"

	"eim/internal/attachment"
	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// applySet writes a plan's change set. The steps of attachment tables get their content here,
// a few files at a time.
func (im *importer) applySet(ctx context.Context, tx store.Tx, p *plan) error {
	released, err := im.releasePrimaries(ctx, tx, p.set)
	if err != nil {
		return err
	}
	p.set = append(p.set, released...)
	if p.series != nil {
		return p.series.Apply(ctx, p.set)
	}
	start := 0
	for i, step := range p.set {
		if a := step.Table().Attachment; a == nil || !slices.Contains(step.Columns, a.Digest) {
			continue
		}
		if err := im.step.Apply(ctx, tx, p.set[start:i]); err != nil {
			return err
		}
		if err := im.applyFiles(ctx, tx, p, step); err != nil {
			return err
		}
		start = i + 1
	}
	return im.step.Apply(ctx, tx, p.set[start:])
}

// fileRow is a row of a step that writes attachments.
type fileRow struct {
	now, old value.Row
	// file is the new content. It has no path if the row gets none.
	file    attachment.File
	oldSize int64
}

func (im *importer) applyFiles(ctx context.Context, tx store.Tx, p *plan, step *change.Step) error {
	a := step.Table().Attachment
	sizes, err := storedValues(ctx, tx, a.Size, step.Old)
	if err != nil {
		return err
	}
	digestAt := slices.Index(step.Columns, a.Digest)
	var sameFile, otherFile []fileRow
	for i, now := range step.Rows {
		row := fileRow{now: now, file: p.files[now[digestAt]]}
		if step.Old != nil {
			row.old, row.oldSize = step.Old[i], attachment.SizeOf(sizes[i])
		}
		if row.old != nil && row.old[digestAt] == now[digestAt] {
			sameFile = append(sameFile, row)
		} else {
			otherFile = append(otherFile, row)
		}
	}
	for _, group := range attachment.Groups(otherFile, func(row fileRow) int64 { return row.file.Size + row.oldSize }) {
		part := partOf(step, group)
		if err := im.addContent(ctx, tx, part, group); err != nil {
			return err
		}
		if err := im.step.Apply(ctx, tx, change.Set{part}); err != nil {
			return err
		}
	}
	if sameFile == nil {
		return nil
	}
	return im.step.Apply(ctx, tx, change.Set{partOf(step, sameFile)})
}

// partOf copies some rows of a step, so that the plan does not keep their content alive.
func partOf(step *change.Step, rows []fileRow) *change.Step {
	part := &change.Step{Op: step.Op, Columns: slices.Clone(step.Columns)}
	for _, row := range rows {
		if part.Rows = append(part.Rows, slices.Clone(row.now)); row.old != nil {
			part.Old = append(part.Old, slices.Clone(row.old))
		}
	}
	return part
}

func (im *importer) addContent(ctx context.Context, tx store.Tx, step *change.Step, rows []fileRow) error {
	column := step.Table().Attachment.Content
	old, err := storedValues(ctx, tx, column, step.Old)
	if err != nil {
		return err
	}
	step.Columns = append(step.Columns, column)
	for i, row := range rows {
		content, same := value.Null, true
		if row.file.Path != "" {
			content, same = attachment.Input(im.process.AttachmentDirectory).Content(row.file)
		}
		if !same {
			return fmt.Errorf("%s changed while it was imported: %w", row.file.Path, store.ErrStale)
		}
		if step.Rows[i] = append(step.Rows[i], content); row.old != nil {
			step.Old[i] = append(step.Old[i], old[i])
		}
	}
	return nil
}

// storedValues reads a column of the rows that these start with the ids of.
func storedValues(ctx context.Context, tx store.Tx, c *model.Column, rows []value.Row) ([]value.Value, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	width := len(c.Table.ID)
	q := store.Select{Table: c.Table, Columns: append(slices.Clone(c.Table.ID), c), By: c.Table.ID}
	places, values := map[string]int{}, make([]value.Value, len(rows))
	for i, row := range rows {
		q.Keys, places[value.Key(row[:width])] = append(q.Keys, row[:width]), i
	}
	return values, tx.Select(ctx, q, func(row value.Row) error {
		values[places[value.Key(row[:width])]] = row[width]
		return nil
	})
}
