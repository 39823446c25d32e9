package eim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"eim/internal/batch"
	"eim/internal/engine"
	"eim/internal/engine/scope"
	"eim/internal/fragment"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// DeleteRequest deletes records, and all that cannot stand without them. Exactly one of a file
// of keys, Where and All says which.
type DeleteRequest struct {
	// Table is an interface table, a base table or an entity name.
	Table          string `json:"table" yaml:"table"`
	Source         `yaml:",inline"`
	OutcomeOptions `yaml:",inline"`
	DeleteOptions  `yaml:",inline"`
}

// DeleteOptions say which records go, and how far the delete spreads.
type DeleteOptions struct {
	// Where is a condition on the columns of the main record.
	Where string `json:"where,omitempty" yaml:"where"`
	// All takes every record that the table reaches.
	All bool `json:"all,omitempty" yaml:"all"`
	// Key finds a file's records by these columns instead of the user key.
	Key []string `json:"key,omitempty" yaml:"key"`
	// Only lists child tables. The children that a file names in them go, and their parents stay.
	Only []string `json:"only,omitempty" yaml:"only"`
	// Cascade overrules ON DELETE RESTRICT and NO ACTION: a required reference then cascades,
	// and an optional one is cleared.
	Cascade bool `json:"cascade,omitempty" yaml:"cascade"`
	// CascadeOptional deletes the rows whose references would be cleared, as CASCADE DELETE ONLY does.
	CascadeOptional bool `json:"cascade_optional,omitempty" yaml:"cascade_optional"`
}

// Delete runs one [DeleteRequest] as a task.
func (db *DB) Delete(ctx context.Context, r DeleteRequest, o TaskOptions) (*Report, error) {
	return db.Do(ctx, o, r)
}

// Check reports a request that does not say, or says twice, which records go.
func (r DeleteRequest) Check() error {
	hasFile := r.File != "" || r.Reader != nil
	switch ways := slices.DeleteFunc([]bool{hasFile, r.Where != "", r.All}, func(given bool) bool { return !given }); {
	case len(ways) == 0:
		return badOption("say which records to delete: with a file of their keys, --where or --all")
	case len(ways) > 1:
		return badOption("a file of keys, --where and --all exclude each other")
	case !hasFile && len(r.Key)+len(r.Only) > 0:
		return badOption("--key and --only need a file of keys")
	}
	return nil
}

func (r DeleteRequest) prepare(ctx context.Context, db *DB, w *work) error {
	if err := r.Check(); err != nil {
		return err
	}
	p, err := r.process(db.model, r.Table)
	if err != nil {
		return err
	}
	if p.Selection == job.SelectExact {
		return db.prepareFile(ctx, w, p, r.Source, r.OutcomeOptions, []any{r.Table, r.DeleteOptions})
	}
	return r.prepareSelection(ctx, db, w, p)
}

func (o DeleteOptions) process(m *model.Model, table string) (*job.Process, error) {
	p, err := removal(m, "delete", job.Delete, table, o.Key)
	if err != nil {
		return nil, err
	}
	p.CascadeRestricted, p.CascadeOptional = o.Cascade, o.CascadeOptional
	for _, name := range o.Only {
		t, err := baseTable(m, name)
		if err != nil {
			return nil, fmt.Errorf("--only: %w", err)
		}
		if !isChild(p.Interface, t) {
			return nil, fmt.Errorf("--only: %s is not a child table of %s", t.Name, p.Interface.Name)
		}
		p.OnlyTables = append(p.OnlyTables, t)
	}
	switch {
	case (o.All || o.Where != "") && p.OnlyTables != nil:
		return nil, fmt.Errorf("%s is a child table of %s, so its rows are deleted by a file of their keys", table, p.Interface.Name)
	case o.All:
		p.Selection = job.SelectAll
	case o.Where != "":
		p.Selection = job.SelectMatches
		if p.Matches, err = fragment.Condition(o.Where, fragment.RecordScope(m, p.Interface)); err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
	}
	return p, nil
}

