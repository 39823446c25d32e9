package cli

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) sqlCommand() *cobra.Command {
	return &cobra.Command{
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
			return a.streamSQL(ctx, db, args[0])
		}),
	}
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

func (a *app) streamSQL(ctx context.Context, db *eim.DB, statement string) error {
	out, hasColumns := csv.NewWriter(a.rawOut), false
	count, err := db.SQL(ctx, eim.SQLRequest{
		Statement: statement,
		Header: func(names []string) error {
			if hasColumns = len(names) > 0; !hasColumns {
				return nil
			}
			return out.Write(names)
		},
		Row: func(cells []*string) error { return out.Write(texts(cells)) },
	})
	if err != nil {
		return err
	}
	if !hasColumns {
		fmt.Fprintln(a.stdout, plural(count, "row"), "changed")
	}
	out.Flush()
	return out.Error()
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
