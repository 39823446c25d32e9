package eim

import (
	"cmp"
	"context"
	"fmt"

	"eim/internal/batch"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
)

type (
	// LoadOptions say which batches a load fills.
	LoadOptions = batch.LoadOptions
	// LoadSummary says what a load did.
	LoadSummary = batch.LoadSummary
	// FilledBatch is a batch that a load added rows to.
	FilledBatch = batch.Filled
)

// LoadRequest stages a file's rows in an interface table, and leaves the base tables alone.
type LoadRequest struct {
	Table       string `json:"table" yaml:"table"`
	Source      `yaml:",inline"`
	LoadOptions `yaml:",inline"`
	// Loaded, if set, hears the summary of a load that is part of a task.
	Loaded func(LoadSummary) `json:"-" yaml:"-"`
}

// Load stages a file in one transaction. On its own that is no task, as it changes no record.
func (db *DB) Load(ctx context.Context, r LoadRequest) (LoadSummary, error) {
	var w work
	defer w.close()
	_, file, err := r.open(ctx, db, &w)
	if err != nil {
		return LoadSummary{}, err
	}
	return batch.Load(ctx, db.store, file, r.LoadOptions)
}

// TryLoad says what Load would do, and keeps nothing.
func (db *DB) TryLoad(ctx context.Context, r LoadRequest) (LoadSummary, error) {
	var w work
	defer w.close()
	_, file, err := r.open(ctx, db, &w)
	if err != nil {
		return LoadSummary{}, err
	}
	tx, err := db.store.Begin(ctx, store.Write)
	if err != nil {
		return LoadSummary{}, err
	}
	summary, err := batch.LoadIn(ctx, tx, file, r.LoadOptions)
	return summary, cmp.Or(err, tx.Rollback(ctx))
}

func (r LoadRequest) open(ctx context.Context, db *DB, w *work) (*model.Interface, *batch.File, error) {
	if err := r.Check(); err != nil {
		return nil, nil, &OptionError{err}
	}
	iface, err := db.model.Interface(r.Table)
	if err != nil {
		return nil, nil, err
	}
	file, err := r.read(ctx, iface, w)
	return iface, file, err
}

func (r LoadRequest) prepare(ctx context.Context, db *DB, w *work) error {
	iface, file, err := r.open(ctx, db, w)
	if err != nil {
		return err
	}
	w.command = fmt.Sprintf("load %s %s --batch %d", iface.Name, inputName(r.File), r.Batch)
	w.key = digest("load", iface.Name, file.Fingerprint(), r.LoadOptions)
	w.run = func(ctx context.Context, t *task.Task) error {
		summary, err := task.Once(ctx, t, w.key, func(tx store.Tx) (LoadSummary, error) {
			return batch.LoadIn(ctx, tx, file, r.LoadOptions)
		})
		if err != nil {
			return err
		}
		t.Log.Printf(task.Summaries, "%s: %d rows staged, %d of them invalid", w.command, summary.Applied, summary.Rejected)
		if r.Loaded != nil {
			r.Loaded(summary)
		}
		return nil
	}
	return nil
}

// RebatchRequest moves staged rows to a new batch, for another try.
type RebatchRequest struct {
	Table string `json:"table" yaml:"table"`
	Batch int64  `json:"batch" yaml:"batch"`
	To    int64  `json:"to" yaml:"to"`
	// Status is all, ok, errors or a list of statuses. The default is errors.
	Status string `json:"status,omitempty" yaml:"status"`
}

// Rebatch moves the rows, and returns how many there were.
func (db *DB) Rebatch(ctx context.Context, r RebatchRequest) (moved int64, err error) {
	statuses := batch.Statuses(job.Failures)
	if r.Status != "" {
		if statuses, err = batch.ParseStatuses(r.Status); err != nil {
			return 0, &OptionError{err}
		}
	}
	if r.To < 0 || r.To > batch.MaxNumber {
		return 0, badOption("--to takes a number of up to 15 digits")
	}
	iface, err := db.model.Interface(r.Table)
	if err != nil {
		return 0, err
	}
	err = db.write(ctx, func(tx store.Tx) error {
		moved, err = batch.Rebatch(ctx, tx, iface, r.Batch, r.To, statuses)
		return err
	})
	return moved, err
}