// removal starts the process of a delete or merge. Naming a child table never means its parents.
func removal(m *model.Model, name string, kind job.Type, table string, key []string) (*job.Process, error) {
	iface, err := m.Interface(table)
	if err != nil {
		return nil, err
	}
	p := &job.Process{Name: name, Type: kind, Interface: iface}
	if t := m.Table(table); t != nil && t != iface.Target.Table && isChild(iface, t) {
		p.OnlyTables = []*model.Table{t}
	}
	if p.FindBy, err = iface.FieldsNamed(key); err != nil {
		return nil, fmt.Errorf("--key: %w", err)
	}
	return p, nil
}

func isChild(iface *model.Interface, t *model.Table) bool {
	return slices.ContainsFunc(iface.Children, func(c *model.Mapping) bool { return c.Table == t })
}

// prepareSelection makes w run a delete that chooses its own records. Its rejects and results
// are the rows that it stages: the records' keys, with their statuses.
func (r DeleteRequest) prepareSelection(ctx context.Context, db *DB, w *work, p *job.Process) error {
	if err := r.CheckOutcome(); err != nil {
		return err
	}
	p.Atomic, p.MaxErrors = r.Atomic, r.MaxErrors
	p.KeepInterfaceRows = r.KeepRows || r.Results != "" || r.ResultsWriter != nil
	rejects, err := db.outcomeFile(ctx, w, r.Rejects, r.RejectsWriter, "")
	if err != nil {
		return err
	}
	results, err := db.outcomeFile(ctx, w, r.Results, r.ResultsWriter, "")
	if err != nil {
		return err
	}
	w.command = "delete " + p.Interface.Name + " --all"
	if p.Matches != nil {
		w.command = "delete " + p.Interface.Name + " --where " + p.Matches.String()
	}
	w.key, w.reach = digest(p.Type, p.Interface.Name, r.DeleteOptions, r.Atomic), engine.Reach(db.model, p)
	w.run = func(ctx context.Context, t *task.Task) error {
		warnOfSeeds(ctx, t, p)
		step, err := engine.RunBatch(ctx, t, p, t.FileBatch(w.place), nil)
		if err != nil && (ctx.Err() != nil || step.Report().Attention() == 0) {
			return err
		}
		return errors.Join(err, rejects(stagedRows(ctx, step, job.Failures), step), results(stagedRows(ctx, step, nil), step))
	}
	return nil
}

// warnOfSeeds tells of the records that a selection passes over as they are seed data.
func warnOfSeeds(ctx context.Context, t *task.Task, p *job.Process) {
	target := p.Interface.Target.Table
	if len(target.Seed) == 0 {
		return
	}
	seeds := 0
	err := store.In(ctx, t.DB, store.Snapshot, func(tx store.Tx) error {
		q := store.Select{Table: target, Columns: target.ID, Where: scope.Seeds(tx.Dialect(), p.Interface, p.Matches)}
		return tx.Select(ctx, q, func(value.Row) error { seeds++; return nil })
	})
	// The delete itself retries a lost connection, and explains a faulty condition.
	if err == nil && seeds > 0 {
		t.Warn("seed data is never deleted, so %d of the records chosen will stay", seeds)
	}
}

// stagedRows writes the rows of a step's batch that have these statuses, or all.
func stagedRows(ctx context.Context, s *task.Step, statuses batch.Statuses) outcomeWriter {
	return func(name string, out io.Writer, _ batch.Outcomes) (rows int, err error) {
		err = store.In(ctx, s.DB, store.Snapshot, func(tx store.Tx) error {
			summary, err := batch.ReadStaged(ctx, tx, s.Process.Interface, name, out, batch.ReadOptions{Batches: []int64{s.Number}, Statuses: statuses})
			rows = summary.Rows
			return err
		})
		return rows, err
	}
}
