// Package engine runs processes. An IFB section, a one-step command, a pipeline step and an
// API call all end here, and each process type has one package below this one.
package engine

import (
	"context"
	"fmt"

	"eim/internal/batch"
	"eim/internal/engine/exporter"
	"eim/internal/engine/importer"
	"eim/internal/engine/remover"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
)

// processType is what the engine knows of one job.Type.
type processType struct {
	reach func(*model.Model, *job.Process) task.Reach
	run   func(context.Context, *task.Step) error
}

var processTypes = map[job.Type]processType{
	job.Import: {importer.Reach, importer.Run},
	job.Export: {exporter.Reach, exporter.Run},
	job.Delete: {remover.Reach, remover.Run},
	job.Merge:  {remover.Reach, remover.Run},
}

// Reach lists the base tables that a process may write or read.
func Reach(m *model.Model, p *job.Process) task.Reach { return processTypes[p.Type].reach(m, p) }

// RunBatch runs a process on one batch, which is nil if the process chooses its own records.
func RunBatch(ctx context.Context, t *task.Task, p *job.Process, number int64, b batch.Batch) (*task.Step, error) {
	return t.Step(ctx, p, number, b, processTypes[p.Type].run)
}

// Run runs a process on the interface table: on each of its batches that holds rows or, if
// it chooses its own records, into its first batch.
func Run(ctx context.Context, t *task.Task, p *job.Process) error {
	if err := t.RunSessionSQL(ctx, p); err != nil {
		return err
	}
	if p.Type == job.Export || p.Selection != job.SelectExact {
		_, err := RunBatch(ctx, t, p, p.Batches[0].First, nil)
		return err
	}
	var numbers []int64
	err := t.Read(ctx, func(tx store.Tx) (err error) {
		numbers, err = batch.Numbers(ctx, tx, p.Interface, p.Batches)
		return err
	})
	if err == nil && len(numbers) == 0 {
		return noRows(t, p)
	}
	for i := 0; err == nil && i < len(numbers); i++ {
		err = runStaged(ctx, t, p, numbers[i])
	}
	return err
}

func noRows(t *task.Task, p *job.Process) error {
	err := fmt.Errorf("[%s] found no rows in %s with batch %s", p.Name, p.Interface.Name, job.Ranges(p.Batches))
	if !p.InShell {
		return task.Final(err)
	}
	t.Warn("%v", err)
	return nil
}

func runStaged(ctx context.Context, t *task.Task, p *job.Process, number int64) error {
	var staged *batch.Staged
	err := t.Read(ctx, func(tx store.Tx) (err error) {
		staged, err = batch.FromTable(ctx, tx, p, number)
		return err
	})
	if err != nil {
		return err
	}
	defer staged.Close()
	_, err = RunBatch(ctx, t, p, number, staged)
	return err
}
