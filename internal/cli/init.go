package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/store/connect"
)

func (a *app) initCommand() *cobra.Command {
	var r eim.InitRequest
	cmd := &cobra.Command{
		Use:     "init",
		GroupID: groupStart,
		Short:   "Create or upgrade the tables",
		Long: `Create the tables of the built-in CRM model, or of a model file, which may extend it.
It is safe to repeat: it adds what is new, and loses no data.`,
		Example: `  eim init
  eim init --db postgres://localhost/shop --model shop.yaml`,
		Args: usageArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := eim.Init(cmd.Context(), a.location(), a.options, r)
			if err != nil {
				return err
			}
			return a.print(report, func(w io.Writer) { printInit(w, connect.Mask(a.location()), report) })
		},
	}
	cmd.Flags().StringArrayVar(&r.Model, "model", nil, "a model `FILE`")
	return cmd
}

func printInit(w io.Writer, location string, r eim.InitReport) {
	switch {
	case r.New:
		fmt.Fprintf(w, "Set up %s with %s. `eim describe` lists what you can load.\n", location, plural(len(r.Tables), "table"))
		return
	case r.None():
		fmt.Fprintf(w, "%s is up to date.\n", location)
		return
	}
	fmt.Fprintf(w, "Upgraded %s.\n", location)
	list := func(what string, names []string) {
		if len(names) > 0 {
			fmt.Fprintf(w, "  %s: %s\n", what, strings.Join(names, ", "))
		}
	}
	list("new tables", r.Tables)
	list("new columns", r.Columns)
	list("longer columns", r.Lengthened)
	list("new indexes", r.Indexes)
	list("dropped", r.Dropped)
	if r.SeedRows > 0 {
		fmt.Fprintf(w, "  new seed rows: %s\n", number(r.SeedRows))
	}
}
