package eim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"

	"eim/internal/batch"
	"eim/internal/ifb"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/task"
)

// Destination is a file to write rows to.
type Destination struct {
	// Output is a path, or [Stdio]. With a Writer it only shows the format.
	Output string    `json:"output,omitempty" yaml:"output"`
	Writer io.Writer `json:"-" yaml:"-"`
	// Format is csv, xlsx, jsonl or parquet. By default the name shows it.
	Format    string `json:"format,omitempty" yaml:"format"`
	Delimiter string `json:"delimiter,omitempty" yaml:"delimiter"`
	Sheet     string `json:"sheet,omitempty" yaml:"sheet"`
	// Raw writes exact CSV, without the apostrophe that guards a would-be formula.
	Raw bool `json:"raw,omitempty" yaml:"raw"`
}

func (d Destination) writeOptions() (tabular.WriteOptions, error) {
	format, err := tabular.ParseFormat(d.Format)
	if err != nil {
		return tabular.WriteOptions{}, &OptionError{err}
	}
	return tabular.WriteOptions{Format: format, Delimiter: d.Delimiter, Sheet: d.Sheet, Raw: d.Raw}, nil
}

// ReadSummary counts the rows that a read wrote.
type ReadSummary = batch.ReadSummary

// ReadRequest writes staged rows to a file, with their statuses and reasons.
type ReadRequest struct {
	Table string `json:"table" yaml:"table"`
	// Batch is a number, a range or a list of both.
	Batch string `json:"batch" yaml:"batch"`
	// Status is all, ok, errors or a list of statuses. The default is all.
	Status      string `json:"status,omitempty" yaml:"status"`
	Destination `yaml:",inline"`
	// Written, if set, hears the summary of a read that is part of a task.
	Written func(ReadSummary) `json:"-" yaml:"-"`
}

// Read writes staged rows. On its own that is no task, as it changes nothing.
func (db *DB) Read(ctx context.Context, r ReadRequest) (ReadSummary, error) {
	var w work
	defer w.close()
	reading, err := r.open(ctx, db, &w)
	if err != nil {
		return ReadSummary{}, err
	}
	return reading.write(ctx, db.store)
}

func (r ReadRequest) prepare(ctx context.Context, db *DB, w *work) error {
	reading, err := r.open(ctx, db, w)
	if err != nil {
		return err
	}
	w.command = fmt.Sprintf("read %s --batch %s", reading.iface.Name, r.Batch)
	w.key = digest("read", r)
	w.run = func(ctx context.Context, t *task.Task) error {
		summary, err := reading.write(ctx, t.DB)
		if err == nil && r.Written != nil {
			r.Written(summary)
		}
		return err
	}
	return nil
}

// reading is a ReadRequest that has been checked.
type reading struct {
	iface   *model.Interface
	batches []job.Range
	options batch.ReadOptions
	name    string
	out     output
}

func (r ReadRequest) open(ctx context.Context, db *DB, w *work) (ready reading, err error) {
	if ready.batches, err = parseBatches(r.Batch); err != nil {
		return ready, badOption("--batch: %w", err)
	}
	if ready.options.Statuses, err = batch.ParseStatuses(cmp.Or(r.Status, "all")); err != nil {
		return ready, &OptionError{err}
	}
	if ready.options.Output, err = r.writeOptions(); err != nil {
		return ready, err
	}
	if ready.iface, err = db.model.Interface(r.Table); err != nil {
		return ready, err
	}
	ready.name = r.Output
	if ready.out, err = db.createOutput(ctx, r.Output, r.Writer); err == nil {
		w.onClose(ready.out.Discard)
	}
	return ready, err
}

// parseBatches reads what BATCH takes, or one of the longer numbers of one-step commands.
func parseBatches(text string) ([]job.Range, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n > batch.MaxNumber {
		return []job.Range{{First: n, Last: n}}, nil
	}
	return ifb.ParseBatches(text)
}

func (r reading) write(ctx context.Context, db store.DB) (summary ReadSummary, err error) {
	err = store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		if r.options.Batches, err = batch.Numbers(ctx, tx, r.iface, r.batches); err != nil {
			return err
		}
		summary, err = batch.ReadStaged(ctx, tx, r.iface, r.name, r.out, r.options)
		return err
	})
	if err != nil {
		return summary, err
	}
	return summary, r.out.Commit()
}
