package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/adopt"
)

func (a *app) adoptCommand() *cobra.Command {
	var r eim.AdoptRequest
	cmd := &cobra.Command{
		Use:     "adopt",
		GroupID: groupStart,
		Short:   "Write a model for an existing database",
		Long: `Read an existing database's catalogue, and write a model file that you can edit: user keys
from unique constraints, references from foreign keys, picklists from enums. It changes
nothing in the database; "eim init --model FILE" then adds eim's own tables beside yours.`,
		Example: `  eim adopt --db shop.db -o shop.yaml
  eim adopt --db postgres://localhost/music -o music.yaml --key artist=name --key album=title,artist_id`,
		Args: usageArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r.Writer = a.dataOut(r.Output)
			report, err := eim.Adopt(cmd.Context(), a.location(), a.options, r)
			if err != nil {
				return err
			}
			return a.print(report, func(w io.Writer) { printAdoption(w, report, r.Output) })
		},
	}
	cmd.Flags().StringVarP(&r.Output, "output", "o", "", "the model `FILE` to write")
	cmd.Flags().StringArrayVar(&r.Keys, "key", nil, "a table's user key, as `TABLE=COLUMN,COLUMN`")
	_ = cmd.MarkFlagRequired("output") // It fails only for a flag that does not exist.
	return cmd
}

func printAdoption(w io.Writer, r *eim.AdoptReport, file string) {
	var keyed, keyless, warnings, skipped [][]string
	for _, t := range r.Tables {
		if t.Surrogate {
			keyless = append(keyless, []string{t.Name, suggestedKeys(t)})
		} else {
			keyed = append(keyed, []string{t.Name, strings.Join(t.Key, ", ")})
		}
		for _, warning := range t.Warnings {
			warnings = append(warnings, []string{t.Name, warning})
		}
	}
	for _, t := range r.Skipped {
		skipped = append(skipped, []string{t.Name, t.Reason})
	}
	section := func(title string, rows [][]string) {
		if len(rows) > 0 {
			fmt.Fprintf(w, "\n%s:\n", title)
			printTable(w, nil, rows)
		}
	}
	if file == eim.Stdio {
		file = "FILE"
	}
	fmt.Fprintf(w, "Wrote a model of %s.\n", plural(len(r.Tables), "table"))
	if r.Saved != "" {
		fmt.Fprintf(w, "The one that was there is now %s; carry over any edits that you made to it.\n", oneLine(r.Saved))
	}
	section("Matched by a business key", keyed)
	section("No business key, so matched by primary key. What is unique in the data", keyless)
	section("Take note", warnings)
	section("Left out", skipped)
	fmt.Fprintf(w, "\nNext: eim init --model %s\n", oneLine(file))
}

func suggestedKeys(t adopt.Table) string {
	if len(t.Suggestions) == 0 {
		return "nothing found"
	}
	flags := make([]string, len(t.Suggestions))
	for i, columns := range t.Suggestions {
		flags[i] = adopt.Key{Table: t.Name, Columns: columns}.Flag()
	}
	return strings.Join(flags, "  or  ")
}
