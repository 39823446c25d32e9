package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) pipelineCommand() *cobra.Command {
	var o eim.TaskOptions
	cmd := &cobra.Command{
		Use:     "pipeline FILE",
		GroupID: groupData,
		Short:   "Run the steps of a YAML file as one task",
		Long: `Run the steps of a YAML file: import, export, delete and merge, or load, invoke and read. Each
step's status gates the next, and imports that follow each other are put in load order.

Every step is checked, and every input read, before anything is written. All the steps are one
task, so one eim undo reverses them. Paths start at the file's folder.`,
		Example: `  eim pipeline migration.yaml --dry-run
  eim pipeline migration.yaml`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			return a.runTask(ctx, db, o, eim.PipelineRequest{File: args[0], Reader: a.dataIn(args[0])})
		}),
	}
	taskFlags(cmd, &o)
	return cmd
}

func printStages(w io.Writer, stages []eim.Stage) {
	if len(stages) == 0 {
		return
	}
	var rows [][]string
	for _, s := range stages[:min(len(stages), shownSteps)] {
		rows = append(rows, []string{s.Name(), fmt.Sprint(s.Status), s.Summary()})
	}
	fmt.Fprintln(w)
	printTable(w, []string{"Step", "Status", "Summary"}, rows, 1)
	printMore(w, len(stages)-shownSteps, "step")
}
