package change

import (
	"context"
	"slices"
	"strconv"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// source is what DB_LAST_UPD_SRC says of the rows that eim writes.
const source value.Value = "EIM"

// Stamp is what a task writes in the system columns.
type Stamp struct {
	// Time is the task's start, as a canonical timestamp.
	Time value.Value
}

// Inserted lists the system columns of a new row that do not take their defaults, and
// their values.
func (s Stamp) Inserted(t *model.Table) ([]*model.Column, value.Row) {
	if t.System.Version == nil {
		return nil, nil
	}
	return []*model.Column{t.System.Created, t.System.Updated, t.System.Source}, value.Row{s.Time, s.Time, source}
}

// Stamped lists the system columns that every update changes.
func Stamped(t *model.Table) []*model.Column {
	if t.System.Version == nil {
		return nil
	}
	return []*model.Column{t.System.Version, t.System.Updated, t.System.UpdatedBy, t.System.Source}
}

// Advance turns what a row holds in its Stamped columns into what an update leaves there.
func (s Stamp) Advance(t *model.Table, stamped value.Row) {
	if len(stamped) > 0 {
		version, _ := strconv.ParseInt(string(stamped[0]), 10, 64)
		copy(stamped, value.Row{value.Value(strconv.FormatInt(version+1, 10)), s.Time, t.System.UpdatedBy.Default, source})
	}
}

// update adds the system columns to an update, unless it sets them itself, as undo does.
func (s Stamp) update(ctx context.Context, tx store.Tx, step *Step) error {
	system := step.Table().System
	if system.Version == nil || slices.Contains(step.Columns, system.Version) {
		return nil
	}
	columns := slices.Concat(step.Columns[:1], Stamped(step.Table()))
	before, err := reread(ctx, tx, step, columns)
	if err != nil {
		return err
	}
	if err := allFound(before); err != nil {
		return err
	}
	step.Columns = slices.Concat(step.Columns, columns[1:])
	rows, old := value.Rows(len(before), len(step.Columns)), value.Rows(len(before), len(step.Columns))
	for i, was := range before {
		rows[i] = append(append(rows[i][:0], step.Rows[i]...), was[1:]...)
		s.Advance(step.Table(), rows[i][len(step.Rows[i]):])
		old[i] = append(append(old[i][:0], step.Old[i]...), was[1:]...)
	}
	step.Rows, step.Old = rows, old
	return nil
}
