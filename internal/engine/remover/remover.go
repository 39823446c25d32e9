// Package remover runs TYPE = DELETE and TYPE = MERGE. It first finds the records of all rows,
// so that none is missed for having gone with an earlier one. Then it has package plan work out
// their removal a chunk at a time, all in one transaction.
package remover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"eim/internal/engine/remover/plan"
	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
)

// Reach lists the base tables that a delete or merge may write or read.
func Reach(_ *model.Model, p *job.Process) task.Reach {
	reach := task.Reach{Write: plan.Reach(p, roots(p)), Read: p.Interface.Excludes}
	// Run reports a process that cannot be resolved.
	r, _ := resolve.New(p, p.Interface.Fields)
	return reach.Add(task.Reach{Read: r.Finder.Tables()})
}

// childrenOnly reports whether a delete takes the children that rows name, and leaves their
// main records. That is what a detail table is for, unless ONLY BASE TABLES says otherwise.
func childrenOnly(p *job.Process) bool {
	iface := p.Interface
	if iface.KeyOnly && len(iface.Children) > 0 && len(p.OnlyTables) == 0 {
		return true
	}
	return slices.Contains(p.IgnoreTables, iface.Target.Table) ||
		!slices.ContainsFunc(iface.Main, func(m *model.Mapping) bool { return p.UsesTable(m.Table) })
}

// roots lists the tables whose rows a process names.
func roots(p *job.Process) []*model.Table {
	if !childrenOnly(p) {
		return []*model.Table{p.Interface.Target.Table}
	}
	var tables []*model.Table
	for _, m := range p.Interface.Children {
		if p.UsesTable(m.Table) && !slices.Contains(tables, m.Table) {
			tables = append(tables, m.Table)
		}
	}
	return tables
}

// Run deletes or merges the step's records.
func Run(ctx context.Context, s *task.Step) error {
	p, work := s.Process, (*run).deleteExact
	switch {
	case childrenOnly(p) && (p.Type == job.Merge || p.Selection != job.SelectExact):
		return task.Final(fmt.Errorf("[%s] would %s records of %s, but is about their children, which can only be deleted by their keys; "+
			"if the records are meant, use their own interface table, or name them in ONLY BASE TABLES", p.Name, verb(p), p.Interface.Target.Table.Name))
	case p.Type == job.Merge:
		work = (*run).merge
	case p.Selection != job.SelectExact:
		work = (*run).deleteSelected
	}
	// Tables that eim created seldom refuse, so there the first try goes without savepoints.
	careful := s.Resumed || p.Interface.Target.Table.Adopted
	return s.Whole(ctx, func(tx store.Tx) error {
		planner, err := plan.New(ctx, s, tx, roots(p))
		if err != nil {
			return err
		}
		defer planner.Close()
		if err := work(&run{Step: s, tx: tx, planner: planner, careful: careful}, ctx); err != nil {
			return err
		}
		return planner.Finish(ctx)
	})
}

func verb(p *job.Process) string {
	if p.Type == job.Merge {
		return "merge"
	}
	return "delete"
}

// run is one try at a step.
type run struct {
	*task.Step
	tx      store.Tx
	planner *plan.Planner
	careful bool
	// plans counts the chunks, and parts of chunks, that have been tried.
	plans int
}

// chunkUnits bounds a plan. Tests lower it.
var chunkUnits = 10_000

// units is a numbered list of what a run has to do.
type units interface {
	count() int
	unit(n int32) (plan.Unit, error)
	// conclude gives the rows of a unit their outcomes. problem is nil if the unit was done.
	conclude(n int32, unit plan.Unit, problem *job.Problem, to *verdicts) error
}

