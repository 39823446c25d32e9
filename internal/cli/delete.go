package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/job"
)

func (a *app) deleteCommand() *cobra.Command {
	var r eim.DeleteRequest
	var o eim.TaskOptions
	var yes bool
	cmd := &cobra.Command{
		Use:     "delete TABLE [FILE]",
		GroupID: groupData,
		Short:   "Delete records by their keys or by a condition",
		Long: `Delete the records that FILE names by their keys, those that meet --where, or --all. Rows that
need a deleted record go with it, and optional references to it are cleared. A record that may
not go changes nothing. eim undo brings everything back.

On a terminal it first shows what will go, table by table, and asks.`,
		Example: `  eim delete accounts closed.csv
  eim delete accounts --where "CUST_STAT_CD = 'Inactive'" --dry-run
  eim delete accounts old-addresses.csv --only S_ADDR_ORG`,
		Args: usageArgs,
		PreRunE: func(_ *cobra.Command, args []string) error {
			if r.Table = args[0]; len(args) > 1 {
				r.File, r.Reader = args[1], a.dataIn(args[1])
			}
			return r.Check()
		},
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			if !yes && !o.DryRun && isTerminal(a.stdin) {
				if err := a.confirmDelete(ctx, db, r, o); err != nil {
					return err
				}
			}
			r.RejectsWriter, r.ResultsWriter = a.dataOut(r.Rejects), a.dataOut(r.Results)
			return a.runTask(ctx, db, o, r)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&r.Where, "where", "", "delete the records that meet this `SQL` condition")
	f.BoolVar(&r.All, "all", false, "delete every record of the table")
	f.StringSliceVar(&r.Key, "key", nil, "find records by these `COLUMNS` instead of the user key")
	f.StringSliceVar(&r.Only, "only", nil, "delete just the children that the file names in these `TABLES`")
	f.BoolVar(&r.Cascade, "cascade", false, "overrule ON DELETE RESTRICT: delete what needs the record, and clear other references")
	f.BoolVar(&r.CascadeOptional, "cascade-optional", false, "delete the rows whose references would be cleared, as CASCADE DELETE ONLY does")
	f.BoolVarP(&yes, "yes", "y", false, "do not ask")
	fileFlags(cmd, &r.FileOptions)
	outcomeFlags(cmd, &r.OutcomeOptions, &r.FileOptions)
	taskFlags(cmd, &o)
	return cmd
}

// confirmDelete rehearses a delete, and asks if that changes anything.
func (a *app) confirmDelete(ctx context.Context, db *eim.DB, r eim.DeleteRequest, o eim.TaskOptions) error {
	if info, err := os.Stat(r.File); r.File == eim.Stdio || err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return usageError("%s can be read only once, so the delete cannot be shown first; give --yes", r.File)
	}
	r.Rejects, r.Results, r.MaxErrors = "", "", nil
	progress := a.startProgress()
	o.DryRun, o.Events = true, progress.event
	report, err := db.Delete(ctx, r, o)
	progress.stop()
	if err != nil || len(report.Changes) == 0 {
		return err
	}
	printDeletion(a.stderr, report)
	question := "Delete?"
	if o.NoUndo {
		question = "Delete, with no way to undo it?"
	}
	return a.confirm(ctx, question)
}

func printDeletion(w io.Writer, r *eim.Report) {
	fmt.Fprintf(w, "This will %s, for %s:\n\n", oneLine(r.Command), plural(r.Statuses[job.Deleted], "row"))
	var rows [][]string
	for _, c := range r.Changes {
		rows = append(rows, []string{c.Table, number(c.Deleted), number(c.Updated)})
	}
	printTable(w, []string{"Table", "Deleted", "Cleared"}, rows, 1, 2)
	printCauses(w, r)
	printWarnings(w, r.Warnings)
	fmt.Fprintln(w)
}
