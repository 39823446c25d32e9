package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// ErrCrowded reports a delete that takes more rows than it may hold. Like any stale write, it is
// rolled back and planned again.
var ErrCrowded = fmt.Errorf("more rows go than expected: %w", store.ErrStale)

// Writer applies change sets. It is the only code that writes base tables.
type Writer struct {
	Stamp Stamp
	// Tables describes the tables that are written.
	Tables map[*model.Table]*store.TableInfo

	strangers strangers
}

// Reactive reports whether writing a table can set off more than the write itself.
func (w *Writer) Reactive(t *model.Table) bool { return w.Tables[t] != nil && w.Tables[t].Reactive }

// Apply writes a set and completes its steps.
func (w *Writer) Apply(ctx context.Context, tx store.Tx, set Set) error {
	if slices.ContainsFunc(set, func(step *Step) bool { return step.Op != Update && step.Table().Partners() != nil }) {
		if _, err := tx.Exec(ctx, tx.Dialect().DeferConstraints()); err != nil {
			return err
		}
	}
	for _, step := range set {
		if len(step.Rows) == 0 {
			continue
		}
		var err error
		switch step.Op {
		case Insert:
			err = w.insert(ctx, tx, step)
		case Update:
			err = w.updateCarrying(ctx, tx, step)
		case Delete:
			err = w.remove(ctx, tx, step)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) remove(ctx context.Context, tx store.Tx, step *Step) error {
	if err := w.strangers.protect(ctx, tx, step); err != nil {
		return err
	}
	if step.Whole = step.Old; step.Old != nil {
		return tx.Delete(ctx, step.Columns, step.Rows, nil)
	}
	slab := value.NewSlab(len(step.Rows), len(step.Table().Columns))
	return tx.Delete(ctx, step.Columns, step.Rows, func(row value.Row) error {
		if step.Whole = append(step.Whole, slab.Copy(row)); step.Most > 0 && len(step.Whole) > step.Most {
			return ErrCrowded
		}
		return nil
	})
}

func (w *Writer) insert(ctx context.Context, tx store.Tx, step *Step) error {
	if err := tx.Insert(ctx, step.Columns, step.Rows); err != nil {
		return err
	}
	table := step.Table()
	if !w.Reactive(table) && !databaseHasAHand(step) {
		return nil
	}
	columns := IDFirst(table)
	rows, err := reread(ctx, tx, step, columns)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(rows, func(row value.Row) bool { return row == nil }) {
		return &store.Refusal{Table: table.Name, Message: "a trigger or rule dropped the row or changed its id"}
	}
	step.Columns, step.Rows = columns, rows
	return nil
}

// databaseHasAHand reports whether the stored rows may differ from those of an insert.
func databaseHasAHand(step *Step) bool {
	for _, c := range step.Table().Columns {
		at := slices.Index(step.Columns, c)
		switch {
		case at < 0:
			if c.Filled || c.Computed {
				return true
			}
		case c.Filled && !c.System:
			if slices.ContainsFunc(step.Rows, func(row value.Row) bool { return row[at] == value.Unset }) {
				return true
			}
		}
		if at >= 0 && respelt(c) {
			return true
		}
	}
	return false
}

// respelt reports whether the database stores a column's values in a spelling of its own.
func respelt(c *model.Column) bool {
	kind := c.Type.Kind
	return kind == value.KindJSON || kind == value.KindOther || kind == value.KindFloat || c.Respelt()
}

func (w *Writer) update(ctx context.Context, tx store.Tx, step *Step) error {
	if err := w.Stamp.update(ctx, tx, step); err != nil {
		return err
	}
	table := step.Table()
	update := store.Update{Columns: step.Columns, Rows: step.Rows, Old: step.Old}
	if w.Reactive(table) {
		if err := tx.Update(ctx, update); err != nil {
			return err
		}
		whole, err := reread(ctx, tx, step, table.Columns)
		step.Whole = whole
		return cmp.Or(err, allFound(whole))
	}
	step.Whole, update.Each = matcher(step, table.Columns)
	return cmp.Or(tx.Update(ctx, update), allFound(step.Whole))
}

// reread returns these columns of a step's rows, in the step's order. A row that is gone is nil.
func reread(ctx context.Context, tx store.Tx, step *Step, columns []*model.Column) ([]value.Row, error) {
	table := step.Table()
	ids := make([]value.Row, len(step.Rows))
	for i, row := range step.Rows {
		ids[i] = row[:len(table.ID)]
	}
	rows, each := matcher(step, columns)
	return rows, tx.Select(ctx, store.Select{Table: table, Columns: columns, By: table.ID, Keys: ids}, each)
}

// matcher returns a receiver that puts each row at the place that its id has in the step.
func matcher(step *Step, columns []*model.Column) ([]value.Row, store.Each) {
	idColumns := step.Table().ID
	id := make(value.Row, len(idColumns))
	places := make(map[string]int, len(step.Rows))
	for place, row := range step.Rows {
		for i, c := range idColumns {
			id[i] = c.Type.Normal(row[i])
		}
		places[value.Key(id)] = place
	}
	rows := make([]value.Row, len(step.Rows))
	return rows, func(row value.Row) error {
		for i, c := range idColumns {
			id[i] = c.Type.Normal(row[slices.Index(columns, c)])
		}
		place, ok := places[value.Key(id)]
		if !ok {
			return fmt.Errorf("%s returned the row %s, which was not asked for", step.Table().Name, value.Join(id))
		}
		rows[place] = slices.Clone(row)
		return nil
	}
}

func allFound(rows []value.Row) error {
	if slices.ContainsFunc(rows, func(row value.Row) bool { return row == nil }) {
		return store.ErrStale
	}
	return nil
}

// IDFirst lists all the columns of a table, starting with its id.
func IDFirst(t *model.Table) []*model.Column {
	rest := slices.DeleteFunc(slices.Clone(t.Columns), func(c *model.Column) bool { return slices.Contains(t.ID, c) })
	return slices.Concat(t.ID, rest)
}
