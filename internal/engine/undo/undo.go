// Package undo reverses a task from its journal.
//
// The journal is read backwards, one change set at a time, and each entry becomes a reversal:
// its rows as they are now, beside what they were. A row whose digest is not the one that the
// task left has been changed by later work. The reversals are written as ordinary change
// sets, so an undo has a journal of its own and can be undone in turn.
//
// References are judged with each write, and before it where the database may cascade or refuse.
// One that the write leaves dangling is only a loose end, since the task may have written a child
// before its parent; those that are still loose when the journal ends are conflicts. It all
// happens in one transaction, which any conflict rolls back.
package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"eim/internal/change"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// Plan is an undo that is ready to run.
type Plan struct {
	// Reach is what the undo's task must lock.
	Reach task.Reach
	task  int64
}

// Prepare fails if the task cannot be undone whatever the tables hold.
func Prepare(ctx context.Context, db store.DB, m *model.Model, id int64) (*Plan, error) {
	p := &Plan{task: id}
	return p, store.In(ctx, db, store.Snapshot, func(tx store.Tx) (err error) {
		// An undo that was stopped after its commit has only its own task left to finish.
		if left, err := task.UndoIsUnfinished(ctx, tx, id); err != nil || left {
			p.Reach.Write = m.Tables
			return err
		}
		_, p.Reach, err = examine(ctx, tx, m, id)
		return err
	})
}

func examine(ctx context.Context, tx store.Tx, m *model.Model, id int64) (s *task.Standing, reach task.Reach, err error) {
	switch s, err = task.ReadStanding(ctx, tx, id); {
	case err != nil:
		return nil, reach, err
	case s.UndoneBy != 0:
		return nil, reach, fmt.Errorf("task %d is already undone, by task %d; `eim undo %[2]d` brings its changes back", id, s.UndoneBy)
	case len(s.Changes) == 0:
		return nil, reach, fmt.Errorf("task %d changed no base table, so there is nothing to undo", id)
	case s.Incomplete:
		return nil, reach, fmt.Errorf("cannot undo task %d: %w", id, task.ErrNoJournal)
	}
	for _, c := range s.Changes {
		t := m.Table(c.Table)
		if t == nil {
			return nil, reach, fmt.Errorf("cannot undo task %d: the model no longer has %s", id, c.Table)
		}
		reach.Write = append(reach.Write, t)
	}
	for _, r := range references(m) {
		if slices.Contains(reach.Write, r.Table) || slices.Contains(reach.Write, r.Target) {
			reach = reach.Add(task.Reach{Read: []*model.Table{r.Table, r.Target}})
		}
	}
	return s, reach, nil
}

// Run is the undo's task.Work. Where later work is in the way, its error is a *Blocked.
func (p *Plan) Run(ctx context.Context, t *task.Task) error {
	process := &job.Process{Name: fmt.Sprintf("undo %d", p.task), Type: job.Undo}
	_, err := t.Step(ctx, process, 0, nil, func(ctx context.Context, s *task.Step) error {
		u, err := p.try(ctx, s, false)
		if refusal, ok := errors.AsType[*store.Refusal](err); ok && refusal.Duplicate && u.skippedKeys {
			u, err = p.try(ctx, s, true)
		}
		return u.explain(ctx, err)
	})
	return err
}

func (p *Plan) try(ctx context.Context, s *task.Step, allKeys bool) (*run, error) {
	u := &run{
		step: s, task: p.task, allKeys: allKeys, references: references(s.Model), ends: newLooseEnds(),
		sizes: map[*model.Table]int64{}, reparented: map[*model.Reference][]value.Row{},
	}
	defer u.ends.close()
	return u, s.In(ctx, func(tx store.Tx) error {
		u.tx, u.series = tx, s.Series(tx)
		return u.reverse(ctx, p.Reach)
	})
}

// run is one try of an undo.
type run struct {
	step   *task.Step
	tx     store.Tx
	series *task.Series
	task   int64
	// The keys of eim's own tables are left to their unique indexes, unless allKeys is set to
	// name the rows after one has refused.
	allKeys, skippedKeys bool
	// references are all that the undo must leave whole.
	references []*model.Reference
	sizes      map[*model.Table]int64
	ends       *looseEnds
	reparented map[*model.Reference][]value.Row
	findings
	written int
}

var errBlocked = errors.New("later work is in the way")

func (u *run) reverse(ctx context.Context, locked task.Reach) error {
	standing, reach, err := examine(ctx, u.tx, u.step.Model, u.task)
	if err != nil {
		return err
	}
	if len(reach.Write) != len(locked.Write) {
		return fmt.Errorf("task %d was still running; undo it again now that it has ended", u.task)
	}
	// Tables that require each other come back, and go, one at a time.
	if _, err := u.tx.Exec(ctx, u.tx.Dialect().DeferConstraints()); err != nil {
		return err
	}
	if err := u.reverseJournal(ctx, standing.Changes); err != nil {
		return err
	}
	if err := u.finalChecks(ctx); err != nil {
		return err
	}
	if err := u.step.RecordUndo(ctx, u.tx, standing); err != nil {
		return err
	}
	return u.step.Complete(ctx, u.tx, map[job.Status]int{job.Undone: u.written})
}

