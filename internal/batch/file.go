package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/value"
)

// File is a Batch whose rows come from a file or a program. It keeps them as they were typed.
type File struct {
	iface   *model.Interface
	rules   rules
	header  []string
	traits  tabular.Traits
	columns []*column
	fields  []*model.Field
	// id and mergeID are nil unless the file fills them.
	id, mergeID *column
	// own marks the headers that an earlier run added to the file.
	own []bool
	// hasExtra is set when some line has more cells than the header.
	hasExtra bool
	// spellings is the cell of spellingHeader that a part of the file needs to be read alike.
	spellings value.Value

	spool *spool.Spool
	refs  []spool.Ref
	lines []uint32
	// unit is what Label calls a line.
	unit        string
	fingerprint string

	number int64
	ids    func() (*fileIDs, error)
}

var _ Batch = (*File)(nil)

// FromFile reads a whole file, and settles how its dates and numbers are spelled. It fails if
// the headers or the spellings leave any doubt; a bad cell or line only marks its own row.
func FromFile(ctx context.Context, iface *model.Interface, name string, in io.Reader, o FileOptions) (*File, error) {
	r, err := o.parse()
	if err != nil {
		return nil, err
	}
	m := newMatcher(iface, r)
	reader, err := tabular.Open(name, in, r.readOptions(m.known()))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if _, err := m.match(reader.Header()); err != nil {
		return nil, &tabular.Error{File: name, Err: err}
	}
	f := newFile(m, reader.Traits(), "line")
	if err := f.take(ctx, reader.Next); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	if err := f.settle(); err != nil {
		return nil, errors.Join(&tabular.Error{File: name, Err: err}, f.Close())
	}
	if err := f.refuseTotals(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// FromRows takes rows from a program, with a value for each of fields. Text stays exactly as
// it is, and other values are read in the zero value.Format. The rows may be reused.
func FromRows(ctx context.Context, iface *model.Interface, fields []*model.Field, rows iter.Seq2[value.Row, error]) (*File, error) {
	m := newMatcher(iface, rules{})
	if _, err := m.match(model.FieldNames(fields)); err != nil {
		return nil, err
	}
	f := newFile(m, tabular.Traits{Exact: true}, "row")
	for _, c := range f.columns {
		c.sniffer = nil
	}
	t := f.newTaker()
	for row, err := range rows {
		line := tabular.Record{Line: f.Len() + 1, Cells: row}
		if len(row) != len(fields) {
			line.Problem = fmt.Sprintf("the row has %d values for %d columns", len(row), len(fields))
		}
		if err == nil {
			err = t.add(ctx, line)
		}
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
	}
	return f, t.finish()
}

func newFile(m *matcher, traits tabular.Traits, unit string) *File {
	f := &File{
		iface: m.iface, rules: m.rules, header: m.header, traits: traits, unit: unit,
		id: m.column(m.id), mergeID: m.column(m.mergeID), spool: spool.New(spoolMemory),
	}
	f.ids = sync.OnceValues(f.checkIDs)
	for _, match := range m.matches {
		f.own = append(f.own, match.Ignored && m.isOwn(match.Header))
	}
	for _, c := range m.columns {
		c.nulls, c.format = m.rules.Null, m.rules.format
		c.keepSpaces, c.keepEmpty = m.rules.KeepSpaces || traits.Exact, adopted(c.field)
		c.sniffer, c.plain = value.NewSniffer(c.field.Type, c.format), c.texts == nil && c.spellsPlainly()
		c.bareText = c.field.Type.Kind == value.KindText && c.nulls == nil && c.replacements == nil
		if c != f.id && c != f.mergeID {
			f.columns, f.fields = append(f.columns, c), append(f.fields, c.field)
		}
	}
	return f
}

func (f *File) separator() string { return cmp.Or(f.traits.Separator, ",") }

// Fields lists the fields that the file's headers and the options fill.
func (f *File) Fields() []*model.Field { return f.fields }

// Len is the number of rows.
func (f *File) Len() int { return len(f.refs) }

// Size is about the number of bytes in the rows.
func (f *File) Size() int64 { return f.spool.Size() }

// Fingerprint covers the cells and the options that shape them.
func (f *File) Fingerprint() string { return f.fingerprint }

// Label names the line on which a row starts.
func (f *File) Label(position int32) string { return fmt.Sprintf("%s %d", f.unit, f.lines[position]) }

// SetNumber gives the number of the batch in which Record stages rows.
func (f *File) SetNumber(n int64) { f.number = n }

// Close removes the temporary file, if the rows needed one.
func (f *File) Close() error { return f.spool.Close() }

// Read shapes and checks the rows at these positions.
func (f *File) Read(positions []int32, arena *value.Arena) ([]Row, error) {
	return f.read(positions, arena, false)
}

func (f *File) read(positions []int32, arena *value.Arena, untrimmed bool) ([]Row, error) {
	rows, values := value.Make[Row](arena, len(positions)), arena.NewSlab(len(positions), len(f.columns))
	r, reader := newRecord(len(f.header)), f.spool.Reader()
	for i, position := range positions {
		if err := reader.Read(f.refs[position], value.Row(r)); err != nil {
			return nil, err
		}
		rows[i] = Row{Position: position, Values: values.Row()}
		f.shape(r, &rows[i], untrimmed)
	}
	return rows, nil
}

func (f *File) shape(r record, row *Row, untrimmed bool) {
	broken := r[problemAt] != value.Null
	for i, c := range f.columns {
		if c.plain && !broken {
			row.Values[i] = r.cell(c.cells[0])
			continue
		}
		v, text, err := c.read(r)
		if row.Values[i] = v; err != nil {
			row.Invalid = append(row.Invalid, invalidCell(c.field, text, err.Error()))
		} else if untrimmed && c.texts == nil && c.field.Type.Kind == value.KindText && v == c.trim(r.cell(c.cells[0])) {
			row.Values[i] = r.cell(c.cells[0])
		}
	}
	row.ID, row.MergeID = readID(f.id, r), readID(f.mergeID, r)
	if broken {
		row.Invalid = []Invalid{invalidLine(r.line(f.separator()), "cannot be loaded: "+string(r[problemAt]))}
	}
}

func readID(c *column, r record) value.Value {
	if c == nil {
		return value.Null
	}
	return value.Value(c.text(r).String())
}

// RecordsAll reports whether every row is staged.
func (f *File) RecordsAll() bool { return f.rules.KeepRows }

// Record stages the rows that need attention, or all of them with KeepRows.
func (f *File) Record(ctx context.Context, tx store.Tx, positions []int32, outcomes []job.Outcome) error {
	if !f.rules.KeepRows {
		positions, outcomes = needingAttention(positions, outcomes)
	}
	if len(positions) == 0 {
		return nil
	}
	ids, err := f.ids()
	if err != nil {
		return err
	}
	rows, err := f.Read(positions, nil)
	if err != nil {
		return err
	}
	ids.assign(rows, 0)
	return stage(ctx, tx, f.iface, f.fields, f.number, rows, outcomes)
}

func needingAttention(all []int32, outcomes []job.Outcome) (positions []int32, kept []job.Outcome) {
	for i := range outcomes {
		if outcomes[i].Status.NeedsAttention() {
			positions, kept = append(positions, all[i]), append(kept, outcomes[i])
		}
	}
	return positions, kept
}
