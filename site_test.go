package eim_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"eim"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

// site is a database with the CRM model, and a connection of its own to look at the tables.
type site struct {
	*eim.DB
	direct store.DB
}

func newSite(t *testing.T, location string) *site {
	t.Helper()
	_, err := eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{})
	must(t, err)
	s := &site{}
	s.DB, err = eim.Open(t.Context(), location, eim.Options{})
	must(t, err)
	t.Cleanup(func() { s.Close() })
	s.direct, err = connect.Open(t.Context(), location, connect.Options{})
	must(t, err)
	t.Cleanup(func() { s.direct.Close() })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) do(t *testing.T, r eim.Request) *eim.Report {
	t.Helper()
	report, err := s.Do(t.Context(), eim.TaskOptions{}, r)
	must(t, err)
	return report
}

func source(csv string) eim.Source {
	return eim.Source{File: "rows.csv", Reader: strings.NewReader(csv)}
}

func (s *site) importRows(t *testing.T, iface *model.Interface, csv string) *eim.Report {
	t.Helper()
	return s.do(t, eim.ImportRequest{Table: iface.Name, Source: source(csv)})
}

// exportRows returns no text if there are no records.
func (s *site) exportRows(t *testing.T, iface *model.Interface) string {
	t.Helper()
	var file bytes.Buffer
	report, err := s.Export(t.Context(), eim.ExportRequest{Table: iface.Name, Output: "rows.csv", Writer: &file}, nil)
	must(t, err)
	if report.Rows == 0 {
		return ""
	}
	return file.String()
}

// undoTo undoes a task, if it changed anything, and expects the tables to be as they were.
func (s *site) undoTo(t *testing.T, done *eim.Report, want tables) *eim.Report {
	t.Helper()
	var undone *eim.Report
	if len(done.Changes) > 0 {
		undone = s.do(t, eim.UndoRequest{Task: done.Task})
	}
	expectSame(t, "after the undo of "+done.Command, s.tables(t).exact(), want.exact())
	return undone
}

func (s *site) expectSound(t *testing.T) {
	t.Helper()
	verified, err := s.Verify(t.Context())
	must(t, err)
	if len(verified.Findings) > 0 {
		t.Fatalf("verify found %+v", verified.Findings)
	}
}

// tables holds every base row, whole, in the order of the ids.
type tables map[*model.Table][]value.Row

func (s *site) tables(t *testing.T) tables {
	t.Helper()
	all := tables{}
	must(t, store.In(t.Context(), s.direct, store.Snapshot, func(tx store.Tx) error {
		for _, table := range s.Model().Tables {
			err := tx.Select(t.Context(), store.Select{Table: table, Columns: table.Columns, OrderBy: table.ID}, func(row value.Row) error {
				all[table] = append(all[table], slices.Clone(row))
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	}))
	return all
}

// byID returns nil when there is no such row.
func (all tables) byID(t *model.Table, id value.Value) value.Row {
	if at := slices.IndexFunc(all[t], func(row value.Row) bool { return row[t.ID[0].Index] == id }); at >= 0 {
		return all[t][at]
	}
	return nil
}

// exact spells each row as it is stored.
func (all tables) exact() []string {
	return all.lines(func(_ *model.Column, v value.Value) string { return string(v) })
}

// data spells each row without what differs between databases: ids become user keys, and the
// other system columns go.
func (all tables) data() []string {
	var spell func(c *model.Column, v value.Value) string
	spell = func(c *model.Column, v value.Value) string {
		if c.Reference == nil || v == value.Null {
			if c.System && c != c.Table.System.Conflict {
				return ""
			}
			return string(c.Type.Normal(v))
		}
		target := c.Reference.Target
		row, parts := all.byID(target, v), []string{}
		for _, part := range append(slices.Clone(target.Key), target.System.Conflict) {
			parts = append(parts, spell(part, row[part.Index]))
		}
		return fmt.Sprint(parts)
	}
	return all.lines(spell)
}

func (all tables) lines(spell func(*model.Column, value.Value) string) (lines []string) {
	for t, rows := range all {
		for _, row := range rows {
			line := t.Name
			for _, c := range t.Columns {
				if text := spell(c, row[c.Index]); text != "" {
					line += fmt.Sprintf(" %s=%s", c.Name, text)
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func expectSame(t *testing.T, when string, got, want []string) {
	t.Helper()
	surplus := map[string]int{}
	for _, line := range got {
		surplus[line]++
	}
	for _, line := range want {
		surplus[line]--
	}
	var differences []string
	for _, line := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[line] != 0 {
			differences = append(differences, fmt.Sprintf("%+d %s", surplus[line], line))
		}
	}
	if len(differences) > 0 {
		t.Fatalf("%s, the tables differ:\n%s", when, strings.Join(differences[:min(len(differences), 10)], "\n"))
	}
}

// expectAll expects a task to have rows, and all of them to have one status.
func expectAll(t *testing.T, r *eim.Report, status eim.Status) {
	t.Helper()
	if r.Rows == 0 || r.Statuses[status] != r.Rows {
		t.Fatalf("%s: want all %s, got %v: %+v %+v", r.Command, status, r.Statuses, r.Steps[0].Causes, r.Changes)
	}
}
