package task

import (
	"fmt"
	"maps"
	"slices"

	"eim/internal/batch"
)

// Stage is what one step of a pipeline did, in one partition or to one file.
type Stage struct {
	Step string `json:"step"`
	// Partition counts from 1, and is 0 where the step has none.
	Partition int `json:"partition,omitempty"`
	// Status is the output status: 1 lets the next step run, and 0 does not.
	Status  int  `json:"status"`
	Skipped bool `json:"skipped,omitempty"`
	// File is the one that the step read or wrote.
	File string             `json:"file,omitempty"`
	Load *batch.LoadSummary `json:"load,omitempty"`
	Read *batch.ReadSummary `json:"read,omitempty"`
}

// AddStages adds to the task's report.
func (t *Task) AddStages(stages ...Stage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stages = append(t.stages, stages...)
}

// RolledBack counts the steps so far that kept nothing.
func (t *Task) RolledBack() (steps int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.steps {
		if s.report.RolledBack {
			steps++
		}
	}
	return steps
}

// NeedsAttention reports whether a row failed, or a pipeline left something undone.
func (r *Report) NeedsAttention() bool {
	return r.Attention() > 0 || slices.ContainsFunc(r.Pipeline, func(s Stage) bool { return s.Status == 0 || s.Load != nil && s.Load.Rejected > 0 })
}

// Name is that of the step, with its partition.
func (s Stage) Name() string {
	if s.Partition == 0 {
		return s.Step
	}
	return fmt.Sprintf("%s, partition %d", s.Step, s.Partition)
}

// Summary is the load or read summary, or else names the step's file.
func (s Stage) Summary() string {
	switch l := s.Load; {
	case s.Skipped:
		return "skipped"
	case l != nil:
		return fmt.Sprintf("%s: %d requested, %d applied, %d inserted, %d rejected, %d deleted, %d unprocessed",
			s.File, l.Requested, l.Applied, l.Inserted, l.Rejected, l.Deleted, l.Unprocessed)
	case s.Read != nil:
		text := fmt.Sprintf("%s: %d read", s.File, s.Read.Rows)
		for _, status := range slices.Sorted(maps.Keys(s.Read.Statuses)) {
			text += fmt.Sprintf(", %d %s", s.Read.Statuses[status], status)
		}
		return text
	}
	return s.File
}

func (s Stage) String() string {
	return fmt.Sprintf("[%s] status %d: %s", s.Name(), s.Status, s.Summary())
}
