package eim

import (
	"context"
	"errors"
	"fmt"

	"eim/internal/batch"
	"eim/internal/engine"
	"eim/internal/job"
	"eim/internal/store"
	"eim/internal/task"
)

type (
	// OpenRow is a staged row that needs attention, or has been fixed and waits for another try.
	OpenRow = batch.OpenRow
	// RowFilter narrows open rows to a cause, or to those that hold some texts.
	RowFilter = batch.RowFilter
	// RowTally counts open rows.
	RowTally = batch.Tally
	// Cells are texts by the name of their interface column.
	Cells = batch.Cells
	// Fix corrects one open row, or all that a filter leaves.
	Fix = batch.Fix
)

// StagedBatch names a batch in an interface table, as a [StepReport] does.
type StagedBatch struct {
	Table string
	Batch int64
}

// withOpenRows runs work in one transaction.
func (db *DB) withOpenRows(ctx context.Context, b StagedBatch, mode store.Mode, work func(batch.OpenRows) error) error {
	iface, err := db.model.Interface(b.Table)
	if err != nil {
		return &OptionError{err}
	}
	err = store.In(ctx, db.store, mode, func(tx store.Tx) error {
		return work(batch.OpenRows{Tx: tx, Interface: iface, Batch: b.Batch})
	})
	if _, unfit := errors.AsType[*batch.FixError](err); unfit {
		return &OptionError{err}
	}
	return err
}

// OpenRows returns up to limit of a batch's open rows, whose ROW_IDs come after the given one.
func (db *DB) OpenRows(ctx context.Context, b StagedBatch, f RowFilter, after string, limit int) (rows []OpenRow, err error) {
	if limit < 1 {
		return nil, badOption("the limit must be 1 or more")
	}
	err = db.withOpenRows(ctx, b, store.Snapshot, func(open batch.OpenRows) error {
		rows, err = open.Page(ctx, f, after, limit)
		return err
	})
	return rows, err
}

// TallyRows counts a batch's open rows, and those that each of filters leaves.
func (db *DB) TallyRows(ctx context.Context, b StagedBatch, filters ...RowFilter) (tally RowTally, err error) {
	err = db.withOpenRows(ctx, b, store.Snapshot, func(open batch.OpenRows) error {
		tally, err = open.Tally(ctx, filters...)
		return err
	})
	return tally, err
}

// FixRows makes all of fixes or none, and counts the rows. It changes no record, and is no task.
func (db *DB) FixRows(ctx context.Context, b StagedBatch, fixes ...Fix) (fixed int, err error) {
	err = db.withOpenRows(ctx, b, store.Write, func(open batch.OpenRows) error {
		for _, fix := range fixes {
			rows, err := open.Fix(ctx, fix)
			if err != nil {
				return err
			}
			fixed += rows
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return fixed, nil
}

// RetryRequest imports the open rows of an earlier import of a file, which move to the new
// task's batch. Rows that lost to an earlier row stay behind unless they have been fixed.
type RetryRequest struct {
	Task int64 `json:"task" yaml:"task"`
	// Step counts the steps of that task's report from 0.
	Step int `json:"step,omitempty" yaml:"step"`
	// Atomic and ImportOptions should be those of the first try.
	Atomic        bool `json:"atomic,omitempty" yaml:"atomic"`
	ImportOptions `yaml:",inline"`
}

// CanRetry reports whether a step imported a file, or retried such rows. An IFB job's rows
// need that job's parameters, and so are tried again by running it again.
func CanRetry(step *StepReport) bool { return step.Type == job.Import && step.Batch > batch.MaxNumber }

// Source returns the batch that holds the rows.
func (r RetryRequest) Source(ctx context.Context, db *DB) (StagedBatch, error) {
	earlier, err := db.Task(ctx, r.Task)
	switch {
	case err != nil:
		return StagedBatch{}, err
	case r.Step < 0 || r.Step >= len(earlier.Steps) || earlier.DryRun || !CanRetry(earlier.Steps[r.Step]):
		return StagedBatch{}, badOption("task %d left no rows of an imported file to retry", r.Task)
	case earlier.Resumable:
		return StagedBatch{}, badOption("task %d is not finished; the same command resumes it", r.Task)
	case earlier.UndoneBy != 0:
		return StagedBatch{}, badOption("task %d has been undone; import its file again", r.Task)
	}
	return StagedBatch{earlier.Steps[r.Step].Table, earlier.Steps[r.Step].Batch}, nil
}

func (r RetryRequest) prepare(ctx context.Context, db *DB, w *work) error {
	from, err := r.Source(ctx, db)
	if err != nil {
		return err
	}
	p, err := r.process(db.model, from.Table)
	if err != nil {
		return err
	}
	// The first try has trimmed what its options said to.
	p.Name, p.Atomic, p.KeepSpaces = "retry", r.Atomic, true
	w.command = fmt.Sprintf("retry %d", r.Task)
	w.key, w.reach = digest("retry", r), engine.Reach(db.model, p)
	w.run = func(ctx context.Context, t *task.Task) error {
		number := t.FileBatch(w.place)
		moved, err := task.Once(ctx, t, w.key, func(tx store.Tx) (int64, error) {
			return batch.OpenRows{Tx: tx, Interface: p.Interface, Batch: from.Batch}.MoveTo(ctx, number)
		})
		if err != nil {
			return err
		}
		if moved == 0 {
			return task.Final(fmt.Errorf("task %d has no rows left to retry", r.Task))
		}
		p.Batches = []job.Range{{First: number, Last: number}}
		err = engine.Run(ctx, t, p)
		// A task that will resume keeps the rows, as does one that has judged them all. Any other
		// gives them back, since its report may not lead to them.
		resumes := ctx.Err() != nil && !errors.Is(context.Cause(ctx), task.ErrCancelled)
		if err == nil || t.DryRun || resumes || r.Atomic && ctx.Err() == nil {
			return err
		}
		ctx = context.WithoutCancel(ctx)
		return errors.Join(err, db.withOpenRows(ctx, StagedBatch{from.Table, number}, store.Write, func(open batch.OpenRows) error {
			_, err := open.MoveTo(ctx, from.Batch)
			return err
		}))
	}
	return nil
}
