package batch

import (
	"strings"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// Every outcome fills the first statusColumns of outcomeColumns; the T_ columns follow.
const (
	statusColumns  = 3
	marksAt        = statusColumns + 3
	columnsPerMark = 4
)

// outcomeColumns lists the columns of an interface table that say what happened to a row.
func outcomeColumns(iface *model.Interface) []*model.Column {
	s := &iface.Staging
	columns := []*model.Column{s.Status, s.StatusNum, s.Message, s.DeletedID, s.MergedID, s.ExportedID}
	for _, m := range iface.Mappings() {
		columns = append(columns, m.Marks.RowID, m.Marks.Exists, m.Marks.Unique, m.Marks.Status)
	}
	return columns
}

// spellOutcome fills an empty row that has a place for each of outcomeColumns.
func spellOutcome(o *job.Outcome, row value.Row) {
	row[0], row[2] = value.Value(o.Status), storable(o.Message())
	if o.Status != job.ForImport {
		row[1] = value.Int(o.Pass())
	}
	switch o.Status {
	case job.Deleted, job.Merged:
		row[3], row[4] = o.ID, o.SurvivorID
	case job.Exported:
		row[5] = o.ID
	}
	for i, mark := range o.Marks {
		if mark.Named {
			cells := row[marksAt+i*columnsPerMark:]
			cells[0], cells[1], cells[2], cells[3] = mark.ID, value.Flag(mark.Existed), value.Flag(!mark.Repeated), value.Int(int(mark.Pass))
		}
	}
}

// storable replaces the bytes that PostgreSQL refuses in text.
func storable(text string) value.Value {
	return value.Value(strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd"))
}

// markFilled sets filled for each column in which row has a value.
func markFilled(filled []bool, row value.Row) {
	for i, v := range row {
		if v != value.Null {
			filled[i] = true
		}
	}
}

// keep moves the wanted items to the front, and returns them.
func keep[S ~[]E, E any](items S, wanted []bool) S {
	n := 0
	for i, item := range items {
		if wanted[i] {
			items[n] = item
			n++
		}
	}
	return items[:n]
}

// narrow drops the columns that are not wanted, so that a write spends nothing on them.
func narrow(columns []*model.Column, rows []value.Row, wanted []bool) []*model.Column {
	for i := range rows {
		rows[i] = keep(rows[i], wanted)
	}
	return keep(columns, wanted)
}
