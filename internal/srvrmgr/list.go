package srvrmgr

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"eim"
	"eim/internal/job"
	"eim/internal/queue"
	"eim/internal/task"
)

const listedTasks = 1000

func (s *session) listTasks(ctx context.Context, c command) error {
	tasks, err := s.findTasks(ctx, cmp.Or(c.operand, c.task))
	if err != nil {
		return err
	}
	return s.printTasks(c, tasks...)
}

func (s *session) listActiveTasks(ctx context.Context, c command) error {
	tasks, err := s.findTasks(ctx, "")
	if err != nil {
		return err
	}
	return s.printTasks(c, slices.DeleteFunc(tasks, func(t queue.Task) bool { return !active(t) })...)
}

// findTasks returns the task with a number, or else the latest ones. So that no script polls
// for ever, it marks those that were killed, and finds a worker for those that have lost theirs.
func (s *session) findTasks(ctx context.Context, number string) ([]queue.Task, error) {
	tasks, err := s.standing(ctx, number)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(tasks, func(t queue.Task) bool { return t.Notice == queue.NoWorker && t.Work.Run != nil }) {
		if err := s.ensureWorker(ctx); err != nil {
			return nil, err
		}
		return s.standing(ctx, number)
	}
	return tasks, nil
}

func (s *session) standing(ctx context.Context, number string) ([]queue.Task, error) {
	if number == "" {
		entries, err := s.DB.Tasks(ctx, listedTasks, 0)
		if err != nil {
			return nil, err
		}
		return queue.Standing(ctx, s.DB, entries...)
	}
	id, err := taskNumber(number)
	if err != nil {
		return nil, err
	}
	entry, err := s.DB.Task(ctx, id)
	if err != nil {
		return nil, err
	}
	return queue.Standing(ctx, s.DB, *entry)
}

func active(t queue.Task) bool { return t.State == task.Queued || t.State == task.Running }

// failureOf says why a task exited with error, if it did. As in Siebel, rows that fail are no error.
func failureOf(t queue.Task) string {
	switch {
	case active(t):
		return ""
	case t.State != task.Finished:
		return cmp.Or(t.Error, string(t.State))
	case t.Statuses[job.Rollback] > 0:
		return "a batch was rolled back"
	}
	return ""
}

func runState(t queue.Task) string {
	switch {
	case t.State == task.Queued:
		return "Initializing"
	case t.State == task.Running:
		return "Running"
	case failureOf(t) != "":
		return "Exited with error"
	}
	return "Completed"
}

func status(t queue.Task) string {
	if p := t.Progress; p != nil {
		return cmp.Or(t.Notice, p.Activity)
	}
	var counts []string
	for _, status := range slices.Sorted(maps.Keys(t.Statuses)) {
		counts = append(counts, fmt.Sprint(t.Statuses[status], " ", status))
	}
	failure, _, _ := strings.Cut(failureOf(t), "\n")
	return cmp.Or(t.Notice, failure, strings.Join(counts, ", "))
}

func endTime(t eim.TaskEntry) string {
	if !t.State.Over() {
		return ""
	}
	return t.Started.Add(time.Duration(t.Seconds * float64(time.Second))).Local().Format(time.DateTime)
}

var taskColumns = []column{
	{"SV_NAME", 12}, {"CC_ALIAS", 8}, {"TK_TASKID", 9}, {"TK_PID", 7}, {"TK_DISP_RUNSTATE", 17}, {"CC_RUNMODE", 10},
	{"TK_START_TIME", 19}, {"TK_END_TIME", 19}, {"TK_STATUS", 40}, {"CG_ALIAS", 8}, {"TK_PARENT_T", 11},
	{"CC_INCARN_NO", 12}, {"TK_LABEL", 30}, {"TK_TASKTYPE", 11}, {"TK_PING_TIM", 11},
}

// printTasks keeps each of the first four fields to one word, never empty, as scripts count
// fields to find the state.
func (s *session) printTasks(c command, tasks ...queue.Task) error {
	server := strings.Join(strings.Fields(strings.ReplaceAll(cmp.Or(c.server, s.Server), "%", "")), "_")
	var rows [][]string
	for _, t := range tasks {
		_, pid := queue.Worker{ID: t.Worker}.Process()
		rows = append(rows, []string{
			cmp.Or(server, "local"), componentAlias, strconv.FormatInt(t.Task, 10), strconv.Itoa(pid), runState(t), "Batch",
			t.Started.Local().Format(time.DateTime), endTime(t.TaskEntry), status(t), "EAI", "",
			"0", t.Command, "Normal", "",
		})
	}
	return s.printTable(c, taskColumns, rows)
}
