package batch

import (
	"fmt"
	"slices"
	"strings"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
	"eim/internal/value"
)

// Statuses chooses staged rows by status. An empty list chooses all.
type Statuses []job.Status

// ParseStatuses reads all, ok, errors, or a list of those and of statuses, with commas.
func ParseStatuses(text string) (Statuses, error) {
	known := slices.Concat(job.Successes, job.Failures, []job.Status{job.ForImport})
	var statuses Statuses
	for name := range strings.SplitSeq(strings.ToUpper(text), ",") {
		switch status := job.Status(strings.TrimSpace(name)); {
		case status == "ALL":
			return Statuses{}, nil
		case status == "OK":
			statuses = append(statuses, job.Successes...)
		case status == "ERRORS":
			statuses = append(statuses, job.Failures...)
		case slices.Contains(known, status):
			statuses = append(statuses, status)
		default:
			return nil, fmt.Errorf("%q is not all, ok, errors or a status%s", status, suggest.Hint(name, Statuses(known).names()))
		}
	}
	return statuses, nil
}

func (s Statuses) names() []string {
	names := make([]string, len(s))
	for i, status := range s {
		names[i] = string(status)
	}
	return names
}

// where is the condition for the chosen rows of one batch.
func (s Statuses) where(d store.Dialect, iface *model.Interface, number int64) string {
	if len(s) == 0 {
		return inBatch(d, iface, number)
	}
	literals := s.names()
	for i, name := range literals {
		literals[i] = d.Literal(value.Value(name), iface.Staging.Status.Type)
	}
	return fmt.Sprintf("%s AND %s IN (%s)", inBatch(d, iface, number), d.Column(iface.Staging.Status), strings.Join(literals, ", "))
}
