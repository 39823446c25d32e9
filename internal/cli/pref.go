package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) prefCommand() *cobra.Command {
	list := a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
		all, err := db.Preferences(ctx)
		if err != nil {
			return err
		}
		return a.print(map[string][]eim.Preference{"preferences": all}, func(w io.Writer) {
			var rows [][]string
			for _, p := range all {
				rows = append(rows, []string{p.Name, p.Value, p.Description})
			}
			printTable(w, nil, rows)
		})
	})
	cmd := &cobra.Command{Use: "pref", GroupID: groupHistory, Short: "List and change the database's preferences", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the preferences with their values", Args: usageArgs, RunE: list},
		&cobra.Command{
			Use: "get NAME", Short: "Print a preference's value", Args: usageArgs,
			RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
				p, err := db.Preference(ctx, args[0])
				if err != nil {
					return err
				}
				return a.print(p, func(w io.Writer) { fmt.Fprintln(w, p.Value) })
			}),
		},
		&cobra.Command{
			Use: "set NAME VALUE", Short: "Change a preference", Example: "  eim pref set log-level 4", Args: usageArgs,
			RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
				p, err := db.SetPreference(ctx, args[0], args[1])
				if err != nil {
					return err
				}
				return a.print(p, func(w io.Writer) { fmt.Fprintf(w, "%s is now %s.\n", p.Name, p.Value) })
			}),
		},
	)
	return cmd
}
