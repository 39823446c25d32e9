package task

import (
	"context"
	"errors"
	"fmt"

	"eim/internal/fragment"
	"eim/internal/job"
	"eim/internal/store"
	"eim/internal/value"
)

// RunSessionSQL runs a process's SESSION SQL, unless the task did so before it was
// interrupted. One that is a setting is left to each transaction.
func (t *Task) RunSessionSQL(ctx context.Context, p *job.Process) error {
	if p.SessionSQL == nil || fragment.IsSetting(p.SessionSQL) {
		return nil
	}
	done := value.Row{value.Int(t.ID), value.Value(t.newKey("SESSION SQL " + p.Name)), value.Int(wholeStep)}
	return t.retry(ctx, func() error {
		return store.In(ctx, t.DB, store.Write, func(tx store.Tx) error {
			ran := false
			q := store.Select{Table: checkpoints, Columns: checkpoints.ID, By: checkpoints.ID, Keys: []value.Row{done}}
			if err := tx.Select(ctx, q, func(value.Row) error { ran = true; return nil }); err != nil || ran {
				return err
			}
			if err := execute(ctx, tx, p.SessionSQL); err != nil {
				return err
			}
			return tx.Insert(ctx, checkpoints.ID, []value.Row{done})
		})
	})
}

// execute runs a user's statement, which may be nil.
func execute(ctx context.Context, tx store.Tx, statement job.SQL) error {
	if statement == nil {
		return nil
	}
	sql := statement.Render(tx.Dialect(), nil)
	if sql == "" {
		return nil
	}
	_, err := tx.Exec(ctx, sql)
	if err != nil && !errors.Is(err, store.ErrTransient) {
		return Final(fmt.Errorf("cannot run %s: %w", statement, err))
	}
	return err
}
