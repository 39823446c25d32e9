package eim

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/task"
	"eim/internal/yamlfile"
)

// loadStep stages one file, or one for each partition.
type loadStep struct {
	LoadRequest `yaml:",inline"`
	// ErrorThreshold, when set, fails the pipeline at this many rejected rows of a partition.
	ErrorThreshold int          `yaml:"error_threshold"`
	Partitions     []*partition `yaml:"partitions"`

	iface *model.Interface
}

type partition struct {
	Line  yamlfile.Line
	File  string `yaml:"file"`
	Sheet string `yaml:"sheet"`
	Batch int64  `yaml:"batch"`

	work *work
	// batches are those that the whole file would fill.
	batches job.Range
	// summary holds the control fields, once the partition has run.
	summary *LoadSummary
}

// partitionsAtOnce bounds the files that are read or staged at the same time.
const partitionsAtOnce = 4

func (l *loadStep) check(p *pipeline, s *pipelineStep) {
	if l.Partitions == nil {
		l.Partitions = []*partition{{Line: s.Line, File: l.File, Batch: l.Batch}}
	} else if l.File != "" || l.Batch != 0 {
		p.fail(s.Line, "a load with partitions has its files and batches in them")
	}
	if l.Table == "" || len(l.Partitions) == 0 {
		p.fail(s.Line, "load needs a table, and a file or partitions")
	}
	if min(l.ErrorLimit, l.ErrorThreshold) < 0 {
		p.fail(s.Line, "error_limit and error_threshold cannot be negative")
	}
	for _, part := range l.Partitions {
		if s.inputs = append(s.inputs, &part.File); part.File == "" || part.Batch <= 0 {
			p.fail(part.Line, "load needs a file, and a batch number from 1")
		}
	}
}

func (l *loadStep) request(part *partition) LoadRequest {
	r := l.LoadRequest
	r.File, r.Batch, r.Sheet = part.File, part.Batch, cmp.Or(part.Sheet, l.Sheet)
	if l.ErrorThreshold > 0 && (l.ErrorLimit == 0 || l.ErrorThreshold < l.ErrorLimit) {
		r.ErrorLimit = l.ErrorThreshold
	}
	r.Loaded = func(summary LoadSummary) { part.summary = &summary }
	return r
}

func (l *loadStep) prepare(ctx context.Context, p *pipeline, s *pipelineStep) {
	iface, err := p.db.model.Interface(l.Table)
	if !p.check(s.Line, err) {
		return
	}
	failures := make([]error, len(l.Partitions))
	var group errgroup.Group
	group.SetLimit(partitionsAtOnce)
	for i, part := range l.Partitions {
		part.work = p.newWork()
		group.Go(func() error {
			failures[i] = l.request(part).prepare(ctx, p.db, part.work)
			return nil
		})
	}
	_ = group.Wait() // Each partition has its own error.
	l.iface = iface
	for i, part := range l.Partitions {
		if !p.check(part.Line, failures[i]) {
			continue
		}
		p.include(part.work)
		batches := job.Range{First: part.Batch, Last: part.Batch}
		if l.BatchSize > 0 {
			batches.Last += int64(max(part.work.rows-1, 0) / l.BatchSize)
		}
		// A resumed task must find each batch as its steps left it.
		for _, other := range p.steps {
			if other.Load == nil {
				continue
			}
			if rival := other.Load.filling(iface, batches); rival != nil {
				p.fail(part.Line, "the load on line %d fills batch %d of %s too; give each its own", rival.Line, max(rival.Batch, part.Batch), iface.Name)
			}
		}
		part.batches = batches
	}
}

// filling returns the prepared partition, if any, that fills one of these batches.
func (l *loadStep) filling(iface *model.Interface, batches job.Range) *partition {
	for _, part := range l.Partitions {
		if own := part.batches; l.iface == iface && own.First > 0 && own.First <= batches.Last && batches.First <= own.Last {
			return part
		}
	}
	return nil
}

// number is a partition's number in the report.
func (l *loadStep) number(at int) int {
	if len(l.Partitions) == 1 {
		return 0
	}
	return at + 1
}

func (l *loadStep) run(ctx context.Context, r *running, s *pipelineStep, in gate) (out gate, err error) {
	if !in.all() {
		return slices.Repeat(r.skip(s), len(l.Partitions)), nil
	}
	var group errgroup.Group
	group.SetLimit(min(r.DB.Writers(), partitionsAtOnce))
	for _, part := range l.Partitions {
		group.Go(func() error { return part.work.do(ctx, r.Task) })
	}
	err = group.Wait()
	for i, part := range l.Partitions {
		loaded := part.summary
		out = append(out, r.record(s, Stage{Partition: l.number(i), File: part.File, Load: loaded}, loaded != nil && !loaded.Stopped)...)
		switch {
		case loaded == nil || !loaded.Stopped:
		case loaded.Rejected == l.ErrorThreshold:
			err = cmp.Or(err, task.Final(fmt.Errorf("%s reached the error_threshold of %d; the rows up to there stay staged", inputName(part.File), l.ErrorThreshold)))
		default:
			r.Warn("[%s] %s reached the error_limit of %d, so its status is 0", s.Name, inputName(part.File), l.ErrorLimit)
		}
	}
	return out, err
}
