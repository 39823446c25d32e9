package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) captureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture",
		Short: "Log an application's own writes, with triggers",
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "install",
		Short: "Put capture triggers on the model's tables",
		Long: `Put triggers on the model's tables, so that feeds and remote copies also get what is written
without eim. It is safe to repeat, and should be after the tables or the model have changed.`,
		Args: usageArgs,
		RunE: a.withDB(a.installCapture),
	}, &cobra.Command{
		Use:   "remove",
		Short: "Remove the capture triggers",
		Args:  usageArgs,
		RunE:  a.withDB(a.removeCapture),
	})
	return cmd
}

func (a *app) installCapture(ctx context.Context, db *eim.DB, _ []string) error {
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
}

func (a *app) removeCapture(ctx context.Context, db *eim.DB, _ []string) error {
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
