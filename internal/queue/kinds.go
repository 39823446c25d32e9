package queue

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"eim"
	"eim/internal/model"
	"eim/internal/tabular"
	"eim/internal/task"
)

const condition = "a condition in SQL"

// oneTask does a request, as it is by then, as the task that has the queue's number.
func oneTask[R eim.Request](request *R) doer {
	return func(ctx context.Context, r *run) (*eim.Report, error) {
		return r.current.Do(task.WithTicket(ctx, &task.Ticket{ID: r.entry.Task, Keep: r.keep}), r.taskOptions(), *request)
	}
}

// reporting does work that is not one task of the engine. It must be safe to repeat, and fill
// in the report that the queue records for it.
func reporting(work func(context.Context, *run, *eim.Report) error) doer {
	return func(ctx context.Context, r *run) (*eim.Report, error) {
		report := &eim.Report{Started: time.Now().UTC(), Statuses: map[eim.Status]int{}}
		err := work(ctx, r, report)
		report.Seconds = time.Since(report.Started).Seconds()
		return report, err
	}
}

// planFile plans work on the rows of a file. Its rejects are always kept.
func planFile(verb string, iface *model.Interface, source *eim.Source, outcome *eim.OutcomeOptions) (*plan, error) {
	outcome.Rejects = cmp.Or(outcome.Rejects, "rejects.csv")
	return &plan{
		command: verb + " " + iface.Name,
		inputs:  []input{{&source.File, &source.Reader}},
		outputs: map[Output]output{
			Rejects: {&outcome.Rejects, &outcome.RejectsWriter},
			Results: {&outcome.Results, &outcome.ResultsWriter},
		},
	}, cmp.Or(source.Check(), outcome.CheckOutcome())
}

func planImport(m *eim.Model, r *eim.ImportRequest) (*plan, error) {
	iface, err := m.Interface(r.Table)
	if err != nil {
		return nil, err
	}
	p, err := planFile("import", iface, &r.Source, &r.OutcomeOptions)
	p.do = oneTask(r)
	if r.AttachmentDirectory != "" || reachesAttachments(iface, func(*model.Table) bool { return true }) {
		p.privileged = usingAttachments
	}
	return p, err
}

func planExport(m *eim.Model, r *eim.ExportRequest) (*plan, error) {
	iface, err := m.Interface(r.Table)
	if err != nil {
		return nil, err
	}
	if _, err := tabular.ParseFormat(r.Format); err != nil {
		return nil, err
	}
	r.Output = cmp.Or(r.Output, strings.ToLower(iface.Name+"."+cmp.Or(r.Format, "csv")))
	p := &plan{command: "export " + iface.Name, outputs: map[Output]output{Exported: {&r.Output, &r.Writer}}, do: oneTask(r)}
	if r.Where != "" {
		p.privileged = condition
	}
	if r.AttachmentDirectory != "" {
		p.privileged = usingAttachments
	}
	return p, nil
}

func planDelete(m *eim.Model, r *eim.DeleteRequest) (*plan, error) {
	iface, err := m.Interface(r.Table)
	if err != nil {
		return nil, err
	}
	p, err := planFile("delete", iface, &r.Source, &r.OutcomeOptions)
	p.do = oneTask(r)
	switch {
	case r.Where != "":
		p.command, p.inputs, p.privileged = p.command+" --where "+r.Where, nil, condition
	case r.All:
		p.command, p.inputs = p.command+" --all", nil
	}
	return p, cmp.Or(err, r.Check())
}

func planMerge(m *eim.Model, r *eim.MergeRequest) (*plan, error) {
	iface, err := m.Interface(r.Table)
	if err != nil {
		return nil, err
	}
	p, err := planFile("merge", iface, &r.Source, &r.OutcomeOptions)
	p.do = oneTask(r)
	return p, err
}

func planUndo(r *eim.UndoRequest) *plan {
	return &plan{
		command: fmt.Sprintf("undo %d", r.Task), do: oneTask(r),
		inspect: func(ctx context.Context, db *eim.DB, _ string) error {
			_, err := db.Task(ctx, r.Task)
			return err
		},
	}
}

func planProcessor() *plan {
	return &plan{command: "txn process", noDryRun: true, do: reporting(func(ctx context.Context, r *run, _ *eim.Report) error {
		_, err := r.current.ProcessLog(ctx)
		return err
	})}
}
