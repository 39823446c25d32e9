package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// shift is a whole row before and after an update.
type shift struct{ was, now value.Row }

// carry is the rows that refer to values which an update changes, as ON UPDATE CASCADE would leave them.
type carry struct {
	*model.Reference
	shifts []shift
}

// leadingTo lists the references of an application's tables to any of some columns.
func leadingTo(columns []*model.Column) (references []*model.Reference) {
	for _, c := range columns {
		for _, r := range c.Table.Referrers {
			if r.Table.Adopted && slices.Contains(r.To, c) && !slices.Contains(references, r) {
				references = append(references, r)
			}
		}
	}
	return references
}

// updateCarrying is update, and notes what the database carried along.
func (w *Writer) updateCarrying(ctx context.Context, tx store.Tx, step *Step) error {
	carries, err := foresee(ctx, tx, step)
	if err != nil {
		return err
	}
	if err := w.update(ctx, tx, step); err != nil {
		return err
	}
	step.Carried = nil
	for _, c := range carries {
		steps, err := c.steps(ctx, tx)
		if err != nil {
			return err
		}
		step.Carried = append(step.Carried, steps...)
	}
	return nil
}

// foresee finds the rows that the database may carry along with an update.
func foresee(ctx context.Context, tx store.Tx, step *Step) ([]carry, error) {
	table := step.Table()
	references := leadingTo(step.Columns[len(table.ID):])
	if references == nil {
		return nil, nil
	}
	rows, err := reread(ctx, tx, step, table.Columns)
	if err != nil {
		return nil, err
	}
	var shifts []shift
	for i, row := range rows {
		if row != nil {
			shifts = append(shifts, shift{row, with(row, step.Columns, step.Rows[i])})
		}
	}
	return follow(ctx, tx, references, shifts, nil)
}

func follow(ctx context.Context, tx store.Tx, references []*model.Reference, shifts []shift, found []carry) ([]carry, error) {
	for _, r := range references {
		if slices.ContainsFunc(found, func(c carry) bool { return c.Reference == r }) {
			continue
		}
		q, next := store.Select{Table: r.Table, Columns: r.Table.Columns, By: r.Columns}, map[string]value.Row{}
		for _, s := range shifts {
			if was := model.Pick(s.was, r.To); keyIn(s.was, r.To) != keyIn(s.now, r.To) && !slices.Contains(was, value.Null) {
				q.Keys, next[keyIn(s.was, r.To)] = append(q.Keys, was), model.Pick(s.now, r.To)
			}
		}
		c := carry{Reference: r}
		err := tx.Select(ctx, q, func(row value.Row) error {
			if now := next[keyIn(row, r.Columns)]; now != nil {
				c.shifts = append(c.shifts, shift{slices.Clone(row), with(row, r.Columns, now)})
			}
			return nil
		})
		if err == nil && c.shifts != nil {
			found, err = follow(ctx, tx, leadingTo(r.Columns), c.shifts, append(found, c))
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// steps returns what the database did to the rows. It refuses anything but a cascade, which alone
// the database takes back on an undo.
func (c carry) steps(ctx context.Context, tx store.Tx) (Set, error) {
	t := c.Table
	ids, stored := map[string]value.Row{}, map[string]value.Row{}
	q := store.Select{Table: t, Columns: t.Columns, By: t.ID}
	for _, s := range c.shifts {
		for _, row := range []value.Row{s.was, s.now} {
			if key := keyIn(row, t.ID); ids[key] == nil {
				ids[key] = model.Pick(row, t.ID)
				q.Keys = append(q.Keys, ids[key])
			}
		}
	}
	if err := tx.Select(ctx, q, func(row value.Row) error { stored[keyIn(row, t.ID)] = slices.Clone(row); return nil }); err != nil {
		return nil, err
	}
	written := slices.DeleteFunc(slices.Clone(c.Columns), func(column *model.Column) bool { return slices.Contains(t.ID, column) })
	update := &Step{Op: Update, Columns: slices.Concat(t.ID, written)}
	gone, come := &Step{Op: Delete, Columns: t.ID}, &Step{Op: Insert, Columns: IDFirst(t)}
	for _, s := range c.shifts {
		holding := func(wanted value.Row) value.Row {
			if row := stored[keyIn(wanted, t.ID)]; row != nil && keyIn(row, c.Columns) == keyIn(wanted, c.Columns) {
				return row
			}
			return nil
		}
		switch now := holding(s.now); {
		case now == nil && holding(s.was) != nil:
		case now == nil || slices.Contains(model.Pick(now, c.Columns), value.Null):
			return nil, &store.Refusal{Table: c.Target.Name, Message: fmt.Sprintf(
				"rows of %s refer to it through %s = %s and would lose that, which undo could not restore; change them first",
				t.Name, strings.Join(model.Names(c.Columns), ", "), value.Join(model.Pick(s.was, c.Columns)))}
		case keyIn(s.was, t.ID) == keyIn(now, t.ID):
			update.Old, update.Rows = append(update.Old, model.Pick(s.was, update.Columns)), append(update.Rows, model.Pick(now, update.Columns))
			update.Whole = append(update.Whole, now)
		default:
			gone.Whole, come.Rows = append(gone.Whole, s.was), append(come.Rows, model.Pick(now, come.Columns))
		}
	}
	return Set{update, gone, come}, nil
}

// pick takes some columns from a whole row.
func keyIn(whole value.Row, columns []*model.Column) string {
	values := model.Pick(whole, columns)
	for i, c := range columns {
		values[i] = c.Type.Normal(values[i])
	}
	return value.Key(values)
}

// with copies a whole row, and gives some columns other values.
func with(whole value.Row, columns []*model.Column, values value.Row) value.Row {
	return model.Overlay(slices.Clone(whole), columns, values)
}
