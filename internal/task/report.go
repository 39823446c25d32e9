package task

import (
	"errors"
	"maps"
	"slices"
	"time"

	"eim/internal/job"
)

// Report is what a task did. It is stored as JSON, so its keys are part of the storage format.
type Report struct {
	// Task is zero for a dry run, which leaves no record.
	Task    int64     `json:"task"`
	Command string    `json:"command"`
	State   State     `json:"state"`
	Error   string    `json:"error,omitempty"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	User    string    `json:"user,omitempty"`
	DryRun  bool      `json:"dry_run,omitempty"`
	Resumed bool      `json:"resumed,omitempty"`

	Rows     int                `json:"rows"`
	Statuses map[job.Status]int `json:"statuses"`
	Changes  Changes            `json:"changes,omitempty"`
	Steps    []*StepReport      `json:"steps,omitempty"`
	Warnings []string           `json:"warnings,omitempty"`
	// Pipeline has the output status and the summary of each step of a pipeline.
	Pipeline []Stage `json:"pipeline,omitempty"`
	// Preview shows some of a dry run's changes.
	Preview []RowChange `json:"preview,omitempty"`
}

// StepReport is what one process did with one batch.
type StepReport struct {
	Process    string             `json:"process"`
	Type       job.Type           `json:"type"`
	Table      string             `json:"table,omitempty"`
	Batch      int64              `json:"batch"`
	Rows       int                `json:"rows"`
	Statuses   map[job.Status]int `json:"statuses"`
	Changes    Changes            `json:"changes,omitempty"`
	Causes     []Cause            `json:"causes,omitempty"`
	RolledBack bool               `json:"rolled_back,omitempty"`
	Seconds    float64            `json:"seconds"`
	// Timings add up the time of all connections, so they can exceed Seconds.
	Timings []Timing `json:"timings,omitempty"`
}

// Timing is the time spent on one activity.
type Timing struct {
	Activity string  `json:"activity"`
	Seconds  float64 `json:"seconds"`
}

// Change counts the rows written in one base table.
type Change struct {
	Table    string `json:"table"`
	Inserted int    `json:"inserted,omitempty"`
	Updated  int    `json:"updated,omitempty"`
	Deleted  int    `json:"deleted,omitempty"`
}

// Changes has one entry for each table written.
type Changes []Change

func (all Changes) add(more ...Change) Changes {
	for _, c := range more {
		at := slices.IndexFunc(all, func(have Change) bool { return have.Table == c.Table })
		if at < 0 {
			at, all = len(all), append(all, Change{Table: c.Table})
		}
		all[at].Inserted += c.Inserted
		all[at].Updated += c.Updated
		all[at].Deleted += c.Deleted
	}
	return all
}

// Attention is the number of rows that failed, wholly or in part.
func (r *Report) Attention() int { return needingAttention(r.Statuses) }

// Attention is the number of rows that failed, wholly or in part.
func (r *StepReport) Attention() int { return needingAttention(r.Statuses) }

func needingAttention(statuses map[job.Status]int) int {
	total := 0
	for status, rows := range statuses {
		if status.NeedsAttention() {
			total += rows
		}
	}
	return total
}

func (t *Task) report(failure error) *Report {
	r := &Report{
		Command: t.spec.Command, State: Finished, Started: t.started, Seconds: time.Since(t.started).Seconds(),
		User: t.spec.User, DryRun: t.DryRun, Resumed: t.resumed, Statuses: map[job.Status]int{}, Warnings: t.warnings,
		Pipeline: t.stages,
	}
	if !t.DryRun {
		r.Task = t.ID
	}
	if failure != nil {
		r.State, r.Error = Failed, failure.Error()
		if errors.Is(failure, ErrInterrupted) {
			r.State = Interrupted
		} else if errors.Is(failure, ErrCancelled) {
			r.State = Cancelled
		}
		t.Log.Printf(Fatal, "%v", failure)
	}
	for _, step := range t.steps {
		r.Steps = append(r.Steps, &step.report)
		r.Rows += step.report.Rows
		for status, rows := range step.report.Statuses {
			r.Statuses[status] += rows
		}
	}
	return r
}

// summarize completes the step's report, and logs it.
func (s *Step) summarize() (err error) {
	r := &s.report
	if s.Batch != nil || r.Statuses == nil {
		r.Statuses = s.outcomes.tally()
	}
	for _, status := range slices.Sorted(maps.Keys(r.Statuses)) {
		r.Rows += r.Statuses[status]
		s.Log.Printf(Summaries, "[%s] %s batch %d: %d %s", r.Process, r.Table, r.Batch, r.Statuses[status], status)
	}
	for _, t := range r.Timings {
		s.Log.Printf(Timings, "[%s] %s batch %d: %s %.3fs", r.Process, r.Table, r.Batch, t.Activity, t.Seconds)
	}
	if r.Attention() > 0 && s.Batch != nil {
		r.Causes, err = s.causes()
	}
	for _, c := range r.Causes {
		s.Log.Printf(Errors, "[%s] %d rows %s, such as %s", r.Process, c.Rows, c.Status, c.Example)
	}
	return err
}
