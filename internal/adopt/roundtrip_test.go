package adopt_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/job"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

var schemas = flag.Uint64("schemas", 8, "the number of random schemas to try")

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// Each schema starts in one kind of database, and is copied to the other.
func TestRandomSchemasRoundTrip(t *testing.T) {
	for seed := range *schemas {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			d, locations := generate(seed), []string{dbtest.SQLite(t), dbtest.Postgres(t)}
			source, target := newSite(t, d, locations[seed%2]), newSite(t, d, locations[1-seed%2])
			source.exec(d.rows(source.store.Dialect()))
			source.holdsTheGraph()
			source.adopt()
			target.adopt()

			source.exportsImportAsNoChange([]string{"jsonl", "parquet"}[seed/2%2])
			empty := target.dump()
			copied := target.succeeded(eim.Copy(t.Context(), eim.CopyRequest{From: source.location, To: target.location}, eim.TaskOptions{}))
			target.holdsTheGraph()
			target.exportsImportAsNoChange("jsonl")
			target.undo(copied, empty)

			source.deletesAndMergesUndo()
		})
	}
}

// site is a database that holds a design.
type site struct {
	*testing.T
	design   design
	location string
	store    store.DB
	db       *eim.DB
}

func newSite(t *testing.T, d design, location string) *site {
	s := &site{T: t, design: d, location: location}
	var err error
	s.store, err = connect.Open(t.Context(), location, connect.Options{Create: true})
	s.ok(err)
	t.Cleanup(func() { s.store.Close() })
	s.exec(d.statements(s.store.Dialect().Product()))
	return s
}

func (s *site) ok(err error) {
	if s.Helper(); err != nil {
		product := store.SQLite
		if s.store != nil {
			product = s.store.Dialect().Product()
		}
		s.Fatalf("%v\nin:\n%s", err, strings.Join(s.design.statements(product), ";\n"))
	}
}

func (s *site) same(what string, want, got []value.Row) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.ok(fmt.Errorf("%s (-want +got):\n%s", what, diff))
	}
}

func (s *site) exec(statements []string) {
	s.ok(store.In(s.Context(), s.store, store.Write, func(tx store.Tx) error {
		for _, sql := range statements {
			if _, err := tx.Exec(s.Context(), sql); err != nil {
				return fmt.Errorf("%s: %w", sql, err)
			}
		}
		return nil
	}))
}

func (s *site) query(sql string) (rows []value.Row) {
	s.ok(store.In(s.Context(), s.store, store.Snapshot, func(tx store.Tx) error {
		_, err := tx.Query(s.Context(), store.Query{SQL: sql}, func(row value.Row) error {
			rows = append(rows, slices.Clone(row))
			return nil
		})
		return err
	}))
	slices.SortFunc(rows, slices.Compare)
	return rows
}

func (s *site) dump() (rows []value.Row) {
	for _, t := range s.design {
		rows = append(rows, s.query("SELECT * FROM "+quote(t.name))...)
	}
	return rows
}

func (s *site) holdsTheGraph() {
	s.Helper()
	for _, t := range s.design {
		want, got := t.graph(), s.query(t.graphQuery())
		slices.SortFunc(want, slices.Compare)
		for _, row := range slices.Concat(want, got) {
			for i, c := range t.values {
				row[1+i] = value.Type{Kind: c.kind}.Normal(row[1+i])
			}
		}
		s.same(t.name+" differs from the design", want, got)
	}
}

func (s *site) adopt() {
	file := filepath.Join(s.TempDir(), "model.yaml")
	report, err := eim.Adopt(s.Context(), s.location, eim.Options{}, eim.AdoptRequest{Output: file})
	if s.ok(err); len(report.Skipped) > 0 {
		s.ok(fmt.Errorf("left out: %v", report.Skipped))
	}
	_, err = eim.Init(s.Context(), s.location, eim.Options{}, eim.InitRequest{Model: []string{file}})
	s.ok(err)
	s.db, err = eim.Open(s.Context(), s.location, eim.Options{})
	s.ok(err)
	s.Cleanup(func() { s.db.Close() })
}

func (s *site) succeeded(report *eim.Report, err error) *eim.Report {
	s.Helper()
	if s.ok(err); report.Attention() > 0 {
		for _, step := range report.Steps {
			s.Logf("%+v", step.Causes)
		}
		s.ok(fmt.Errorf("%s gave %v", report.Command, report.Statuses))
	}
	return report
}

func (s *site) exportsImportAsNoChange(format string) {
	s.Helper()
	for _, t := range s.design {
		file := filepath.Join(s.TempDir(), "rows."+format)
		_, err := s.db.Export(s.Context(), eim.ExportRequest{Table: t.name, Output: file}, nil)
		s.ok(err)
		r := eim.ImportRequest{Table: t.name, Source: eim.Source{File: file}, ImportOptions: eim.ImportOptions{WriteNulls: true}}
		if report := s.succeeded(s.db.Import(s.Context(), r, eim.TaskOptions{})); report.Statuses[job.DupRecordExists] != t.records {
			s.ok(fmt.Errorf("the %d records of %s came back from %s as %v", t.records, t.name, format, report.Statuses))
		}
	}
}

// deletesAndMergesUndo deletes the first record of each table, and merges it into the second.
func (s *site) deletesAndMergesUndo() {
	s.Helper()
	before := s.dump()
	for _, t := range s.design {
		first := fmt.Sprintf("name = '%s'", t.nameOf(0))
		gone := func(task *eim.Report) {
			s.same(task.Command+" left the record", nil, s.query("SELECT name FROM "+quote(t.name)+" WHERE "+first))
			s.undo(task, before)
		}
		r := eim.DeleteRequest{Table: t.name, DeleteOptions: eim.DeleteOptions{Where: first, Cascade: true}}
		gone(s.succeeded(s.db.Delete(s.Context(), r, eim.TaskOptions{})))
		if t.records > 1 {
			groups := fmt.Sprintf("ROW_ID,IF_ROW_MERGE_ID,name\n1,2,%s\n2,,%s\n", t.nameOf(0), t.nameOf(1))
			gone(s.succeeded(s.db.Merge(s.Context(), eim.MergeRequest{
				Table: t.name, Source: eim.Source{File: "groups.csv", Reader: strings.NewReader(groups)}, MergeOptions: eim.MergeOptions{Key: []string{"name"}},
			}, eim.TaskOptions{})))
		}
	}
}

func (s *site) undo(task *eim.Report, before []value.Row) {
	s.Helper()
	s.succeeded(s.db.Undo(s.Context(), eim.UndoRequest{Task: task.Task}, eim.TaskOptions{}))
	s.same("the undo of "+task.Command+" left other rows", before, s.dump())
}
