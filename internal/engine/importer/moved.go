package importer

import (
	"context"
	"slices"

	"eim/internal/change"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// leftPrimaries lists the primaries that a process's records may leave behind, by going to
// another parent. One whose parent is part of the key that finds it cannot.
func leftPrimaries(p *job.Process) []*model.Primary {
	var primaries []*model.Primary
	for _, m := range p.Interface.Main {
		for _, r := range m.Table.Referrers {
			if primary := r.Primary; primary != nil && primary.Value == m.Table.ID[0] &&
				(len(p.FindBy)+len(p.Interface.FindBy) > 0 || !primary.Owner.Columns[0].InKey()) {
				primaries = append(primaries, primary)
			}
		}
	}
	return primaries
}

// releasePrimaries returns the steps that clear the primaries whose children a set takes away.
func (im *importer) releasePrimaries(ctx context.Context, tx store.Tx, set change.Set) (change.Set, error) {
	var steps change.Set
	for _, primary := range leftPrimaries(im.process) {
		moved := movedChildren(set, primary.Owner)
		if moved == nil {
			continue
		}
		parent := primary.Column.Table
		step := &change.Step{Op: change.Update, Columns: append(slices.Clone(parent.ID), primary.Column)}
		q := store.Select{Table: parent, Columns: step.Columns, By: []*model.Column{primary.Column}, Keys: moved}
		err := tx.Select(ctx, q, func(row value.Row) error {
			step.Old = append(step.Old, slices.Clone(row))
			step.Rows = append(step.Rows, append(slices.Clone(row[:len(parent.ID)]), value.Null))
			return nil
		})
		if err != nil {
			return nil, err
		}
		if step.Rows != nil {
			steps = append(steps, step)
		}
	}
	return steps, nil
}

// movedChildren lists the ids of the rows to which a set gives another owner.
func movedChildren(set change.Set, owner *model.Reference) (ids []value.Row) {
	for _, step := range set {
		if step.Op != change.Update || step.Table() != owner.Table {
			continue
		}
		for i, now := range step.Rows {
			if slices.ContainsFunc(owner.Columns, func(c *model.Column) bool {
				at := slices.Index(step.Columns, c)
				return at >= 0 && step.Old[i][at] != value.Null && now[at] != step.Old[i][at]
			}) {
				ids = append(ids, now[:1])
			}
		}
	}
	return ids
}
