package task

import (
	"cmp"
	"slices"

	"eim/internal/job"
)

// Cause is a group of rows with the same problem.
type Cause struct {
	// Status is that of the rows or, where they differ, that of the problem.
	Status job.Status `json:"status"`
	Table  string     `json:"table,omitempty"`
	Column string     `json:"column,omitempty"`
	Cause  string     `json:"cause"`
	Rows   int        `json:"rows"`
	// Values lists the commonest values at fault.
	Values []CauseValue `json:"values,omitempty"`
	// Example is the first of the rows, with its whole problem.
	Example string `json:"example"`
}

// CauseValue counts the rows of a cause that hold one value.
type CauseValue struct {
	Value   string `json:"value"`
	Nearest string `json:"nearest,omitempty"`
	Rows    int    `json:"rows"`
}

// These bound a report, however many different things went wrong.
const (
	mostCauses    = 200
	countedValues = 10_000
	shownValues   = 10
	longestValue  = 500
)

// causes groups the problems of the step's rows, commonest first.
func (s *Step) causes() ([]Cause, error) {
	type value struct {
		cause int
		text  string
	}
	var causes []Cause
	causePlaces, valuePlaces := map[job.Problem]int{}, map[value]int{}
	for position := range int32(s.Batch.Len()) {
		if !s.outcomes.status(position).NeedsAttention() {
			continue
		}
		outcome, err := s.Outcome(position)
		if err != nil {
			return nil, err
		}
		if s.Log.Wants(RowFailures) {
			s.Log.Printf(RowFailures, "[%s] %s %s: %s", s.Process.Name, s.Batch.Label(position), outcome.Status, outcome.Message())
		}
		for _, p := range outcome.Problems {
			kind := job.Problem{Status: p.Status, Table: p.Table, Column: p.Column, Cause: p.Cause}
			at, known := causePlaces[kind]
			if !known {
				if len(causes) == mostCauses {
					continue
				}
				at, causePlaces[kind] = len(causes), len(causes)
				example := s.Batch.Label(position) + ": " + p.String()
				causes = append(causes, Cause{Status: outcome.Status, Table: p.Table, Column: p.Column, Cause: p.Cause, Example: example})
			}
			cause := &causes[at]
			if cause.Rows++; cause.Status != outcome.Status {
				cause.Status = p.Status
			}
			if place, known := valuePlaces[value{at, p.Value}]; known {
				cause.Values[place].Rows++
			} else if p.Value != "" && len(p.Value) <= longestValue && len(cause.Values) < countedValues {
				valuePlaces[value{at, p.Value}] = len(cause.Values)
				cause.Values = append(cause.Values, CauseValue{Value: p.Value, Nearest: p.Nearest, Rows: 1})
			}
		}
	}
	for i := range causes {
		slices.SortStableFunc(causes[i].Values, func(a, b CauseValue) int { return cmp.Compare(b.Rows, a.Rows) })
		causes[i].Values = slices.Clone(causes[i].Values[:min(shownValues, len(causes[i].Values))])
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Rows, a.Rows) })
	return causes, nil
}
