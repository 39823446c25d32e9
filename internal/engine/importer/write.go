package importer

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/store"
)

// write writes a chunk's plan, or as much of it as the database takes, and settles its rows.
func (im *importer) write(ctx context.Context, w *work, p *plan) error {
	if w.units == nil && im.batch == im.step.Batch && !im.batch.RecordsAll() {
		return im.step.Note(p.positions, p.outcomes)
	}
	err := im.keep(ctx, w, p)
	if err != nil && !im.careful {
		return err
	}
	if raced(err) {
		err = im.lookUpAndKeep(ctx, w, w.units)
	}
	if err := im.recover(ctx, w, w.units, err); err != nil {
		return err
	}
	return w.conn.use(func(tx store.Tx) error { return im.settle(ctx, tx, w.settled, w.outcomes) })
}

// raced reports whether a write may have failed only because the database has changed.
func raced(err error) bool {
	refusal, refused := errors.AsType[*store.Refusal](err)
	return refused && refusal.Duplicate || errors.Is(err, store.ErrStale)
}

// keep writes a plan, whole or not at all.
func (im *importer) keep(ctx context.Context, w *work, p *plan) error {
	if err := w.conn.use(func(tx store.Tx) error { return im.apply(ctx, tx, p) }); err != nil {
		return err
	}
	im.logFiles(p)
	p.added.MoveTo(&w.written)
	p.renamed.MoveTo(&im.renamed)
	if w.settled == nil {
		w.settled, w.outcomes = p.positions, p.outcomes
	} else {
		w.settled, w.outcomes = append(w.settled, p.positions...), append(w.outcomes, p.outcomes...)
	}
	return nil
}

// apply writes a plan. A careful import undoes it if that fails.
func (im *importer) apply(ctx context.Context, tx store.Tx, p *plan) error {
	switch {
	case len(p.set) == 0:
		return nil
	case !im.careful:
		return im.applySet(ctx, tx, p)
	}
	return store.Try(ctx, tx, func(tx store.Tx) error { return im.applySet(ctx, tx, p) })
}

func (im *importer) planAndKeep(ctx context.Context, w *work, units []unit) error {
	p, err := im.planUnits(ctx, w, units)
	if err != nil {
		return err
	}
	return im.keep(ctx, w, p)
}

func (im *importer) lookUpAndKeep(ctx context.Context, w *work, units []unit) error {
	if err := im.lookUp(ctx, w, units, true); err != nil {
		return err
	}
	return im.planAndKeep(ctx, w, units)
}

// recover follows up the outcome of writing some units: if the database refused them, it
// writes each half by itself.
func (im *importer) recover(ctx context.Context, w *work, units []unit, outcome error) error {
	if !store.Recoverable(outcome) {
		return outcome
	}
	if len(units) == 1 {
		return im.recoverUnit(ctx, w, units, outcome)
	}
	for _, half := range [][]unit{units[:len(units)/2], units[len(units)/2:]} {
		if err := im.recover(ctx, w, half, im.planAndKeep(ctx, w, half)); err != nil {
			return err
		}
	}
	return nil
}

// mostRaces is how often a unit is tried again before its transaction is.
const mostRaces = 8

func (im *importer) recoverUnit(ctx context.Context, w *work, units []unit, err error) error {
	u := units[0]
	// It is no race if the same rows are found again, and again the write fails.
	for races, same := 0, 0; raced(err) && same < 2; races++ {
		if races == mostRaces {
			return store.ErrStale
		}
		before := slices.Clone(w.rows[u.start:u.end])
		err = im.lookUpAndKeep(ctx, w, units)
		if same++; !slices.EqualFunc(before, w.rows[u.start:u.end], sameFindings) {
			same = 0
		} else if !errors.Is(err, store.ErrStale) {
			break
		}
	}
	for round := 0; store.Recoverable(err); round++ {
		s := sieve{importer: im, work: w, unit: u, quick: round == 0 && u.end-u.start > largeUnit}
		refused := len(w.refused)
		if failure := s.sift(ctx, w.places[u.start:u.end], err); failure != nil {
			return failure
		}
		if len(w.refused) == refused && !s.quick {
			return store.ErrStale
		}
		err = im.planAndKeep(ctx, w, units)
	}
	return err
}

func sameFindings(a, b resolve.Row) bool {
	return reflect.DeepEqual(a.Found, b.Found) && reflect.DeepEqual(a.Children, b.Children)
}

// largeUnit is the size from which it pays to try a unit's rows apart from each other.
const largeUnit = 64

// sieve finds the rows of one unit that the database refuses. It keeps nothing that it writes.
type sieve struct {
	*importer
	work *work
	unit unit
	// quick tries rows after only the first that passed, not after all.
	quick  bool
	passed []int
}

var errTrial = errors.New("only a trial")

// sift follows up the outcome of trying these rows after those that passed.
func (s *sieve) sift(ctx context.Context, places []int, outcome error) error {
	switch {
	case errors.Is(outcome, errTrial):
		if s.passed = append(s.passed, places...); s.quick {
			s.passed = s.passed[:1]
		}
		return nil
	case !store.Recoverable(outcome):
		return outcome
	case len(places) == 1:
		s.refuse(&s.work.rows[places[0]], outcome)
		return nil
	}
	for _, half := range [][]int{places[:len(places)/2], places[len(places)/2:]} {
		if err := s.sift(ctx, half, s.try(ctx, half)); err != nil {
			return err
		}
	}
	return nil
}

func (s *sieve) try(ctx context.Context, places []int) error {
	planner := s.newPlanner(ctx, s.work, len(s.passed)+len(places))
	planner.planUnit(s.unit, slices.Concat(s.passed, places))
	p, err := planner.finish()
	if err != nil {
		return err
	}
	return s.work.conn.use(func(tx store.Tx) error {
		return store.Try(ctx, tx, func(tx store.Tx) error { return cmp.Or(s.apply(ctx, tx, p), errTrial) })
	})
}

func (s *sieve) refuse(row *resolve.Row, err error) {
	problem := job.Problem{
		Status: job.SQLError, Table: s.resolver.Target.Table.Name, Cause: "the database refused the row",
		Detail: "a trigger, rule or row security policy passed over the update",
	}
	if refusal, ok := errors.AsType[*store.Refusal](err); ok {
		if problem.Detail = refusal.Message; refusal.Table != "" {
			problem.Table = refusal.Table
		}
	}
	if s.work.refused == nil {
		s.work.refused = map[int32][]job.Problem{}
	}
	s.work.refused[row.Position] = []job.Problem{problem}
}
