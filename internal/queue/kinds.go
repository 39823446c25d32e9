package queue

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"eim"
	"eim/internal/model"
)

const condition = "a condition in SQL"

// oneTask does a request, as it is by then.
func oneTask[R eim.Request](r *R) func(context.Context, *eim.DB, eim.TaskOptions) (*eim.Report, error) {
	return func(ctx context.Context, db *eim.DB, o eim.TaskOptions) (*eim.Report, error) {
		return db.Do(ctx, o, *r)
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
	}, source.Check()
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
	r.Output = cmp.Or(r.Output, strings.ToLower(iface.Name+"."+cmp.Or(r.Format, "csv")))
	p := &plan{command: "export " + iface.Name, outputs: map[Output]output{Exported: {&r.Output, &r.Writer}}, do: oneTask(r)}
	if r.Where != "" {
		p.privileged = condition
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
