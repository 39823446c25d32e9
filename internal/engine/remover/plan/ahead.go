package plan

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"time"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// PlanAhead starts to plan units on another connection, while the last plan is written. The next
// call of Plan must be for the same units.
//
// That connection sees none of the transaction's writes. So the plan is given up, and made again
// by Plan, as soon as one of its reads crosses the trail of the plans before it.
func (p *Planner) PlanAhead(ctx context.Context, units []Unit) {
	if p.trail == nil || len(units) == 0 {
		return
	}
	ctx, stop := context.WithCancel(ctx)
	p.ahead = &ahead{stop: stop, done: make(chan *Plan, 1)}
	go func(done chan<- *Plan, own store.Tx) {
		var plan *Plan
		// A failure that matters will meet Plan too.
		_ = store.In(ctx, p.step.DB, store.Snapshot, func(tx store.Tx) (err error) {
			p.tx, p.blind = tx, true
			plan, err = p.plan(ctx, units)
			return err
		})
		p.tx, p.blind = own, false
		done <- plan
	}(p.ahead.done, p.tx)
}

// ahead is a plan in the making, which has the planner to itself until it is done.
type ahead struct {
	stop func()
	done chan *Plan
}

// takeAhead returns the plan that PlanAhead started, or nil.
func (p *Planner) takeAhead() *Plan {
	a := p.ahead
	if p.ahead = nil; a == nil {
		return nil
	}
	defer a.stop()
	// It may be waiting for a pooler, or behind somebody who waits for this transaction.
	impatience := time.AfterFunc(store.LongWait, a.stop)
	plan := <-a.done
	if !impatience.Stop() {
		p.trail = nil
	}
	return plan
}

// Close ends any planning that is still under way.
func (p *Planner) Close() {
	if p.ahead != nil {
		p.ahead.stop()
		p.takeAhead()
	}
}

// canPlanAhead is false where the database may write more than a plan says, or where reads
// must lock. A dry run has only one connection.
func (p *Planner) canPlanAhead() bool {
	return !p.step.DryRun && !slices.ContainsFunc(p.tables, func(t *table) bool { return !t.empty && (t.Adopted || t.reactive) })
}

// trail is what a transaction's plans write: the ids of the rows that go or change, and the
// values that columns take. It keeps hashes, as a false match costs only time.
type trail struct {
	seed  maphash.Seed
	marks map[uint64]struct{}
	// vague holds the tables that lose rows unread, or gain some.
	vague map[*model.Table]bool
}

// mostMarks bounds a trail's memory. Later plans wait their turn.
const mostMarks = 1_500_000

var errCrossed = errors.New("a read would miss what the transaction has written")

func newTrail() *trail {
	return &trail{seed: maphash.MakeSeed(), marks: map[uint64]struct{}{}, vague: map[*model.Table]bool{}}
}

// mark sums up some columns of a row.
func (t *trail) mark(columns []*model.Column, values value.Row) uint64 {
	return maphash.Comparable(t.seed, columns[0]) + maphash.String(t.seed, keyOf(columns, values))
}

func (t *trail) has(columns []*model.Column, values value.Row) bool {
	_, marked := t.marks[t.mark(columns, values)]
	return marked
}

// extendTrail adds the steps of a plan.
func (p *Planner) extendTrail(steps []step) {
	t := p.trail
	if t == nil {
		return
	}
	for _, s := range steps {
		table := s.Table()
		if s.part == nil && s.Old == nil {
			t.vague[table] = true
			continue
		}
		ids := len(table.ID)
		for _, row := range s.Rows {
			t.marks[t.mark(table.ID, row[:ids])] = struct{}{}
			for at := ids; at < len(row); at++ {
				t.marks[t.mark(s.Columns[at:at+1], row[at:at+1])] = struct{}{}
			}
		}
	}
	if len(t.marks) > mostMarks {
		p.trail = nil
	}
}

// leadsTo reports whether a read by these keys may miss a row that has come to have one.
func (t *trail) leadsTo(l *keyList) bool {
	if t.vague[l.by[0].Table] {
		return true
	}
	for _, key := range l.keys {
		for at := range key {
			if t.has(l.by[at:at+1], key[at:at+1]) {
				return true
			}
		}
	}
	return false
}
