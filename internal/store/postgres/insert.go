package postgres

import (
	"context"
	"fmt"
	"io"
	"slices"

	"eim/internal/model"
	"eim/internal/value"
)

// copyPiece is how much is encoded before it is sent, so that the server works meanwhile.
const copyPiece = 60 << 10

// field is a column that an insert sends.
type field struct {
	*column
	// at is the column's place in each row.
	at int
	// unset is what an Unset value stands for. It is itself Unset if only the server knows.
	unset  value.Value
	encode encoder
}

func (f *field) of(row value.Row) value.Value {
	if v := row[f.at]; v != value.Unset {
		return v
	}
	return f.unset
}

func (f *field) quoted() string { return quote(f.Name) }

// open reports whether the server has to fill the field in some of the rows.
func (f *field) open(rows []value.Row) bool {
	return f.unset == value.Unset && slices.ContainsFunc(rows, func(row value.Row) bool { return row[f.at] == value.Unset })
}

func (t *tx) Insert(ctx context.Context, columns []*model.Column, rows []value.Row) error {
	if len(rows) == 0 {
		return nil
	}
	l, found, err := t.layoutOf(ctx, columns)
	if err != nil {
		return err
	}
	table, fields := columns[0].Table, fieldsToSend(columns, found, rows)
	if table.Adopted {
		t.noteSupplied(columns, fields, rows)
	}
	if !l.Copyable || len(fields) == 0 || slices.ContainsFunc(fields, func(f *field) bool { return f.open(rows) }) {
		return t.insertArrays(ctx, table, fields, rows)
	}
	if !slices.ContainsFunc(fields, func(f *field) bool { return f.encode == nil }) {
		if rows, err = t.copy(ctx, table, fields, rows, binaryCopy); err != nil || len(rows) == 0 {
			return err
		}
	}
	_, err = t.copy(ctx, table, fields, rows, textCopy)
	return err
}

// fieldsToSend leaves out the columns in which every row holds what the server would put there.
func fieldsToSend(columns []*model.Column, found []*column, rows []value.Row) []*field {
	var fields []*field
	for at, c := range found {
		f := &field{column: c, at: at, unset: value.Unset, encode: encoderFor(c)}
		if c.Default == "" {
			f.unset = value.Null
		} else if constant := columns[at].Default; constant.Given() {
			f.unset = constant
		}
		if slices.ContainsFunc(rows, func(row value.Row) bool { return f.of(row) != f.unset }) {
			fields = append(fields, f)
		}
	}
	return fields
}

// insertArrays is the INSERT for what COPY cannot do: obey rules and row security, or take a
// default in some rows only.
func (t *tx) insertArrays(ctx context.Context, table *model.Table, fields []*field, rows []value.Row) error {
	if len(rows) > 1 && 2*len(fields) >= longestSelectList {
		// One row has no field that is only sometimes open, and so needs half the list.
		for i := range rows {
			one := rows[i : i+1]
			if err := t.insertArrays(ctx, table, slices.DeleteFunc(slices.Clone(fields), func(f *field) bool { return f.open(one) }), one); err != nil {
				return err
			}
		}
		return nil
	}
	s := statement{table: table, writes: true}
	inputs := fmt.Sprintf("generate_series(1, %d)", len(rows))
	values := list(fields, func(f *field) string {
		given := s.addArray(len(rows), func(i int) value.Value {
			if v := f.of(rows[i]); v != value.Unset {
				return v
			}
			return value.Null
		})
		inputs += fmt.Sprintf(", unnest(%s) AS given_%d", given, f.at)
		expression := f.cast(fmt.Sprintf("given_%d", f.at))
		if !f.open(rows) {
			return expression
		}
		unset := s.addArray(len(rows), func(i int) value.Value {
			if rows[i][f.at] == value.Unset {
				return value.Empty
			}
			return value.Null
		})
		inputs += fmt.Sprintf(", unnest(%s) AS unset_%d", unset, f.at)
		return fmt.Sprintf("CASE WHEN unset_%d IS NULL THEN %s ELSE %s END", f.at, expression, f.cast("("+f.Default+")"))
	})
	target := t.db.dialect.Table(table)
	if len(fields) > 0 {
		target += " (" + list(fields, (*field).quoted) + ") OVERRIDING SYSTEM VALUE"
	}
	s.sql = fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT %s) eim_rows", target, values, inputs)
	_, err := t.run(ctx, s)
	return err
}

// copy sends rows up to the first that the format cannot hold, and returns the rest.
func (t *tx) copy(ctx context.Context, table *model.Table, fields []*field, rows []value.Row, format copyFormat) ([]value.Row, error) {
	if !t.open() {
		return nil, errEnded
	}
	sql := fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT %s)", t.db.dialect.Table(table), list(fields, (*field).quoted), format.name)
	data := &copyData{format: format, fields: fields, rows: rows, buffer: append(t.buffer[:0], format.header...)}
	if _, err := t.conn.CopyFrom(ctx, data, sql); err != nil {
		return nil, t.explain(ctx, statement{sql: sql, table: table, writes: true}, err)
	}
	t.buffer = data.buffer
	return data.rows, nil
}

// copyData encodes rows as they are read.
type copyData struct {
	format copyFormat
	fields []*field
	rows   []value.Row
	buffer []byte
	sent   int
	ended  bool
}

func (d *copyData) Read(p []byte) (int, error) {
	if d.sent == len(d.buffer) {
		if d.ended {
			return 0, io.EOF
		}
		d.buffer, d.sent = d.buffer[:0], 0
	}
	for !d.ended && len(d.buffer) < copyPiece {
		d.next()
	}
	n := copy(p, d.buffer[d.sent:])
	d.sent += n
	return n, nil
}

func (d *copyData) next() {
	if len(d.rows) > 0 {
		if longer := d.format.appendRow(d.buffer, d.fields, d.rows[0]); longer != nil {
			d.buffer, d.rows = longer, d.rows[1:]
			return
		}
	}
	d.buffer, d.ended = append(d.buffer, d.format.trailer...), true
}
