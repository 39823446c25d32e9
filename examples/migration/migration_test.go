package main

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/job"
	"eim/internal/sample"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func TestTheMigrationLoadsRepeatsAndIsUndone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		folder := t.TempDir()
		must(os.CopyFS(folder, os.DirFS(".")))
		must(generate(folder))
		_, err := eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{})
		must(err)
		db, err := eim.Open(t.Context(), location, eim.Options{})
		must(err)
		defer db.Close()

		migrate := func(o eim.TaskOptions, want eim.Status) *eim.Report {
			t.Helper()
			const rows = sample.Accounts + sample.Products + sample.Contacts + sample.Opportunities
			report, err := db.Pipeline(t.Context(), eim.PipelineRequest{File: filepath.Join(folder, "migration.yaml")}, o)
			must(err)
			got := maps.Clone(report.Statuses)
			if delete(got, job.Exported); !maps.Equal(got, map[eim.Status]int{want: rows}) || report.Statuses[job.Exported] == 0 {
				t.Fatalf("got %v, want %d %s and an export", report.Statuses, rows, want)
			}
			return report
		}
		migrate(eim.TaskOptions{DryRun: true}, job.Imported)
		first := migrate(eim.TaskOptions{}, job.Imported)
		migrate(eim.TaskOptions{}, job.DupRecordExists)
		_, err = db.Do(t.Context(), eim.TaskOptions{}, eim.UndoRequest{Task: first.Task})
		must(err)
		migrate(eim.TaskOptions{DryRun: true}, job.Imported)
	})
}
