package eim_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"eim"
	"eim/internal/dbtest"
)

// The steps after the export and the read change what those saw.
const interruptedPipeline = `steps:
  - load: {table: accounts, file: accounts.csv, batch: 1}
  - read: {output: staged.csv}
  - invoke: {file: import.ifb}
  - export: {table: accounts, output: backup.csv}
  - delete: {table: accounts, all: true}
  - import: {table: products, file: products.csv}
`

func TestAResumedPipelineKeepsTheFilesThatItWrote(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		db, folder := openInitialised(t, location), t.TempDir()
		for name, text := range map[string]string{
			"pipeline.yaml": interruptedPipeline,
			"accounts.csv":  "NAME\nAcme\nBolt\n",
			"products.csv":  "PROD_NAME\nPump\nValve\nHose\n",
			"import.ifb":    "[Siebel Interface Manager]\nPROCESS = A\n[A]\nTYPE = IMPORT\nTABLE = EIM_ACCOUNT\nBATCH = 1\n",
		} {
			must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		}
		request := eim.PipelineRequest{File: filepath.Join(folder, "pipeline.yaml")}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		atTheProducts := func(e eim.Event) {
			if e.Total == 3 {
				cancel()
			}
		}
		first, err := db.Pipeline(ctx, request, eim.TaskOptions{Events: atTheProducts})
		if !errors.Is(err, eim.ErrInterrupted) || first.Statuses["DELETED"] != 2 {
			t.Fatalf("got %+v and %v, want an interruption after the delete", first, err)
		}
		second, err := db.Pipeline(t.Context(), request, eim.TaskOptions{})
		if err != nil || second.Task != first.Task || second.Statuses["IMPORTED"] != 5 || second.NeedsAttention() {
			t.Fatalf("got %+v and %v, want the same task with all its rows", second, err)
		}
		for name, want := range map[string]string{"staged.csv": "FOR_IMPORT", "backup.csv": "Bolt"} {
			if text, err := os.ReadFile(filepath.Join(folder, name)); !strings.Contains(string(text), want) {
				t.Errorf("%s has %q (%v), want %s in it", name, text, err, want)
			}
		}
	})
}
