package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) captureCommand() *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:   "capture",
		Short: "Install the triggers that log an application's own writes",
		Long: `Put triggers on the model's tables, so that feeds and remote copies also get what is written
without eim. It is safe to repeat, and should be after the tables or the model have changed.`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			if remove {
				return a.removeCapture(ctx, db)
			}
			added, err := db.InstallCapture(ctx)
			if err != nil {
				return err
			}
			return a.print(map[string][]string{"installed": append([]string{}, added...)}, func(w io.Writer) {
				if len(added) == 0 {
					fmt.Fprintln(w, "The capture triggers are up to date.")
				} else {
					fmt.Fprintf(w, "Installed capture triggers on %s. A feed or copy loaded before now needs a new bulk load.\n", plural(len(added), "table"))
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "remove the triggers instead")
	return cmd
}

func (a *app) removeCapture(ctx context.Context, db *eim.DB) error {
	removed, err := db.RemoveCapture(ctx)
	if err != nil {
		return err
	}
	return a.print(map[string]bool{"removed": removed}, func(w io.Writer) {
		if removed {
			fmt.Fprintln(w, "Removed the capture triggers.")
		} else {
			fmt.Fprintln(w, "There are no capture triggers.")
		}
	})
}
