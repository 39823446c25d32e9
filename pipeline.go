package eim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"eim/internal/task"
	"eim/internal/yamlfile"
)

// Stage is what one step of a pipeline did.
type Stage = task.Stage

// PipelineRequest runs the steps of a YAML file as one task.
type PipelineRequest struct {
	// File is a path, a storage URL or [Stdio]. The paths in it start at its folder. With a
	// Reader it only names the pipeline and that folder.
	File   string    `json:"file" yaml:"file"`
	Reader io.Reader `json:"-" yaml:"-"`
}

// Pipeline runs one [PipelineRequest] as a task.
func (db *DB) Pipeline(ctx context.Context, r PipelineRequest, o TaskOptions) (*Report, error) {
	return db.Do(ctx, o, r)
}

const (
	maxPipelineBytes = 1 << 20
	maxPipelineSteps = 1000
)

// pipeline is a pipeline file on its way to being run.
type pipeline struct {
	db *DB
	// whole is the work that all the steps come to.
	whole    *work
	location string
	steps    []*pipelineStep
	mistakes []error
}

func (p *pipeline) fail(line yamlfile.Line, format string, args ...any) {
	p.mistakes = append(p.mistakes, yamlfile.Mistake(inputName(p.location), line, format, args...))
}

// check notes an error, if there is one, as a mistake.
func (p *pipeline) check(line yamlfile.Line, err error) bool {
	if err != nil {
		p.fail(line, "%v", err)
	}
	return err == nil
}

// Check lists the mistakes that show without a database or the steps' own files.
func (r PipelineRequest) Check(ctx context.Context) error {
	_, _, err := r.parse(ctx)
	return err
}

func (r PipelineRequest) parse(ctx context.Context) (*pipeline, *pipelineFile, error) {
	text, err := readInput(ctx, r.File, r.Reader, maxPipelineBytes)
	if err != nil {
		return nil, nil, err
	}
	file := &pipelineFile{}
	if err := yamlfile.Decode(inputName(r.File), text, file); err != nil {
		return nil, nil, err
	}
	p := &pipeline{location: r.File}
	if len(file.Steps) == 0 || len(file.Steps) > maxPipelineSteps {
		p.fail(file.Line, "a pipeline has from 1 to %d steps", maxPipelineSteps)
		return nil, nil, p.mistakes[0]
	}
	if !slices.Contains([]string{"", "load", "written"}, file.Order) {
		p.fail(file.Line, "order is load or written, not %q", file.Order)
	}
	for _, s := range file.Steps {
		p.add(s)
	}
	p.placeFiles()
	return p, file, errors.Join(p.mistakes...)
}

func (r PipelineRequest) prepare(ctx context.Context, db *DB, w *work) error {
	p, file, err := r.parse(ctx)
	if err != nil {
		return err
	}
	p.db, p.whole = db, w
	w.command, w.run = "pipeline "+inputName(r.File), p.run
	if file.Order != "written" {
		p.sortImports()
	}
	for _, s := range p.steps {
		s.action.prepare(ctx, p, s)
	}
	return cmp.Or(ctx.Err(), errors.Join(p.mistakes...))
}

// newWork starts a part of the pipeline's work.
func (p *pipeline) newWork() *work {
	p.whole.place++
	w := &work{place: p.whole.place - 1, user: p.whole.user, events: p.whole.events}
	p.whole.onClose(w.close)
	return w
}

// include makes a prepared part count for the task's locks and resume key.
func (p *pipeline) include(w *work) {
	p.whole.key = digest(p.whole.key, w.key)
	p.whole.reach = p.whole.reach.Add(w.reach)
	p.whole.traceFlags |= w.traceFlags
}

// prepare returns nil after a mistake.
func (p *pipeline) prepare(ctx context.Context, line yamlfile.Line, r Request) *work {
	w := p.newWork()
	if !p.check(line, r.prepare(ctx, p.db, w)) {
		return nil
	}
	p.include(w)
	return w
}

// sortImports puts each run of import steps in load order. A table that only changes records,
// as those for key changes do, ends a run: the files before and after it use different keys.
func (p *pipeline) sortImports() {
	rank := func(s *pipelineStep) int {
		if s.Import == nil {
			return -1
		}
		iface, err := p.db.model.Interface(s.Import.Table)
		if err != nil || iface.UpdateOnly {
			return -1
		}
		return slices.Index(p.db.model.Interfaces, iface)
	}
	for start := 0; start < len(p.steps); start++ {
		end := start
		for end < len(p.steps) && rank(p.steps[end]) >= 0 {
			end++
		}
		slices.SortStableFunc(p.steps[start:end], func(a, b *pipelineStep) int { return rank(a) - rank(b) })
		start = end
	}
}

// gate holds a step's output status, for each of its partitions.
type gate []bool

func (g gate) all() bool { return !slices.Contains(g, false) }
func (g gate) any() bool { return slices.Contains(g, true) }

// running is one run of a pipeline.
type running struct {
	*task.Task
	// background is the end of the asynchronous step that is under way, and beside is that step.
	background chan error
	beside     *invokeStep
}

// wait ends the asynchronous step, if one is under way.
func (r *running) wait() error {
	if r.background == nil {
		return nil
	}
	defer func() { r.background, r.beside = nil, nil }()
	return <-r.background
}

func (p *pipeline) run(ctx context.Context, t *task.Task) error {
	r, status := &running{Task: t}, gate{true}
	for _, s := range p.steps {
		if s.Load == nil || r.beside != nil && r.beside.reads(s.Load) {
			if err := r.wait(); err != nil {
				return err
			}
		}
		var err error
		if status, err = s.action.run(ctx, r, s, status); err != nil {
			return errors.Join(s.failed(err), r.wait())
		}
	}
	return r.wait()
}

func (s *pipelineStep) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s (line %d): %w", s.Name, s.Line, err)
}

// record puts a stage in the report and the log.
func (r *running) record(s *pipelineStep, stage Stage, succeeded bool) gate {
	stage.Step = s.Name
	if succeeded {
		stage.Status = 1
	}
	if stage.File != "" {
		stage.File = inputName(stage.File)
	}
	r.AddStages(stage)
	r.Log.Printf(task.Summaries, "%s", stage)
	return gate{succeeded}
}

func (r *running) skip(s *pipelineStep) gate { return r.record(s, Stage{Skipped: true}, false) }
