package undo

import (
	"context"
	"fmt"
	"slices"

	"eim/internal/change"
	"eim/internal/engine/verify"
	"eim/internal/model"
	"eim/internal/value"
)

// references lists a model's references. A primary counts as one to its child row, which in
// turn refers to any far record.
func references(m *model.Model) []*model.Reference {
	var all []*model.Reference
	for _, t := range m.Tables {
		for _, r := range t.References {
			if r.Primary == nil || t.Adopted {
				all = append(all, r)
			}
			if r.Primary != nil {
				all = append(all, r.Primary.Child())
			}
		}
	}
	return all
}

// checkReferences brings the loose ends up to date with a group, before or after it is written.
func (u *run) checkReferences(ctx context.Context, g group) error {
	u.lastEnds = nil
	for _, ref := range u.references {
		if referrers := g[ref.Table]; referrers != nil {
			u.ends.tie(ref, referrers)
			if err := u.checkTargets(ctx, ref, referrers, g[ref.Target]); err != nil {
				return err
			}
		}
		if targets := g[ref.Target]; targets != nil {
			if err := u.checkReferrers(ctx, ref, g[ref.Table], targets); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkReferrers finds the rows that will still refer to a target that goes.
func (u *run) checkReferrers(ctx context.Context, ref *model.Reference, referrers, targets *reversal) error {
	// A declared foreign key follows a changed key, or refuses it, by itself.
	if targets.op == change.Delete || targets.op == change.Update && ref.Table.Adopted && ref.Primary == nil {
		return nil
	}
	if size, err := u.size(ctx, ref.Table); err != nil || size == 0 {
		return err
	}
	// A primary's key starts with the parent's id, so a parent that goes too need not be read.
	parentGoes := func(child value.Row) (goes bool) {
		if ref.Primary != nil && referrers != nil && referrers.op == change.Insert {
			_, goes = referrers.byID[model.MapKey(child, ref.Primary.Owner.Columns)]
		}
		return goes
	}
	leaving := make(wanted, len(targets.moves))
	for _, m := range targets.moves {
		if m.alters(ref.To) && !parentGoes(m.now) && !slices.ContainsFunc(ref.To, func(c *model.Column) bool { return m.now[c.Index] == value.Null }) {
			leaving[model.MapKey(m.now, ref.To)] = m.now
		}
	}
	return u.find(ctx, ref.Columns, ref.To, leaving, func(key string, row value.Row) error {
		if referrers.alters(row, ref.Columns) || u.ends.enough(ref) {
			return nil
		}
		end := newLooseEnd(ref, row, Referrer)
		if target := leaving[key]; target != nil {
			end.target = ref.Target.RecordName(target)
		}
		return u.loosen(end)
	})
}

// checkTargets finds the restored rows that will refer to nothing.
func (u *run) checkTargets(ctx context.Context, ref *model.Reference, referrers, targets *reversal) error {
	restores := func(m move) bool { return m.then != nil && ref.Refers(m.then) && m.alters(ref.Columns) }
	missing := wanted{}
	for _, m := range referrers.moves {
		if restores(m) {
			missing[model.MapKey(m.then, ref.Columns)] = m.then
		}
	}
	if targets != nil && targets.op != change.Insert && len(missing) > 0 {
		for _, m := range targets.moves {
			delete(missing, model.MapKey(m.then, ref.To))
		}
	}
	if err := u.dropFound(ctx, ref, missing, targets); err != nil || len(missing) == 0 {
		return err
	}
	for _, m := range referrers.moves {
		if restores(m) && missing[model.MapKey(m.then, ref.Columns)] != nil {
			if err := u.loosen(newLooseEnd(ref, m.then, TargetGone)); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropFound removes the referrers whose target is stored, and outlives a reversal that may be nil.
func (u *run) dropFound(ctx context.Context, ref *model.Reference, referrers wanted, targets *reversal) error {
	var found []string
	err := u.find(ctx, ref.To, ref.Columns, referrers, func(key string, target value.Row) error {
		if !targets.alters(target, ref.To) {
			found = append(found, key)
		}
		return nil
	})
	for _, key := range found {
		delete(referrers, key)
	}
	return err
}

func (u *run) loosen(end looseEnd) error {
	if end.ref.Table.Adopted && len(u.lastEnds) < mostConflicts {
		u.lastEnds = append(u.lastEnds, end.conflict())
	}
	return u.ends.add(end)
}

// judgeLooseEnds makes conflicts of the loose ends whose targets never came.
func (u *run) judgeLooseEnds(ctx context.Context) error {
	u.lastEnds = nil
	for _, ref := range u.references {
		err := u.ends.each(ref, func(ends []looseEnd) error {
			missing := wanted{}
			for _, end := range ends {
				missing[model.MapKey(end.row, ref.Columns)] = end.row
			}
			err := u.dropFound(ctx, ref, missing, nil)
			for _, end := range ends {
				key := model.MapKey(end.row, ref.Columns)
				// The database may have deleted or cleared the referrer while its target was away.
				harmed := end.kind == Referrer && ref.Table.Adopted && ref.Primary == nil
				if harmed || missing[key] != nil && !u.leftOut[rowID{ref.Target, key}] {
					u.add(end.conflict())
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// noteReparented remembers the rows that go back to an old parent. Only they can close a
// cycle, as a row that comes back has no children but them.
func (u *run) noteReparented(r *reversal) {
	for _, ref := range r.table.References {
		if !ref.Hierarchy || r.op != change.Update {
			continue
		}
		for _, m := range r.moves {
			if m.alters(ref.Columns) && ref.Refers(m.then) {
				u.reparented[ref] = append(u.reparented[ref], value.Own(model.Pick(m.then, ref.To)))
			}
		}
	}
}

func (u *run) checkHierarchies(ctx context.Context) error {
	for _, ref := range u.references {
		members, err := verify.InCycles(ctx, u.tx, ref, u.reparented[ref])
		if err != nil {
			return err
		}
		for _, row := range members {
			c := conflictAt(ref.Table, row, Cycle, fmt.Sprintf("would become its own ancestor through %s", ref.Name))
			c.culprit.writing = ref.Columns
			u.add(c)
		}
	}
	return nil
}
