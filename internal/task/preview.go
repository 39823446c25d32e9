package task

import (
	"context"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// RowChange is one base row that a dry run would insert, update or delete.
type RowChange struct {
	Op    change.Op `json:"op"`
	Table string    `json:"table"`
	// Record names the row by the plain parts of its user key, or else by its id.
	Record  string         `json:"record"`
	Columns []ColumnChange `json:"columns"`
}

// ColumnChange is a column's old and new value. NULL is blank.
type ColumnChange struct {
	Column string `json:"column"`
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
	// OldRecord and NewRecord name the records that a reference's values stand for.
	OldRecord string `json:"old_record,omitempty"`
	NewRecord string `json:"new_record,omitempty"`
}

// previewRows is the number of rows shown for each kind of change to each table.
const previewRows = 20

// preview reads old values from the dry run's journal and new ones from its tables, before
// both are rolled back.
func (t *Task) preview(ctx context.Context, tx store.Tx, report *Report) error {
	wanted := map[Change]int{}
	for _, c := range report.Changes {
		wanted[Change{Table: c.Table, Inserted: 1}] = min(c.Inserted, previewRows)
		wanted[Change{Table: c.Table, Updated: 1}] = min(c.Updated, previewRows)
		wanted[Change{Table: c.Table, Deleted: 1}] = min(c.Deleted, previewRows)
	}
	left := 0
	for _, rows := range wanted {
		left += rows
	}
	sets, err := OpenJournal(ctx, tx, t.Model, t.ID)
	for n := 0; err == nil && left > 0 && n < sets.Len(); n++ {
		var entries []change.Entry
		entries, err = sets.Read(ctx, tx, n)
		for _, entry := range entries {
			kind := changeOf(entry.Op, entry.Table(), 1)
			for _, row := range entry.Rows[:min(wanted[kind], len(entry.Rows))] {
				shown, err := describe(ctx, tx, &entry, row)
				if err != nil {
					return err
				}
				report.Preview = append(report.Preview, shown)
				wanted[kind]--
				left--
			}
		}
	}
	if err != nil {
		return err
	}
	return t.nameDeleted(ctx, tx, report)
}

// nameDeleted finds in the journal the records that old values referred to, and that the dry
// run went on to delete, as a merge does its losers.
func (t *Task) nameDeleted(ctx context.Context, tx store.Tx, report *Report) error {
	unnamed := map[*model.Column]map[value.Value][]*ColumnChange{}
	for _, row := range report.Preview {
		for i, c := range row.Columns {
			r := t.Model.Table(row.Table).Column(c.Column).Reference
			if row.Op != change.Update || r == nil || len(r.To) > 1 || c.Old == "" || value.Value(c.Old) == model.NoMatch || c.OldRecord != "" {
				continue
			}
			if unnamed[r.To[0]] == nil {
				unnamed[r.To[0]] = map[value.Value][]*ColumnChange{}
			}
			unnamed[r.To[0]][value.Value(c.Old)] = append(unnamed[r.To[0]][value.Value(c.Old)], &row.Columns[i])
		}
	}
	sets, err := OpenJournal(ctx, tx, t.Model, t.ID)
	for n := 0; err == nil && len(unnamed) > 0 && n < sets.Len(); n++ {
		var entries []change.Entry
		entries, err = sets.Read(ctx, tx, n)
		for _, entry := range entries {
			for at, to := range entry.Columns {
				if entry.Op != change.Delete || unnamed[to] == nil {
					continue
				}
				for _, row := range entry.Rows {
					for _, c := range unnamed[to][row[at]] {
						c.OldRecord = to.Table.RecordName(model.Overlay(make(value.Row, len(to.Table.Columns)), entry.Columns, row))
					}
					delete(unnamed[to], row[at])
				}
				if len(unnamed[to]) == 0 {
					delete(unnamed, to)
				}
			}
		}
	}
	return err
}

func describe(ctx context.Context, tx store.Tx, entry *change.Entry, row value.Row) (RowChange, error) {
	table := entry.Table()
	before, after := make(value.Row, len(table.Columns)), make(value.Row, len(table.Columns))
	if entry.Op != change.Delete {
		now := store.Select{Table: table, Columns: table.Columns, By: table.ID, Keys: []value.Row{row[:len(table.ID)]}}
		if err := tx.Select(ctx, now, func(found value.Row) error { copy(after, found); return nil }); err != nil {
			return RowChange{}, err
		}
	}
	if entry.Op == change.Update {
		copy(before, after)
	}
	named := after
	if entry.Op != change.Insert {
		for i, c := range entry.Columns {
			before[c.Index] = row[i]
		}
		named = before
	}
	shown := RowChange{Op: entry.Op, Table: table.Name, Record: table.RecordName(named)}
	for _, c := range table.Columns {
		was, now := before[c.Index], after[c.Index]
		unremarkable := entry.Op != change.Update && (was == c.Default || now == c.Default) && c.Default != value.Null
		if was != now && (!c.System || c == table.System.Conflict) && !unremarkable {
			oldRecord, err := ReferredTo(ctx, tx, c, was)
			if err != nil {
				return shown, err
			}
			newRecord, err := ReferredTo(ctx, tx, c, now)
			if err != nil {
				return shown, err
			}
			shown.Columns = append(shown.Columns, ColumnChange{c.Name, brief(c, was), brief(c, now), oldRecord, newRecord})
		}
	}
	return shown, nil
}

// ReferredTo names the record that a value of a one-column reference stands for, if it exists.
func ReferredTo(ctx context.Context, tx store.Tx, c *model.Column, v value.Value) (name string, err error) {
	r := c.Reference
	if r == nil || len(r.Columns) > 1 || v == value.Null || v == model.NoMatch {
		return "", nil
	}
	err = tx.Select(ctx, store.Select{Table: r.Target, Columns: r.Target.Columns, By: r.To, Keys: []value.Row{{v}}}, func(row value.Row) error {
		name = r.Target.RecordName(row)
		return nil
	})
	return name, err
}

func brief(c *model.Column, v value.Value) string {
	if text := []rune(c.Type.Normal(v).String()); len(text) > longestValue {
		return string(text[:longestValue]) + "…"
	}
	return c.Type.Normal(v).String()
}
