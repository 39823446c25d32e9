package model

import (
	"slices"

	"eim/internal/value"
)

var (
	anyText    = value.Type{Kind: value.KindText}
	anyInteger = value.Type{Kind: value.KindInteger}
	anyTime    = value.Type{Kind: value.KindTimestamp}
)

// startStaging makes the columns that every interface table has.
func (d *deriver) startStaging() {
	s := &d.Staging
	s.Batch, s.RowID = d.ownColumn("IF_ROW_BATCH_NUM", anyInteger), d.ownColumn(idColumn, anyText)
	s.Status, s.StatusNum = d.ownColumn("IF_ROW_STAT", anyText), d.ownColumn("IF_ROW_STAT_NUM", anyInteger)
	s.MergeID, s.Message = d.ownColumn("IF_ROW_MERGE_ID", anyText), d.ownColumn("IF_ROW_MESSAGE", anyText)
	s.Raw, s.Source = d.ownColumn("IF_ROW_RAW", anyText), d.ownColumn("IF_ROW_SOURCE", anyText)
	s.DeletedID = d.ownColumn("T_DELETED_ROW_ID", anyText)
	s.MergedID = d.ownColumn("T_MERGED_ROW_ID", anyText)
	s.ExportedID = d.ownColumn("T_EXPORTED_ROW_ID", anyText)
	s.Status.Required = true
	s.Table = NewTable(d.Name, 2, s.Batch, s.RowID, s.Status, s.StatusNum, s.MergeID, s.Message, s.Raw, s.Source,
		s.DeletedID, s.MergedID, s.ExportedID)
	s.Table.Description, s.Table.Staging = d.Description, true
}

func (d *deriver) ownColumn(name string, t value.Type) *Column {
	d.taken.add(name)
	return &Column{Name: name, Type: t}
}

func (d *deriver) newMarks(x word) MarkColumns {
	mark := func(kind string, t value.Type) *Column {
		name := shorten("T_" + snake(x.text) + "__" + kind)
		if d.taken.has(name) {
			x.fail("%s already has a column %s; give this table other `marks`", d.Name, name)
		}
		return d.ownColumn(name, t)
	}
	return MarkColumns{mark("RID", anyText), mark("EXS", anyText), mark("UNQ", anyText), mark("STA", anyInteger)}
}

// finishStaging adds the columns of the fields and of the destinations.
func (d *deriver) finishStaging() {
	t := d.Staging.Table
	// Load scripts written for Siebel fill these. Nothing reads them.
	for _, c := range []*Column{
		{Name: "CREATED", Type: anyTime}, {Name: "CREATED_BY", Type: anyText},
		{Name: "LAST_UPD", Type: anyTime}, {Name: "LAST_UPD_BY", Type: anyText}, {Name: "MODIFICATION_NUM", Type: anyInteger},
	} {
		if !d.taken.has(c.Name) {
			t.add(c)
		}
	}
	for _, f := range d.Fields {
		f.Staged = t.add(&Column{Name: stagedName(f.Name), Type: stagedType(f.Type)})
	}
	for _, m := range d.Mappings() {
		for _, c := range []*Column{m.Marks.RowID, m.Marks.Exists, m.Marks.Unique, m.Marks.Status} {
			t.add(c)
		}
	}
}

// stagedName keeps clear of PostgreSQL's system columns. Headers match whatever their underscores.
func stagedName(name string) string {
	if slices.Contains([]string{"CTID", "XMIN", "XMAX", "CMIN", "CMAX", "TABLEOID"}, name) {
		return name + "_"
	}
	return name
}

// stagedType drops a type's bounds, so that a bad value is staged as typed and fails alone.
func stagedType(t value.Type) value.Type {
	if slices.Contains([]value.Kind{value.KindFlag, value.KindUUID, value.KindJSON, value.KindOther}, t.Kind) {
		return anyText
	}
	return value.Type{Kind: t.Kind}
}
