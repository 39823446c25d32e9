package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/value"
)

// checkKeys notes the rows whose id or key another row has taken, and leaves them out so that
// the database does not refuse the rest.
func (u *run) checkKeys(ctx context.Context, r *reversal) error {
	if r.op == change.Insert {
		return nil
	}
	t := r.table
	if !t.Adopted && !u.allKeys {
		u.skippedKeys = true
		return nil
	}
	if err := u.checkKey(ctx, r, t.ID, false); err != nil {
		return err
	}
	if key := slices.Clone(t.Key); len(key) > 0 {
		if t.System.Conflict != nil {
			key = append(key, t.System.Conflict)
		}
		if err := u.checkKey(ctx, r, key, true); err != nil {
			return err
		}
	}
	for _, key := range t.Unique {
		if err := u.checkKey(ctx, r, key, false); err != nil {
			return err
		}
	}
	return nil
}

func (u *run) checkKey(ctx context.Context, r *reversal, key []*model.Column, nullsEqual bool) error {
	t, restored := r.table, wanted{}
	for _, m := range r.moves {
		counts := nullsEqual || !slices.ContainsFunc(key, func(c *model.Column) bool { return m.then[c.Index] == value.Null })
		if counts && m.alters(key) {
			restored[model.MapKey(m.then, key)] = m.then
		}
	}
	// An adopted table's key may have no unique index, and so its rows may have shared it before.
	certain := !t.Adopted || slices.Equal(key, t.ID)
	names := strings.Join(model.Names(slices.DeleteFunc(slices.Clone(key), func(c *model.Column) bool { return c == t.System.Conflict })), ", ")
	blocked := map[string]bool{}
	err := u.find(ctx, key, key, restored, func(found string, holder value.Row) error {
		if r.alters(holder, key) {
			return nil
		}
		c := conflictAt(t, holder, KeyTaken, fmt.Sprintf("has taken the key (%s) of a row to be restored", names))
		if c.culprit.writing = key; certain {
			blocked[found] = true
			u.add(c)
		} else if len(u.doubts) < mostConflicts {
			u.doubts = append(u.doubts, c)
		}
		return nil
	})
	if len(blocked) > 0 {
		r.moves = slices.DeleteFunc(r.moves, func(m move) bool {
			out := blocked[model.MapKey(m.then, key)]
			if out {
				u.leaveOut(t, m.then)
			}
			return out
		})
	}
	return err
}

// settleDoubts makes a conflict of each key that the database let two rows share, if a later
// task is known to have taken it.
func (u *run) settleDoubts(ctx context.Context) error {
	if err := u.blame(ctx, u.tx, u.doubts); err != nil {
		return err
	}
	for _, c := range u.doubts {
		if c.Task != 0 {
			u.add(c)
		}
	}
	return nil
}
