package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// The tables that a copy has beside those of the model.
var (
	// states has one row, whose presence is what lets eim overwrite the database.
	states = textTable("EIM__COPY", 1, "NAME", "STATE")
	// borrowed lists the rows of a limited copy that are there only because others require them.
	borrowed = textTable("EIM__BORROWED", 2, "ITEM_NAME", "ROW_KEY")
)

// state is what a copy knows of itself.
type state struct {
	Database string          `json:"database"`
	Extract  string          `json:"extract"`
	Position txnlog.Position `json:"position"`
	// Tables lists the base tables that eim has made here.
	Tables []string `json:"tables"`
}

// replica is a copy, within a transaction that has it to itself.
type replica struct {
	tx store.Tx
	// state is nil in a database that is no copy.
	state   *state
	shadows map[*model.Table]*model.Table
}

// inReplica runs work in one transaction of a copy, and stores its state.
func inReplica(ctx context.Context, db store.DB, work func(*replica) error) error {
	return store.In(ctx, db, store.Write, func(tx store.Tx) error {
		r := &replica{tx: tx, shadows: map[*model.Table]*model.Table{}}
		found, err := tx.Tables(ctx, []*model.Table{states})
		if err != nil {
			return err
		}
		if len(found) > 0 {
			all, err := readJSON[state](ctx, tx, store.Select{Table: states, ForUpdate: true})
			if err != nil || len(all) != 1 {
				return errors.Join(fmt.Errorf("cannot read %s", states.Name), err)
			}
			r.state = all[0]
		}
		if err := work(r); err != nil {
			return err
		}
		return putJSON(ctx, tx, states, "state", r.state)
	})
}

// table returns a base table as the copy has it, with each column at the same Index. An
// application's types, defaults and schemas may not exist there, so its tables get plain ones.
func (r *replica) table(t *model.Table) *model.Table {
	if !t.Adopted {
		return t
	}
	if r.shadows[t] == nil {
		shadow := &model.Table{Name: t.Name, Adopted: true, IDSource: model.IDSupplied}
		r.shadows[t] = shadow
		for i, c := range t.Columns {
			shadow.Columns = append(shadow.Columns, &model.Column{Table: shadow, Index: i, Name: c.Name, Type: value.Type{Kind: c.Type.Kind}})
		}
		shadow.ID = r.columns(t.ID)
		for _, index := range t.AllIndexes() {
			if !slices.Equal(index.Columns, t.ID) {
				shadow.Indexes = append(shadow.Indexes, r.columns(index.Columns))
			}
		}
	}
	return r.shadows[t]
}

func (r *replica) columns(columns []*model.Column) []*model.Column {
	table, mapped := r.table(columns[0].Table), make([]*model.Column, len(columns))
	for i, c := range columns {
		mapped[i] = table.Columns[c.Index]
	}
	return mapped
}

func (r *replica) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := r.tx.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// shapeOf sums up all of a model that a copy depends on.
func shapeOf(m *model.Model) string {
	sum := xxh3.New()
	for _, t := range m.Tables {
		fmt.Fprintln(sum, t.Name, t.ID, t.Key)
		for _, c := range t.Columns {
			fmt.Fprintln(sum, c.Name, c.Type, c.Required)
		}
		for _, r := range t.References {
			fmt.Fprintln(sum, r.Columns, r.To, r.OnDelete, r.Primary != nil, isOwner(m, r))
		}
	}
	return fmt.Sprintf("%016x", sum.Sum64())
}
