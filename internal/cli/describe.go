package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) describeCommand() *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use:     "describe [TABLE]",
		GroupID: groupStart,
		Short:   "Show the load order, or a table's columns and keys",
		Long: `Without TABLE, list the interface tables in the order in which to load them. With it, show its
keys, and where each column goes. Where there is no database, the built-in CRM model serves.`,
		Example: `  eim describe accounts`,
		Args:    usageArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := a.model(cmd.Context(), files)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				tables := eim.Tables(m)
				return a.print(map[string][]eim.TableSummary{"load_order": tables}, func(w io.Writer) { printLoadOrder(w, tables) })
			}
			d, err := eim.Describe(m, args[0])
			if err != nil {
				return err
			}
			return a.print(d, func(w io.Writer) { printDescription(w, d) })
		},
	}
	cmd.Flags().StringArrayVar(&files, "model", nil, "describe this model `FILE`, not the database's model")
	return cmd
}

// model returns that of the files, or else of the database, or else the built-in one.
func (a *app) model(ctx context.Context, files []string) (*eim.Model, error) {
	if len(files) > 0 || !a.hasDatabase() {
		return eim.LoadModel(ctx, files...)
	}
	db, err := eim.Open(ctx, a.location(), a.options)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.Model(), nil
}

func printLoadOrder(w io.Writer, tables []eim.TableSummary) {
	var rows [][]string
	for i, t := range tables {
		rows = append(rows, []string{number(i + 1), t.Name, strings.Join(t.Entities[:min(1, len(t.Entities))], ""), t.Target, t.Description})
	}
	fmt.Fprintln(w, "Interface tables, in load order:")
	printTable(w, []string{"", "Table", "Entity", "Base table", ""}, rows, 0)
	fmt.Fprintln(w, "\n`eim describe TABLE` shows the columns and keys of one.")
}

func printDescription(w io.Writer, d eim.TableDescription) {
	fmt.Fprint(w, d.Name)
	if len(d.Entities) > 0 {
		fmt.Fprintf(w, " (%s)", strings.Join(d.Entities, ", "))
	}
	fmt.Fprintln(w, strings.TrimSuffix(": "+d.Description, ": "))
	if len(d.RefersTo) > 0 {
		fmt.Fprintln(w, "Its rows can refer to the records of", strings.Join(d.RefersTo, ", "))
	}
	var tables, columns [][]string
	for _, t := range d.Destinations {
		role := "main"
		if t.Child {
			role = "child"
		}
		tables = append(tables, []string{t.Name, role, strings.Join(t.Key, ", "), strings.Join(t.KeyColumns, ", ")})
	}
	for _, c := range d.Columns {
		columns = append(columns, []string{c.Name, c.Type, c.Fills, columnNotes(c)})
	}
	fmt.Fprintln(w)
	printTable(w, []string{"Base table", "", "User key", "Given by"}, tables)
	fmt.Fprintln(w)
	printTable(w, []string{"Column", "Type", "Fills", ""}, columns)
}

func columnNotes(c eim.ColumnDescription) string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(c.Required, "required")
	note(c.Key, "key")
	note(c.Finds != "", "finds by "+c.Finds)
	note(c.PrimaryFlag, "Y makes the child primary")
	note(c.Picklist != "", "picklist "+c.Picklist)
	note(len(c.Choices) > 0, "one of "+strings.Join(c.Choices, ", "))
	note(c.Default != "", "default "+c.Default)
	note(c.Description != "", c.Description)
	return strings.Join(notes, "; ")
}
