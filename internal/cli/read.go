package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/tabular"
)

func (a *app) readCommand() *cobra.Command {
	var r eim.ReadRequest
	cmd := &cobra.Command{
		Use:     "read TABLE",
		GroupID: groupStaging,
		Short:   "Write staged rows with their statuses and reasons",
		Long: `Write the rows of an interface table with their statuses and reasons, as a file that import and
load take back. With --json and no file, the rows are in the object's "data".`,
		Example: `  eim read accounts --batch 100 --status errors -o rejects.xlsx`,
		Args:    usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			r.Table = args[0]
			return a.read(ctx, db, r)
		}),
	}
	cmd.Flags().StringVar(&r.Batch, "batch", "", "the `BATCHES` to read, such as 7 or 1-5,9")
	cmd.Flags().StringVar(&r.Status, "status", "all", "the rows to read: all, ok, errors or a list of `STATUSES`")
	destinationFlags(cmd, &r.Destination)
	require(cmd, "batch")
	return cmd
}

func (a *app) read(ctx context.Context, db *eim.DB, r eim.ReadRequest) (err error) {
	var result struct {
		eim.ReadSummary
		Data []json.RawMessage `json:"data,omitempty"`
	}
	var lines bytes.Buffer
	if a.json && r.Output == eim.Stdio {
		r.Writer, r.Format = &lines, string(tabular.JSONLines)
	} else {
		r.Writer = a.dataOut(r.Output)
	}
	if result.ReadSummary, err = db.Read(ctx, r); err != nil {
		return err
	}
	for line := range bytes.Lines(lines.Bytes()) {
		result.Data = append(result.Data, line)
	}
	return a.print(result, func(w io.Writer) {
		switch {
		case result.Rows == 0:
			fmt.Fprintf(w, "Batch %s has no such rows.\n", r.Batch)
		case r.Output != eim.Stdio:
			fmt.Fprintf(w, "Wrote %s to %s: %s\n", plural(result.Rows, "row"), r.Output, statusLine(result.Statuses))
		}
	})
}

func (a *app) templateCommand() *cobra.Command {
	var r eim.TemplateRequest
	cmd := &cobra.Command{
		Use:     "template TABLE",
		GroupID: groupStart,
		Short:   "Write an empty file to fill in",
		Long:    "Write a file with a table's columns. In xlsx, required columns are marked and picklists are drop-downs.",
		Example: `  eim template accounts -o accounts.xlsx`,
		Args:    usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			r.Table = args[0]
			if a.json && r.Output == eim.Stdio {
				r.Writer = io.Discard
			} else {
				r.Writer = a.dataOut(r.Output)
			}
			columns, err := db.Template(ctx, r)
			if err != nil {
				return err
			}
			return a.print(map[string][]string{"columns": columns}, func(w io.Writer) {
				if r.Output != eim.Stdio {
					fmt.Fprintf(w, "Wrote %s with %s. Fill in those that you need.\n", r.Output, plural(len(columns), "column"))
				}
			})
		}),
	}
	destinationFlags(cmd, &r.Destination)
	return cmd
}
