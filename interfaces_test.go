package eim_test

import (
	"slices"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// TestEveryInterfaceTable takes generated rows through import, reimport, export, delete and undo.
func TestEveryInterfaceTable(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		t.Parallel()
		s := newSite(t, location)
		g := newGenerator(s.Model(), 1)
		// A first load of them all gives every reference something to name.
		for _, iface := range s.Model().Interfaces {
			g.tables = s.tables(t)
			expectAll(t, s.importRows(t, iface, csvOf(fullRows(g, iface))), job.Imported)
		}
		s.expectSound(t)
		g.tables = s.tables(t)
		for _, iface := range s.Model().Interfaces {
			t.Run(iface.Name, func(t *testing.T) { roundTrip(t, s, g, iface) })
			g.tables = s.tables(t)
		}
	})
}

func fullRows(g *generator, iface *model.Interface) []cells {
	rows, existing := []cells{{}, {}}, g.records(iface)
	slices.Sort(existing)
	for i := range rows {
		if iface.KeyOnly || iface.UpdateOnly {
			rows[i] = g.naming(iface, existing[len(existing)-1-i])
		}
		rows[i] = g.withChildren(iface, g.record(iface, rows[i]))
	}
	return rows
}

func roundTrip(t *testing.T, s *site, g *generator, iface *model.Interface) {
	rows := fullRows(g, iface)
	file := csvOf(rows)
	imported := s.importRows(t, iface, file)
	expectAll(t, imported, job.Imported)
	loaded := s.tables(t)
	for _, m := range iface.Mappings() {
		for _, v := range m.Values {
			if a := m.Table.Attachment; a != nil && v.Column == a.Digest {
				continue // The generated attachments are links, which have none.
			}
			given := rows[0][v.Field.Name]
			stored := func(row value.Row) bool { return v.Column.Type.Equal(row[v.Column.Index], value.Value(given)) }
			if (m.Owner != nil || !iface.KeyOnly && !iface.UpdateOnly) && (given == "" || !slices.ContainsFunc(loaded[m.Table], stored)) {
				t.Errorf("%s %q did not reach %s", v.Field.Name, given, v.Column)
			}
		}
	}

	expectAll(t, s.importRows(t, iface, file), job.DupRecordExists)
	expectAll(t, s.importRows(t, iface, s.exportRows(t, iface)), job.DupRecordExists)

	deleted := s.do(t, eim.DeleteRequest{Table: iface.Name, Source: source(file)})
	expectAll(t, deleted, job.Deleted)
	if again := s.do(t, eim.DeleteRequest{Table: iface.Name, Source: source(file)}); len(deleted.Changes) == 0 || len(again.Changes) > 0 {
		t.Fatalf("the delete changed %v, and a second one %v", deleted.Changes, again.Changes)
	}
	s.undoTo(t, deleted, loaded)
	undone := s.undoTo(t, imported, g.tables)
	s.undoTo(t, undone, loaded)
}
