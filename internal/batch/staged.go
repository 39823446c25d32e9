package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/value"
)

// Staged is a Batch whose rows are in an interface table.
type Staged struct {
	iface  *model.Interface
	number int64
	fields []*model.Field
	// columns has an entry for each of the interface table's fields.
	columns []*column
	// sources says, by Staging.Source, which of those fields a loaded row's file had.
	sources map[value.Value][]bool

	spool       *spool.Spool
	refs        []spool.Ref
	fingerprint xxh3.Uint128

	mu sync.Mutex
	// written marks the columns that Record must set: those that may hold an earlier outcome.
	written []bool
}

var _ Batch = (*Staged)(nil)

// A staged row is spooled as these columns, then its fields, then whether it is filtered.
const (
	idAt = iota
	mergeIDAt
	rawAt
	sourceAt
	fieldsAt
)

// FromTable reads one batch of the process's interface table, whatever its rows' statuses.
func FromTable(ctx context.Context, tx store.Tx, p *job.Process, number int64) (*Staged, error) {
	s := &Staged{iface: p.Interface, number: number, sources: map[value.Value][]bool{}, spool: spool.New(spoolMemory)}
	for i, f := range s.iface.Fields {
		s.columns = append(s.columns, &column{field: f, cells: []int{i}, keepSpaces: p.KeepSpaces, plain: true})
	}
	if err := s.take(ctx, tx, p); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Staged) take(ctx context.Context, tx store.Tx, p *job.Process) error {
	type entry struct {
		id  string
		ref spool.Ref
	}
	var entries []entry
	used, stale, bySQL := make([]bool, len(s.columns)), false, false
	err := tx.Select(ctx, s.query(tx.Dialect(), p), func(row value.Row) error {
		row, stale = row[:len(row)-1], stale || row[len(row)-1] == "1"
		s.observe(row, used)
		bySQL = bySQL || row[sourceAt].String() == ""

		ref, err := s.spool.Append(row)
		if err != nil {
			return err
		}
		entries = append(entries, entry{strings.Clone(row[idAt].String()), ref})

		// A sum does not depend on the order in which the database sends the rows.
		data := s.spool.Last()
		digest := xxh3.Hash128(data[:len(data)-value.RowSize(row[len(row)-1:])])
		s.fingerprint.Hi, s.fingerprint.Lo = s.fingerprint.Hi+digest.Hi, s.fingerprint.Lo+digest.Lo
		return nil
	})
	if err != nil {
		return err
	}
	if err := sourceFields(ctx, tx, s.iface, s.sources); err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
	s.refs = make([]spool.Ref, len(entries))
	for i, e := range entries {
		s.refs[i] = e.ref
	}
	for i, f := range s.iface.Fields {
		if used[i] || p.WriteNulls && (bySQL || s.anySourceHad(i)) {
			s.fields = append(s.fields, f)
		}
	}
	s.written = slices.Repeat([]bool{stale}, len(s.recorded()))
	for i := range len(s.iface.Staging.Table.ID) + statusColumns {
		s.written[i] = true
	}
	return nil
}

// query also asks whether a row is filtered, and whether it has T_ columns from an earlier run.
func (s *Staged) query(d store.Dialect, p *job.Process) store.Select {
	staging := &s.iface.Staging
	q := store.Select{
		Table: staging.Table, Where: inBatch(d, s.iface, s.number), Borrowed: true,
		Columns: []*model.Column{staging.RowID, staging.MergeID, staging.Raw, staging.Source},
	}
	for _, f := range s.iface.Fields {
		q.Columns = append(q.Columns, f.Staged)
	}
	filter := "TRUE"
	if p.Filter != nil {
		filter = p.Filter.Render(d, func(c *model.Column) string { return filterColumn(d, p, c) })
	}
	var marked []string
	for _, c := range outcomeColumns(s.iface)[statusColumns:] {
		marked = append(marked, d.Column(c)+" IS NOT NULL")
	}
	q.Computed = []string{
		"CASE WHEN (" + filter + ") THEN 0 ELSE 1 END",
		"CASE WHEN " + strings.Join(marked, " OR ") + " THEN 1 ELSE 0 END",
	}
	return q
}

// filterColumn is a column as FILTER QUERY sees it: with its fixed or default value.
func filterColumn(d store.Dialect, p *job.Process, c *model.Column) string {
	name := d.Table(c.Table) + "." + d.Column(c)
	at := slices.IndexFunc(p.Interface.Fields, func(f *model.Field) bool { return f.Staged == c })
	if at < 0 {
		return name
	}
	if fixed, ok := p.Fixed[p.Interface.Fields[at]]; ok {
		return d.Literal(fixed, c.Type)
	}
	if c.Type.Kind == value.KindText || c.Type.Kind == value.KindFlag {
		name = "NULLIF(" + name + ", '')"
	}
	if fallback, ok := p.Defaults[p.Interface.Fields[at]]; ok {
		return "COALESCE(" + name + ", " + d.Literal(fallback, c.Type) + ")"
	}
	return name
}

