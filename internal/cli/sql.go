package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/tabular"
	"eim/internal/value"
)

func (a *app) sqlCommand() *cobra.Command {
	var raw bool
	cmd := &cobra.Command{
		Use:     "sql STATEMENT",
		GroupID: groupHistory,
		Short:   "Query base tables, or fix staged rows",
		Long: `Run one statement in the database's own SQL. Rows come as a table on a terminal, and
otherwise as CSV. What a statement changes is not logged, and cannot be undone.`,
		Example: `  eim sql "SELECT NAME, LOC FROM S_ORG_EXT ORDER BY NAME"
  eim sql "UPDATE EIM_ACCOUNT SET CUST_STAT_CD = 'Active' WHERE IF_ROW_BATCH_NUM = 2"`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			if a.json || isTerminal(a.rawOut) {
				return a.showSQL(ctx, db, args[0])
			}
			return a.streamSQL(ctx, db, args[0], raw)
		}),
	}
	rawFlag(cmd, &raw)
	return cmd
}

type sqlResult struct {
	Columns []string    `json:"columns"`
	Rows    [][]*string `json:"rows"`
	// Count is the number of rows that the statement gave or changed.
	Count int64 `json:"count"`
}

// mostTableRows bounds the table on a terminal.
const mostTableRows = 1000

func (a *app) showSQL(ctx context.Context, db *eim.DB, statement string) (err error) {
	result := sqlResult{Columns: []string{}, Rows: [][]*string{}}
	result.Count, err = db.SQL(ctx, eim.SQLRequest{
		Statement: statement,
		Header:    func(names []string) error { result.Columns = append(result.Columns, names...); return nil },
		Row: func(cells []*string) error {
			if a.json || len(result.Rows) < mostTableRows {
				result.Rows = append(result.Rows, slices.Clone(cells))
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	return a.print(result, func(w io.Writer) {
		if len(result.Columns) == 0 {
			fmt.Fprintln(w, plural(result.Count, "row"), "changed")
			return
		}
		var rows [][]string
		for _, row := range result.Rows {
			rows = append(rows, texts(row))
		}
		printTable(w, result.Columns, rows)
		if result.Count > mostTableRows {
			fmt.Fprintf(w, "The first %s of %s; send the output to a file for all.\n", number(mostTableRows), plural(result.Count, "row"))
		}
	})
}

func (a *app) streamSQL(ctx context.Context, db *eim.DB, statement string, raw bool) error {
	var out tabular.Writer
	var row value.Row
	count, err := db.SQL(ctx, eim.SQLRequest{
		Statement: statement,
		Header: func(names []string) (err error) {
			columns := make([]tabular.Column, len(names))
			for i, name := range names {
				columns[i].Name = name
			}
			if len(columns) > 0 {
				out, err = tabular.NewWriter(eim.Stdio, a.rawOut, columns, tabular.WriteOptions{Raw: raw})
			}
			return err
		},
		Row: func(cells []*string) error {
			if len(cells) == 0 {
				return nil
			}
			row = row[:0]
			for _, text := range texts(cells) {
				row = append(row, value.Value(text))
			}
			return out.Write(row)
		},
	})
	if err != nil {
		return err
	}
	if out == nil {
		fmt.Fprintln(a.stdout, plural(count, "row"), "changed")
		return nil
	}
	return out.Close()
}

func texts(cells []*string) []string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if cell != nil {
			texts[i] = *cell
		}
	}
	return texts
}