// remove does all units. One that others' rows block may be free once those have gone, so the
// blocked are tried again until they have been planned together, or no more succeed.
func (r *run) remove(ctx context.Context, all units) error {
	todo := count(0, all.count())
	for len(todo) > 0 {
		var held []int32
		var reasons []job.Problem
		before := r.plans
		r.planner.Expect((len(todo) + chunkUnits - 1) / chunkUnits)
		next, err := load(all, todo)
		for first := 0; first < len(todo); first += chunkUnits {
			numbers, chunk := todo[first:], next
			if err == nil {
				next, err = load(all, numbers[len(chunk):])
			}
			if err != nil {
				return err
			}
			problems, settled := make([]*job.Problem, len(chunk)), r.newVerdicts()
			if err := r.attempt(ctx, chunk, problems, next); err != nil {
				return err
			}
			for i, problem := range problems {
				if problem != nil && problem.Status == job.NotAllowed {
					held, reasons = append(held, numbers[i]), append(reasons, *problem)
				} else if err := all.conclude(numbers[i], chunk[i], problem, settled); err != nil {
					return err
				}
			}
			if err := settled.flush(ctx); err != nil {
				return err
			}
		}
		if r.plans == before+1 || len(held) == len(todo) {
			return r.refuse(ctx, all, held, reasons)
		}
		todo = held
	}
	return nil
}

func (r *run) refuse(ctx context.Context, all units, numbers []int32, reasons []job.Problem) error {
	settled := r.newVerdicts()
	for i, n := range numbers {
		unit, err := all.unit(n)
		if err == nil {
			err = all.conclude(n, unit, &reasons[i], settled)
		}
		if err == nil && (i+1)%chunkUnits == 0 {
			err = settled.flush(ctx)
		}
		if err != nil {
			return err
		}
	}
	return settled.flush(ctx)
}

// count returns the numbers from first up to, but without, end.
func count(first, end int) []int32 {
	numbers := make([]int32, end-first)
	for i := range numbers {
		numbers[i] = int32(first + i)
	}
	return numbers
}

// load returns the chunk that numbers start with.
func load(all units, numbers []int32) (chunk []plan.Unit, err error) {
	chunk = make([]plan.Unit, min(len(numbers), chunkUnits))
	for i := 0; err == nil && i < len(chunk); i++ {
		chunk[i], err = all.unit(numbers[i])
	}
	return chunk, err
}

// replans is how often a chunk is planned anew when its rows change under it. After that the
// task starts the whole batch again.
const replans = 2

// attempt does a chunk, and fills in the problems of the units that it could not do. When the
// database refuses, it halves the chunk until one unit is to blame. next is the chunk to come, if
// that is known.
func (r *run) attempt(ctx context.Context, chunk []plan.Unit, problems []*job.Problem, next []plan.Unit) error {
	r.plans++
	var p *plan.Plan
	err := store.ErrStale
	for try := 0; try <= replans && errors.Is(err, store.ErrStale); try++ {
		if p, err = r.planner.Plan(ctx, chunk); errors.Is(err, plan.ErrTooLarge) {
			return r.halve(ctx, chunk, problems, job.Problem{
				Status: job.NotAllowed,
				Cause:  fmt.Sprintf("the %s would need more than %d MB for the rows that refer to this record", verb(r.Process), plan.MostForOne()>>20),
				Detail: "delete or move some of them first, or allow more with GOMEMLIMIT=2GiB",
			})
		} else if err != nil {
			return err
		}
		if r.careful {
			err = store.Try(ctx, r.tx, func(tx store.Tx) error { return p.Apply(ctx, tx) })
			continue
		}
		r.planner.PlanAhead(ctx, next)
		if err = p.Apply(ctx, r.tx); err != nil {
			return err
		}
	}
	refusal, refused := errors.AsType[*store.Refusal](err)
	switch {
	case err == nil:
		for i, problem := range p.Blocked {
			problems[i] = &problem
		}
	case !refused:
		return err
	default:
		return r.halve(ctx, chunk, problems, job.Problem{
			Status: job.SQLError, Table: refusal.Table, Cause: "the database refused the " + verb(r.Process), Detail: refusal.Message,
		})
	}
	return nil
}

// halve tries the halves of a chunk that has a problem. A single unit is to blame for it.
func (r *run) halve(ctx context.Context, chunk []plan.Unit, problems []*job.Problem, problem job.Problem) error {
	if len(chunk) == 1 {
		problems[0] = &problem
		return nil
	}
	half := len(chunk) / 2
	if err := r.attempt(ctx, chunk[:half], problems[:half], nil); err != nil {
		return err
	}
	return r.attempt(ctx, chunk[half:], problems[half:], nil)
}
