package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/queue"
)

func (a *app) workerCommand() *cobra.Command {
	var o queue.WorkerOptions
	cmd := &cobra.Command{
		Use:     "worker",
		GroupID: groupSystems,
		Short:   "Run queued tasks",
		Long: `Run the tasks that servers queue. Any number of workers, on any hosts, can share one
PostgreSQL database; when one dies, another resumes its task.`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			if err := checkWorker(o); err != nil {
				return err
			}
			log := a.serviceLog()
			q, err := queue.Open(ctx, db, queue.Options{Log: log})
			if err != nil {
				return err
			}
			defer q.Close()
			o.Ready = func() { log.Info("waiting for tasks", "database", db.String()) }
			return q.Work(ctx, o)
		}),
	}
	workerFlags(cmd, &o)
	cmd.Flags().BoolVar(&o.UntilIdle, "until-idle", false, "stop once no task is queued or running")
	return cmd
}

func workerFlags(cmd *cobra.Command, o *queue.WorkerOptions) {
	f := cmd.Flags()
	f.IntVar(&o.Tasks, "tasks", 0, "run up to `N` tasks at once (default 2, or 1 on SQLite)")
	f.DurationVar(&o.Grace, "grace", queue.DefaultGrace, "when told to stop, let running work go on this long")
	f.DurationVar(&o.Silence, "silence", queue.DefaultSilence, "let others take over after this long without a heartbeat")
}

func checkWorker(o queue.WorkerOptions) error {
	const mostTasks = 100
	if o.Tasks < 0 || o.Tasks > mostTasks || o.Grace <= 0 || o.Silence < time.Second {
		return usageError("--tasks runs from 1 to %d, --grace must be above zero, and --silence a second or more", mostTasks)
	}
	return nil
}

// serviceLog is the log of a command that runs until it is stopped.
func (a *app) serviceLog() *slog.Logger {
	if a.json {
		return slog.New(slog.NewJSONHandler(a.rawErr, nil))
	}
	return slog.New(slog.NewTextHandler(a.rawErr, nil))
}
