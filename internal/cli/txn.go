package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) txnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "txn",
		GroupID: groupSystems,
		Short:   "Read and look after the transaction log",
		Long: `The transaction log holds what tasks have changed, for feeds and remote copies to follow.
"eim pref set transaction-logging true" switches it on.`,
	}
	cmd.AddCommand(a.txnStatusCommand(), a.txnListCommand(), a.txnDumpCommand(), a.txnProcessCommand(), a.txnPurgeCommand(), a.captureCommand())
	return cmd
}

func (a *app) txnStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Say what is logged, and how far each reader has come",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			s, err := db.LogStatus(ctx)
			if err != nil {
				return err
			}
			return a.print(s, func(w io.Writer) {
				capture := "on"
				if len(s.Uncaptured) == len(db.Model().Tables) {
					capture = "off"
				} else if len(s.Uncaptured) > 0 {
					capture = "missing on " + strings.Join(s.Uncaptured, ", ")
				}
				rows := [][]string{
					{"Logging", map[bool]string{true: "on", false: "off"}[s.Logging]},
					{"Capture triggers", capture}, {"DX files", s.Folder}, {"Position", number(s.Position)},
				}
				for _, r := range s.Readers {
					rows = append(rows, []string{string(r.Name), "at " + number(int64(r.Cursor))})
				}
				printTable(w, nil, rows)
			})
		}),
	}
}

func rangeFlags(cmd *cobra.Command, r *eim.LogRange) {
	f := cmd.Flags()
	f.Int64Var(&r.From, "from", 0, "start at position `N`")
	f.Int64Var(&r.To, "to", 0, "end with position `N`")
	f.Int64Var(&r.Task, "task", 0, "only what task `N` changed")
}

func (a *app) txnListCommand() *cobra.Command {
	var r eim.LogRange
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the log's change sets, in commit order",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			sets, err := db.ChangeSets(ctx, r)
			if err != nil {
				return err
			}
			return a.print(map[string][]eim.ChangeSet{"change_sets": sets}, func(w io.Writer) { printChangeSets(w, sets) })
		}),
	}
	rangeFlags(cmd, &r)
	return cmd
}

func printChangeSets(w io.Writer, sets []eim.ChangeSet) {
	if len(sets) == 0 {
		fmt.Fprintln(w, "The log holds no such changes.")
		return
	}
	var rows [][]string
	for _, set := range sets {
		author := "application"
		if set.Task != 0 {
			author = "task " + strconv.FormatInt(set.Task, 10)
		}
		for _, c := range set.Counts {
			rows = append(rows, []string{
				strconv.FormatInt(int64(set.Position), 10), set.Time.Local().Format(time.DateTime), author,
				string(c.Code) + " " + c.Code.Verb(), c.Table, number(c.Rows),
			})
		}
	}
	printTable(w, []string{"Position", "Logged", "By", "Operation", "Table", "Rows"}, rows, 0, 5)
}

func (a *app) txnDumpCommand() *cobra.Command {
	var r eim.LogRange
	cmd := &cobra.Command{
		Use:   "dump [FILE.dx]",
		Short: "Show each changed row of the log, or of a DX file",
		Args:  usageArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.dump(func(each func(eim.LoggedRow) error) error { return eim.DumpDX(args[0], r, each) })
			}
			return a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
				return a.dump(func(each func(eim.LoggedRow) error) error { return db.DumpLog(ctx, r, each) })
			})(cmd, args)
		},
	}
	rangeFlags(cmd, &r)
	return cmd
}

// dump streams, as a log can be far larger than memory.
func (a *app) dump(source func(each func(eim.LoggedRow) error) error) error {
	out := bufio.NewWriter(a.rawOut)
	defer out.Flush()
	err := source(func(row eim.LoggedRow) error {
		if !a.json {
			_, err := fmt.Fprintln(out, oneLine(describeLoggedRow(row)))
			return err
		}
		lead := ",\n"
		if !a.printed {
			lead, a.printed = "{\"rows\": [\n", true
		}
		text, err := json.Marshal(row)
		if err == nil {
			_, err = fmt.Fprintf(out, "%s%s", lead, text)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case a.printed:
		fmt.Fprintln(out, "\n]}")
	case a.json:
		fmt.Fprintln(out, `{"rows": []}`)
	}
	return out.Flush()
}

func describeLoggedRow(row eim.LoggedRow) string {
	spell := func(v *string) string {
		if v == nil {
			return "NULL"
		}
		return strconv.Quote(*v)
	}
	var b strings.Builder
	if row.Position != 0 {
		fmt.Fprintf(&b, "%d ", row.Position)
	}
	fmt.Fprintf(&b, "%s %s %s", row.Operation, row.Table, row.ID)
	for _, name := range slices.Sorted(maps.Keys(row.New)) {
		if was, updated := row.Old[name]; updated && spell(was) != spell(row.New[name]) {
			fmt.Fprintf(&b, " %s=%s->%s", name, spell(was), spell(row.New[name]))
		} else if !updated && row.New[name] != nil {
			fmt.Fprintf(&b, " %s=%s", name, spell(row.New[name]))
		}
	}
	return b.String()
}

func (a *app) txnProcessCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "process",
		Short: "Write the log to DX files, fill the outboxes, and purge what all readers have had",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			pass, err := db.ProcessLog(ctx)
			if err != nil {
				return err
			}
			return a.print(pass, func(w io.Writer) {
				for _, path := range pass.Files {
					fmt.Fprintf(w, "Wrote %s.\n", path)
				}
				fmt.Fprintf(w, "Purged %s from the log.\n", plural(pass.Purged.ChangeSets, "change set"))
			})
		}),
	}
}

func (a *app) txnPurgeCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "purge",
		Short: "Remove what all readers have had, with its DX files",
		Args:  usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			purged, err := db.PurgeLog(ctx, all)
			if err != nil {
				return err
			}
			return a.print(purged, func(w io.Writer) {
				fmt.Fprintf(w, "Purged %s and %s.\n", plural(purged.ChangeSets, "change set"), plural(purged.Files, "DX file"))
			})
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "remove the whole log; a feed or copy that is behind then needs a new bulk load")
	return cmd
}
