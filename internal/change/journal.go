package change

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"eim/internal/model"
	"eim/internal/value"
)

// Entry is what the undo journal keeps of a step: enough to reverse it, and to tell whether
// anything has touched its rows since.
//
// Insert: Columns is the table's ID. Update: Columns is the ID and the columns written, and
// Rows holds their old values. Delete: Columns and Rows are the whole rows.
type Entry struct {
	Op      Op
	Columns []*model.Column
	Rows    []value.Row
	// Digests holds, except for a delete, the Digest of each row as the step left it.
	Digests []uint64
}

// Table is the table that the step wrote.
func (e *Entry) Table() *model.Table { return e.Columns[0].Table }

// Digester sums up rows of one list of columns.
type Digester struct {
	columns []*model.Column
	seeds   []uint64
}

// NewDigester prepares for rows of these columns.
func NewDigester(columns []*model.Column) Digester {
	d := Digester{columns, make([]uint64, len(columns))}
	for i, c := range columns {
		system := c.Table.System
		if !c.Volatile && c != system.Created && c != system.Updated {
			d.seeds[i] = xxh3.HashString(c.Name) | 1
		}
	}
	return d
}

// Digest sums up a row. A value that is its column's default adds nothing, so the digest is
// the same for an insert that left columns out, and after the model has gained some. It
// passes over the columns that change without the data changing.
func (d Digester) Digest(row value.Row) uint64 {
	var sum uint64
	for i, v := range row {
		c := d.columns[i]
		if d.seeds[i] == 0 || v == value.Unset {
			continue
		}
		if c.Type.Kind != value.KindText {
			v = c.Type.Normal(v)
		}
		if v != c.Default {
			sum += xxh3.HashStringSeed(string(v), d.seeds[i])
		}
	}
	return sum
}

// Journal encodes an applied set. Each step is a row of (op, table, columns, rows), a row
// of column names, and its rows, each followed by its digest except in a delete.
func Journal(set Set) []byte {
	var buf []byte
	for _, step := range set {
		if step.Count() == 0 {
			continue
		}
		table := step.Table()
		columns, kept := table.Columns, step.Whole
		after, digester := step.Whole, NewDigester(table.Columns)
		switch step.Op {
		case Insert:
			columns, kept = table.ID, step.Rows
			after, digester = step.Rows, NewDigester(step.Columns)
		case Update:
			columns, kept = step.Columns, step.Old
		case Delete:
			after = nil
		}
		buf = value.AppendRow(buf, value.Row{value.Value(step.Op), value.Value(table.Name), value.Int(len(columns)), value.Int(len(kept))})
		for _, c := range columns {
			buf = value.AppendRow(buf, value.Row{value.Value(c.Name)})
		}
		for i, row := range kept {
			start := len(buf)
			buf = value.AppendRow(buf, row[:len(columns)])
			if after != nil {
				buf = binary.LittleEndian.AppendUint64(buf, digester.Digest(after[i]))
			}
			if i == 0 {
				// The first row hints at the size of the others, unless it is a large one.
				buf = slices.Grow(buf, min(len(buf)-start, 512)*len(kept)*9/8)
			}
		}
	}
	return buf
}

// ReadJournal decodes what Journal wrote.
func ReadJournal(m *model.Model, data string) ([]Entry, error) {
	var entries []Entry
	for data != "" {
		entry, rest, err := readEntry(m, data)
		if err != nil {
			return nil, fmt.Errorf("cannot read the undo journal: %w", err)
		}
		entries, data = append(entries, entry), rest
	}
	return entries, nil
}

func readEntry(m *model.Model, data string) (entry Entry, rest string, err error) {
	header := make(value.Row, 4)
	if data, err = value.DecodeRow(data, header); err != nil {
		return entry, "", err
	}
	width, _ := strconv.Atoi(string(header[2]))
	count, _ := strconv.Atoi(string(header[3]))
	if width < 1 || count < 0 || width > len(data) || count > len(data)/width {
		return entry, "", value.ErrDamaged
	}
	names := make(value.Row, width)
	if data, err = value.DecodeRow(data, names); err != nil {
		return entry, "", err
	}
	entry = Entry{Op: Op(header[0]), Rows: value.Rows(count, width)}
	table := m.Table(string(header[1]))
	for _, name := range names {
		if table == nil || table.Column(string(name)) == nil {
			return entry, "", fmt.Errorf("the model no longer has %s.%s", header[1], name)
		}
		entry.Columns = append(entry.Columns, table.Column(string(name)))
	}
	startsWithID := width >= len(table.ID) && slices.Equal(entry.Columns[:len(table.ID)], table.ID)
	if entry.Op != Delete && (entry.Op != Insert && entry.Op != Update || !startsWithID) {
		return entry, "", value.ErrDamaged
	}
	for _, row := range entry.Rows {
		if data, err = value.DecodeRow(data, row); err != nil {
			return entry, "", err
		}
		if entry.Op == Delete {
			continue
		}
		if len(data) < 8 {
			return entry, "", value.ErrDamaged
		}
		entry.Digests, data = append(entry.Digests, binary.LittleEndian.Uint64([]byte(data[:8]))), data[8:]
	}
	return entry, data, nil
}
