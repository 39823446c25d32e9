package remote

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Result is what an extract or a sync did to a copy.
type Result struct {
	Name     string          `json:"name"`
	Position txnlog.Position `json:"position"`
	Written  int             `json:"written"`
	Deleted  int             `json:"deleted"`
}

func (r *Result) counting(to sink) sink {
	return func(code txnlog.Code, columns []*model.Column, rows []value.Row) error {
		switch {
		case columns[0].Table == borrowed:
		case code == txnlog.Replace:
			r.Written += len(rows)
		default:
			r.Deleted += len(rows)
		}
		return to(code, columns, rows)
	}
}

// Extract fills a copy afresh from one snapshot, in one transaction.
func (s *Source) Extract(ctx context.Context, name string) (Result, error) {
	n, err := s.node(ctx, name)
	if err != nil {
		return Result{}, err
	}
	db, err := connect.Open(ctx, n.Location, connect.Options{Schema: n.Schema, Create: true})
	if err != nil {
		return Result{}, err
	}
	defer db.Close()
	if err := s.prepare(ctx, n, db); err != nil {
		return Result{}, err
	}
	if err := store.In(ctx, s.DB, store.Write, func(tx store.Tx) error { return n.reader().Hold(ctx, tx) }); err != nil {
		return Result{}, err
	}
	result := Result{Name: n.Name}
	n.Extract, n.Shape = rand.Text(), shapeOf(s.Model)
	err = txnlog.View(ctx, s.DB, s.Model, func(snapshot *txnlog.Snapshot) error {
		if _, err := schema.Check(ctx, snapshot.Tx, s.Model.Tables); err != nil {
			return err
		}
		return inReplica(ctx, db, func(r *replica) error {
			r.state.Extract, r.state.Position, result.Position = n.Extract, snapshot.Head, snapshot.Head
			return fill(ctx, snapshot, n, r, &result)
		})
	})
	if err != nil {
		return Result{}, err
	}
	return result, store.In(ctx, s.DB, store.Write, func(tx store.Tx) error {
		box, err := s.outbox(ctx, tx, n)
		if err != nil {
			return err
		}
		if err := os.RemoveAll(box.folder); err != nil {
			return err
		}
		if err := putJSON(ctx, tx, nodes, n.Name, n); err != nil {
			return err
		}
		return n.reader().Advance(ctx, tx, result.Position)
	})
}

// prepare claims a database as a copy and, where eim made the source's tables, sets it up so
// that eim can read it too.
func (s *Source) prepare(ctx context.Context, n *node, db store.DB) error {
	var files []model.Source
	var box outbox
	err := store.In(ctx, s.DB, store.Snapshot, func(tx store.Tx) (err error) {
		if files, err = schema.UserFiles(ctx, tx); err != nil {
			return err
		}
		box, err = s.outbox(ctx, tx, n)
		return err
	})
	if err != nil {
		return err
	}
	if err := inReplica(ctx, db, func(r *replica) error { return r.claim(ctx, s.Model, n, box.database) }); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.Model.Tables, func(t *model.Table) bool { return t.Adopted }) {
		_, err = schema.Init(ctx, db, files, s.OwnTables)
	}
	return err
}

// claim refuses a database in which an extract would overwrite what is not its own.
func (r *replica) claim(ctx context.Context, m *model.Model, n *node, database string) error {
	var wanted []*model.Table
	isNew := r.state == nil
	if isNew {
		r.state, wanted = &state{Database: database}, []*model.Table{schema.Settings, borrowed}
	} else if r.state.Database != database {
		return fmt.Errorf("%s is a copy of another database; give this one an empty database or schema", n.Location)
	}
	for _, t := range m.Tables {
		if !slices.Contains(r.state.Tables, t.Name) {
			r.state.Tables, wanted = append(r.state.Tables, t.Name), append(wanted, r.table(t))
		}
	}
	found, err := r.tx.Tables(ctx, wanted)
	if err != nil {
		return err
	}
	for _, t := range wanted {
		if found[t] != nil {
			return fmt.Errorf("%s has a table %s that is not part of a copy; give the copy an empty database or schema", n.Location, t.Name)
		}
	}
	if d := r.tx.Dialect(); isNew {
		return r.exec(ctx, append(d.CreateSchema(), d.CreateTable(states), d.CreateTable(borrowed))...)
	}
	return nil
}

func fill(ctx context.Context, s *txnlog.Snapshot, n *node, r *replica, result *Result) error {
	d := r.tx.Dialect()
	statements := []string{"DELETE FROM " + d.Table(borrowed)}
	var indexes []string
	for _, t := range s.Model.Tables {
		t = r.table(t)
		statements = append(statements, "DROP TABLE IF EXISTS "+d.Table(t), d.CreateTable(t))
		for _, index := range t.AllIndexes() {
			// Rows arrive in any order, so two may share a key for a moment.
			index.Unique = false
			indexes = append(indexes, d.CreateIndex(index))
		}
	}
	if n.Organization != "" {
		if err := r.exec(ctx, append(statements, indexes...)...); err != nil {
			return err
		}
		l, err := newLimiter(s, n, r, r.sink(ctx))
		if err == nil {
			result.Written, err = l.fill(ctx)
		}
		return err
	}
	if err := r.exec(ctx, statements...); err != nil {
		return err
	}
	for _, t := range s.Model.Tables {
		columns := change.IDFirst(t)
		err := stream(ctx, s.Tx, store.Select{Table: t, Columns: columns}, func(rows []value.Row) error {
			result.Written += len(rows)
			return r.insert(ctx, columns, rows)
		})
		if err != nil {
			return err
		}
	}
	return r.exec(ctx, indexes...)
}
