package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/model"
	"eim/internal/storage"
)

func (a *app) duplicatesCommand() *cobra.Command {
	var r eim.DuplicatesRequest
	cmd := &cobra.Command{
		Use:     "duplicates TABLE",
		GroupID: groupData,
		Short:   "Propose groups of records to merge",
		Long: `Find the records that are alike in all the --by columns, ignoring case, spacing, punctuation
and accents. A record in which one of them is blank joins no group. It changes nothing.

The file has a row for each record. A group starts with its oldest record, the survivor, and
the others hold its ROW_ID in IF_ROW_MERGE_ID. Edit the file, and give it to eim merge.`,
		Example: `  eim duplicates accounts --by NAME -o groups.csv
  eim merge accounts groups.csv`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			r.Table, r.Writer = args[0], a.dataOut(r.File)
			found, err := db.Duplicates(ctx, r)
			if err != nil {
				return err
			}
			return a.print(found, func(w io.Writer) { printDuplicates(w, found, r) })
		}),
	}
	f := cmd.Flags()
	f.StringSliceVar(&r.By, "by", nil, "the `COLUMNS` to compare")
	f.StringVarP(&r.File, "output", "o", "", "write the groups to `FILE`, in the format that its name shows; - is stdout")
	f.IntVar(&r.Limit, "show", 10, "print the first `N` groups")
	return cmd
}

func printDuplicates(w io.Writer, d *eim.Duplicates, r eim.DuplicatesRequest) {
	if d.Groups == 0 {
		fmt.Fprintf(w, "No duplicates among %s.\n", plural(d.Records, "record"))
		return
	}
	fmt.Fprintf(w, "%s among %s; merging them would remove %s.\n", plural(d.Groups, "group"), plural(d.Records, "record"), number(d.Losers))
	if r.File == eim.Stdio {
		return
	}
	if len(d.First) > 0 {
		fmt.Fprintln(w)
		printGroups(w, d)
	}
	if r.File == "" {
		fmt.Fprintln(w, "\nAdd -o FILE to get them all as a file for eim merge.")
	} else {
		fmt.Fprintf(w, "\nRemove the rows that are no duplicates from the file, and then run:\n  eim merge %s %s\n", d.Table, oneLine(storage.Name(r.File)))
	}
}

// printGroups leaves out the columns in which the records shown have nothing to tell.
func printGroups(w io.Writer, d *eim.Duplicates) {
	var shown []int
	for i, name := range d.Columns {
		blank := ""
		if strings.HasSuffix(name, "CONFLICT_ID") {
			blank = string(model.NoConflict)
		}
		if slices.ContainsFunc(slices.Concat(d.First...), func(r eim.DuplicateRecord) bool { return r.Values[i] != "" && r.Values[i] != blank }) {
			shown = append(shown, i)
		}
	}
	line := func(first string, cells []string) []string {
		row := []string{first}
		for _, i := range shown {
			row = append(row, cells[i])
		}
		return row
	}
	var rows [][]string
	for _, group := range d.First {
		rows = append(rows, line("keep", group[0].Values))
		for _, loser := range group[1:] {
			rows = append(rows, line("  merge", loser.Values))
		}
	}
	printTable(w, line("", d.Columns), rows)
	if left := d.Groups - len(d.First); left > 0 {
		fmt.Fprintf(w, "  and %s\n", plural(left, "more group"))
	}
}
