package task

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/pack"
	"eim/internal/store"
	"eim/internal/value"
)

// ErrNoJournal reports a task whose old values were never kept, or have been purged.
var ErrNoJournal = errors.New("its undo journal was not kept, or has been purged")

func (s *Step) write(ctx context.Context, tx store.Tx, set change.Set) error {
	defer s.Time("writing")()
	write := func() error { return s.Writer.Apply(ctx, tx, set) }
	if s.DryRun {
		return write()
	}
	return s.recorder.Record(ctx, tx, s.Process.Logging, set, write)
}

func changeOf(op change.Op, table *model.Table, rows int) Change {
	c := Change{Table: table.Name}
	switch op {
	case change.Insert:
		c.Inserted = rows
	case change.Update:
		c.Updated = rows
	case change.Delete:
		c.Deleted = rows
	}
	return c
}

func ofTask(id int64, columns ...string) store.Select {
	return store.Select{Table: journal, Columns: columnsOf(journal, columns...), By: journal.ID[:1], Keys: []value.Row{{value.Int(id)}}}
}

// countChanges fills in what each step has committed, in this run or an earlier one.
func (t *Task) countChanges(ctx context.Context, tx store.Tx, report *Report) error {
	bySequence := map[int64]value.Row{}
	err := tx.Select(ctx, ofTask(t.ID, "SEQ", "STEP", "COUNTS"), func(row value.Row) error {
		bySequence[row[0].Int()] = slices.Clone(row)
		return nil
	})
	if err != nil {
		return err
	}
	byStep := map[string]Changes{}
	report.Changes = nil
	for _, sequence := range slices.Sorted(maps.Keys(bySequence)) {
		row := bySequence[sequence]
		var counts Changes
		if err := json.Unmarshal([]byte(row[2]), &counts); err != nil {
			return err
		}
		byStep[string(row[1])] = byStep[string(row[1])].add(counts...)
		report.Changes = report.Changes.add(counts...)
	}
	for _, step := range t.steps {
		step.report.Changes = byStep[step.key]
	}
	return nil
}

func journalSequences(ctx context.Context, tx store.Tx, id int64) ([]int64, error) {
	var sequences []int64
	err := tx.Select(ctx, ofTask(id, "SEQ"), func(row value.Row) error {
		sequences = append(sequences, row[0].Int())
		return nil
	})
	slices.Sort(sequences)
	return sequences, err
}

// Journal reads the change sets of one task, one at a time.
type Journal struct {
	model     *model.Model
	task      int64
	sequences []int64
}

// OpenJournal finds a task's change sets.
func OpenJournal(ctx context.Context, tx store.Tx, m *model.Model, id int64) (*Journal, error) {
	sequences, err := journalSequences(ctx, tx, id)
	return &Journal{m, id, sequences}, err
}

// Len is the number of change sets.
func (j *Journal) Len() int { return len(j.sequences) }

// Read returns the nth change set, counting from 0 in the order in which they were applied.
func (j *Journal) Read(ctx context.Context, tx store.Tx, n int) ([]change.Entry, error) {
	q := ofTask(j.task, "DATA")
	q.By, q.Keys = journal.ID, []value.Row{{value.Int(j.task), value.Int(j.sequences[n])}}
	packed := value.Null
	if err := tx.Select(ctx, q, func(row value.Row) error { packed = row[0]; return nil }); err != nil {
		return nil, err
	}
	if packed == value.Null {
		return nil, ErrNoJournal
	}
	data, err := pack.Unpack(packed)
	if err != nil {
		return nil, err
	}
	return change.ReadJournal(j.model, data)
}
