package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/task"
)

func (a *app) tasksCommand() *cobra.Command {
	var limit int
	var before int64
	cmd := &cobra.Command{
		Use:     "tasks",
		GroupID: groupHistory,
		Short:   "List the latest tasks",
		Args:    usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			entries, err := db.Tasks(ctx, limit, before)
			if err != nil {
				return err
			}
			return a.print(map[string][]eim.TaskEntry{"tasks": entries}, func(w io.Writer) { printTasks(w, entries) })
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 20, "list at most `N` tasks")
	cmd.Flags().Int64Var(&before, "before", 0, "list only those older than this `TASK`")
	return cmd
}

func printTasks(w io.Writer, entries []eim.TaskEntry) {
	if len(entries) == 0 {
		fmt.Fprintln(w, "There are no tasks.")
		return
	}
	var rows [][]string
	for _, e := range entries {
		state := string(e.State)
		if e.UndoneBy != 0 {
			state = fmt.Sprint("undone by ", e.UndoneBy)
		}
		rows = append(rows, []string{fmt.Sprint(e.Task), e.Started.Local().Format(time.DateTime), state, e.Command, statusLine(e.Statuses)})
	}
	printTable(w, []string{"Task", "Started", "State", "Command", "Rows"}, rows, 0)
}

func (a *app) showCommand() *cobra.Command {
	var onlyLog bool
	cmd := &cobra.Command{
		Use:     "show TASK",
		GroupID: groupHistory,
		Short:   "Show a task's report and log",
		Args:    usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return usageError("%q is not the number of a task; `eim tasks` lists them", args[0])
			}
			e, err := db.Task(ctx, id)
			if err != nil {
				return err
			}
			return a.print(e, func(w io.Writer) {
				if !onlyLog {
					printEntry(w, e)
				}
				fmt.Fprint(w, e.Log)
			})
		}),
	}
	cmd.Flags().BoolVar(&onlyLog, "log", false, "show only the log")
	return cmd
}

func printEntry(w io.Writer, e *eim.TaskEntry) {
	if e.State == task.Running {
		fmt.Fprintf(w, "Task %d: %s\nIt is running, or was killed.\n", e.Task, oneLine(e.Command))
	} else {
		printReport(w, &e.Report)
	}
	fmt.Fprintf(w, "\nStarted %s by %s.\n", e.Started.Local().Format(time.DateTime), oneLine(e.User))
	if e.Error != "" {
		fmt.Fprintf(w, "Error: %s\n", e.Error)
	}
	if e.Resumable && e.State != task.Interrupted {
		fmt.Fprintln(w, "The same command, on the same input, takes it up where it stopped.")
	}
	if e.UndoneBy != 0 {
		fmt.Fprintf(w, "Undone by task %d.\n", e.UndoneBy)
	}
	if e.Log != "" {
		fmt.Fprintln(w, "\nLog (UTC):")
	}
}
