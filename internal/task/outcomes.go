package task

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"eim/internal/job"
	"eim/internal/pack"
	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/value"
)

// outcomes keeps what happened to each row of a batch, in little memory.
type outcomes struct {
	mu sync.Mutex
	// statuses lists those seen, and counts the rows that have each.
	statuses []job.Status
	counts   []int
	done     int
	// rows holds, for each position, its place in the spool and one more than its status's
	// place in statuses, which is 0 while the row has none.
	rows  []uint64
	spool *spool.Spool
}

const (
	outcomeMemory = 16 << 20
	// An outcome is stored as its position, status, id, survivor's id and problems.
	outcomeWidth = 5
	problemWidth = 7
)

func newOutcomes(rows int) *outcomes {
	return &outcomes{rows: make([]uint64, rows), spool: spool.New(outcomeMemory)}
}

func (o *outcomes) close() {
	if o.spool != nil {
		_ = o.spool.Close() // Only scratch data is at stake.
	}
}

// add keeps outcomes, and returns their encoding and the number of rows that now have one.
func (o *outcomes) add(positions []int32, outcomes []job.Outcome) (data []byte, done int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	data = make([]byte, 0, 40*len(positions))
	var problems []byte
	for i, outcome := range outcomes {
		problems = problems[:0]
		for _, p := range outcome.Problems {
			problems = value.AppendRow(problems, value.Row{
				value.Value(p.Status), value.Value(p.Table), value.Value(p.Column), value.Value(p.Value),
				value.Value(p.Cause), value.Value(p.Detail), value.Value(p.Nearest),
			})
		}
		row := value.Row{value.Int(positions[i]), value.Value(outcome.Status), outcome.ID, outcome.SurvivorID, value.Value(problems)}
		data = value.AppendRow(data, row)
		if err := o.keep(positions[i], row); err != nil {
			return nil, 0, err
		}
	}
	return data, o.done, nil
}

// addSuccesses is add for outcomes without problems that need no encoding.
func (o *outcomes) addSuccesses(positions []int32, outcomes []job.Outcome) (done int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := 0; err == nil && i < len(positions); i++ {
		err = o.keep(positions[i], value.Row{value.Null, value.Value(outcomes[i].Status), outcomes[i].ID, value.Null, value.Null})
	}
	return o.done, err
}

func (o *outcomes) keep(position int32, row value.Row) error {
	ref, err := o.spool.Append(row[2:])
	status := slices.Index(o.statuses, job.Status(row[1]))
	if status < 0 {
		status, o.statuses, o.counts = len(o.statuses), append(o.statuses, job.Status(row[1])), append(o.counts, 0)
	}
	o.rows[position] = uint64(status+1)<<spool.RefBits | uint64(ref)
	o.counts[status]++
	o.done++
	return err
}

// load adds the outcomes of a checkpoint.
func (o *outcomes) load(data string) (err error) {
	row := make(value.Row, outcomeWidth)
	for data != "" {
		if data, err = value.DecodeRow(data, row); err != nil {
			return err
		}
		position := row[0].Int()
		if position < 0 || position >= int64(len(o.rows)) {
			return value.ErrDamaged
		}
		if err := o.keep(int32(position), row); err != nil {
			return err
		}
	}
	return nil
}

func (o *outcomes) status(position int32) job.Status {
	o.mu.Lock()
	defer o.mu.Unlock()
	if status := o.rows[position] >> spool.RefBits; status > 0 {
		return o.statuses[status-1]
	}
	return ""
}

func (o *outcomes) get(position int32) (job.Outcome, error) {
	outcome := job.Outcome{Status: o.status(position)}
	if outcome.Status == "" {
		return outcome, nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	var row [outcomeWidth - 2]value.Value
	err := o.spool.Read(spool.Ref(o.rows[position]&(1<<spool.RefBits-1)), row[:])
	outcome.ID, outcome.SurvivorID = row[0], row[1]
	for problems := string(row[2]); problems != "" && err == nil; {
		var p [problemWidth]value.Value
		problems, err = value.DecodeRow(problems, p[:])
		outcome.Problems = append(outcome.Problems, job.Problem{
			Status: job.Status(p[0]), Table: string(p[1]), Column: string(p[2]), Value: string(p[3]),
			Cause: string(p[4]), Detail: string(p[5]), Nearest: string(p[6]),
		})
	}
	return outcome, err
}

func (o *outcomes) tally() map[job.Status]int {
	o.mu.Lock()
	defer o.mu.Unlock()
	tally := map[job.Status]int{}
	for i, status := range o.statuses {
		tally[status] = o.counts[i]
	}
	return tally
}

func (o *outcomes) count(status job.Status) int { return o.tally()[status] }

func (o *outcomes) attention() int { return needingAttention(o.tally()) }

// wholeStep is the position of the checkpoint that Complete writes.
const wholeStep = -1

func (s *Step) checkpoint(ctx context.Context, tx store.Tx, position int32, data []byte) error {
	return tx.Insert(ctx, checkpoints.Columns, []value.Row{{value.Int(s.ID), value.Value(s.key), value.Int(position), pack.Pack(data)}})
}

// restore starts the step's outcomes afresh from what has been committed, and reports
// whether that is all of the step.
func (s *Step) restore(ctx context.Context) (complete bool, err error) {
	s.outcomes.close()
	s.dropChosen()
	s.outcomes, s.report.Statuses = &outcomes{}, nil
	if s.Batch != nil {
		s.outcomes = newOutcomes(s.Batch.Len())
	}
	if !s.Resumed {
		return false, nil
	}
	committed := store.Select{
		Table: checkpoints, Columns: checkpoints.Columns[2:],
		By: checkpoints.ID[:2], Keys: []value.Row{{value.Int(s.ID), value.Value(s.key)}},
	}
	err = store.In(ctx, s.DB, store.Snapshot, func(tx store.Tx) error {
		return tx.Select(ctx, committed, func(row value.Row) error {
			data, err := pack.Unpack(row[1])
			if row[0].Int() == wholeStep {
				complete = true
				return errors.Join(err, json.Unmarshal([]byte(data), &s.report.Statuses))
			}
			return errors.Join(err, s.outcomes.load(data))
		})
	})
	return complete || s.Batch != nil && s.outcomes.done == s.Batch.Len(), err
}
