package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/queue"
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
			tasks, err := queue.Standing(ctx, db, entries...)
			if err != nil {
				return err
			}
			return a.print(map[string][]queue.Task{"tasks": tasks}, func(w io.Writer) { printTasks(w, tasks) })
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 20, "list at most `N` tasks")
	cmd.Flags().Int64Var(&before, "before", 0, "list only those older than this `TASK`")
	return cmd
}

func printTasks(w io.Writer, entries []queue.Task) {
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
		rows = append(rows, []string{fmt.Sprint(e.Task), e.Started.Local().Format(time.DateTime), state, e.Command, cmp.Or(standing(e), statusLine(e.Statuses))})
	}
	printTable(w, []string{"Task", "Started", "State", "Command", "Rows"}, rows, 0)
}

// standing says how far a task of the queue has come, or what it waits for.
func standing(t queue.Task) string {
	switch p := t.Progress; {
	case t.Notice != "" || p == nil:
		return t.Notice
	case p.Total == 0:
		return p.Activity
	default:
		return fmt.Sprintf("%s: %s of %s", p.Activity, number(p.Done), number(p.Total))
	}
}

func (a *app) showCommand() *cobra.Command {
	var onlyLog bool
	cmd := &cobra.Command{
		Use:     "show TASK",
		GroupID: groupHistory,
		Short:   "Show a task's report and log",
		Args:    usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, args []string) error {
			ids, err := taskArguments(args)
			if err != nil {
				return err
			}
			e, err := db.Task(ctx, ids[0])
			if err != nil {
				return err
			}
			tasks, err := queue.Standing(ctx, db, *e)
			if err != nil {
				return err
			}
			return a.print(tasks[0], func(w io.Writer) {
				if !onlyLog {
					printEntry(w, tasks[0])
				}
				fmt.Fprint(w, e.Log)
			})
		}),
	}
	cmd.Flags().BoolVar(&onlyLog, "log", false, "show only the log")
	return cmd
}

func printEntry(w io.Writer, e queue.Task) {
	switch {
	case e.State == task.Queued || e.Worker != "":
		fmt.Fprintf(w, "Task %d: %s\nIt is %s: %s.\n", e.Task, oneLine(e.Command), e.State, oneLine(cmp.Or(standing(e), "waiting for its turn")))
	case e.State == task.Running:
		fmt.Fprintf(w, "Task %d: %s\nIt is running, or was killed.\n", e.Task, oneLine(e.Command))
	default:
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
