package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"eim"
)

// usageArgs accepts the arguments that the command's Use line shows: NAME is needed, and
// [NAME] is optional.
func usageArgs(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) > len(names) {
		return fmt.Errorf("%q is one argument too many; the form is: %s", args[len(names)], cmd.UseLine())
	}
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("%s is missing; the form is: %s", names[len(args)], cmd.UseLine())
	}
	return nil
}

// taskFlags adds the flags of a command that runs a task.
func taskFlags(cmd *cobra.Command, o *eim.TaskOptions) {
	f := cmd.Flags()
	f.BoolVar(&o.DryRun, "dry-run", false, "give the same statuses and counts, and keep nothing")
	f.BoolVar(&o.NoUndo, "no-undo", false, "keep no old values, so that the task cannot be undone")
	logFlags(cmd, o)
}

// logFlags adds the flags that fill a task's log.
func logFlags(cmd *cobra.Command, o *eim.TaskOptions) {
	f := cmd.Flags()
	f.Var(optionalInt{&o.LogLevel}, "log-level", "log from level 0, only what ends the task, to 5, everything")
	f.IntVar(&o.ErrorFlags, "error-flags", 0, "with `N` = 1, log each row that fails")
	f.IntVar(&o.SQLFlags, "sql-flags", 0, "with `N` = 1, 2, 4 or 8, log each statement with its time")
	f.IntVar(&o.TraceFlags, "trace-flags", 0, "log the sum `N` of: 1 timings, 2 variables, 4 keys, 8 mappings, 32 attachments")
}

// fileFlags adds the flags that read a file and shape its cells.
func fileFlags(cmd *cobra.Command, o *eim.FileOptions) {
	f := cmd.Flags()
	f.StringArrayVar(&o.Map, "map", nil, "feed a column from another header, as `HEADER=COLUMN`")
	f.StringArrayVar(&o.Set, "set", nil, "fill a column, as `COLUMN=TEXT`; {header} inserts a cell")
	f.StringArrayVar(&o.Replace, "replace", nil, "replace whole cells, as `COLUMN:OLD=NEW`")
	f.StringArrayVar(&o.Ignore, "ignore", nil, "pass over this `HEADER`")
	f.StringArrayVar(&o.Null, "null", nil, "take this `TEXT` for an empty cell")
	f.StringSliceVar(&o.Columns, "columns", nil, "the `NAMES` of the columns of a file without a header")
	f.StringVar(&o.Format, "format", "", "the file's `FORMAT`: csv, xlsx, jsonl or parquet (default by its name and content)")
	f.StringVar(&o.Encoding, "encoding", "", "the `NAME` of the text's encoding, such as windows-1252 (default UTF-8)")
	f.StringVar(&o.Sheet, "sheet", "", "the `NAME` of the workbook's sheet")
	f.StringVar(&o.Delimiter, "delimiter", "", "the `CHARACTER` between cells, or tab (default by the header)")
	f.StringVar(&o.DateOrder, "date-order", "", "the `ORDER` in dates such as 03/04/2024: dmy, mdy or ymd")
	f.StringVar(&o.Decimal, "decimal", "", "the decimal `MARK`: point or comma")
	f.BoolVar(&o.KeepSpaces, "keep-spaces", false, "keep the blanks that end a text")
	f.BoolVar(&o.Raw, "raw", false, "keep the apostrophe that guards a would-be formula")
}

// outcomeFlags adds the flags that say what becomes of a file's rows.
func outcomeFlags(cmd *cobra.Command, o *eim.OutcomeOptions, file *eim.FileOptions) {
	f := cmd.Flags()
	f.StringVar(&o.Rejects, "rejects", "", "write the rows that need attention to `FILE`, to correct and run again")
	f.StringVar(&o.Results, "results", "", "write every row to `FILE`, with its status and its record's id")
	f.BoolVar(&o.Atomic, "atomic", false, "keep nothing unless every row succeeds")
	f.Var(optionalInt{&o.MaxErrors}, "max-errors", "fail once more than N rows need attention")
	f.BoolVar(&file.KeepRows, "keep-rows", false, "keep every row in the interface table, not only those that need attention")
}

// optionalInt is a flag that leaves its number nil unless it is given.
type optionalInt struct{ number **int }

func (o optionalInt) Type() string { return "N" }

func (o optionalInt) String() string {
	if *o.number == nil {
		return ""
	}
	return strconv.Itoa(**o.number)
}

func (o optionalInt) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil {
		return errors.New("it is not a whole number")
	}
	*o.number = &n
	return nil
}

// destinationFlags adds -o and the flags that shape an output file.
func destinationFlags(cmd *cobra.Command, d *eim.Destination) {
	f := cmd.Flags()
	f.StringVarP(&d.Output, "output", "o", eim.Stdio, "the `FILE` to write; - is stdout")
	f.StringVar(&d.Format, "format", "", "the file's `FORMAT`: csv, xlsx, jsonl or parquet (default by its name)")
	f.StringVar(&d.Delimiter, "delimiter", "", "the `CHARACTER` between cells, or tab")
	f.StringVar(&d.Sheet, "sheet", "", "the `NAME` of the workbook's sheet")
	rawFlag(cmd, &d.Raw)
}

func rawFlag(cmd *cobra.Command, raw *bool) {
	cmd.Flags().BoolVar(raw, "raw", false, "write exact CSV, without the apostrophe that guards a would-be formula")
}

// require marks flags that the command cannot do without.
func require(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().Lookup(name).Usage += " (required)"
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
}