// observe notes the row's source, the fields that it uses, and those that need cleaning.
func (s *Staged) observe(row value.Row, used []bool) {
	if _, ok := s.sources[row[sourceAt]]; !ok && row[sourceAt].String() != "" {
		s.sources[value.Value(strings.Clone(string(row[sourceAt])))] = nil
	}
	raw := decodeRaw(row[rawAt])
	for i, c := range s.columns {
		cell := row[fieldsAt+i]
		if cell == value.Null {
			used[i] = used[i] || raw != nil && raw[c.field.Name] != ""
			continue
		}
		if used[i] = true; c.plain {
			v, err := c.field.Type.Parse(c.clean(cell), value.Format{})
			c.plain = err == nil && v == cell
		}
	}
}

func (s *Staged) anySourceHad(field int) bool {
	for _, had := range s.sources {
		if had[field] {
			return true
		}
	}
	return false
}

// Fields lists the fields that some row fills or, under NET CHANGE = FALSE, may empty.
func (s *Staged) Fields() []*model.Field { return s.fields }

// Len is the number of rows.
func (s *Staged) Len() int { return len(s.refs) }

// Size is about the number of bytes in the rows.
func (s *Staged) Size() int64 { return s.spool.Size() }

// Fingerprint covers the rows' ids and data, but not what a run wrote about them.
func (s *Staged) Fingerprint() string { return fmt.Sprintf("%x", s.fingerprint.Bytes()) }

// Label names a row by its ROW_ID.
func (s *Staged) Label(position int32) string {
	id := value.Row{"?"}
	_ = s.spool.Read(s.refs[position], id) // A message is still of use without the id.
	return "ROW_ID " + id[0].String()
}

// Close removes the temporary file, if the rows needed one.
func (s *Staged) Close() error { return s.spool.Close() }

// Read checks the rows at these positions.
func (s *Staged) Read(positions []int32, arena *value.Arena) ([]Row, error) {
	rows, values := value.Make[Row](arena, len(positions)), arena.NewSlab(len(positions), len(s.fields))
	stored, reader := make(value.Row, fieldsAt+len(s.columns)+1), s.spool.Reader()
	for i, position := range positions {
		if err := reader.Read(s.refs[position], stored); err != nil {
			return nil, err
		}
		rows[i] = Row{
			Position: position, ID: stored[idAt], MergeID: value.Value(stored[mergeIDAt].String()),
			Values: values.Row(), Filtered: stored[len(stored)-1] == "1",
		}
		s.check(stored, &rows[i])
		if raw := decodeRaw(stored[rawAt]); raw != nil {
			s.checkRaw(raw, stored, &rows[i])
		}
	}
	return rows, nil
}

func (s *Staged) check(stored value.Row, row *Row) {
	had, loaded := s.sources[stored[sourceAt]]
	for i, f := range s.fields {
		cell, c := stored[fieldsAt+f.Index], s.columns[f.Index]
		var err error
		switch {
		case cell == value.Null && loaded && !had[f.Index]:
			row.Values[i] = value.Unset
		case c.plain:
			row.Values[i] = cell
		case cell == value.Empty && loaded && adopted(f):
			row.Values[i], err = f.Type.Parse(cell, value.Format{})
		default:
			row.Values[i], err = f.Type.Parse(c.clean(cell), value.Format{})
		}
		if err != nil {
			row.Invalid = append(row.Invalid, invalidCell(f, cell, err.Error()))
		}
	}
}

// checkRaw fails a row for the values that did not fit when it was staged, unless their
// columns have been filled since.
func (s *Staged) checkRaw(raw rawValues, stored value.Row, row *Row) {
	if line, ok := raw[wholeLine]; ok {
		cause := "was not a sound line when it was staged; correct the row's columns and set " + s.iface.Staging.Raw.Name + " to NULL"
		row.Invalid = append(row.Invalid, invalidLine(line, cause))
	}
	for i, f := range s.fields {
		text := value.Value(raw[f.Name])
		if text == value.Null || stored[fieldsAt+f.Index] != value.Null {
			continue
		}
		cause := "could not be read when it was staged; put the value in its column"
		if _, err := f.Type.Parse(text, value.Format{}); err != nil {
			cause = err.Error()
		}
		row.Values[i], row.Invalid = value.Null, append(row.Invalid, invalidCell(f, text, cause))
	}
}

func (s *Staged) recorded() []*model.Column {
	return slices.Concat(s.iface.Staging.Table.ID, outcomeColumns(s.iface))
}

// RecordsAll is true: every row is in the interface table.
func (s *Staged) RecordsAll() bool { return true }

// Record sets the rows' statuses, messages and T_ columns in one update.
func (s *Staged) Record(ctx context.Context, tx store.Tx, positions []int32, outcomes []job.Outcome) error {
	if len(positions) == 0 {
		return nil
	}
	columns, batch, reader := s.recorded(), value.Int(s.number), s.spool.Reader()
	rows, wanted := value.Rows(len(positions), len(columns)), make([]bool, len(columns))
	for i, position := range positions {
		rows[i][0] = batch
		if err := reader.Read(s.refs[position], rows[i][1:2]); err != nil {
			return err
		}
		spellOutcome(&outcomes[i], rows[i][2:])
		markFilled(wanted, rows[i])
	}
	s.mu.Lock()
	for i := range wanted {
		wanted[i] = wanted[i] || s.written[i]
		s.written[i] = wanted[i]
	}
	s.mu.Unlock()
	return tx.Update(ctx, store.Update{Columns: narrow(columns, rows, wanted), Rows: rows})
}
