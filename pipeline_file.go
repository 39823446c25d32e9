package eim

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"eim/internal/storage"
	"eim/internal/yamlfile"
)

type pipelineFile struct {
	Line yamlfile.Line
	// Order is load, or written to keep import steps as they stand.
	Order string          `yaml:"order"`
	Steps []*pipelineStep `yaml:"steps"`
}

// pipelineStep has one of the kinds of step.
type pipelineStep struct {
	Line   yamlfile.Line
	Name   string         `yaml:"name"`
	Load   *loadStep      `yaml:"load"`
	Invoke *invokeStep    `yaml:"invoke"`
	Read   *readStep      `yaml:"read"`
	Import *ImportRequest `yaml:"import"`
	Export *ExportRequest `yaml:"export"`
	Delete *DeleteRequest `yaml:"delete"`
	Merge  *MergeRequest  `yaml:"merge"`

	action stepAction
	// The step's files and directories.
	inputs, outputs, folders []*string
}

// stepAction is what a kind of step does. Both check and prepare tell p their mistakes.
type stepAction interface {
	// check looks at the step, and at p's steps so far, which are those before it.
	check(p *pipeline, s *pipelineStep)
	prepare(ctx context.Context, p *pipeline, s *pipelineStep)
	// run turns the status of the step before into its own.
	run(ctx context.Context, r *running, s *pipelineStep, in gate) (gate, error)
}

func (p *pipeline) add(s *pipelineStep) {
	var names []string
	is := func(name string, action stepAction) { names, s.action = append(names, strings.TrimSpace(name)), action }
	fromFile := func(source *Source, o *OutcomeOptions) {
		s.inputs, s.outputs = []*string{&source.File}, []*string{&o.Rejects, &o.Results}
	}
	if r := s.Load; r != nil {
		is("load "+r.Table, r)
	}
	if r := s.Invoke; r != nil {
		is("invoke", r)
	}
	if r := s.Read; r != nil {
		is("read "+r.Table, r)
	}
	if r := s.Import; r != nil {
		is("import "+r.Table, &requestStep{request: r, table: r.Table})
		fromFile(&r.Source, &r.OutcomeOptions)
		s.folders = []*string{&r.AttachmentDirectory}
	}
	if r := s.Export; r != nil {
		is("export "+r.Table, &requestStep{request: r, table: r.Table})
		s.outputs, s.folders = []*string{&r.Output}, []*string{&r.AttachmentDirectory}
	}
	if r := s.Delete; r != nil {
		is("delete "+r.Table, &requestStep{request: r, table: r.Table})
		fromFile(&r.Source, &r.OutcomeOptions)
	}
	if r := s.Merge; r != nil {
		is("merge "+r.Table, &requestStep{request: r, table: r.Table})
		fromFile(&r.Source, &r.OutcomeOptions)
	}
	if len(names) != 1 {
		p.fail(s.Line, "a step has exactly one of load, invoke, read, import, export, delete and merge")
		return
	}
	s.Name = cmp.Or(s.Name, names[0])
	s.action.check(p, s)
	p.steps = append(p.steps, s)
}

// requestStep is a step that does what a one-step command does.
type requestStep struct {
	request Request
	table   string
	work    *work
}

func (r *requestStep) check(p *pipeline, s *pipelineStep) {
	if r.table == "" {
		p.fail(s.Line, "%s needs a table", s.Name)
	}
}

func (r *requestStep) prepare(ctx context.Context, p *pipeline, s *pipelineStep) {
	r.work = p.prepare(ctx, s.Line, r.request)
}

func (r *requestStep) run(ctx context.Context, run *running, s *pipelineStep, in gate) (gate, error) {
	if !in.all() {
		return run.skip(s), nil
	}
	before := run.RolledBack()
	err := r.work.do(ctx, run.Task)
	return run.record(s, Stage{File: *slices.Concat(s.inputs, s.outputs)[0]}, err == nil && run.RolledBack() == before), err
}

// placeFiles makes every path start at the pipeline's folder, and refuses an output that would
// replace an input or another output.
func (p *pipeline) placeFiles() {
	type use struct {
		file string
		as   string
		line yamlfile.Line
	}
	uses := []use{{p.location, "the pipeline itself, from", 1}}
	for _, s := range p.steps {
		for _, name := range slices.Concat(s.inputs, s.outputs, s.folders) {
			if *name == Stdio {
				p.fail(s.Line, "a step cannot use standard input or output; name a file")
			} else if *name != "" && p.check(s.Line, storage.Check(*name)) {
				*name = beside(p.location, *name)
			}
		}
		for _, name := range s.inputs {
			uses = append(uses, use{*name, "an input of the step on", s.Line})
		}
	}
	for _, s := range p.steps {
		for _, name := range s.outputs {
			if *name == "" {
				continue
			}
			if at := slices.IndexFunc(uses, func(u use) bool { return sameFile(u.file, *name) }); at >= 0 {
				p.fail(s.Line, "cannot write %s: it is %s line %d; choose another name", inputName(*name), uses[at].as, uses[at].line)
			}
			uses = append(uses, use{*name, "an output of the step on", s.Line})
		}
	}
}

// beside returns the location of a file that another file names.
func beside(other, name string) string {
	if storage.IsURL(name) || filepath.IsAbs(name) {
		return name
	}
	if u, err := url.Parse(other); err == nil && storage.IsURL(other) {
		u.Path, u.RawPath = path.Join(path.Dir(u.Path), name), ""
		return u.String()
	}
	if joined := filepath.Join(filepath.Dir(other), name); joined != Stdio {
		return joined
	}
	return name
}

// sameFile reports whether two locations are one file, which need not exist yet.
func sameFile(a, b string) bool {
	pathA, localA := storage.Local(a)
	pathB, localB := storage.Local(b)
	if !localA || !localB {
		return storage.Name(a) != "" && storage.Place(a) == storage.Place(b)
	}
	same := func(a, b string) bool {
		infoA, errA := os.Stat(a)
		infoB, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	return same(pathA, pathB) || filepath.Base(pathA) == filepath.Base(pathB) && same(filepath.Dir(pathA), filepath.Dir(pathB))
}
