package batch

import (
	"context"
	"io"
	"slices"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/value"
)

// ReadOptions choose staged rows, and the form in which they are written.
type ReadOptions struct {
	Batches  []int64
	Statuses Statuses
	Output   tabular.WriteOptions
}

// ReadSummary counts the rows that ReadStaged wrote.
type ReadSummary struct {
	Rows     int                `json:"rows"`
	Statuses map[job.Status]int `json:"statuses"`
}

// ReadStaged writes staged rows to a file that import and load take back: ROW_ID, batch,
// status and reason, then the values as typed, then the ids of their records. It leaves out the
// columns that are empty in all of the rows.
func ReadStaged(ctx context.Context, tx store.Tx, iface *model.Interface, name string, out io.Writer, o ReadOptions) (ReadSummary, error) {
	l := newListing(iface)
	defer l.spool.Close()
	for _, number := range o.Batches {
		q := store.Select{
			Table: iface.Staging.Table, Columns: l.stored, Where: o.Statuses.where(tx.Dialect(), iface, number),
			OrderBy: []*model.Column{iface.Staging.RowID},
		}
		if err := tx.Select(ctx, q, l.add); err != nil {
			return l.summary, err
		}
	}
	return l.summary, l.write(name, out, o.Output)
}

// listing holds staged rows until it is known which of their columns are used.
type listing struct {
	// stored ends with Staging.Raw, in whose place columns has extraHeader.
	stored  []*model.Column
	columns []tabular.Column
	used    []bool

	spool   *spool.Spool
	refs    []spool.Ref
	summary ReadSummary
}

const (
	listedStatusAt = 2
	// alwaysListed is the number of leading columns that are written even when empty.
	alwaysListed = 4
)

func newListing(iface *model.Interface) *listing {
	s := &iface.Staging
	l := &listing{spool: spool.New(spoolMemory), summary: ReadSummary{Statuses: map[job.Status]int{}}}
	add := func(columns ...*model.Column) {
		for _, c := range columns {
			l.stored, l.columns = append(l.stored, c), append(l.columns, tabular.Column{Name: c.Name, Type: c.Type})
		}
	}
	add(s.RowID, s.Batch, s.Status, s.Message, s.MergeID)
	for _, f := range iface.Fields {
		add(f.Staged)
	}
	add(s.DeletedID, s.MergedID, s.ExportedID)
	for _, m := range iface.Mappings() {
		add(m.Marks.RowID)
	}
	add(s.Raw)
	l.columns[len(l.columns)-1] = tabular.Column{Name: extraHeader}
	l.used = make([]bool, len(l.columns))
	copy(l.used, slices.Repeat([]bool{true}, alwaysListed))
	return l
}

func (l *listing) add(row value.Row) error {
	last := len(row) - 1
	raw := decodeRaw(row[last])
	row[last] = value.Value(raw[wholeLine])
	for i, c := range l.stored {
		if row[i] == value.Null && raw != nil {
			row[i] = value.Value(raw[c.Name])
		}
		row[i] = c.Type.Normal(row[i])
	}
	markFilled(l.used, row)
	l.summary.Rows++
	l.summary.Statuses[job.Status(row[listedStatusAt].String())]++
	ref, err := l.spool.Append(row)
	l.refs = append(l.refs, ref)
	return err
}

func (l *listing) write(name string, out io.Writer, o tabular.WriteOptions) error {
	w, err := tabular.NewWriter(name, out, keep(l.columns, l.used), o)
	if err != nil {
		return err
	}
	row := make(value.Row, len(l.used))
	for _, ref := range l.refs {
		if err := l.spool.Read(ref, row); err != nil {
			return err
		}
		if err := w.Write(keep(row, l.used)); err != nil {
			return err
		}
	}
	return w.Close()
}
