package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"eim/internal/batch"
	"eim/internal/fragment"
	"eim/internal/job"
	"eim/internal/store"
)

// Step is one process at work on one batch.
type Step struct {
	*Task
	Process *job.Process
	// Number is the batch number.
	Number int64
	// Batch is the input. It is nil where there is none, as in an export.
	Batch batch.Batch
	// Resumed is set after an earlier try, which may have committed part of the step. Until then
	// the work may give up at a refusal, and is called again.
	Resumed bool

	// key names the step in checkpoints and in the journal.
	key string
	// chosen is set when Batch came from Choose.
	chosen   bool
	outcomes *outcomes
	report   StepReport
	timings  sync.Mutex
	// postponed is set once the step may have dropped indexes.
	postponed bool
}

// Step runs work on one batch, which may be nil, and adds it to the task's report. If the
// database interrupts the work, it is called again, and Done tells it what was committed.
// The step's outcomes can be read until the task ends.
func (t *Task) Step(ctx context.Context, p *job.Process, number int64, b batch.Batch, work func(context.Context, *Step) error) (*Step, error) {
	s := t.newStep(p, number, b)
	s.logSettings()
	started := time.Now()
	err := t.retry(ctx, func() error {
		defer func() { s.Resumed = true }()
		if complete, err := s.restore(ctx); err != nil || complete {
			return err
		}
		return work(ctx, s)
	})
	if _, final := errors.AsType[finalError](err); err != nil && !final {
		// Report what was committed, not what was under way.
		recount, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, _ = s.restore(recount)
	}
	if failure := s.rebuild(ctx); err == nil {
		err = failure
	}
	s.report.Seconds = time.Since(started).Seconds()
	return s, errors.Join(err, s.summarize())
}

func (t *Task) newStep(p *job.Process, number int64, b batch.Batch) *Step {
	s := &Step{Task: t, Process: p, Number: number, Batch: b, Resumed: t.resumed, outcomes: &outcomes{}}
	s.report = StepReport{Process: p.Name, Type: p.Type, Batch: number}
	if p.Interface != nil {
		s.report.Table = p.Interface.Name
	}
	identity := fmt.Sprintln(p.Name, p.Type, s.report.Table, number)
	if b != nil {
		identity += b.Fingerprint()
	}
	s.key = t.newKey(identity)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.steps = append(t.steps, s)
	return s
}

// newKey names a piece of work in checkpoints. A shell may include one process twice, and
// each time gets a key of its own.
func (t *Task) newKey(identity string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen[identity]++
	return fmt.Sprintf("%016x", xxh3.HashStringSeed(identity, t.seen[identity]))
}

// Begin starts a transaction that writes, with the process's own SQL run first.
func (s *Step) Begin(ctx context.Context) (store.Tx, error) {
	tx, err := s.DB.Begin(ctx, store.Write)
	if err != nil {
		return nil, err
	}
	statements := []job.SQL{s.Process.TransactionSQL}
	if session := s.Process.SessionSQL; session != nil && fragment.IsSetting(session) {
		statements = []job.SQL{session, s.Process.TransactionSQL}
	}
	for _, statement := range statements {
		if err := execute(ctx, tx, statement); err != nil {
			return nil, errors.Join(err, tx.Rollback(ctx))
		}
	}
	return tx, nil
}

// In runs work in one of the step's transactions, and commits unless work fails.
func (s *Step) In(ctx context.Context, work func(store.Tx) error) error {
	tx, err := s.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // The error of the work or the commit is the one to tell.
	if err := work(tx); err != nil {
		return err
	}
	defer s.Time("committing")()
	return tx.Commit(ctx)
}

// Settle gives rows their outcomes: in the interface table, in the checkpoint and in the
// report. Call it once for each row, in the transaction that holds the row's changes and
// outside any savepoint. It fails when too many rows need attention.
func (s *Step) Settle(ctx context.Context, tx store.Tx, positions []int32, outcomes []job.Outcome) error {
	if err := s.settle(ctx, tx, positions, outcomes); err != nil {
		return err
	}
	if limit := s.Process.MaxErrors; limit != nil && s.outcomes.attention() > *limit {
		return errTooManyErrors
	}
	return nil
}

func (s *Step) settle(ctx context.Context, tx store.Tx, positions []int32, outcomes []job.Outcome) error {
	if len(positions) == 0 {
		return nil
	}
	defer s.Time("recording statuses")()
	if err := s.Batch.Record(ctx, tx, positions, outcomes); err != nil {
		return err
	}
	data, done, err := s.outcomes.add(positions, outcomes)
	if err != nil {
		return err
	}
	s.Progress(done, s.Batch.Len())
	if s.chosen {
		return nil
	}
	return s.checkpoint(ctx, tx, positions[0], data)
}

// Choose gives a step that had no input the batch of the records that it chose itself. Call it
// within Whole. The task closes the batch.
func (s *Step) Choose(b batch.Batch) {
	s.outcomes.close()
	s.Batch, s.chosen, s.outcomes = b, true, newOutcomes(b.Len())
}

func (s *Step) dropChosen() {
	if s.chosen {
		_ = s.Batch.Close() // Only scratch data is at stake.
		s.Batch, s.chosen = nil, false
	}
}

// Note is Settle for rows that succeed, change nothing and are not recorded. They need no
// checkpoint, as a resumed task finds the same of them.
func (s *Step) Note(positions []int32, outcomes []job.Outcome) error {
	done, err := s.outcomes.addSuccesses(positions, outcomes)
	s.Progress(done, s.Batch.Len())
	return err
}

// Complete records, in the transaction that did the work, the statuses of a step that has
// no batch. A resumed task then passes over the step.
func (s *Step) Complete(ctx context.Context, tx store.Tx, statuses map[job.Status]int) error {
	s.report.Statuses = statuses
	data, err := json.Marshal(statuses)
	if err != nil {
		return err
	}
	return s.checkpoint(ctx, tx, wholeStep, data)
}

// Done reports whether the row at a position already has its outcome.
func (s *Step) Done(position int32) bool { return s.outcomes.status(position) != "" }

// Outcome returns what happened to a row, without its Marks.
func (s *Step) Outcome(position int32) (job.Outcome, error) { return s.outcomes.get(position) }

// Report is the step's part of the task's report. It is whole once the step has ended.
func (s *Step) Report() *StepReport { return &s.report }

// Progress tells the user how far the step has come. Total is zero when it is not known.
func (s *Step) Progress(done, total int) {
	s.notify(Event{Activity: s.Process.Name, Done: done, Total: total})
}

// Time adds the time until stop is called to one of the step's activities.
func (s *Step) Time(activity string) (stop func()) {
	started := time.Now()
	return func() {
		s.timings.Lock()
		defer s.timings.Unlock()
		at := slices.IndexFunc(s.report.Timings, func(t Timing) bool { return t.Activity == activity })
		if at < 0 {
			at, s.report.Timings = len(s.report.Timings), append(s.report.Timings, Timing{Activity: activity})
		}
		s.report.Timings[at].Seconds += time.Since(started).Seconds()
	}
}
