package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"eim"
	"eim/internal/job"
)

// FeedAction is something to do with a feed.
type FeedAction string

// The actions, which are those of `eim feed`.
const (
	Sync     FeedAction = "sync"
	Bulk     FeedAction = "bulk"
	Resubmit FeedAction = "resubmit"
)

// FeedRequest exports to a feed's engine.
type FeedRequest struct {
	Action FeedAction `json:"action" enum:"sync,bulk,resubmit"`
	// Engine may be left out of a sync, which then serves all that are active.
	Engine string `json:"engine,omitempty"`
	// Categories limits a bulk load.
	Categories []string `json:"categories,omitempty"`
}

func planFeed(f *FeedRequest) (*plan, error) {
	p := &plan{
		command: strings.TrimSpace(strings.Join(append([]string{"feed", string(f.Action), f.Engine}, f.Categories...), " ")),
		inspect: func(ctx context.Context, db *eim.DB, _ string) error {
			if _, err := db.Feeds(ctx, f.Engine); err != nil {
				return &eim.OptionError{Err: err}
			}
			return nil
		},
		noDryRun: true,
	}
	switch {
	case f.Engine == "" && f.Action != Sync:
		return nil, errors.New("name the feed's engine")
	case len(f.Categories) > 0 && f.Action != Bulk:
		return nil, errors.New("only a bulk load takes categories")
	case f.Action == Bulk:
		p.do = reporting(func(ctx context.Context, r *run, report *eim.Report) error { return r.bulk(ctx, f, report) })
	case f.Action == Resubmit:
		p.do = reporting(func(ctx context.Context, r *run, report *eim.Report) error {
			return tell(report, r.current.ResubmitFeed(ctx, f.Engine))
		})
	case f.Action == Sync:
		p.do = reporting(func(ctx context.Context, r *run, report *eim.Report) error {
			outcomes, err := r.current.SyncFeeds(ctx, f.Engine)
			return errors.Join(err, tell(report, outcomes...))
		})
	default:
		return nil, fmt.Errorf("a feed's action is sync, bulk or resubmit, not %q", f.Action)
	}
	return p, nil
}

// tell puts what became of engines in a report. An engine that is left behind fails the task.
func tell(report *eim.Report, outcomes ...eim.FeedOutcome) (err error) {
	for _, o := range outcomes {
		if o.Run != nil {
			records, deleted := o.Run.Count()
			report.Rows += records + deleted
			report.Statuses[job.Exported] = report.Rows
		}
		if o.Skipped != "" {
			report.Warnings = append(report.Warnings, o.Engine+": "+o.Skipped)
		}
		for _, stale := range o.Stale {
			err = errors.Join(err, fmt.Errorf("%s, %s: %s", o.Engine, stale.Category, stale.Reason))
		}
		if o.Error != "" {
			err = errors.Join(err, fmt.Errorf("%s: %s", o.Engine, o.Error))
		}
	}
	return err
}

// batchQueue is apart from the tasks' queue, whose every place a waiting task might hold.
const batchQueue = "eim_batches"

// feedBatch is the job that exports one batch of a bulk load.
type feedBatch struct {
	Task   int64  `json:"task"`
	Engine string `json:"engine"`
	Run    int64  `json:"run"`
	Batch  int    `json:"batch"`
}

func (feedBatch) Kind() string { return "eim_feed_batch" }

func (w *worker) exportBatch(ctx context.Context, b feedBatch) error {
	if e, err := w.entries.Get(ctx, key(b.Task)); err != nil || e.Closed || e.CancelledBy != "" {
		return err
	}
	db, err := w.DB(ctx)
	if err != nil {
		return err
	}
	return db.ExportFeedBatch(ctx, b.Engine, b.Run, b.Batch)
}

// bulk hands each batch to any worker. A batch is safe to repeat, so the task itself then
// takes those that failed or lost their worker, and their error becomes its own.
func (r *run) bulk(ctx context.Context, f *FeedRequest, report *eim.Report) error {
	if r.entry.FeedRun == 0 {
		r.hear(eim.Event{Activity: "planning the batches"})
		planned, err := r.current.PlanFeed(ctx, f.Engine, f.Categories...)
		if err != nil {
			return err
		}
		r.entry.FeedRun, r.entry.FeedBatches = planned.Number, planned.Batches
		if _, err := r.edit(ctx, r.entry.turn(), func(e *entry) { e.FeedRun, e.FeedBatches = r.entry.FeedRun, r.entry.FeedBatches }); err != nil {
			return err
		}
	}
	left, err := r.shareBatches(ctx, f.Engine)
	for i := 0; err == nil && i < len(left); i++ {
		// If the run has ended or lost its place, FinishFeed tells which.
		if err = r.current.ExportFeedBatch(ctx, f.Engine, r.entry.FeedRun, left[i]); errors.Is(err, eim.ErrFeedReplaced) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	finished, err := r.current.FinishFeed(ctx, f.Engine, r.entry.FeedRun)
	return errors.Join(err, tell(report, eim.FeedOutcome{Run: finished}))
}

// shareBatches returns the batches that no job has exported, once no job still may.
func (r *run) shareBatches(ctx context.Context, engine string) (left []int, err error) {
	jobs := make([]int64, r.entry.FeedBatches)
	for i := range jobs {
		inserted, err := r.client.Insert(ctx, feedBatch{r.entry.Task, engine, r.entry.FeedRun, i + 1}, &river.InsertOpts{Queue: batchQueue, MaxAttempts: 1})
		if err != nil {
			return nil, err
		}
		jobs[i] = inserted.Job.ID
	}
	for i, id := range jobs {
		r.hear(eim.Event{Activity: "exporting batches", Done: i, Total: len(jobs)})
		completed, err := r.awaitJob(ctx, id)
		if err != nil {
			return nil, err
		}
		if !completed {
			left = append(left, i+1)
		}
	}
	return left, nil
}

func (r *run) awaitJob(ctx context.Context, id int64) (completed bool, err error) {
	for {
		job, err := r.client.JobGet(ctx, id)
		if err != nil {
			return false, err
		}
		workers, err := r.Workers(ctx)
		if err != nil || job.FinalizedAt != nil || abandoned(job, workers) {
			return job.State == rivertype.JobStateCompleted, err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}
