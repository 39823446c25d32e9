package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"eim"
	"eim/internal/queue"
	"eim/internal/server"
	"eim/internal/task"
)

const tasksPerPage = 50

func (v *visit) history() (templ.Component, error) {
	before := int64(v.number("before"))
	tasks, err := v.Queue.Tasks(v.ctx, tasksPerPage+1, before)
	return historyPage(tasks[:min(len(tasks), tasksPerPage)], before != 0, len(tasks) > tasksPerPage), err
}

func isLive(t queue.Task) bool { return t.State == task.Queued || t.State == task.Running }

// named returns the task that the address names.
func (v *visit) named() (queue.Task, error) {
	id, err := strconv.ParseInt(v.r.PathValue("id"), 10, 64)
	if err != nil {
		return queue.Task{}, eim.ErrNoTask
	}
	return v.Queue.Task(v.ctx, id)
}

// taskView is a task with what has come of it since.
type taskView struct {
	queue.Task
	// retriedBy is the task that took its open rows, if one of the next few did.
	retriedBy int64
}

func (v *visit) viewTask() (taskView, error) {
	t, err := v.named()
	view := taskView{Task: t}
	if err != nil || t.DryRun || t.Attention() == 0 {
		return view, err
	}
	later, err := v.Queue.Tasks(v.ctx, tasksPerPage, t.Task+tasksPerPage+1)
	if at := slices.IndexFunc(later, func(l queue.Task) bool {
		return l.Work != nil && l.Work.Retry != nil && l.Work.Retry.Task == t.Task && !l.DryRun && (l.State == task.Finished || isLive(l))
	}); at >= 0 {
		view.retriedBy = later[at].Task
	}
	return view, err
}

func (v *visit) task() (templ.Component, error) {
	t, err := v.viewTask()
	return taskPage(t), err
}

func (t taskView) id() int64 { return t.Task.Task }

func (t taskView) url(rest string) string { return taskURL(t.id()) + rest }

func (t taskView) canUndo() bool { return !t.DryRun && t.UndoneBy == 0 && len(t.Changes) > 0 }

// hasOpenRows reports whether a step's failures are in an interface table.
func (t taskView) hasOpenRows(step *eim.StepReport) bool {
	return !t.DryRun && step.Attention() > 0 && step.Table != ""
}

func (t taskView) firstOpenStep() int { return slices.IndexFunc(t.Steps, t.hasOpenRows) }

// realLabel is on the button that does what a dry run tried.
func (t taskView) realLabel() string {
	switch w := t.Work; {
	case w.Import != nil:
		return "Import for real"
	case w.Merge != nil:
		return "Merge for real"
	case w.Undo != nil:
		return "Undo for real"
	}
	return "Run for real"
}

// runAgain repeats a task's work, as the user who asks. A dry run turns real once it has finished.
func (v *visit) runAgain() (string, error) {
	t, err := v.named()
	if err != nil {
		return "", err
	}
	if t.Work == nil {
		return "", invalidf("The server does not hold the request of task %d: a command started it, or its files have expired.", t.Task)
	}
	t.Work.DryRun = v.checked("dry") || t.DryRun && t.State != task.Finished
	return v.submit(*t.Work)
}

func (v *visit) cancel() (string, error) {
	t, err := v.named()
	if err == nil {
		_, err = v.Queue.Cancel(v.ctx, server.UserOf(v.ctx), t.Task)
	}
	return taskURL(t.Task), err
}

// undo starts with a dry run, which shows what would be put back, and warns of what would not.
func (v *visit) undo() (string, error) {
	t, err := v.named()
	if err != nil {
		return "", err
	}
	return v.submit(queue.Work{Undo: &eim.UndoRequest{Task: t.Task, DespiteTriggers: true}, TaskOptions: eim.TaskOptions{DryRun: true}})
}

func fileURL(t queue.Task, output queue.Output) string {
	return fmt.Sprintf("/api/v1/tasks/%d/%s", t.Task, output)
}

// share is the rows of one status, and where their part of a bar starts.
type share struct {
	status       eim.Status
	rows, before int
}

// shares puts successes first, and then the commonest.
func shares(statuses map[eim.Status]int) (all []share) {
	for status, rows := range statuses {
		if rows > 0 {
			all = append(all, share{status: status, rows: rows})
		}
	}
	rank := func(s share) int { return slices.Index([]tone{good, quiet, warn, bad}, statusTone(s.status)) }
	slices.SortFunc(all, func(a, b share) int { return cmp.Or(rank(a)-rank(b), b.rows-a.rows, cmp.Compare(a.status, b.status)) })
	for i := 1; i < len(all); i++ {
		all[i].before = all[i-1].before + all[i-1].rows
	}
	return all
}
