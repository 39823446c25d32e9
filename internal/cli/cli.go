// Package cli is the eim command line. Each command turns its flags into a request of the
// eim package, and prints what comes back.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"eim"
)

// The exit statuses.
const (
	exitOK        = 0
	exitFailed    = 1
	exitUsage     = 2
	exitAttention = 3
)

// exitStatus is the error of a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError reports a wrong command line.
func usageError(format string, args ...any) error {
	return &eim.OptionError{Err: fmt.Errorf(format, args...)}
}

const defaultDatabase = "eim.db"

// app is one run of the command line.
type app struct {
	stdin io.Reader
	// stdout and stderr take text for people, and make control characters visible.
	stdout, stderr io.Writer
	// rawOut and rawErr are the streams themselves.
	rawOut, rawErr io.Writer

	db      string
	options eim.Options
	json    bool
	// running is nil until the command line has been accepted.
	running *cobra.Command
	// printed is set once stdout holds the one object of --json.
	printed bool
}

// Main runs a command line, and returns its exit status.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: &safeWriter{out: stdout}, stderr: &safeWriter{out: stderr}, rawOut: stdout, rawErr: stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	a.noteStart(root)
	waiting := func(holder string) { fmt.Fprintln(a.stderr, "waiting for", holder) }
	cmd, err := root.ExecuteContextC(eim.WithWaiting(ctx, waiting))
	if err == nil {
		return exitOK
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintf(a.stderr, "eim: %v\n", err)
	if a.json && !a.printed {
		_ = a.print(map[string]string{"error": err.Error()}, nil) // The error is on stderr in any case.
	}
	if _, wrong := errors.AsType[*eim.OptionError](err); wrong || a.running == nil {
		fmt.Fprintf(a.stderr, "See `%s --help`.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

// noteStart tells the errors of commands from those that cobra finds before it runs one, and
// makes a group of subcommands refuse one that it does not have.
func (a *app) noteStart(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			a.running = cmd
			return run(cmd, args)
		}
	} else if cmd.HasParent() {
		cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		a.noteStart(sub)
	}
}

func init() { cobra.EnableCommandSorting = false }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "eim",
		Short: "Move bulk data by business keys, and learn what happened to every row",
		Long: `eim moves bulk data into, out of and within PostgreSQL and SQLite by business keys,
and says what happened to every row. Try "eim demo".

Exit status: 0 every row succeeded; 3 finished, but some rows need attention;
1 failed; 2 wrong usage.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.rawOut)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.StringVar(&a.db, "db", "", "a postgres:// `URL` or a SQLite path (default $EIM_DB, or "+defaultDatabase+")")
	flags.StringVar(&a.options.Schema, "schema", "", "the PostgreSQL schema `NAME`")
	flags.BoolVar(&a.json, "json", false, "print one JSON object on stdout")
	root.AddGroup(groups...)
	root.AddCommand(a.commands()...)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// namedLocation is the database that the user chose, if any.
func (a *app) namedLocation() string { return cmp.Or(a.db, os.Getenv("EIM_DB")) }

// location is the database to work on.
func (a *app) location() string { return cmp.Or(a.namedLocation(), defaultDatabase) }

// withDB makes a command's RunE from work on the open database.
func (a *app) withDB(work func(ctx context.Context, db *eim.DB, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		db, err := eim.Open(cmd.Context(), a.location(), a.options)
		if err != nil {
			return err
		}
		defer db.Close()
		return work(cmd.Context(), db, args)
	}
}
