package txnlog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

// capture is how one database product records an application's writes.
type capture interface {
	// setUp creates the queue, and what all triggers share, unless they exist.
	setUp(d store.Dialect) []string
	// triggers spells the triggers of one table.
	triggers(ctx context.Context, tx store.Tx, t *model.Table) ([]trigger, error)
	// installed lists the names of the triggers that are at work, and statements that drop all.
	installed(ctx context.Context, tx store.Tx) (names, drop []string, err error)
	// bypass calls write, and keeps the set's own rows out of the queue. Whatever the
	// application's triggers write in turn is captured.
	bypass(ctx context.Context, tx store.Tx, set change.Set, write func() error) error
}

// trigger is the part of a CREATE TRIGGER statement after the name.
type trigger string

// name depends on the definition, so that a trigger made for an older model is not taken for it.
func (t trigger) name() string {
	return fmt.Sprintf("%s_%016x", store.CapturePrefix, xxh3.HashString(string(t)))
}

func captureOf(tx store.Tx) capture {
	if tx.Dialect().Product() == store.PostgreSQL {
		return postgresCapture{}
	}
	return sqliteCapture{}
}

// capturedName is a column's name as the catalogue has it.
func capturedName(d store.Dialect, c *model.Column) string {
	quoted := d.Column(c)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`)
}

func literal(d store.Dialect, text string) string { return d.Literal(value.Text(text), value.Type{}) }

// Uncaptured returns those of the tables whose capture triggers are missing, disabled or out
// of date, so that only eim's own writes to them are logged.
func Uncaptured(ctx context.Context, tx store.Tx, tables []*model.Table) (missing []*model.Table, err error) {
	names, _, err := captureOf(tx).installed(ctx, tx)
	if err != nil || len(names) == 0 {
		return slices.Clone(tables), err
	}
	for _, table := range tables {
		triggers, err := captureOf(tx).triggers(ctx, tx, table)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(triggers, func(t trigger) bool { return !slices.Contains(names, t.name()) }) {
			missing = append(missing, table)
		}
	}
	return missing, nil
}

// InstallCapture puts triggers on every table of the model, and returns those that lacked them.
func InstallCapture(ctx context.Context, db store.DB, m *model.Model) (added []*model.Table, err error) {
	err = betweenTasks(ctx, db, m, func(tx store.Tx) error {
		if _, err := schema.Check(ctx, tx, m.Tables); err != nil {
			return err
		}
		if added, err = Uncaptured(ctx, tx, m.Tables); err != nil {
			return err
		}
		c := captureOf(tx)
		_, statements, err := c.installed(ctx, tx)
		if err != nil {
			return err
		}
		statements = append(statements, c.setUp(tx.Dialect())...)
		for _, table := range m.Tables {
			triggers, err := c.triggers(ctx, tx, table)
			if err != nil {
				return err
			}
			for _, t := range triggers {
				statements = append(statements, "CREATE TRIGGER "+t.name()+" "+string(t))
			}
		}
		if err := execute(ctx, tx, statements); err != nil {
			return fmt.Errorf("cannot install the capture triggers: %w", err)
		}
		if err := schema.Set(ctx, tx, capturingSetting, "true"); err != nil {
			return err
		}
		return interrupt(ctx, tx, added, "its capture triggers were installed after the last load")
	})
	return added, err
}

// RemoveCapture drops the triggers and their queue, and reports whether there were any.
func RemoveCapture(ctx context.Context, db store.DB, m *model.Model) (removed bool, err error) {
	err = betweenTasks(ctx, db, m, func(tx store.Tx) error {
		if removed, err = DropCapture(ctx, tx); err != nil || !removed {
			return err
		}
		return interrupt(ctx, tx, m.Tables, "its capture triggers were removed")
	})
	return removed, err
}

// DropCapture is RemoveCapture for a database that is losing its log too.
func DropCapture(ctx context.Context, tx store.Tx) (dropped bool, err error) {
	if capturing, err := hasQueue(ctx, tx); err != nil || !capturing {
		return false, err
	}
	_, statements, err := captureOf(tx).installed(ctx, tx)
	if err == nil {
		err = execute(ctx, tx, append(statements, "DROP TABLE IF EXISTS "+tx.Dialect().Table(queue)))
	}
	if err != nil {
		return false, fmt.Errorf("cannot remove the capture triggers: %w", err)
	}
	return true, schema.Set(ctx, tx, capturingSetting, "false")
}

// betweenTasks waits for tasks that write, as each looks for the triggers only when it starts.
func betweenTasks(ctx context.Context, db store.DB, m *model.Model, work func(store.Tx) error) error {
	held, err := db.Lock(ctx, store.Locks{Read: m.TableNames()}, nil)
	if err != nil {
		return err
	}
	defer held.Release()
	return store.In(ctx, held, store.Write, work)
}

// checkCapture notices triggers that a change to the schema has dropped, disabled or outdated.
func checkCapture(ctx context.Context, tx store.Tx, tables []*model.Table) error {
	if capturing, err := hasQueue(ctx, tx); err != nil || !capturing {
		return err
	}
	missing, err := Uncaptured(ctx, tx, tables)
	if err == nil && len(missing) > 0 {
		return fmt.Errorf("%w, after `eim txn capture`: the capture triggers of %s are gone, disabled or out of date", ErrNeedsBulk, missing[0].Name)
	}
	return err
}

// interrupt tells the readers of some tables that they may have missed changes.
func interrupt(ctx context.Context, tx store.Tx, tables []*model.Table, cause string) error {
	var p pending
	for _, table := range tables {
		p.unlogged = append(p.unlogged, table.Name)
	}
	return p.number(ctx, tx, cause)
}

func execute(ctx context.Context, tx store.Tx, statements []string) error {
	for _, sql := range statements {
		if _, err := tx.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}
