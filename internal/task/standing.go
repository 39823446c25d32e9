package task

import (
	"context"
	"encoding/json"
	"fmt"

	"eim/internal/store"
	"eim/internal/value"
)

// Standing is what decides whether a task can be undone.
type Standing struct {
	ID int64
	// UndoneBy is the undo that stands, and Undoes the task that this one undid. Each may be 0.
	UndoneBy, Undoes int64
	// Changes is what the task has committed.
	Changes Changes
	// Incomplete is set when old values were not kept, or have been purged.
	Incomplete bool

	state State
}

// ReadStanding fails if there is no such task.
func ReadStanding(ctx context.Context, tx store.Tx, id int64) (*Standing, error) {
	s, err := readLinks(ctx, tx, id)
	if err != nil {
		return nil, err
	}
	q := ofTask(id, "COUNTS")
	q.Computed = []string{fmt.Sprintf("CASE WHEN %s IS NULL THEN 1 END", tx.Dialect().Column(journal.Column("DATA")))}
	return s, tx.Select(ctx, q, func(row value.Row) error {
		var counts Changes
		err := json.Unmarshal([]byte(row[0]), &counts)
		s.Changes, s.Incomplete = s.Changes.add(counts...), s.Incomplete || row[1] != value.Null
		return err
	})
}

func readLinks(ctx context.Context, tx store.Tx, id int64) (s *Standing, err error) {
	q := store.Select{Table: tasks, Columns: columnsOf(tasks, "UNDONE_BY", "UNDOES", "STATE"), By: tasks.ID, Keys: []value.Row{{value.Int(id)}}}
	err = tx.Select(ctx, q, func(row value.Row) error {
		s = &Standing{ID: id, UndoneBy: row[0].Int(), Undoes: row[1].Int(), state: State(row[2])}
		return nil
	})
	if err == nil && s == nil {
		err = noTask(id)
	}
	return s, err
}

// UndoIsUnfinished reports whether a task was undone by one that has not recorded its own end.
func UndoIsUnfinished(ctx context.Context, tx store.Tx, id int64) (bool, error) {
	s, err := readLinks(ctx, tx, id)
	if err != nil || s.UndoneBy == 0 {
		return false, err
	}
	undo, err := readLinks(ctx, tx, s.UndoneBy)
	return err == nil && undo.state != Finished, err
}

// StandingAfter lists, newest first, up to limit tasks after one whose changes may be in its
// way. It leaves out those that are undone, and the undos that cancel them.
func StandingAfter(ctx context.Context, tx store.Tx, id int64, limit int) ([]int64, error) {
	d := tx.Dialect()
	column := func(name string) string { return d.Column(tasks.Column(name)) }
	sql := fmt.Sprintf("SELECT %[1]s FROM %s WHERE %[1]s > %[3]d AND %s IS NULL AND coalesce(%s, 0) < %[3]d ORDER BY %[1]s DESC LIMIT %[6]d",
		column("ID"), d.Table(tasks), id, column("UNDONE_BY"), column("UNDOES"), limit)
	var ids []int64
	_, err := tx.Query(ctx, store.Query{SQL: sql}, func(row value.Row) error {
		ids = append(ids, row[0].Int())
		return nil
	})
	return ids, err
}

// RecordUndo notes, in the transaction that does it, that this task undoes another. That one
// is then over, even if it never finished.
func (t *Task) RecordUndo(ctx context.Context, tx store.Tx, undone *Standing) error {
	if err := setField(ctx, tx, t.ID, "UNDOES", value.Int(undone.ID)); err != nil {
		return err
	}
	if undone.state == Running {
		if err := setField(ctx, tx, undone.ID, "STATE", value.Value(Interrupted)); err != nil {
			return err
		}
	}
	if err := abandon(ctx, tx, []value.Row{{value.Int(undone.ID)}}); err != nil {
		return err
	}
	// Down a chain of undos, every other one stands again.
	by := value.Int(t.ID)
	for {
		err := setField(ctx, tx, undone.ID, "UNDONE_BY", by)
		if err != nil || undone.Undoes == 0 {
			return err
		}
		if by == value.Null {
			by = value.Int(undone.ID)
		} else {
			by = value.Null
		}
		if undone, err = readLinks(ctx, tx, undone.Undoes); err != nil {
			return err
		}
	}
}

// abandon keeps tasks from being resumed.
func abandon(ctx context.Context, tx store.Tx, ids []value.Row) error {
	if err := tx.Delete(ctx, checkpoints.ID[:1], ids, nil); err != nil {
		return err
	}
	return clearFields(ctx, tx, ids, "RESUME_KEY")
}

func setField(ctx context.Context, tx store.Tx, id int64, name string, v value.Value) error {
	return tx.Update(ctx, store.Update{Columns: columnsOf(tasks, "ID", name), Rows: []value.Row{{value.Int(id), v}}})
}

func clearFields(ctx context.Context, tx store.Tx, ids []value.Row, names ...string) error {
	rows := value.Rows(len(ids), 1+len(names))
	for i, id := range ids {
		rows[i][0] = id[0]
	}
	return tx.Update(ctx, store.Update{Columns: append(columnsOf(tasks, "ID"), columnsOf(tasks, names...)...), Rows: rows})
}
