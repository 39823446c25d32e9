package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) remoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remote",
		GroupID: groupSystems,
		Short:   "Keep one-way copies of the database, whole or for one organization",
		Example: `  eim pref set transaction-logging true
  eim remote add west west.db --organization West
  eim remote extract west
  eim remote sync`,
	}
	cmd.AddCommand(a.remoteAddCommand(), a.remoteExtractCommand(), a.remoteSyncCommand(), a.remoteApplyCommand(), a.remoteListCommand(), a.remoteRemoveCommand())
	return cmd
}

func (a *app) remoteAddCommand() *cobra.Command {
	var r eim.Remote
	cmd := &cobra.Command{
		Use:   "add NAME LOCATION",
		Short: "Register a copy at a SQLite path or a postgres:// URL",
		Long:  "Register a copy. Its location is stored, so a password goes in PGPASSWORD or ~/.pgpass.",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			r.Name, r.Location = args[0], args[1]
			if err := db.AddRemote(ctx, r); err != nil {
				return err
			}
			if err := a.warnOfUnloggedWrites(ctx, db); err != nil {
				return err
			}
			return a.print(r, func(w io.Writer) { fmt.Fprintf(w, "Added the copy %s. Next: eim remote extract %[1]s\n", r.Name) })
		}),
	}
	f := cmd.Flags()
	f.StringVar(&r.Organization, "organization", "", "copy only what belongs to the organization with this `NAME` or id")
	f.StringVar(&r.OrganizationTable, "organization-table", "", "the `TABLE` that holds the organizations, in a model of your own")
	f.StringVar(&r.Schema, "copy-schema", "", "the PostgreSQL schema `NAME` of the copy")
	return cmd
}

func (a *app) warnOfUnloggedWrites(ctx context.Context, db *eim.DB) error {
	status, err := db.LogStatus(ctx)
	if err != nil {
		return err
	}
	if !status.Logging {
		fmt.Fprintln(a.stderr, "Tasks are not logged, so each will call for a new extract. Run: eim pref set transaction-logging true")
	}
	if slices.ContainsFunc(status.Uncaptured, func(name string) bool { return db.Model().Table(name).Adopted }) {
		fmt.Fprintln(a.stderr, "The copy will miss what the application writes itself. Before the extract, run: eim txn capture")
	}
	return nil
}

func (a *app) remoteExtractCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "extract NAME",
		Short: "Fill a copy afresh",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			report, err := db.ExtractRemote(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(report, func(w io.Writer) { printRemoteReport(w, report) })
		}),
	}
}

func printRemoteReport(w io.Writer, r eim.RemoteReport) {
	fmt.Fprintf(w, "%s is at position %d: %s written, %s deleted.\n", r.Name, r.Position, plural(r.Written, "row"), number(r.Deleted))
}

func (a *app) remoteSyncCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sync [NAME]",
		Short: "Bring one copy, or all, up to date",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, names []string) error {
			if len(names) == 0 {
				all, err := db.Remotes(ctx)
				if err != nil {
					return err
				}
				if len(all) == 0 {
					return errors.New("there are no copies; `eim remote add` registers one")
				}
				for _, r := range all {
					names = append(names, r.Name)
				}
			}
			result := struct {
				Copies []eim.RemoteReport `json:"copies"`
				Error  string             `json:"error,omitempty"`
			}{Copies: []eim.RemoteReport{}}
			var failures error
			for _, name := range names {
				if report, err := db.SyncRemote(ctx, name); err != nil {
					failures = errors.Join(failures, err)
					result.Error = failures.Error()
				} else {
					result.Copies = append(result.Copies, report)
				}
			}
			return errors.Join(failures, a.print(result, func(w io.Writer) {
				for _, report := range result.Copies {
					printRemoteReport(w, report)
				}
			}))
		}),
	}
}

func (a *app) remoteApplyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "apply NAME FILE.dx",
		Short: "Give a copy one file from its outbox",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			report, err := db.ApplyDX(ctx, args[0], args[1])
			if err != nil {
				return err
			}
			return a.print(report, func(w io.Writer) { printRemoteReport(w, report) })
		}),
	}
}

func (a *app) remoteListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the copies, and how far behind each is",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			all, err := db.Remotes(ctx)
			if err != nil {
				return err
			}
			return a.print(map[string][]eim.RemoteStatus{"copies": all}, func(w io.Writer) {
				if len(all) == 0 {
					fmt.Fprintln(w, "There are no copies.")
					return
				}
				var rows [][]string
				for _, r := range all {
					state := "up to date"
					if r.Backlog > 0 {
						state = plural(r.Backlog, "change") + " behind"
					}
					rows = append(rows, []string{r.Name, r.Location, cmp.Or(r.Organization, "all"), cmp.Or(r.Problem, state)})
				}
				printTable(w, []string{"Name", "Location", "Organization", "State"}, rows)
			})
		}),
	}
}

func (a *app) remoteRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Forget a copy; its database stays",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			if err := db.RemoveRemote(ctx, args[0]); err != nil {
				return err
			}
			return a.print(map[string]string{"removed": args[0]}, func(w io.Writer) { fmt.Fprintf(w, "Forgot the copy %s.\n", args[0]) })
		}),
	}
}
