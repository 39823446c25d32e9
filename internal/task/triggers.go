package task

import (
	"context"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/trigger"
)

// SideEffects says what triggers write, outside any journal, when these changes are made or reversed.
func SideEffects(ctx context.Context, tx store.Tx, m *model.Model, changes Changes) ([]string, error) {
	return sideEffects(ctx, tx, m, changes, func(t store.Trigger, c Change) bool {
		return (t.OnInsert || t.OnDelete) && c.Inserted+c.Deleted > 0 || t.OnUpdate && c.Updated > 0
	})
}

func sideEffects(ctx context.Context, tx store.Tx, m *model.Model, changes Changes, fires func(store.Trigger, Change) bool) (effects []string, err error) {
	for _, c := range changes {
		table := m.Table(c.Table)
		triggers, err := tx.Triggers(ctx, table)
		if err != nil {
			return nil, err
		}
		for _, t := range triggers {
			effect := trigger.SideEffect(t, store.TableName{Schema: table.Schema, Name: table.LocalName()}, model.Names(table.ID))
			if effect != "" && fires(t, c) {
				effects = append(effects, effect)
			}
		}
	}
	return effects, nil
}

// WarnOfSideEffects adds to a running task's warnings.
func (t *Task) WarnOfSideEffects(effects []string) {
	for _, effect := range effects {
		t.Warn("%s, and undo does not reverse that", effect)
	}
}

// warnOfDeleteTriggers tells, in a dry run too, of what may be lost with the rows that went.
func (t *Task) warnOfDeleteTriggers(ctx context.Context, tx store.Tx, changes Changes) error {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Deleted == 0 || !t.Writer.Reactive(t.Model.Table(c.Table)) })
	effects, err := sideEffects(ctx, tx, t.Model, changes, func(t store.Trigger, _ Change) bool { return t.OnDelete })
	t.WarnOfSideEffects(effects)
	return err
}
