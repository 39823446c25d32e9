package plan

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// Unit is what succeeds or fails as one: the records of one row of a delete, or a merge group.
type Unit struct {
	// Records are those that go.
	Records []Record
	// Survivor is the id of the record that they are merged into.
	Survivor value.Row
}

// Record names a row of a base table.
type Record struct {
	Table *model.Table
	ID    value.Row
	// Key lists columns by which the record was found, and Digest sums up what they held. If
	// they hold anything else when the row goes, the plan is stale.
	Key    []*model.Column
	Digest uint64
}

// NewRecord describes a row that was found by holding these values in the columns of key.
func NewRecord(t *model.Table, id value.Row, key []*model.Column, held value.Row) Record {
	return Record{Table: t, ID: id, Key: key, Digest: value.Hash(0, held)}
}

// Planner makes the plans of one transaction.
type Planner struct {
	step    *task.Step
	process *job.Process
	tx      store.Tx
	// tables holds those that a plan can touch, in the order in which they were reached.
	tables []*table
	known  map[*model.Table]*table
	// used tells of an optional reference, once that was worth asking, whether any row holds it.
	used map[*model.Reference]bool
	// strays tells the same of a primary that names another parent's child.
	strays  map[*model.Reference]bool
	helpers helperIndexes
	// room is the weight of the rows that the present draft may still read.
	room int64
	// parts is how many plans the whole job has. From it the planner judges whether a question
	// about a whole table will pay.
	parts int
	// crowded is set once a sweep has taken too many rows, or may have in an earlier try.
	crowded bool

	// trail is nil where no plan is made ahead, and blind is set while one is.
	trail *trail
	blind bool
	ahead *ahead
}

// New prepares to remove records of these tables.
func New(ctx context.Context, s *task.Step, tx store.Tx, roots []*model.Table) (*Planner, error) {
	p := &Planner{
		step: s, process: s.Process, tx: tx,
		known: map[*model.Table]*table{}, used: map[*model.Reference]bool{}, strays: map[*model.Reference]bool{},
		helpers: helperIndexes{}, crowded: s.Resumed,
	}
	reach := Reach(s.Process, roots)
	for _, t := range reach {
		p.known[t] = newTable(t, s.Process, s.Writer.Reactive(t))
		p.tables = append(p.tables, p.known[t])
	}
	if err := p.findEmpty(ctx); err != nil {
		return nil, err
	}
	if p.process.Type == job.Delete {
		p.findLeaves(roots)
	}
	return p, nil
}

// Expect tells the planner how many plans are to come.
func (p *Planner) Expect(plans int) {
	if p.parts == 0 && plans > 1 && p.canPlanAhead() {
		p.trail = newTrail()
	}
	p.parts = plans
}

// Reach lists the tables that removing records of roots may write.
func Reach(p *job.Process, roots []*model.Table) []*model.Table {
	losing := spread(roots, func(r *model.Reference) bool {
		if p.Type == job.Merge {
			return r == r.Table.Extends || canGiveWay(r.Table)
		}
		return rule(p, r) == model.Cascade
	})
	reach := slices.Clone(losing)
	for _, t := range losing {
		for _, r := range t.Referrers {
			reach = including(reach, r.Table)
		}
		for _, primary := range primariesThrough(t) {
			reach = including(reach, primary.Column.Table)
		}
	}
	if p.Type == job.Merge {
		// A moved reference may be part of a key that others refer to.
		for _, t := range reach {
			for _, r := range referrersByKey(t) {
				reach = including(reach, r.Table)
			}
		}
	}
	return reach
}

// spread lists roots, and the tables that lose rows with them through the chosen references.
func spread(roots []*model.Table, through func(*model.Reference) bool) []*model.Table {
	all := slices.Clone(roots)
	for i := 0; i < len(all); i++ {
		if all[i].Extends != nil {
			all = including(all, all[i].Extends.Target)
		}
		for _, r := range all[i].Referrers {
			if through(r) {
				all = including(all, r.Table)
			}
		}
	}
	return all
}

