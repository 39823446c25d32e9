package eim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"eim/internal/adopt"
	"eim/internal/copier"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/task"
)

// CopyRequest moves records, with the parents that they need, between two databases whose
// ids differ. The target must have the tables already.
type CopyRequest struct {
	// From and To are postgres:// URLs or the paths of SQLite files.
	From, To               string
	FromOptions, ToOptions Options
	// Tables names interface tables, base tables or entities. Without any, all are copied.
	Tables []string
	// Where is a condition on the source's records of each of Tables.
	Where string
	// Keys gives user keys, each as TABLE=COLUMN,COLUMN, to a target that is not adopted yet.
	Keys []string
	// Ignore names tables of the source, or columns as TABLE.COLUMN, to leave out.
	Ignore []string
}

// Copy runs as one task on the target, and only reads the source. Neither needs to be set up:
// a target that is not gets adopted, and so gains eim's own tables, once the copy has been checked.
func Copy(ctx context.Context, r CopyRequest, o TaskOptions) (*Report, error) {
	keys, err := parseKeys(r.Keys)
	if err = errors.Join(err, r.check(), o.Check()); err != nil {
		return nil, err
	}
	source, err := openSide(ctx, r.From, r.FromOptions, nil)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	defer source.Close()
	target, err := openSide(ctx, r.To, r.ToOptions, keys)
	if err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	}
	defer target.Close()
	if same, err := copier.Same(ctx, source.store, target.store); same || err != nil {
		return nil, cmp.Or(err, badOption("--from and --to name the same database"))
	}
	if err := target.takeKeys(ctx, source.model, keys); err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	}
	choice := copier.Choice{Tables: r.Tables, Where: r.Where, Ignore: r.Ignore}
	if choice.MatchIDs, err = target.keyedTables(keys); err != nil {
		return nil, err
	}
	snapshot, err := source.store.Begin(ctx, store.Snapshot)
	if err != nil {
		return nil, err
	}
	defer snapshot.Rollback(ctx) //nolint:errcheck // It has written nothing.
	plan, err := copier.NewPlan(ctx, snapshot, source.model, target.model, choice)
	if err != nil {
		return nil, err
	}
	return target.run(ctx, plan, o, &work{
		command: strings.Join(append([]string{"copy"}, r.Tables...), " ") + " from " + source.String(),
		key:     digest("copy", source.String(), r.FromOptions, r.Tables, r.Where, r.Ignore),
		reach:   plan.Reach(),
		run: func(ctx context.Context, t *task.Task) error {
			source.warnOfSkipped(t, r.Tables)
			return plan.Run(ctx, t)
		},
	})
}

func (r CopyRequest) check() error {
	switch {
	case r.From == "" || r.To == "":
		return badOption("a copy needs --from and --to")
	case r.Where != "" && len(r.Tables) == 0:
		return badOption("--where needs the table that it chooses from")
	}
	return nil
}

// side is one database of a copy.
type side struct {
	*DB
	// adoption is nil for a database that is set up. Otherwise its model has only been read.
	adoption *adopt.Result
}

func openSide(ctx context.Context, location string, o Options, keys []adopt.Key) (*side, error) {
	s, err := connect.Open(ctx, location, connect.Options{Schema: o.Schema})
	if err != nil {
		return nil, err
	}
	opened := &side{DB: &DB{store: s, location: location, options: o}}
	if opened.model, err = schema.Load(ctx, s); errors.Is(err, ErrNotInitialised) {
		err = opened.adopt(ctx, keys)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return opened, nil
}

func (s *side) adopt(ctx context.Context, keys []adopt.Key) (err error) {
	if s.adoption, err = adopt.Read(ctx, s.store, keys); err == nil {
		s.model = s.adoption.Model
	}
	return err
}

// takeKeys gives the source's user keys to the tables of a new target that have none.
func (s *side) takeKeys(ctx context.Context, source *model.Model, given []adopt.Key) error {
	if s.adoption == nil {
		return nil
	}
	keys := slices.Clone(given)
	for _, adopted := range s.adoption.Tables {
		ours, theirs := s.model.Table(adopted.Name), source.Table(adopted.Name)
		if !adopted.Surrogate || theirs == nil || len(theirs.Key) == 0 || slices.Equal(theirs.Key, theirs.ID) {
			continue
		}
		if key := model.Names(theirs.Key); !slices.Contains(columnsNamed(ours, key), nil) {
			keys = append(keys, adopt.Key{Table: ours.Name, Columns: key})
		}
	}
	if len(keys) == len(given) {
		return nil
	}
	return s.adopt(ctx, keys)
}

func columnsNamed(t *model.Table, names []string) (columns []*model.Column) {
	for _, name := range names {
		columns = append(columns, t.Column(name))
	}
	return columns
}

// keyedTables returns the tables of keys, and fails unless the model has just those keys.
func (s *side) keyedTables(keys []adopt.Key) (tables []*model.Table, err error) {
	for _, key := range keys {
		t := s.model.Table(key.Table)
		if t == nil || !slices.Equal(columnsNamed(t, key.Columns), t.Key) {
			return nil, fmt.Errorf("%s differs from the model that the target was set up with; "+
				"to change that, run `eim adopt` with all the keys, and then `eim init --model FILE`", key.Flag())
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// warnOfSkipped names the tables that a copy of everything cannot take.
func (s *side) warnOfSkipped(t *task.Task, chosen []string) {
	if s.adoption == nil || len(chosen) > 0 {
		return
	}
	for _, skipped := range s.adoption.Skipped {
		t.Warn("%s is not copied: %s", skipped.Name, skipped.Reason)
	}
}

// run does a copy's work on the target, after setting it up if need be.
func (s *side) run(ctx context.Context, plan *copier.Plan, o TaskOptions, w *work) (*Report, error) {
	if s.adoption == nil {
		return s.runTask(ctx, o, w)
	}
	if err := s.read(ctx, func(tx store.Tx) error { return plan.CheckTarget(ctx, tx) }); err != nil {
		return nil, err
	}
	db := *s.DB
	if o.DryRun {
		tx, err := s.store.Begin(ctx, store.Write)
		if err != nil {
			return nil, err
		}
		defer tx.Rollback(ctx) //nolint:errcheck // Whatever happens, nothing was committed.
		db.store = store.Pinned(tx)
	}
	if _, err := schema.Init(ctx, db.store, []model.Source{s.adoption.Source}, ownTables()); err != nil {
		return nil, err
	}
	if o.Events != nil && !o.DryRun {
		o.Events(Event{Notice: fmt.Sprintf("Added eim's own tables to %s, for the history and undo; `eim leave` removes them.", s)})
	}
	return db.runTask(ctx, o, w)
}
