package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"eim/internal/model"
	"eim/internal/value"
)

// rowsPerInsert spreads the cost of opening a table and its indexes over enough rows.
const rowsPerInsert = 64

// input is a column of an insert.
type input struct {
	*model.Column
	codec codec
	// at is the column's place in each row.
	at int
	// unset is what Unset stands for. It is Unset itself where only the database knows.
	unset value.Value
}

func (in *input) of(row value.Row) value.Value {
	if v := row[in.at]; v != value.Unset {
		return v
	}
	return in.unset
}

func (t *tx) Insert(ctx context.Context, columns []*model.Column, rows []value.Row) error {
	if len(rows) == 0 {
		return nil
	}
	table := columns[0].Table
	return t.write(ctx, table, func(facts *tableFacts) error {
		codecs, err := t.codecs(columns)
		if err != nil {
			return err
		}
		inputs := make([]input, len(columns))
		for i, c := range columns {
			inputs[i] = input{Column: c, codec: codecs[i], at: i}
			if facts.column(c).fallback != "" || c.Computed {
				inputs[i].unset = value.Unset
			}
			if !table.Adopted && c.Default.Given() {
				inputs[i].unset = c.Default
			}
		}
		into := "INSERT" + onConflict(facts) + " INTO " + quote(table.Name)
		for len(rows) > 0 {
			run := leadingRun(inputs, rows)
			if err := t.insert(into, inputs, run); err != nil {
				return err
			}
			rows = rows[len(run):]
		}
		return nil
	})
}

// leadingRun returns the first rows that leave the same columns to the database, since
// VALUES has no word for a default.
func leadingRun(inputs []input, rows []value.Row) []value.Row {
	for _, in := range inputs {
		if in.unset != value.Unset {
			continue
		}
		unset := rows[0][in.at] == value.Unset
		if end := slices.IndexFunc(rows, func(row value.Row) bool { return (row[in.at] == value.Unset) != unset }); end >= 0 {
			rows = rows[:end]
		}
	}
	return rows
}

// arrange drops the inputs that the database fills, and sets apart those that have one
// value throughout. A few rows do not repay a statement of their own shape.
func arrange(inputs []input, rows []value.Row) (constant, varying []input) {
	for _, in := range inputs {
		switch first := in.of(rows[0]); {
		case first == value.Unset:
		case len(rows) < rowsPerInsert || slices.ContainsFunc(rows, func(row value.Row) bool { return in.of(row) != first }):
			varying = append(varying, in)
		case first != in.unset || len(constant) == 0:
			constant = append(constant, in)
		}
	}
	return constant, varying
}

func (t *tx) insert(into string, inputs []input, rows []value.Row) error {
	constant, varying := arrange(inputs, rows)
	var columns []*model.Column
	var cells []string
	for i, in := range slices.Concat(constant, varying) {
		columns, cells = append(columns, in.Column), append(cells, "?")
		if i < len(constant) {
			cells[i] += strconv.Itoa(i + 1)
		}
	}
	size := 1
	if len(cells) > 0 {
		size = min(rowsPerInsert, mostParameters/len(cells))
	}
	var s *stmt
	for chunk := range slices.Chunk(rows, size) {
		if s == nil || len(chunk) < size {
			sql := into + " DEFAULT VALUES"
			if len(cells) > 0 {
				sql = fmt.Sprintf("%s (%s) %s", into, list(columns, bare), values(cells, len(chunk)))
			}
			var err error
			if s, err = t.conn.prepare(sql); err != nil {
				return err
			}
		}
		if err := bindInputs(s, 1, constant, chunk[:1]); err != nil {
			return err
		}
		if err := bindInputs(s, int32(1+len(constant)), varying, chunk); err != nil {
			return err
		}
		count, err := s.run(nil, nil)
		if err != nil {
			return err
		}
		if count < int64(len(chunk)) {
			return skipped("insert")
		}
	}
	return nil
}

func bindInputs(s *stmt, at int32, inputs []input, rows []value.Row) error {
	for _, row := range rows {
		for i := range inputs {
			if err := s.bind(at, &inputs[i].codec, inputs[i].of(row)); err != nil {
				return err
			}
			at++
		}
	}
	return nil
}
