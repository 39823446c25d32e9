package txnlog

import (
	"fmt"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/value"
)

// Code is Siebel's letter for an operation.
type Code string

// The codes.
const (
	InsertRow Code = "I"
	UpdateRow Code = "U"
	DeleteRow Code = "D"
	InsertSet Code = "X"
	UpdateSet Code = "Y"
	DeleteSet Code = "Z"
	// Marker stands in S_DOCK_TXN_LOG for a change set that goes to a DX file.
	Marker Code = "J"
	// Replace, in a remote copy's files, puts a whole row in place of any with its id.
	Replace Code = "H"
)

var operations = map[Code]change.Op{
	InsertRow: change.Insert, UpdateRow: change.Update, DeleteRow: change.Delete,
	InsertSet: change.Insert, UpdateSet: change.Update, DeleteSet: change.Delete,
	Replace: change.Insert,
}

// Op is what the code does to a row.
func (c Code) Op() change.Op { return operations[c] }

// Verb spells the code for people.
func (c Code) Verb() string {
	if c == Replace {
		return "replace"
	}
	return string(c.Op())
}

func (c Code) byRow() bool { return c == InsertRow || c == UpdateRow || c == DeleteRow }

// Entry is one kind of change to rows of one table. Its Columns start with the table's id.
type Entry struct {
	Code    Code
	Table   string
	Columns []string
	// IDs is the number of columns in the id, and Written the number, from the first, that
	// the change names. The others only tell what the row refers to, or is referred to by.
	IDs, Written int
	Count        int
	rows         string
}

// Each calls back with every row as it was and as it became. An insert has no before, and a
// delete no after. The rows are reused.
func (e *Entry) Each(each func(before, after value.Row) error) (err error) {
	var before, after value.Row
	if e.Code.Op() != change.Insert {
		before = make(value.Row, len(e.Columns))
	}
	if e.Code.Op() != change.Delete {
		after = make(value.Row, len(e.Columns))
	}
	data := e.rows
	for range e.Count {
		if data, err = value.DecodeRow(data, before); err != nil {
			return err
		}
		if data, err = value.DecodeRow(data, after); err != nil {
			return err
		}
		if err := each(before, after); err != nil {
			return err
		}
	}
	if data != "" {
		return value.ErrDamaged
	}
	return nil
}

// ID spells the id of one of the entry's rows.
func (e *Entry) ID(before, after value.Row) value.Value {
	if after == nil {
		after = before
	}
	return value.Join(after[:e.IDs])
}

// Values names what one of the entry's rows, which may be nil, holds in the columns written.
// NULL is nil.
func (e *Entry) Values(row value.Row) map[string]*string {
	if row == nil || e.Written == e.IDs {
		return nil
	}
	values := make(map[string]*string, e.Written)
	for i := e.IDs; i < e.Written; i++ {
		if row[i] == value.Null {
			values[e.Columns[i]] = nil
		} else if row[i] != value.Unset {
			values[e.Columns[i]] = new(row[i].String())
		}
	}
	return values
}

// Resolve finds the entry's table and columns in a model.
func (e *Entry) Resolve(m *model.Model) ([]*model.Column, error) {
	table := m.Table(e.Table)
	columns := make([]*model.Column, len(e.Columns))
	for i, name := range e.Columns {
		if table == nil || table.Column(name) == nil {
			return nil, fmt.Errorf("the model no longer has %s.%s", e.Table, name)
		}
		columns[i] = table.Column(name)
	}
	return columns, nil
}

// NewEntry holds rows of the same columns, which start with their table's id: new rows, or
// for a delete the old ones.
func NewEntry(code Code, columns []*model.Column, rows []value.Row) Entry {
	size := 0
	for _, row := range rows {
		for _, v := range row {
			size += len(v) + 1
		}
	}
	data := make([]byte, 0, size)
	for _, row := range rows {
		data = value.AppendRow(data, row)
	}
	table := columns[0].Table
	return Entry{
		Code: code, Table: table.Name, Columns: model.Names(columns),
		IDs: len(table.ID), Written: len(columns), Count: len(rows), rows: string(data),
	}
}

// entryOf describes an applied step.
func entryOf(code Code, step *change.Step) Entry {
	if step.Op == change.Insert {
		return NewEntry(code, step.Columns, step.Rows)
	}
	columns := withLinks(step.Columns)
	if step.Op == change.Delete {
		columns = LinkColumns(step.Table())
	}
	var rows []value.Row
	for i, whole := range step.Whole {
		row := make(value.Row, len(columns))
		for at, c := range columns {
			row[at] = whole[c.Index]
		}
		if step.Op == change.Update {
			before := slices.Clone(row)
			if step.Old != nil {
				copy(before, step.Old[i])
			}
			rows = append(rows, before)
		}
		rows = append(rows, row)
	}
	e := NewEntry(code, columns, rows)
	if e.Count, e.Written = len(step.Whole), e.IDs; step.Op == change.Update {
		e.Written = len(step.Columns)
	}
	return e
}

// LinkColumns lists a table's id, and then the columns by which it refers and is referred to.
func LinkColumns(t *model.Table) []*model.Column { return withLinks(t.ID) }

// withLinks adds to some columns of a table those by which it refers and is referred to.
func withLinks(columns []*model.Column) []*model.Column {
	table, all := columns[0].Table, slices.Clone(columns)
	for _, c := range table.Columns {
		referredTo := slices.ContainsFunc(table.Referrers, func(r *model.Reference) bool { return slices.Contains(r.To, c) })
		if (c.Reference != nil || referredTo) && !slices.Contains(all, c) {
			all = append(all, c)
		}
	}
	return all
}

// encode spells entries as docs/transaction-log.md describes.
func encode(list []Entry) []byte {
	size := 0
	for _, e := range list {
		size += len(e.rows) + 64*len(e.Columns)
	}
	data := make([]byte, 0, size)
	for _, e := range list {
		data = value.AppendRow(data, value.Row{
			value.Value(e.Code), value.Value(e.Table), value.Int(len(e.Columns)), value.Int(e.IDs), value.Int(e.Written), value.Int(e.Count),
			value.Value(e.rows),
		})
		for _, name := range e.Columns {
			data = value.AppendRow(data, value.Row{value.Value(name)})
		}
	}
	return data
}

// widestEntry is more columns than either database allows.
const widestEntry = 1 << 15

func decode(data string) (list []Entry, err error) {
	header := make(value.Row, 7)
	for data != "" {
		if data, err = value.DecodeRow(data, header); err != nil {
			return nil, err
		}
		width := int(header[2].Int())
		e := Entry{
			Code: Code(header[0]), Table: string(header[1]),
			IDs: int(header[3].Int()), Written: int(header[4].Int()), Count: int(header[5].Int()), rows: string(header[6]),
		}
		if e.Code.Op() == "" || e.IDs < 1 || e.Written < e.IDs || width < e.Written || width > widestEntry || e.Count < 0 {
			return nil, value.ErrDamaged
		}
		names := make(value.Row, width)
		if data, err = value.DecodeRow(data, names); err != nil {
			return nil, err
		}
		for _, name := range names {
			e.Columns = append(e.Columns, string(name))
		}
		list = append(list, e)
	}
	return list, nil
}
