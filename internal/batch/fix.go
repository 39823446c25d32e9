package batch

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Fix corrects one open row, or all that a filter leaves.
type Fix struct {
	// Row is a ROW_ID. To fix one row is to vouch for it, so it no longer counts as a repeat or
	// as a line whose cells may be in the wrong columns.
	Row    string
	Filter RowFilter
	// Set holds the new texts. Dates and numbers are spelled as programs do.
	Set Cells
	// LeaveOut makes the rows IMPORT_REJECTED, so that no retry takes them.
	LeaveOut bool
}

// FixError reports a column that does not exist, or a text that does not fit its column.
type FixError struct{ error }

const fixedAtOnce = 10_000

// Fix returns the number of rows that it changed.
func (o OpenRows) Fix(ctx context.Context, fix Fix) (fixed int, err error) {
	s := &o.Interface.Staging
	condition, err := o.matches(fix.Filter)
	if err != nil {
		return 0, err
	}
	if fix.Row != "" {
		condition += fmt.Sprintf(" AND %s = %s", o.column(s.RowID), o.literal(fix.Row))
	}
	fields, values, err := o.parse(fix.Set)
	if err != nil {
		return 0, err
	}
	columns := []*model.Column{s.Batch, s.RowID, s.Status, s.Raw}
	for _, f := range fields {
		columns = append(columns, f.Staged)
	}
	for after := ""; ; {
		rows, err := o.page(ctx, condition, after, fixedAtOnce, nil)
		if err != nil || len(rows) == 0 {
			return fixed, err
		}
		fixed, after = fixed+len(rows), rows[len(rows)-1][openIDAt].String()
		for i, row := range rows {
			rows[i] = append(value.Row{value.Int(o.Batch), row[openIDAt], fix.status(row), fix.raw(row, fields)}, values...)
		}
		if err := o.Tx.Update(ctx, store.Update{Columns: columns, Rows: rows}); err != nil {
			return fixed, err
		}
	}
}

func (o OpenRows) parse(cells Cells) (fields []*model.Field, values value.Row, err error) {
	for _, name := range slices.Sorted(maps.Keys(cells)) {
		f, err := o.field(name)
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(fields, f) {
			return nil, nil, &FixError{fmt.Errorf("%s is set twice", f.Name)}
		}
		text := (&column{field: f}).clean(value.Value(cells[name]))
		v, err := f.Type.Parse(text, value.Format{})
		if err != nil {
			return nil, nil, &FixError{fmt.Errorf("%s %.100q %w", f.Name, cells[name], err)}
		}
		fields, values = append(fields, f), append(values, v)
	}
	return fields, values, nil
}

func (fix Fix) status(row value.Row) value.Value {
	switch repeat := row[len(row)-1] == "1"; {
	case fix.LeaveOut:
		return value.Value(job.ImportRejected)
	case repeat && fix.Row == "":
		return row[openStatusAt]
	}
	return value.Value(job.ForImport)
}

// raw is what remains of a row's unfit texts once fields are set.
func (fix Fix) raw(row value.Row, fields []*model.Field) value.Value {
	raw := decodeRaw(row[openRawAt])
	for _, f := range fields {
		delete(raw, f.Name)
	}
	if fix.Row != "" && !fix.LeaveOut {
		delete(raw, wholeLine)
	}
	return raw.encode()
}
