package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/store/connect"
)

func (a *app) leaveCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:     "leave",
		GroupID: groupHistory,
		Short:   "Remove everything that eim added to an adopted database",
		Long: `Drop eim's own tables from an adopted database, so that its schema is as it was. Your tables
and their rows stay. The history of tasks and any staged rows go, so nothing can be undone
afterwards. On a terminal it asks first.`,
		Args: usageArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			location := connect.Mask(a.location())
			report, err := eim.Leave(cmd.Context(), a.location(), a.options, func(tables []string) error {
				if yes || !isTerminal(a.stdin) {
					return nil
				}
				return a.confirm(cmd.Context(), fmt.Sprintf("Drop eim's %s from %s, with the undo history and any staged rows?", plural(len(tables), "table"), location))
			})
			if err != nil {
				return err
			}
			return a.print(report, func(w io.Writer) {
				if len(report.Dropped) == 0 {
					fmt.Fprintf(w, "%s holds nothing of eim's.\n", location)
				} else {
					fmt.Fprintf(w, "Dropped eim's %s from %s.\n", plural(len(report.Dropped), "table"), location)
				}
			})
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}
