package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"path"
	"path/filepath"
	"strings"

	"eim"
	"eim/internal/job"
	"eim/internal/storage"
)

// Work is what a task is to do: one request, and the options of the task.
//
// An input is the id of an upload. An output is a name without a folder, such as
// results.xlsx, and is kept with the task. An admin may give a path or a storage URL for either.
//
// A new kind of work needs a field here and a line in plan.
type Work struct {
	Import   *eim.ImportRequest   `json:"import,omitempty"`
	Export   *eim.ExportRequest   `json:"export,omitempty"`
	Delete   *eim.DeleteRequest   `json:"delete,omitempty"`
	Merge    *eim.MergeRequest    `json:"merge,omitempty"`
	Run      *eim.RunRequest      `json:"run,omitempty"`
	Undo     *eim.UndoRequest     `json:"undo,omitempty"`
	Retry    *eim.RetryRequest    `json:"retry,omitempty"`
	Feed     *FeedRequest         `json:"feed,omitempty"`
	Pipeline *eim.PipelineRequest `json:"pipeline,omitempty"`
	// ProcessLog makes one pass of the transaction processor.
	ProcessLog bool `json:"process_log,omitempty"`
	eim.TaskOptions
}

// plan is what the queue must know of a request. Its pointers lead into the request.
type plan struct {
	// command says what is asked, for the history. The names of the inputs follow it.
	command string
	inputs  []input
	outputs map[Output]output
	// privileged names what the request has, paths and URLs apart, that only an admin may ask.
	privileged string
	// inspect, if set, completes the plan when it is submitted, and may read the inputs.
	inspect func(ctx context.Context, db *eim.DB, user string) error
	// processes are those of an IFB job, once it has been inspected.
	processes []*job.Process
	noDryRun  bool
	do        doer
}

// doer does the work of a run. It comes from oneTask or reporting.
type doer func(context.Context, *run) (*eim.Report, error)

type input struct {
	name   *string
	reader *io.Reader
}

type output struct {
	name   *string
	writer *io.Writer
}

// Output is the purpose of a file that a task makes.
type Output string

// The outputs.
const (
	Rejects  Output = "rejects"
	Results  Output = "results"
	Exported Output = "export"
)

// kept reports whether the output stays with the task, and is no path or URL.
func (o output) kept() bool { return *o.name != "" && !strings.ContainsAny(*o.name, `/\:`) }

func (w *Work) plan(m *eim.Model) (*plan, error) {
	kinds := []struct {
		name  string
		given bool
		plan  func() (*plan, error)
	}{
		{"import", w.Import != nil, func() (*plan, error) { return planImport(m, w.Import) }},
		{"export", w.Export != nil, func() (*plan, error) { return planExport(m, w.Export) }},
		{"delete", w.Delete != nil, func() (*plan, error) { return planDelete(m, w.Delete) }},
		{"merge", w.Merge != nil, func() (*plan, error) { return planMerge(m, w.Merge) }},
		{"run", w.Run != nil, func() (*plan, error) { return planRun(w.Run), nil }},
		{"pipeline", w.Pipeline != nil, func() (*plan, error) { return planPipeline(w.Pipeline) }},
		{"undo", w.Undo != nil, func() (*plan, error) { return planUndo(w.Undo), nil }},
		{"retry", w.Retry != nil, func() (*plan, error) { return planRetry(w.Retry), nil }},
		{"feed", w.Feed != nil, func() (*plan, error) { return planFeed(w.Feed) }},
		{"process_log", w.ProcessLog, func() (*plan, error) { return planProcessor(), nil }},
	}
	var names []string
	var given []func() (*plan, error)
	for _, kind := range kinds {
		if names = append(names, kind.name); kind.given {
			given = append(given, kind.plan)
		}
	}
	if len(given) != 1 {
		return nil, invalidf("give exactly one of %s", strings.Join(names, ", "))
	}
	p, err := given[0]()
	if err = cmp.Or(err, w.Check()); err != nil {
		return nil, &eim.OptionError{Err: err}
	}
	if w.DryRun && p.noDryRun {
		return nil, invalidf("%s has no dry run", p.command)
	}
	return p, nil
}

// clone returns all of the work that is stored, and shares nothing with it.
func (w Work) clone() (same Work) {
	text, err := json.Marshal(w)
	if err == nil {
		err = json.Unmarshal(text, &same)
	}
	if err != nil {
		panic(err) // Only a type that JSON cannot hold gets here.
	}
	return same
}

// settle turns a path into one that means the same to every worker on this host, and returns
// what to call it in the history.
func settle(location *string) (name string, err error) {
	switch {
	case *location == "" || *location == eim.Stdio:
		return "", invalidf("name a file: the id of an upload, or a path or storage URL")
	case storage.IsURL(*location):
		if err := storage.Check(*location); err != nil {
			return "", &eim.OptionError{Err: err}
		}
		return path.Base(storage.Name(*location)), nil
	}
	*location, err = filepath.Abs(*location)
	return filepath.Base(*location), err
}