func including[T comparable](all []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// rule says what a delete does to the rows that hold a reference.
func rule(p *job.Process, r *model.Reference) model.DeleteRule {
	switch {
	case r.Primary != nil:
		return model.Clear
	case r.OnDelete == model.Restrict && !p.CascadeRestricted:
		return model.Restrict
	case r.OnDelete == model.Restrict && !r.Required() && !p.CascadeOptional:
		return model.Clear
	case r.OnDelete == model.Restrict || p.CascadeOptional && !r.Required():
		return model.Cascade
	}
	return r.OnDelete
}

// tablesPerQuestion stays below the number of columns that a result may have.
const tablesPerQuestion = 500

func (p *Planner) findEmpty(ctx context.Context) error {
	for tables := range slices.Chunk(p.tables, tablesPerQuestion) {
		questions := make([]string, len(tables))
		for i, t := range tables {
			questions[i] = fmt.Sprintf("(SELECT 1 FROM %s LIMIT 1)", p.tx.Dialect().Table(t.Table))
		}
		_, err := p.tx.Query(ctx, store.Query{SQL: "SELECT " + strings.Join(questions, ", ")}, func(row value.Row) error {
			for i, t := range tables {
				t.empty = row[i] == value.Null
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// live reports whether a reference's table is within reach and holds rows.
func (p *Planner) live(r *model.Reference) bool {
	t := p.known[r.Table]
	return t != nil && !t.empty
}

// findLeaves marks the tables whose rows can go without being read.
func (p *Planner) findLeaves(roots []*model.Table) {
	losing := spread(roots, func(r *model.Reference) bool { return p.live(r) && rule(p.process, r) == model.Cascade })
	for _, t := range losing {
		inward := slices.DeleteFunc(slices.Clone(t.References), func(r *model.Reference) bool { return !slices.Contains(losing, r.Target) })
		only := func(allowed ...*model.Reference) bool {
			return !slices.ContainsFunc(inward, func(r *model.Reference) bool { return !slices.Contains(allowed, r) })
		}
		leaf := !slices.Contains(roots, t) && t.Extends == nil && len(t.Seed) == 0 &&
			!p.known[t].reactive && p.process.Deletes.Allows(t)
		for _, r := range inward {
			leaf = leaf && rule(p.process, r) == model.Cascade
		}
		for _, r := range t.Referrers {
			leaf = leaf && (!p.live(r) || r.Primary != nil && !r.Table.Adopted && only(r.Primary.Owner))
		}
		for _, primary := range primariesThrough(t) {
			leaf = leaf && only(primary.Owner, primary.Value.Reference)
		}
		p.known[t].leaf = leaf
	}
}

// Plan is what is to be done about some units.
type Plan struct {
	// Blocked says, by their places, why some units cannot be done. The steps leave those out.
	Blocked map[int]job.Problem

	planner *Planner
	steps   []step
}

// mostBytes bounds a plan of several units.
const mostBytes = 100 << 20

// MostForOne bounds the plan of a single unit, which cannot be halved, by Go's memory limit.
func MostForOne() int64 { return max(mostBytes, debug.SetMemoryLimit(-1)) }

// weight is about the memory that a plan takes for a row: as it is, as it will be, and in a step.
func weight(row value.Row) int64 { return int64(500 + 3*16*len(row) + value.RowSize(row)) }

// ErrTooLarge reports units that touch too many rows to be planned together.
var ErrTooLarge = errors.New("too many rows for one plan")

// Plan reads what the units touch. The plan holds until anything else is written.
func (p *Planner) Plan(ctx context.Context, units []Unit) (*Plan, error) {
	defer p.step.Time("following references")()
	if plan := p.takeAhead(); plan != nil {
		return plan, nil
	}
	return p.plan(ctx, units)
}

func (p *Planner) plan(ctx context.Context, units []Unit) (*Plan, error) {
	plan := &Plan{Blocked: map[int]job.Problem{}, planner: p}
	// A unit that drops out leaves rows standing, which may in turn block others.
	for {
		if p.room = mostBytes; len(units) == 1 {
			p.room = MostForOne()
		}
		d := p.newDraft(units, plan.Blocked)
		before, work := len(plan.Blocked), d.cascade
		if p.process.Type == job.Merge {
			work = d.merge
		}
		if err := work(ctx); err != nil {
			return nil, err
		}
		if len(plan.Blocked) == before {
			plan.steps = d.steps()
			p.extendTrail(plan.steps)
			return plan, nil
		}
	}
}
