package task

import (
	"context"
	"errors"
	"fmt"

	"eim/internal/fragment"
	"eim/internal/job"
	"eim/internal/store"
)

// RunSessionSQL runs a process's SESSION SQL, unless the task did so before it was
// interrupted. One that is a setting is left to each transaction.
func (t *Task) RunSessionSQL(ctx context.Context, p *job.Process) error {
	if p.SessionSQL == nil || fragment.IsSetting(p.SessionSQL) {
		return nil
	}
	_, err := Once(ctx, t, "SESSION SQL "+p.Name, func(tx store.Tx) (struct{}, error) { return struct{}{}, execute(ctx, tx, p.SessionSQL) })
	return err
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
