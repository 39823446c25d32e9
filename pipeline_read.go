package eim

import (
	"cmp"
	"context"
	"slices"

	"eim/internal/job"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/yamlfile"
)

// readStep writes staged rows to files: those of a load, or of the batches that it names.
type readStep struct {
	// From names the load step. The default is the last one before.
	From   string        `yaml:"from"`
	Table  string        `yaml:"table"`
	Batch  string        `yaml:"batch"`
	Single readOutput    `yaml:",inline"`
	Files  []*readOutput `yaml:"outputs"`

	load *loadStep
}

type readOutput struct {
	Line        yamlfile.Line
	Status      string `yaml:"status"`
	Destination `yaml:",inline"`

	reading *reading
}

func (d *readStep) check(p *pipeline, s *pipelineStep) {
	if d.Files == nil {
		d.Files = []*readOutput{&d.Single}
	} else if d.Single != (readOutput{Line: d.Single.Line}) || len(d.Files) == 0 {
		p.fail(s.Line, "a read with outputs has at least one, and has its files and statuses in them")
	}
	for _, f := range d.Files {
		if s.outputs = append(s.outputs, &f.Output); f.Output == "" {
			p.fail(f.Line, "read needs an output")
		}
	}
	if d.Table != "" || d.Batch != "" {
		if d.Table == "" || d.Batch == "" || d.From != "" {
			p.fail(s.Line, "read takes both table and batch, or takes them from a load")
		}
		return
	}
	for _, earlier := range p.steps {
		if earlier.Load != nil && cmp.Or(d.From, earlier.Name) == earlier.Name {
			d.load = earlier.Load
		}
	}
	if d.load == nil && d.From != "" {
		p.fail(s.Line, "no load step before this one is named %q", d.From)
	} else if d.load == nil {
		p.fail(s.Line, "read needs a load step before it, or a table and a batch")
	}
}

func (d *readStep) prepare(ctx context.Context, p *pipeline, _ *pipelineStep) {
	r := ReadRequest{Table: d.Table, Batch: d.Batch}
	if d.load != nil {
		if d.load.iface == nil {
			return // The load has the mistake.
		}
		r.Table, r.Batch = d.load.Table, "0" // The batches are known once the load has run.
	}
	for _, f := range d.Files {
		r.Status, r.Destination = f.Status, f.Destination
		w := p.newWork()
		ready, err := r.open(ctx, p.db, w)
		if p.check(f.Line, err) {
			f.reading, w.key = &ready, digest("read", r)
			p.include(w)
		}
	}
}

// controlFields lists the batches that the load filled. A status for each partition chooses among them.
func (d *readStep) controlFields(in gate) (batches []job.Range) {
	for i, part := range d.load.Partitions {
		if part.summary == nil || len(in) == len(d.load.Partitions) && !in[i] {
			continue
		}
		for _, filled := range part.summary.Batches {
			batches = append(batches, job.Range{First: filled.Batch, Last: filled.Batch})
		}
	}
	return batches
}

func (d *readStep) run(ctx context.Context, r *running, s *pipelineStep, in gate) (gate, error) {
	if !in.any() {
		return slices.Repeat(r.skip(s), len(in)), nil
	}
	for _, f := range d.Files {
		if d.load != nil {
			f.reading.batches = d.controlFields(in)
		}
		summary, err := f.write(ctx, r.Task)
		if err != nil {
			return r.record(s, Stage{File: f.Output}, false), err
		}
		r.record(s, Stage{File: f.Output, Read: &summary}, true)
	}
	return in, nil
}

// write leaves alone a file that an interrupted task has written, as the rows may have changed since.
func (f *readOutput) write(ctx context.Context, t *task.Task) (ReadSummary, error) {
	var summary ReadSummary
	written := false
	return task.Once(ctx, t, "read "+f.Output, func(tx store.Tx) (_ ReadSummary, err error) {
		if !written {
			summary, err = f.reading.write(ctx, store.Pinned(tx))
			written = err == nil
		}
		return summary, err
	})
}
