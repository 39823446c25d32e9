package cli

import (
	"context"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) importCommand() *cobra.Command {
	var r eim.ImportRequest
	var o eim.TaskOptions
	cmd := &cobra.Command{
		Use:     "import TABLE FILE",
		GroupID: groupData,
		Short:   "Insert and update records from a file",
		Long: `Take a file to the base tables in one step. Each row finds its record, and those that it
refers to, by business keys, so a second run doubles nothing. A bad row fails alone.

TABLE is an interface table, a base table or an entity name. FILE is delimited text, xlsx,
JSON Lines or Parquet, also gzipped; - is stdin.`,
		Example: `  eim import accounts accounts.csv --dry-run
  eim import accounts accounts.xlsx --map Company=NAME --ignore Notes --rejects rejects.xlsx`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			r.Table, r.File, r.Reader = args[0], args[1], a.dataIn(args[1])
			r.RejectsWriter, r.ResultsWriter = a.dataOut(r.Rejects), a.dataOut(r.Results)
			return a.runTask(ctx, db, o, r)
		}),
	}
	fileFlags(cmd, &r.FileOptions)
	importFlags(cmd, &r.ImportOptions)
	outcomeFlags(cmd, &r.OutcomeOptions, &r.FileOptions)
	taskFlags(cmd, &o)
	return cmd
}

func importFlags(cmd *cobra.Command, o *eim.ImportOptions) {
	f := cmd.Flags()
	f.StringSliceVar(&o.Key, "key", nil, "find records by these `COLUMNS` instead of the user key")
	f.StringSliceVar(&o.CreateMissing, "create-missing", nil, "create the records of `TABLE` that rows refer to and that do not exist")
	f.BoolVar(&o.WriteNulls, "write-nulls", false, "let an empty cell clear its column, as NET CHANGE = FALSE does")
	f.BoolVar(&o.InsertOnly, "insert-only", false, "change no record that exists")
	f.BoolVar(&o.UpdateOnly, "update-only", false, "add no main record")
	f.StringVar(&o.Language, "language", "", "the language `CODE` of multilingual picklist values")
	f.StringVar(&o.AttachmentDirectory, "attachment-directory", "", "the `DIRECTORY` of the files that attachment rows name")
}
