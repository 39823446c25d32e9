package remover

import (
	"context"
	"errors"
	"slices"

	"eim/internal/batch"
	"eim/internal/engine/exporter"
	"eim/internal/engine/remover/plan"
	"eim/internal/engine/scope"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/value"
)

// selection is the batch of DELETE MATCHES and DELETE ALL ROWS: a row for each record chosen.
// Its rows reach the interface table, with the records' user keys, as they get their outcomes.
type selection struct {
	*run
	records *backlog
	fields  []*model.Field
	// keys holds the values of fields for each record, once they have been read.
	keys    *spool.Spool
	keyRefs []spool.Ref
	// stager belongs to the transaction stagedIn.
	stager   *batch.Stager
	stagedIn store.Tx
}

// deleteSelected deletes the records that the process itself chooses.
func (r *run) deleteSelected(ctx context.Context) error {
	s := &selection{run: r, records: newBacklog(), keys: spool.New(backlogMemory)}
	for _, m := range r.Process.Interface.Main {
		for _, f := range exporter.FieldsOf(m, func(c *model.Column) bool { return c.InKey() || c == c.Table.System.Conflict }) {
			if !slices.Contains(s.fields, f) {
				s.fields = append(s.fields, f)
			}
		}
	}
	if err := s.choose(ctx); err != nil {
		return errors.Join(err, s.Close())
	}
	r.Choose(s)
	if err := s.open(ctx, r.tx); err != nil {
		return err
	}
	all := count(0, s.Len())
	if s.stagesAll() {
		// The keys must be read while the records, and those that they refer to, are still there.
		if err := s.readKeys(ctx, r.tx, all); err != nil {
			return err
		}
	}
	return r.remove(ctx, &deletions{backlog: s.records, positions: all})
}

// stagesAll is false for a command, which stages only the rows that fail unless it is to keep all.
func (s *selection) stagesAll() bool { return !s.oneStep() || s.Process.KeepInterfaceRows }

func (s *selection) choose(ctx context.Context) error {
	defer s.Time("finding records")()
	target := s.Process.Interface.Target.Table
	q := store.Select{Table: target, Where: scope.Of(s.tx.Dialect(), s.Process)}
	var watched []*model.Column
	if s.Process.Selection == job.SelectMatches {
		// A record must still match when it goes. Locking it costs more than comparing it, and
		// is left for the columns that cannot be compared.
		read := s.Process.Matches.Columns()
		watched = slices.DeleteFunc(steady(read), func(c *model.Column) bool { return c.Table != target })
		q.ForUpdate = len(watched) < len(read)
	}
	q.Columns = slices.Concat(target.ID, watched)
	return s.tx.Select(ctx, q, func(row value.Row) error {
		return s.records.add(plan.NewRecord(target, row[:len(target.ID)], watched, row[len(target.ID):]))
	})
}

// open applies CLEAR INTERFACE TABLE, once in each transaction.
func (s *selection) open(ctx context.Context, tx store.Tx) (err error) {
	if s.stagedIn == tx {
		return nil
	}
	if !s.oneStep() {
		if err := exporter.PrepareBatch(ctx, s.Step, tx); err != nil {
			return err
		}
	}
	s.stager, err = batch.NewStager(ctx, tx, s.Process.Interface, s.fields, s.Number)
	s.stagedIn = tx
	return err
}

func (s *selection) id(position int32) (value.Row, error) {
	records, err := s.records.records(position)
	if err != nil {
		return nil, err
	}
	return records[0].ID, nil
}

// readKeys spells the user keys of some records as an export would.
func (s *selection) readKeys(ctx context.Context, tx store.Tx, positions []int32) error {
	defer s.Time("reading keys")()
	if s.keyRefs == nil {
		// A record that has gone meanwhile is left with an empty key.
		empty, err := s.keys.Append(make(value.Row, len(s.fields)))
		if err != nil {
			return err
		}
		s.keyRefs = slices.Repeat([]spool.Ref{empty}, s.Len())
	}
	for some := range slices.Chunk(positions, chunkUnits) {
		r := exporter.Request{Interface: s.Process.Interface, Fields: s.fields, Language: s.Process.Language}
		places := make(map[string]int32, len(some))
		for _, position := range some {
			id, err := s.id(position)
			if err != nil {
				return err
			}
			r.IDs, places[value.Key(id)] = append(r.IDs, id), position
		}
		_, err := exporter.Read(ctx, tx, s.Model, r, func(id, row value.Row) (err error) {
			s.keyRefs[places[value.Key(id)]], err = s.keys.Append(row)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *selection) Record(ctx context.Context, tx store.Tx, positions []int32, outcomes []job.Outcome) error {
	if !s.stagesAll() {
		var failed []int32
		var failures []job.Outcome
		for i, outcome := range outcomes {
			if outcome.Status.NeedsAttention() && outcome.Status != job.Rollback {
				failed, failures = append(failed, positions[i]), append(failures, outcome)
			}
		}
		if positions, outcomes = failed, failures; failed == nil {
			return nil
		}
		if err := s.readKeys(ctx, tx, positions); err != nil {
			return err
		}
	}
	if err := s.open(ctx, tx); err != nil {
		return err
	}
	rows, err := s.Read(positions, nil)
	if err != nil {
		return err
	}
	values := make([]value.Row, len(rows))
	for i, row := range rows {
		values[i] = row.Values
	}
	return s.stager.Add(ctx, tx, values, outcomes)
}

func (s *selection) Read(positions []int32, _ *value.Arena) ([]batch.Row, error) {
	rows, values := make([]batch.Row, len(positions)), value.Rows(len(positions), len(s.fields))
	for i, position := range positions {
		if err := s.keys.Read(s.keyRefs[position], values[i]); err != nil {
			return nil, err
		}
		rows[i] = batch.Row{Position: position, Values: values[i]}
	}
	return rows, nil
}

func (s *selection) Fields() []*model.Field { return s.fields }

func (s *selection) Len() int { return s.records.count() }

// Size is zero, as no rows are read from anywhere.
func (s *selection) Size() int64 { return 0 }

// Fingerprint is empty, as a selection is never resumed in part.
func (s *selection) Fingerprint() string { return "" }

func (s *selection) RecordsAll() bool { return s.stagesAll() }

func (s *selection) Label(position int32) string {
	id, _ := s.id(position) // The record has been read before.
	return "record " + value.Join(id).String()
}

func (s *selection) Close() error {
	s.records.close()
	return s.keys.Close()
}
