package main

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/rogpeppe/go-internal/testscript"
	_ "modernc.org/sqlite"
)

// plainSQL is the scripts' sql command. It goes through the ordinary drivers, not through eim.
func plainSQL(ts *testscript.TestScript, negated bool, args []string) {
	location := ts.Getenv("EIM_DB")
	if len(args) == 3 && args[0] == "-db" {
		location, args = args[1], args[2:]
	}
	if len(args) != 1 {
		ts.Fatalf("usage: sql [-db DB] SQL|FILE")
	}
	statements := args[0]
	if strings.HasSuffix(statements, ".sql") {
		statements = ts.ReadFile(statements)
	}
	query := func(ctx context.Context, location, statements string) ([][]string, error) {
		return queryPostgres(ctx, location, ts.Getenv("PGPASSWORD"), statements)
	}
	if !strings.HasPrefix(location, "postgres") {
		query, location = querySQLite, ts.MkAbs(location)
	}
	rows, err := query(context.Background(), location, statements)
	out := ts.Stdout()
	for _, row := range rows {
		fmt.Fprintln(out, strings.Join(row, "|"))
	}
	switch {
	case !negated:
		ts.Check(err)
	case err == nil:
		ts.Fatalf("the statement succeeded")
	default:
		fmt.Fprintln(ts.Stderr(), err)
	}
}

func queryPostgres(ctx context.Context, location, password, statements string) (rows [][]string, err error) {
	config, err := pgconn.ParseConfig(location)
	if err != nil {
		return nil, err
	}
	config.Password = cmp.Or(config.Password, password)
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, statements).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	for _, cells := range results[len(results)-1].Rows {
		var row []string
		for _, cell := range cells {
			row = append(row, spell(string(cell), cell != nil))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func querySQLite(ctx context.Context, path, statements string) (rows [][]string, err error) {
	db, err := sql.Open("sqlite", path+"?_pragma=foreign_keys(1)&_pragma=busy_timeout(30000)")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	result, err := db.QueryContext(ctx, statements)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	names, err := result.Columns()
	if err != nil {
		return nil, err
	}
	cells := make([]any, len(names))
	for i := range cells {
		cells[i] = new(sql.NullString)
	}
	for result.Next() {
		if err := result.Scan(cells...); err != nil {
			return nil, err
		}
		var row []string
		for _, cell := range cells {
			text := cell.(*sql.NullString)
			row = append(row, spell(text.String, text.Valid))
		}
		rows = append(rows, row)
	}
	return rows, result.Err()
}

func spell(text string, given bool) string {
	if !given {
		return "NULL"
	}
	return text
}
