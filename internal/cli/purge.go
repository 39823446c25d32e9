package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"eim"
	"eim/internal/queue"
)

func (a *app) purgeCommand() *cobra.Command {
	var r eim.PurgeRequest
	cmd := &cobra.Command{
		Use:     "purge [TASK]...",
		GroupID: groupHistory,
		Short:   "Remove undo journals, and erase what tasks kept of the data",
		Long: `Remove the undo journals of the named tasks, or of all. They can then no longer be undone.
Without either, it takes the tasks that are older than the preference undo-days, as every task
that writes does by itself.

For an erasure request, --erase also removes the other places where those tasks left values:
their commands' arguments, the examples in their reports, their logs and checkpoints, and the
rows that one-step commands left in interface tables. With --all it also purges the transaction
log and its DX files, as far as every feed and copy has had them. It says what the log still holds.`,
		Example: `  eim purge 7 8
  eim purge --all --erase --dry-run`,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) (err error) {
			if r.Tasks, err = taskArguments(args); err != nil {
				return err
			}
			progress := a.startProgress()
			r.Events = progress.event
			purged, err := db.Purge(ctx, r)
			progress.stop()
			if err == nil && r.Erase && !r.DryRun {
				err = queue.Erase(ctx, db, purged)
			}
			if err != nil {
				return err
			}
			return a.print(purged, func(w io.Writer) { printPurged(w, purged) })
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&r.All, "all", false, "take every task, whatever its age")
	f.BoolVar(&r.Erase, "erase", false, "also remove the tasks' arguments, report examples, logs, checkpoints and staged rows")
	f.BoolVar(&r.DryRun, "dry-run", false, "say what would go, and remove nothing")
	return cmd
}

func printPurged(w io.Writer, p *eim.Purged) {
	purged, erased := "Purged", "Erased"
	if p.DryRun {
		purged, erased = "Would purge", "Would erase"
	}
	if len(p.Journals) == 0 {
		fmt.Fprintln(w, "No undo journal to purge.")
	} else {
		fmt.Fprintf(w, "%s the undo journal of %s (%s).\n", purged, plural(len(p.Journals), "task"), humanize.Bytes(uint64(p.Bytes)))
	}
	if p.Erased > 0 {
		fmt.Fprintf(w, "%s the values in the history of %s, and %s.\n", erased, plural(p.Erased, "task"), plural(p.StagedRows, "staged row"))
	}
	if p.Log != (eim.LogPurge{}) {
		fmt.Fprintf(w, "Purged %s and %s from the transaction log.\n", plural(p.Log.ChangeSets, "change set"), plural(p.Log.Files, "DX file"))
	}
	if p.WALKept {
		fmt.Fprintln(w, "The database's files still hold erased values, as another connection is in a long transaction. Run this again once that has ended.")
	}
	if held := p.Held; held.ChangeSets+held.Files > 0 {
		fmt.Fprintf(w, "The transaction log still holds values, in %s and %s.\n", plural(held.ChangeSets, "change set"), plural(held.Files, "DX file"))
		if held.Readers != nil {
			fmt.Fprintf(w, "It waits for %s: sync or remove each with `eim feed` or `eim remote`.\n", strings.Join(held.Readers, ", "))
		}
		fmt.Fprintln(w, "`eim purge --all --erase` removes all that every feed and copy has had.")
	}
}
