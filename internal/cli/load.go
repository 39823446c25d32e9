package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) loadCommand() *cobra.Command {
	var r eim.LoadRequest
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "load TABLE FILE",
		GroupID: groupStaging,
		Short:   "Stage a file in an interface table",
		Long: `Put a file's rows in an interface table, for an IFB to run, and print the batches that were
filled. A row with an invalid value is staged too, as typed and with its reason.`,
		Example: `  eim load accounts accounts.csv --batch 100 --batch-size 5000`,
		Args:    usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			r.Table, r.File, r.Reader = args[0], args[1], a.dataIn(args[1])
			progress := a.startProgress()
			progress.event(eim.Event{Activity: "loading " + r.File})
			load := db.Load
			if dryRun {
				load = db.TryLoad
			}
			summary, err := load(ctx, r)
			progress.stop()
			if err != nil {
				return err
			}
			return a.finishLoad(summary, dryRun)
		}),
	}
	f := cmd.Flags()
	f.Int64Var(&r.Batch, "batch", 0, "the `NUMBER` of the first batch to fill")
	f.IntVar(&r.BatchSize, "batch-size", 0, "start the next batch after `N` rows")
	f.BoolVar(&r.Append, "append", false, "add to a batch that already holds rows")
	f.BoolVar(&r.Overwrite, "overwrite", false, "first delete the rows that a batch holds")
	f.IntVar(&r.ErrorLimit, "error-limit", 0, "stop at the `N`th invalid row, and keep the rows up to there")
	f.BoolVar(&dryRun, "dry-run", false, "say which batches would be filled, and keep nothing")
	fileFlags(cmd, &r.FileOptions)
	require(cmd, "batch")
	return cmd
}

func (a *app) finishLoad(s eim.LoadSummary, dryRun bool) error {
	result := struct {
		Rows int `json:"rows"`
		eim.LoadSummary
	}{s.Applied, s}
	err := a.print(result, func(w io.Writer) {
		for _, b := range s.Batches {
			fmt.Fprintf(w, "%s batch %d: %s\n", b.Table, b.Batch, plural(b.Rows, "row"))
		}
		if len(s.Batches) == 0 {
			fmt.Fprintln(w, "The file has no rows.")
		}
		if s.Deleted > 0 {
			fmt.Fprintf(w, "They replace %s.\n", plural(s.Deleted, "row"))
		}
		if dryRun {
			fmt.Fprintf(w, "Invalid values in %s. This was a dry run, and nothing was kept.\n", plural(s.Rejected, "row"))
		} else if s.Rejected > 0 {
			first, last := s.Batches[0], s.Batches[len(s.Batches)-1]
			batches := fmt.Sprint(first.Batch)
			if last != first {
				batches += fmt.Sprint("-", last.Batch)
			}
			fmt.Fprintf(w, "Invalid values in %s. To see the reasons:\n  %s\n", plural(s.Rejected, "row"), a.commandLine("read", first.Table, "--batch", batches))
		}
	})
	switch {
	case s.Stopped:
		return fmt.Errorf("stopped at --error-limit, with %s of the file left", plural(s.Unprocessed, "row"))
	case err == nil && s.Rejected > 0:
		return exitStatus(exitAttention)
	}
	return err
}

func (a *app) rebatchCommand() *cobra.Command {
	var r eim.RebatchRequest
	cmd := &cobra.Command{
		Use:     "rebatch TABLE",
		GroupID: groupStaging,
		Short:   "Move staged rows to a new batch for another try",
		Example: `  eim rebatch accounts --batch 100 --to 101 --status FOREIGN_KEY`,
		Args:    usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			r.Table = args[0]
			moved, err := db.Rebatch(ctx, r)
			if err != nil {
				return err
			}
			return a.print(map[string]int64{"rows": moved, "batch": r.To}, func(w io.Writer) {
				fmt.Fprintf(w, "Moved %s to batch %d.\n", plural(moved, "row"), r.To)
			})
		}),
	}
	f := cmd.Flags()
	f.Int64Var(&r.Batch, "batch", 0, "the `NUMBER` of the batch that holds the rows")
	f.Int64Var(&r.To, "to", 0, "the `NUMBER` of an empty batch")
	f.StringVar(&r.Status, "status", "errors", "the rows to move: all, ok, errors or a list of `STATUSES`")
	require(cmd, "batch", "to")
	return cmd
}
