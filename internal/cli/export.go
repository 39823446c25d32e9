package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/storage"
)

func (a *app) exportCommand() *cobra.Command {
	var r eim.ExportRequest
	cmd := &cobra.Command{
		Use:     "export TABLE",
		GroupID: groupData,
		Short:   "Write records to a file that import takes back",
		Long: `Write records to a file, from one snapshot. References come out as business keys, so the file
imports into any database with the same model. A record takes one row, and as many more as its
longest list of children needs.

TABLE is an interface table, a base table or an entity name. The name of the file shows its
format: .csv, .tsv, .xlsx, .jsonl or .parquet, also with .gz.`,
		Example: `  eim export accounts -o accounts.xlsx
  eim export accounts --where "CUST_STAT_CD = 'Active'" --columns NAME,LOC,CITY --one-row`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			r.Table, r.Writer = args[0], a.dataOut(r.Output)
			var events func(eim.Event)
			stop := func() {}
			// A bar would overwrite rows that go to the same terminal.
			if r.Writer == nil || !isTerminal(a.rawOut) {
				progress := a.startProgress()
				events, stop = progress.event, progress.stop
			}
			report, err := db.Export(ctx, r, events)
			stop()
			if err != nil {
				return err
			}
			return a.print(report, func(w io.Writer) { printExport(w, report, r.Output) })
		}),
	}
	f := cmd.Flags()
	f.StringVarP(&r.Output, "output", "o", eim.Stdio, "the `FILE` to write; - is stdout")
	f.StringVar(&r.Where, "where", "", "take only the records for which this `SQL` condition holds")
	f.StringSliceVar(&r.Columns, "columns", nil, "write only the columns with these `NAMES`, in this order")
	f.BoolVar(&r.OneRow, "one-row", false, "give each record one row, with its primary children only")
	f.StringVar(&r.Language, "language", "", "the language `CODE` of multilingual picklist values")
	f.StringVar(&r.AttachmentDirectory, "attachment-directory", "", "the `DIRECTORY` that gets the files of attachments")
	f.StringVar(&r.Format, "format", "", "the file's `FORMAT`: csv, xlsx, jsonl or parquet (default by its name, or csv)")
	f.StringVar(&r.Delimiter, "delimiter", "", "the `CHARACTER` between cells, or tab")
	f.BoolVar(&r.Raw, "raw", false, "write exact CSV, with no apostrophe before a would-be formula")
	return cmd
}

func printExport(w io.Writer, r *eim.ExportReport, file string) {
	if file != eim.Stdio {
		fmt.Fprintf(w, "Exported %s of %s to %s, in %s.\n", plural(r.Records, "record"), r.Table, oneLine(storage.Name(file)), plural(r.Rows, "row"))
	}
	if file != eim.Stdio && r.Files > 0 {
		fmt.Fprintf(w, "The attachment directory has their %s.\n", plural(r.Files, "file"))
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(w, "Warning: %s\n", oneLine(warning))
	}
}
