package exporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"eim/internal/batch"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// Reach is empty: an export reads one snapshot, so it neither waits for other tasks nor holds them up.
func Reach(*model.Model, *job.Process) task.Reach { return task.Reach{} }

// RequestOf returns the request for the records and columns that a process chooses.
func RequestOf(p *job.Process) Request {
	r := Request{Interface: p.Interface, Fields: Fields(p), Language: p.Language, AttachmentDirectory: p.AttachmentDirectory}
	if p.Selection == job.SelectMatches {
		r.Matches = p.Matches
	}
	return r
}

// Tables lists the tables whose rows an interface table holds.
func Tables(iface *model.Interface) (tables []*model.Table) {
	for _, m := range iface.Mappings() {
		tables = append(tables, m.Table)
	}
	return tables
}

// Statuses counts the rows as a task's report does.
func (s Summary) Statuses() map[job.Status]int {
	if s.Rows == 0 {
		return map[job.Status]int{}
	}
	return map[job.Status]int{job.Exported: s.Rows}
}

// Warnings says what the rows could not hold.
func (s Summary) Warnings() []string {
	warnings := s.Files.warnings()
	for _, r := range s.Dangling {
		warnings = append(warnings, fmt.Sprintf("%s.%s names a row that %s does not have, so its key came out empty; `eim verify` lists such rows",
			r.Table.Name, strings.Join(model.Names(r.Columns), ", "), r.Target.Name))
	}
	return warnings
}

// Run exports into a batch of the interface table.
func Run(ctx context.Context, s *task.Step) error {
	r := RequestOf(s.Process)
	r.DryRun = s.DryRun
	rows, err := shelve(ctx, s, r)
	if err != nil {
		return err
	}
	defer rows.close()
	return s.In(ctx, func(tx store.Tx) error {
		defer s.Time("staging")()
		if err := PrepareBatch(ctx, s, tx); err != nil {
			return err
		}
		if err := stage(ctx, s, tx, r.Fields, rows); err != nil {
			return err
		}
		return s.Complete(ctx, tx, Summary{Rows: rows.count}.Statuses())
	})
}

// shelve reads the rows from a snapshot, which cannot write. Each ends in its record's id.
func shelve(ctx context.Context, s *task.Step, r Request) (*shelf, error) {
	defer s.Time("reading")()
	rows := newShelf(len(r.Fields) + 1)
	var whole value.Row
	// The step, not the read, is tried again after an interruption, so that no row is kept twice.
	err := store.In(ctx, s.DB, store.Snapshot, func(tx store.Tx) error {
		if _, err := schema.Check(ctx, tx, Tables(r.Interface)); err != nil {
			return err
		}
		summary, err := Read(ctx, tx, s.Model, r, func(id, row value.Row) error {
			whole = append(append(whole[:0], row...), value.Join(id))
			return rows.add(whole)
		})
		for _, warning := range summary.Warnings() {
			s.Warn("%s", warning)
		}
		return cmp.Or(err, rows.end())
	})
	if err != nil {
		return nil, errors.Join(err, rows.close())
	}
	return rows, nil
}

// PrepareBatch applies CLEAR INTERFACE TABLE.
func PrepareBatch(ctx context.Context, s *task.Step, tx store.Tx) error {
	iface := s.Process.Interface
	if !s.Process.KeepInterfaceRows {
		_, err := batch.Clear(ctx, tx, iface, s.Number)
		return err
	}
	filled, err := batch.Numbers(ctx, tx, iface, []job.Range{{First: s.Number, Last: s.Number}})
	if len(filled) > 0 {
		s.Warn("[%s] adds to the rows that %s already has in batch %d", s.Process.Name, iface.Name, s.Number)
	}
	return err
}

func stage(ctx context.Context, s *task.Step, tx store.Tx, fields []*model.Field, rows *shelf) error {
	stager, err := batch.NewStager(ctx, tx, s.Process.Interface, fields, s.Number)
	if err != nil {
		return err
	}
	done := 0
	return rows.each(func(chunk []value.Row) error {
		outcomes := slices.Repeat([]job.Outcome{{Status: job.Exported}}, len(chunk))
		for i, row := range chunk {
			chunk[i], outcomes[i].ID = row[:len(fields)], row[len(fields)]
		}
		done += len(chunk)
		defer s.Progress(done, rows.count)
		return stager.Add(ctx, tx, chunk, outcomes)
	})
}
