package eim

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"eim/internal/job"
)

// invokeWhen says which statuses of the partitions before it an invoke needs.
type invokeWhen string

const (
	whenAll invokeWhen = "all"
	whenAny invokeWhen = "any"
	// whenEach runs the job for each partition that succeeded, on that partition's batches.
	whenEach invokeWhen = "each"
)

// invokeStep runs an IFB file.
type invokeStep struct {
	RunRequest `yaml:",inline"`
	When       invokeWhen `yaml:"when"`
	// Async lets the load steps that follow go ahead while the job runs.
	Async bool `yaml:"async"`

	// each is the load whose partitions the job runs for, under whenEach.
	each      *loadStep
	works     []*work
	processes []*job.Process
}

func (v *invokeStep) check(p *pipeline, s *pipelineStep) {
	v.File, v.When = cmp.Or(v.File, DefaultJob), cmp.Or(v.When, whenAll)
	s.inputs = []*string{&v.File}
	switch v.When {
	case whenAll, whenAny:
	case whenEach:
		if len(p.steps) > 0 {
			v.each = p.steps[len(p.steps)-1].Load
		}
		if v.each == nil || v.Batch != "" {
			p.fail(s.Line, "`when: each` comes right after a load, which gives it its batches")
		}
	default:
		p.fail(s.Line, "when is all, any or each, not %q", v.When)
	}
}

func (v *invokeStep) prepare(ctx context.Context, p *pipeline, s *pipelineStep) {
	j, err := v.parse(ctx)
	if !p.check(s.Line, err) {
		return
	}
	batches := []string{v.Batch}
	if v.each != nil {
		batches = nil
		for _, part := range v.each.Partitions {
			batches = append(batches, job.Ranges([]job.Range{part.batches}))
		}
	}
	for _, batch := range batches {
		r := v.RunRequest
		r.Reader, r.Batch = bytes.NewReader(j.text), batch
		w := p.prepare(ctx, s.Line, r)
		if w == nil {
			return
		}
		v.works, v.processes = append(v.works, w), append(v.processes, w.processes...)
	}
}

// reads reports whether the job may use a batch that a load fills.
func (v *invokeStep) reads(l *loadStep) bool {
	return slices.ContainsFunc(v.processes, func(p *job.Process) bool {
		return p.SessionSQL != nil || p.TransactionSQL != nil ||
			slices.ContainsFunc(p.Batches, func(batches job.Range) bool { return l.filling(p.Interface, batches) != nil })
	})
}

func (v *invokeStep) run(ctx context.Context, r *running, s *pipelineStep, in gate) (gate, error) {
	out := in
	if v.When != whenEach {
		out = gate{in.all() || v.When == whenAny && in.any()}
	}
	// The partitions take turns, as they may name the same records.
	invoke := func() error {
		for i, w := range v.works {
			stage := Stage{File: v.File, Skipped: !out[i]}
			if v.each != nil {
				stage.Partition = v.each.number(i)
			}
			var err error
			// A file without rows fills no batch, and a job that finds none would fail.
			if out[i] && (v.each == nil || v.each.Partitions[i].summary.Applied > 0) {
				err = w.do(ctx, r.Task)
			}
			if r.record(s, stage, out[i] && err == nil); err != nil {
				return err
			}
		}
		return nil
	}
	if !v.Async || r.DB.Writers() == 1 {
		return out, invoke()
	}
	done := make(chan error, 1)
	r.background, r.beside = done, v
	go func() { done <- s.failed(invoke()) }()
	return out, nil
}
