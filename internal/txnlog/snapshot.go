package txnlog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/pack"
	"eim/internal/store"
	"eim/internal/value"
)

// Snapshot is one state of a database and of its log.
type Snapshot struct {
	// Tx reads the base tables, which hold every change up to Head and no later one of a task.
	Tx    store.Tx
	Model *model.Model
	Head  Position
}

// View moves captured writes into the log, and then calls work with a snapshot.
func View(ctx context.Context, db store.DB, m *model.Model, work func(*Snapshot) error) error {
	if err := collect(ctx, db, m); err != nil {
		return err
	}
	return store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		head, err := position(ctx, tx, headSetting)
		if err != nil {
			return err
		}
		return work(&Snapshot{Tx: tx, Model: m, Head: head})
	})
}

// Change is what happened to one row.
type Change struct {
	Op    change.Op
	Table *model.Table
	// Written lists the columns that an update set. It has them all for an insert, a delete,
	// and an application's update.
	Written []*model.Column
	// Old and New are the row before and after, by Column.Index; an insert has no Old and a
	// delete no New. They hold the id and every column that refers or is referred to, and
	// what a task wrote. Any other column is Unset. They are reused; their values are not.
	Old, New value.Row
}

// ID returns the row's id. An application's change of an id comes as a delete and an insert.
func (c *Change) ID() value.Row {
	row := c.New
	if row == nil {
		row = c.Old
	}
	id := make(value.Row, len(c.Table.ID))
	for i, column := range c.Table.ID {
		id[i] = row[column.Index]
	}
	return id
}

// Changes streams the changes to some tables after a position, in commit order, or fails as
// Check does. Each may use s.Tx. A write that was captured as the snapshot began comes last,
// and once more after Head.
func (s *Snapshot) Changes(ctx context.Context, after Position, tables []*model.Table, each func(*Change) error) error {
	if err := s.Check(ctx, after, tables); err != nil {
		return err
	}
	emit := func(list []Entry) error {
		for _, e := range list {
			if s.among(tables, e.Table) {
				if err := s.changesOf(&e, each); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err := s.Summaries(ctx, after, func(summary Summary) error {
		if s.rowsOf(summary, tables) == 0 {
			return nil
		}
		list, err := s.Entries(ctx, summary)
		if err != nil {
			return err
		}
		return emit(list)
	})
	if err != nil {
		return err
	}
	return s.queued(ctx, emit)
}

func (s *Snapshot) changesOf(e *Entry, each func(*Change) error) error {
	columns, err := e.Resolve(s.Model)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNeedsBulk, err)
	}
	table := columns[0].Table
	c := Change{Op: e.Code.Op(), Table: table, Written: table.Columns}
	if c.Op == change.Update && e.Written > e.IDs {
		c.Written = columns[e.IDs:e.Written]
	}
	spread := func(whole, row value.Row) value.Row {
		if row != nil && whole == nil {
			whole = slices.Repeat(value.Row{value.Unset}, len(table.Columns))
			for _, link := range LinkColumns(table) {
				whole[link.Index] = link.Default
			}
		}
		for i, v := range row {
			if v == value.Unset {
				v = columns[i].Default
			}
			whole[columns[i].Index] = v
		}
		return whole
	}
	return e.Each(func(before, after value.Row) error {
		c.Old, c.New = spread(c.Old, before), spread(c.New, after)
		return each(&c)
	})
}

// Backlog counts the changes to some tables after a position, without reading them.
func (s *Snapshot) Backlog(ctx context.Context, after Position, tables []*model.Table) (rows int, err error) {
	err = s.Summaries(ctx, after, func(summary Summary) error {
		rows += s.rowsOf(summary, tables)
		return nil
	})
	return rows, err
}

func (s *Snapshot) among(tables []*model.Table, name string) bool {
	return slices.Contains(tables, s.Model.Table(name))
}

func (s *Snapshot) rowsOf(summary Summary, tables []*model.Table) (rows int) {
	for _, count := range summary.Counts {
		if s.among(tables, count.Table) {
			rows += count.Rows
		}
	}
	return rows
}

// summariesAtOnce bounds the memory that a long log takes.
const summariesAtOnce = 1000

// Summaries lists the change sets after a position. Each may use s.Tx.
func (s *Snapshot) Summaries(ctx context.Context, after Position, each func(Summary) error) error {
	for {
		var page []Summary
		q := store.Select{Table: commits, Columns: commits.Columns, Where: compare(s.Tx, commits.ID[0], ">", after), OrderBy: commits.ID, Limit: summariesAtOnce}
		err := s.Tx.Select(ctx, q, func(row value.Row) error {
			after = Position(row[0].Int())
			page = append(page, Summary{Position: after})
			return damagedAt(after, json.Unmarshal([]byte(row[1]), &page[len(page)-1]))
		})
		for i := 0; err == nil && i < len(page); i++ {
			err = each(page[i])
		}
		if err != nil || len(page) < summariesAtOnce {
			return err
		}
	}
}

// Entries reads a change set.
func (s *Snapshot) Entries(ctx context.Context, summary Summary) ([]Entry, error) {
	frame, err := s.frame(ctx, summary)
	if err != nil {
		return nil, err
	}
	list, err := expand(frame)
	return list, damagedAt(summary.Position, err)
}

func (s *Snapshot) frame(ctx context.Context, summary Summary) ([]byte, error) {
	var packed value.Value
	q := store.Select{Table: sets, Columns: sets.Columns[1:], By: sets.ID, Keys: []value.Row{{value.Int(summary.FirstID)}}}
	if err := s.Tx.Select(ctx, q, func(row value.Row) error { packed = row[0]; return nil }); err != nil {
		return nil, err
	}
	if packed == value.Null {
		return nil, fmt.Errorf("%w: position %d is missing from %s", ErrNeedsBulk, summary.Position, sets.Name)
	}
	frame, err := pack.Frame(packed)
	return frame, damagedAt(summary.Position, err)
}

func expand(frame []byte) ([]Entry, error) {
	data, err := pack.Expand(frame)
	if err != nil {
		return nil, err
	}
	return decode(data)
}

func damagedAt(at Position, err error) error {
	if err != nil {
		return fmt.Errorf("cannot read position %d of the transaction log: %w", at, err)
	}
	return nil
}
