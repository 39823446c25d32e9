// Package storetest is the conformance suite that every store passes.
package storetest

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Run tests a store. Each call of fresh makes an empty database, and each call of its open
// gives another handle on it, which the suite closes.
func Run(t *testing.T, fresh func(t *testing.T) (open func() store.DB)) {
	for _, test := range []struct {
		name string
		run  func(*Fixture)
	}{
		{"values come back as they went in", valuesRoundTrip},
		{"the database fills what is left out", defaults},
		{"a row refers to an earlier one", selfReference},
		{"select filters, computes, orders and limits", selectOptions},
		{"probes agree with a plain search", probes},
		{"update", update},
		{"a stale update", staleUpdate},
		{"delete", deleteByKeys},
		{"new ids", newIDs},
		{"plain SQL", plainSQL},
		{"catalogue", catalogue},
		{"a missing table", missingTable},
		{"a refusal undoes only its savepoint", refusals},
		{"deferred constraints", deferredConstraints},
		{"isolation", isolation},
		{"a shared snapshot", sharedSnapshot},
		{"cancellation", cancellation},
		{"locks", locks},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(NewFixture(t, fresh(t))) })
	}
}

// Fixture is a database whose methods fail the test on an error. Each works in a transaction
// of its own.
type Fixture struct {
	*testing.T
	DB   store.DB
	open func() store.DB
}

// NewFixture opens a database for the length of a test.
func NewFixture(t *testing.T, open func() store.DB) *Fixture {
	db := open()
	t.Cleanup(func() { _ = db.Close() })
	return &Fixture{T: t, DB: db, open: open}
}

// Another returns a second handle on the database, as another process would have.
func (f *Fixture) Another() *Fixture { return NewFixture(f.T, f.open) }

// OK ends the test if err is not nil.
func (f *Fixture) OK(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// Try runs work in a transaction and returns its error.
func (f *Fixture) Try(work func(store.Tx) error) error {
	return store.In(f.Context(), f.DB, store.Write, work)
}

// Do runs work in a transaction.
func (f *Fixture) Do(work func(store.Tx) error) {
	f.Helper()
	f.OK(f.Try(work))
}

// Exec runs statements.
func (f *Fixture) Exec(statements ...string) {
	f.Helper()
	for _, sql := range statements {
		f.Do(func(tx store.Tx) error {
			_, err := tx.Exec(f.Context(), sql)
			return err
		})
	}
}

// Create creates a table with its indexes.
func (f *Fixture) Create(table *model.Table) *model.Table {
	f.Helper()
	f.Exec(f.DB.Dialect().CreateTable(table))
	for _, index := range table.AllIndexes() {
		f.Exec(f.DB.Dialect().CreateIndex(index))
	}
	return table
}

// Adopt describes a table that exists, and whose first column is its id.
func (f *Fixture) Adopt(name string) *model.Table {
	f.Helper()
	var columns []*model.Column
	for _, c := range f.Info(&model.Table{Name: name, Adopted: true}).Columns {
		columns = append(columns, &model.Column{Name: c.Name, Type: c.Type, Native: c.Native, Required: c.Required})
	}
	table := model.NewTable(name, 1, columns...)
	table.Adopted, table.IDSource = true, model.IDDatabase
	return table
}

// Info returns what the catalogue says of a table that exists.
func (f *Fixture) Info(table *model.Table) (info *store.TableInfo) {
	f.Helper()
	f.Do(func(tx store.Tx) error {
		infos, err := tx.Tables(f.Context(), []*model.Table{table})
		info = infos[table]
		return err
	})
	if info == nil {
		f.Fatalf("the catalogue lacks %s", table.Name)
	}
	return info
}

// Insert adds whole rows.
func (f *Fixture) Insert(table *model.Table, rows ...value.Row) {
	f.Helper()
	f.Do(func(tx store.Tx) error { return tx.Insert(f.Context(), table.Columns, rows) })
}

// Select returns the rows of a read.
func (f *Fixture) Select(q store.Select) (rows []value.Row) {
	f.Helper()
	f.Do(func(tx store.Tx) error { return tx.Select(f.Context(), q, Into(&rows)) })
	return rows
}

// Holds checks that a table has just these rows.
func (f *Fixture) Holds(table *model.Table, want ...value.Row) {
	f.Helper()
	f.Same(f.Select(store.Select{Table: table, Columns: table.Columns}), want...)
}

// Same compares rows in any order.
func (f *Fixture) Same(got []value.Row, want ...value.Row) {
	f.Helper()
	sorted := func(rows []value.Row) []value.Row { return slices.SortedFunc(slices.Values(rows), slices.Compare) }
	if diff := cmp.Diff(sorted(want), sorted(got)); diff != "" {
		f.Fatalf("rows differ (-want +got):\n%s", diff)
	}
}

// Into collects rows.
func Into(rows *[]value.Row) store.Each {
	return func(row value.Row) error {
		*rows = append(*rows, slices.Clone(row))
		return nil
	}
}

// table describes a table whose first column is its id, from columns such as "NAME text(10)".
func (f *Fixture) table(name string, declarations ...string) *model.Table {
	var columns []*model.Column
	for _, declaration := range declarations {
		name, spelling, _ := strings.Cut(declaration, " ")
		kind, err := value.ParseType(spelling)
		f.OK(err)
		columns = append(columns, &model.Column{Name: name, Type: kind})
	}
	return model.NewTable(name, 1, columns...)
}

// places creates a table whose user key is NAME and LOC.
func (f *Fixture) places(rows ...value.Row) *model.Table {
	table := f.table("PLACE", "ID text(15)", "NAME text(20)", "LOC text(20)", "STAFF integer")
	table.Key = table.Columns[1:3]
	f.Insert(f.Create(table), rows...)
	return table
}
