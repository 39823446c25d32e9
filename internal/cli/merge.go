package cli

import (
	"context"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) mergeCommand() *cobra.Command {
	var r eim.MergeRequest
	var o eim.TaskOptions
	cmd := &cobra.Command{
		Use:     "merge TABLE FILE",
		GroupID: groupData,
		Short:   "Merge duplicate records into their survivors",
		Long: `Merge the groups of a file. Each row has a ROW_ID of your choice and a record's keys; a loser's
IF_ROW_MERGE_ID holds the ROW_ID of its survivor's row. Everything that refers to a loser moves
to the survivor, and the loser is deleted. A group with a failing row changes nothing.

eim duplicates proposes such a file.`,
		Example: `  eim merge accounts groups.csv --dry-run
  eim merge contacts groups.xlsx --fill-blanks`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			r.Table, r.File, r.Reader = args[0], args[1], a.dataIn(args[1])
			r.RejectsWriter, r.ResultsWriter = a.dataOut(r.Rejects), a.dataOut(r.Results)
			return a.runTask(ctx, db, o, r)
		}),
	}
	f := cmd.Flags()
	f.StringSliceVar(&r.Key, "key", nil, "find records by these `COLUMNS` instead of the user key")
	f.BoolVar(&r.FillBlanks, "fill-blanks", false, "fill a survivor's empty columns from its losers")
	fileFlags(cmd, &r.FileOptions)
	outcomeFlags(cmd, &r.OutcomeOptions, &r.FileOptions)
	taskFlags(cmd, &o)
	return cmd
}
