package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) undoCommand() *cobra.Command {
	var r eim.UndoRequest
	var o eim.TaskOptions
	cmd := &cobra.Command{
		Use:     "undo TASK",
		GroupID: groupHistory,
		Short:   "Restore what a task changed",
		Long: `Restore what an import, delete, merge, pipeline or undo changed in the base tables, with the
same ids. If later work changed those rows or now depends on them, it names them and changes
nothing. An undo is a task too, and can be undone in turn.

What a trigger writes to other rows is in no journal. Where the task's tables have such triggers,
undo names them and asks, or without a terminal stops.`,
		Example: `  eim undo 7 --dry-run
  eim undo 7`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			ids, err := taskArguments(args)
			if err != nil {
				return err
			}
			r.Task = ids[0]
			report, err := a.undo(ctx, db, r, o)
			blocked, ok := errors.AsType[*eim.UndoBlocked](err)
			if !ok {
				return a.finishTask(report, err)
			}
			// For people, the error says it all.
			return errors.Join(err, a.print(struct {
				*eim.Report
				Blocked *eim.UndoBlocked `json:"blocked"`
			}{report, blocked}, func(io.Writer) {}))
		}),
	}
	cmd.Flags().BoolVar(&r.DespiteTriggers, "despite-triggers", false, "go ahead although triggers write what undo cannot reverse")
	taskFlags(cmd, &o)
	return cmd
}

func (a *app) undo(ctx context.Context, db *eim.DB, r eim.UndoRequest, o eim.TaskOptions) (*eim.Report, error) {
	progress := a.startProgress()
	o.Events = progress.event
	report, err := db.Undo(ctx, r, o)
	progress.stop()
	partial, ok := errors.AsType[*eim.UndoPartial](err)
	if !ok || !isTerminal(a.stdin) {
		return report, err
	}
	fmt.Fprintln(a.stderr, "Undo does not reverse what triggers write:")
	for _, effect := range partial.Effects {
		fmt.Fprintf(a.stderr, "  %s\n", oneLine(effect))
	}
	if err := a.confirm(ctx, fmt.Sprintf("Restore just the rows that task %d itself wrote?", r.Task)); err != nil {
		return nil, err
	}
	r.DespiteTriggers = true
	return a.undo(ctx, db, r, o)
}

func taskArguments(args []string) ([]int64, error) {
	ids := make([]int64, len(args))
	for i, arg := range args {
		var err error
		if ids[i], err = strconv.ParseInt(arg, 10, 64); err != nil || ids[i] < 1 {
			return nil, usageError("%q is not the number of a task; `eim tasks` lists them", arg)
		}
	}
	return ids, nil
}
