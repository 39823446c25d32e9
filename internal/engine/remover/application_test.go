package remover_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// application is an adopted database, with a connection of the application's own.
type application struct {
	*eim.DB
	t   *testing.T
	own store.DB
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// adopt creates and adopts a schema or, without one, sets up the CRM model.
func adopt(t *testing.T, location string, schema ...string) *application {
	t.Helper()
	own, err := connect.Open(t.Context(), location, connect.Options{Create: true})
	must(t, err)
	t.Cleanup(func() { own.Close() })
	a := &application{t: t, own: own}
	a.exec(schema...)
	var models []string
	if schema != nil {
		models = []string{filepath.Join(t.TempDir(), "model.yaml")}
		_, err = eim.Adopt(t.Context(), location, eim.Options{}, eim.AdoptRequest{Output: models[0]})
		must(t, err)
	}
	_, err = eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{Model: models})
	must(t, err)
	a.DB, err = eim.Open(t.Context(), location, eim.Options{})
	must(t, err)
	t.Cleanup(func() { a.Close() })
	return a
}

func (a *application) exec(statements ...string) {
	a.t.Helper()
	must(a.t, store.In(a.t.Context(), a.own, store.Write, func(tx store.Tx) error {
		for _, sql := range statements {
			if _, err := tx.Exec(a.t.Context(), sql); err != nil {
				return fmt.Errorf("%.200s: %w", sql, err)
			}
		}
		return nil
	}))
}

// query returns the rows of some queries, one to a line.
func (a *application) query(queries ...string) string {
	a.t.Helper()
	var lines []string
	must(a.t, store.In(a.t.Context(), a.own, store.Snapshot, func(tx store.Tx) error {
		for _, sql := range queries {
			_, err := tx.Query(a.t.Context(), store.Query{SQL: sql}, func(row value.Row) error {
				lines = append(lines, value.Join(row).String())
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	}))
	return strings.Join(lines, "\n")
}

func (a *application) do(r eim.Request) *eim.Report {
	a.t.Helper()
	report, err := a.Do(a.t.Context(), eim.TaskOptions{SQLFlags: 8}, r)
	must(a.t, err)
	return report
}

func file(lines ...string) eim.Source {
	return eim.Source{File: "rows.csv", Reader: strings.NewReader(strings.Join(lines, "\n"))}
}
