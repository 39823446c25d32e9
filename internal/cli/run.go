package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/ifb"
)

func jobFlags(cmd *cobra.Command, r *eim.RunRequest) {
	f := cmd.Flags()
	f.StringArrayVar(&r.Param, "param", nil, "define a variable, as `NAME=VALUE`")
	f.StringVar(&r.Process, "process", "", "the `SECTION` to run, in place of the header's PROCESS")
	f.StringVar(&r.Batch, "batch", "", "the `BATCHES` of every process, such as 7 or 1-5,9")
}

func (a *app) nameJob(r *eim.RunRequest, args []string) {
	if len(args) > 0 {
		r.File, r.Reader = args[0], a.dataIn(args[0])
	}
}

func (a *app) runCommand() *cobra.Command {
	var r eim.RunRequest
	var o eim.TaskOptions
	cmd := &cobra.Command{
		Use:     "run [JOB.ifb]",
		GroupID: groupStaging,
		Short:   "Run an IFB file",
		Long: `Run an IFB file, by default ` + eim.DefaultJob + `, on the interface tables.

Without --db or EIM_DB, the header's CONNECT names a connection, and TABLEOWNER its schema.
Connections are listed in the file $EIM_SETTINGS, or else in eim/settings.yaml under your
configuration directory (~/.config on Linux):

  connections:
    crm: postgres://eim@localhost/crm
    rehearsal: rehearsal.db    # beside the settings file`,
		Example: `  eim run nightly.ifb --param Batches=200
  eim run nightly.ifb --process "Import Accounts" --batch 7 --error-flags 1`,
		Args: usageArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.nameJob(&r, args)
			if err := a.useJobDatabase(cmd.Context(), &r); err != nil {
				return err
			}
			return a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
				return a.runTask(ctx, db, o, r)
			})(cmd, args)
		},
	}
	jobFlags(cmd, &r)
	taskFlags(cmd, &o)
	return cmd
}

func (a *app) checkCommand() *cobra.Command {
	var r eim.RunRequest
	var syntaxOnly bool
	cmd := &cobra.Command{
		Use:     "check [JOB.ifb]",
		GroupID: groupStaging,
		Short:   "List every mistake in an IFB file",
		Long: `Judge every section of an IFB file, and list each mistake with its line and the nearest valid
name. Nothing is written. Where there is no database, the built-in CRM model serves.`,
		Args: usageArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.nameJob(&r, args)
			findings, err := a.check(cmd.Context(), r, syntaxOnly)
			if mistakes, ok := errors.AsType[eim.Mistakes](err); ok {
				findings, err = mistakes, nil
			}
			if err != nil {
				return err
			}
			return a.finishCheck(cmp.Or(r.File, eim.DefaultJob), findings)
		},
	}
	jobFlags(cmd, &r)
	cmd.Flags().BoolVar(&syntaxOnly, "syntax-only", false, "use no database, and leave out the names of tables and columns")
	return cmd
}

func (a *app) check(ctx context.Context, r eim.RunRequest, syntaxOnly bool) ([]eim.Finding, error) {
	if syntaxOnly {
		return eim.Check(ctx, nil, r)
	}
	// Mistakes in the header come again, with all the others.
	err := a.useJobDatabase(ctx, &r)
	if _, inHeader := errors.AsType[eim.Mistakes](err); err != nil && (!inHeader || r.Reader == nil) {
		return nil, err
	}
	if !a.hasDatabase() {
		m, err := eim.LoadModel(ctx)
		if err != nil {
			return nil, err
		}
		return eim.Check(ctx, m, r)
	}
	db, err := eim.Open(ctx, a.location(), a.options)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.Check(ctx, r)
}

func (a *app) finishCheck(name string, findings []eim.Finding) error {
	result := struct {
		Errors   int           `json:"errors"`
		Findings []eim.Finding `json:"findings"`
	}{Findings: append([]eim.Finding{}, findings...)}
	for _, f := range findings {
		if f.Severity == ifb.Error {
			result.Errors++
		}
	}
	err := a.print(result, func(w io.Writer) {
		for _, f := range findings {
			fmt.Fprintln(w, oneLine(f.String()))
		}
		fmt.Fprintf(w, "%s has %s.\n", name, plural(result.Errors, "mistake"))
	})
	if err == nil && result.Errors > 0 {
		return exitStatus(exitFailed)
	}
	return err
}
