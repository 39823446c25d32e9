package eim_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"eim"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// newCRM opens a new SQLite database with the built-in model. A postgres:// URL serves as well.
func newCRM(ctx context.Context) (db *eim.DB, remove func()) {
	dir, err := os.MkdirTemp("", "eim-example-")
	check(err)
	location := filepath.Join(dir, "crm.db")
	_, err = eim.Init(ctx, location, eim.Options{}, eim.InitRequest{})
	check(err)
	db, err = eim.Open(ctx, location, eim.Options{})
	check(err)
	return db, func() {
		db.Close()
		os.RemoveAll(dir)
	}
}

// accountsFile stands in for a file. Without a Reader, File is a path or a storage URL.
func accountsFile(text string) eim.Source {
	return eim.Source{File: "accounts.csv", Reader: strings.NewReader(text)}
}

// A row finds its parent by name, wherever that stands in the file, and a bad row fails alone.
func Example() {
	ctx := context.Background()
	db, remove := newCRM(ctx)
	defer remove()

	report, err := db.Import(ctx, eim.ImportRequest{Table: "accounts", Source: accountsFile(`NAME,PAR_ACCNT_NAME,EMP_COUNT
Acme Retail,Acme,40
Acme,,1200
Bolt,,many
`)}, eim.TaskOptions{})
	check(err)
	fmt.Println(report.Statuses)
	for _, cause := range report.Steps[0].Causes {
		fmt.Println(cause.Status, cause.Column, cause.Values[0].Value)
	}
	// Output:
	// map[IMPORTED:2 INVALID_VALUE:1]
	// INVALID_VALUE EMP_COUNT many
}

// A dry run gives the statuses of a real one, and keeps nothing.
func ExampleDB_Import_dryRun() {
	ctx := context.Background()
	db, remove := newCRM(ctx)
	defer remove()

	for _, dry := range []bool{true, false, true} {
		report, err := db.Import(ctx, eim.ImportRequest{Table: "accounts", Source: accountsFile("NAME\nAcme\n")}, eim.TaskOptions{DryRun: dry})
		check(err)
		fmt.Println(report.Statuses)
	}
	// Output:
	// map[IMPORTED:1]
	// map[IMPORTED:1]
	// map[DUP_RECORD_EXISTS:1]
}

// Rows are staged in an interface table, and an IFB job takes them from there.
func ExampleDB_Run() {
	ctx := context.Background()
	db, remove := newCRM(ctx)
	defer remove()

	_, err := db.Load(ctx, eim.LoadRequest{
		Table: "EIM_ACCOUNT", Source: accountsFile("NAME\nAcme\nTest Ltd\n"), LoadOptions: eim.LoadOptions{Batch: 100},
	})
	check(err)
	report, err := db.Run(ctx, eim.RunRequest{Param: []string{"Batches=100-110"}, Reader: strings.NewReader(`
[Siebel Interface Manager]
PROCESS = Accounts

[Accounts]
TYPE = IMPORT
TABLE = EIM_ACCOUNT
BATCH = $Batches
FILTER QUERY = (NAME NOT LIKE 'Test %')
`)}, eim.TaskOptions{})
	check(err)
	fmt.Println(report.Statuses)
	// Output: map[IMPORTED:1 IMPORT_REJECTED:1]
}

// An export shows the value that an undo has put back.
func ExampleDB_Undo() {
	ctx := context.Background()
	db, remove := newCRM(ctx)
	defer remove()

	_, err := db.Import(ctx, eim.ImportRequest{Table: "accounts", Source: accountsFile("NAME,EMP_COUNT\nAcme,1200\n")}, eim.TaskOptions{})
	check(err)
	mistake, err := db.Import(ctx, eim.ImportRequest{Table: "accounts", Source: accountsFile("NAME,EMP_COUNT\nAcme,12\n")}, eim.TaskOptions{})
	check(err)
	_, err = db.Undo(ctx, eim.UndoRequest{Task: mistake.Task}, eim.TaskOptions{})
	check(err)

	_, err = db.Export(ctx, eim.ExportRequest{Table: "accounts", Columns: []string{"NAME", "EMP_COUNT"}, Writer: os.Stdout}, nil)
	check(err)
	// Output:
	// NAME,EMP_COUNT
	// Acme,1200
}
