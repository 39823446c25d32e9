package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) feedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "feed",
		GroupID: groupSystems,
		Short:   "Export records, and then their changes, to a folder or object storage",
		Long: `An engine is a destination: a folder, S3 or OCI. A category is some fields of some of a
table's records. Export each category in bulk once; from then on a sync sends what changed.`,
		Example: `  eim pref set transaction-logging true
  eim feed apply feeds.yaml
  eim feed bulk lake
  eim feed sync --every 1m`,
	}
	cmd.AddCommand(a.feedApplyCommand(), a.feedBulkCommand(), a.feedSyncCommand(), a.feedStatusCommand(), a.feedResubmitCommand(),
		a.feedSwitchCommand("activate", "Let syncs send an engine's changes", "is active",
			func(db *eim.DB, ctx context.Context, engine string) error { return db.SetFeedActive(ctx, engine, true) }),
		a.feedSwitchCommand("deactivate", "Hold back an engine's changes; none is lost", "is inactive, and the log keeps its changes",
			func(db *eim.DB, ctx context.Context, engine string) error {
				return db.SetFeedActive(ctx, engine, false)
			}),
		a.feedSwitchCommand("remove", "Forget an engine; its files stay", "is removed, and its files stay", (*eim.DB).RemoveFeed))
	return cmd
}

// firstOr returns the first argument, or "" without one.
func firstOr(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func (a *app) feedApplyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "apply FILE",
		Short: "Add or change the engines and categories of a YAML file",
		Long: `Add or change the engines of a YAML file such as this. Other engines stay as they are.

  engines:
    - name: lake
      url: file:///srv/lake     # or s3://BUCKET/FOLDER?endpoint=URL&region=NAME&ca=FILE
      format: csv               # or parquet
      batch_size: 100000
      categories:
        - name: Accounts
          table: EIM_ACCOUNT
          fields: [NAME, CITY]
          filter: CUST_STAT_CD = 'Active'

Keys for a bucket come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			config, err := eim.ReadFeedConfig(ctx, args[0], a.dataIn(args[0]))
			if err != nil {
				return err
			}
			applied, err := db.ApplyFeeds(ctx, config)
			if err != nil {
				return err
			}
			return a.printFeeds(applied)
		}),
	}
}

func (a *app) feedBulkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "bulk ENGINE [CATEGORY]",
		Short: "Export all records of an engine's categories, or of one",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			run, err := db.BulkFeed(ctx, args[0], args[1:]...)
			if err != nil {
				return err
			}
			return a.print(run, func(w io.Writer) { printFeedRun(w, run) })
		}),
	}
}

func (a *app) feedSyncCommand() *cobra.Command {
	var every time.Duration
	cmd := &cobra.Command{
		Use:   "sync [ENGINE]",
		Short: "Export what has changed, for every active engine or for one",
		Long: `Export the records that have changed since each category's last run. The exit status is 1 if
an engine failed, and otherwise 3 if a category needs a new bulk load; the others go on.`,
		Args: usageArgs,
	}
	cmd.RunE = a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
		if cmd.Flags().Changed("every") {
			return db.WatchFeeds(ctx, firstOr(args), every, a.feedWatcher())
		}
		outcomes, err := db.SyncFeeds(ctx, firstOr(args))
		if err != nil {
			return err
		}
		return a.printFeedOutcomes(outcomes...)
	})
	cmd.Flags().DurationVar(&every, "every", 0, "go on until interrupted, at this `INTERVAL`, such as 30s")
	return cmd
}

func (a *app) feedStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status [ENGINE]",
		Short: "Show each category's records and backlog, and the latest runs",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			all, err := db.Feeds(ctx, firstOr(args))
			if err != nil {
				return err
			}
			return a.printFeeds(all)
		}),
	}
}

func (a *app) feedResubmitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "resubmit ENGINE",
		Short: "Do again the bulk load or sync that failed",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			return a.printFeedOutcomes(db.ResubmitFeed(ctx, args[0]))
		}),
	}
}

// feedSwitchCommand is a command that changes one engine, and says what it then is.
func (a *app) feedSwitchCommand(name, short, result string, change func(*eim.DB, context.Context, string) error) *cobra.Command {
	return &cobra.Command{
		Use:   name + " ENGINE",
		Short: short,
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			if err := change(db, ctx, args[0]); err != nil {
				return err
			}
			return a.print(map[string]string{"engine": args[0], "done": name}, func(w io.Writer) { fmt.Fprintf(w, "%s %s.\n", args[0], result) })
		}),
	}
}