func (u *run) reverseJournal(ctx context.Context, changes task.Changes) error {
	total := 0
	for _, c := range changes {
		total += c.Inserted + c.Updated + c.Deleted
		u.ends.own[u.step.Model.Table(c.Table)] = c.Inserted + c.Updated
	}
	journal, err := task.OpenJournal(ctx, u.tx, u.step.Model, u.task)
	if err != nil {
		return err
	}
	for n := journal.Len() - 1; n >= 0; n-- {
		entries, err := journal.Read(ctx, u.tx, n)
		if err != nil {
			return fmt.Errorf("cannot undo task %d: %w", u.task, err)
		}
		slices.Reverse(entries)
		for len(entries) > 0 {
			size := u.groupSize(entries)
			if err := u.reverseGroup(ctx, entries[:size]); err != nil {
				return err
			}
			entries = entries[size:]
			u.step.Progress(u.written, total)
		}
	}
	return u.series.Finish(ctx)
}

// groupSize counts the entries that can all be read before any is reversed: those up to a
// second one for a table, or to one whose triggers may change the rows of the next.
func (u *run) groupSize(entries []change.Entry) int {
	for i := 1; i < len(entries); i++ {
		repeated := slices.ContainsFunc(entries[:i], func(e change.Entry) bool { return e.Table() == entries[i].Table() })
		if repeated || u.step.Writer.Reactive(entries[i-1].Table()) {
			return i
		}
	}
	return len(entries)
}

func (u *run) reverseGroup(ctx context.Context, entries []change.Entry) error {
	if !slices.ContainsFunc(entries, u.needsLookFirst) {
		return u.takeAway(ctx, entries)
	}
	group, set := group{}, change.Set{}
	stop := u.step.Time("checking")
	for _, entry := range entries {
		now, err := u.lock(ctx, entry)
		if err != nil {
			return err
		}
		r := u.compare(entry, now)
		if err := u.checkKeys(ctx, r); err != nil {
			return err
		}
		group[r.table] = r
		set = append(set, r.step())
		u.noteReparented(r)
	}
	if err := u.judge(ctx, group); err != nil {
		return err
	}
	stop()
	return u.series.Apply(ctx, set)
}

// needsLookFirst is false for inserted rows whose delete sets off nothing, and gives them whole.
func (u *run) needsLookFirst(entry change.Entry) bool {
	t := entry.Table()
	return entry.Op != change.Insert || t.Adopted || t.Attachment != nil || u.step.Writer.Reactive(t) ||
		slices.ContainsFunc(t.Referrers, func(r *model.Reference) bool { return r.Table.Adopted })
}

// takeAway deletes inserted rows and judges them afterwards, which spares reading them first.
func (u *run) takeAway(ctx context.Context, entries []change.Entry) error {
	group, set := group{}, make(change.Set, len(entries))
	for i, entry := range entries {
		set[i] = &change.Step{Op: change.Delete, Columns: entry.Table().ID, Rows: idsOf(entry)}
	}
	if err := u.series.Apply(ctx, set); err != nil {
		return err
	}
	defer u.step.Time("checking")()
	for i, entry := range entries {
		group[entry.Table()] = u.compare(entry, set[i].Whole)
	}
	return u.judge(ctx, group)
}

// judge checks a group's references, and gives up once there are more conflicts than can be named.
func (u *run) judge(ctx context.Context, g group) error {
	for _, r := range g {
		u.written += len(r.moves)
	}
	err := u.checkReferences(ctx, g)
	if err == nil && u.more {
		return errBlocked
	}
	return err
}

func (u *run) finalChecks(ctx context.Context) error {
	defer u.step.Time("checking")()
	if err := u.judgeLooseEnds(ctx); err != nil {
		return err
	}
	if err := u.checkHierarchies(ctx); err != nil {
		return err
	}
	if err := u.settleDoubts(ctx); err != nil {
		return err
	}
	if len(u.conflicts) > 0 {
		return errBlocked
	}
	return nil
}

// explain turns the end of a transaction that was rolled back into an answer for the user.
func (u *run) explain(ctx context.Context, err error) error {
	refusal, refused := errors.AsType[*store.Refusal](err)
	if !refused && !errors.Is(err, errBlocked) {
		return err
	}
	blocked := &Blocked{Task: u.task}
	if refused {
		blocked.Refusal = refusal.Message
		for _, c := range slices.Concat(u.doubts, u.lastEnds) {
			u.add(c)
		}
	}
	err = u.step.Read(ctx, func(tx store.Tx) error {
		for i := range u.conflicts {
			if err := u.conflicts[i].nameLink(ctx, tx); err != nil {
				return err
			}
		}
		return u.blame(ctx, tx, u.conflicts)
	})
	if err != nil {
		return err
	}
	blocked.Conflicts, blocked.More = u.conflicts, u.more
	return task.Final(blocked)
}
