package batch

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"eim/internal/job"
	"eim/internal/tabular"
	"eim/internal/value"
)

// Outcomes gives what happened to the row at a position. It is asked in ascending order.
type Outcomes func(position int32) (job.Outcome, error)

// WriteRejects writes the rows that need attention as they were typed, with line, status and
// reason, and returns how many there are. Once corrected, they import with the same options.
func (f *File) WriteRejects(name string, out io.Writer, outcomes Outcomes) (int, error) {
	return f.report(name, out, outcomes, false)
}

// WriteResults is WriteRejects for every row, and adds the id of each row's record.
func (f *File) WriteResults(name string, out io.Writer, outcomes Outcomes) (int, error) {
	return f.report(name, out, outcomes, true)
}

func (f *File) report(name string, out io.Writer, outcomes Outcomes, results bool) (count int, err error) {
	columns, wanted := f.reportColumns(results)
	w, err := tabular.NewWriter(name, out, columns, f.writeOptions(name))
	if err != nil {
		return 0, err
	}
	r := newRecord(len(f.header))
	var row value.Row
	for position := range int32(f.Len()) {
		o, err := outcomes(position)
		if err != nil {
			return count, err
		}
		if !results && !o.Status.NeedsAttention() {
			continue
		}
		if err := f.spool.Read(f.refs[position], value.Row(r)); err != nil {
			return count, err
		}
		f.respell(r)
		row = append(append(row[:0], r.cells()...), r[extraAt], o.ID,
			value.Int(int64(f.lines[position])), value.Value(o.Status), storable(o.Message()), f.spellings)
		if err := w.Write(keep(row, wanted)); err != nil {
			return count, err
		}
		count++
	}
	return count, w.Close()
}

// reportColumns lists the columns to write, and marks them among all that a report can have.
func (f *File) reportColumns(results bool) (columns []tabular.Column, wanted []bool) {
	add := func(name string, want bool) {
		if wanted = append(wanted, want); want {
			columns = append(columns, tabular.Column{Name: name})
		}
	}
	for i, name := range f.header {
		add(name, !f.own[i])
	}
	id := f.iface.Staging.RowID.Name
	if headerAt(f.header, id) >= 0 || f.id != nil || f.iface.Field(id) != nil {
		id = baseIDHeader
	}
	add(extraHeader, f.hasExtra)
	add(id, results)
	add(lineHeader, true)
	add(f.iface.Staging.Status.Name, true)
	add(f.iface.Staging.Message.Name, true)
	add(spellingHeader, f.spellings != value.Null)
	return columns, wanted
}

// writeOptions suit the options with which the input was read, so that those read a report too.
func (f *File) writeOptions(name string) tabular.WriteOptions {
	o := tabular.WriteOptions{
		Format: cmp.Or(tabular.FormatOf(name), f.rules.fileFormat), Sheet: f.rules.Sheet, Raw: f.rules.Raw, BOM: f.rules.Encoding != "",
	}
	if f.rules.Delimiter != "" || !slices.Contains(strings.Split(strings.ToLower(name), "."), "tsv") {
		o.Delimiter = f.traits.Separator
	}
	return o
}

// respell gives typed numbers, which a report holds as text, the decimal mark of their column.
func (f *File) respell(r record) {
	for _, c := range f.columns {
		if !c.spellsPlainly() && c.isTyped(r, c.text(r)) {
			r.cells()[c.cells[0]] = value.Value(strings.Replace(string(r.cell(c.cells[0])), ".", ",", 1))
		}
	}
}
