package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"eim"
	"eim/internal/batch"
	"eim/internal/change"
	"eim/internal/queue"
	"eim/internal/storage"
)

func stepName(step *eim.StepReport) string {
	switch {
	case step.Table == "":
		return step.Process
	case step.Batch > batch.MaxNumber:
		return step.Process + " " + step.Table
	}
	return fmt.Sprintf("%s, batch %d", step.Process, step.Batch)
}

// preview is the rows that a dry run shows of one kind of change to one table.
type preview struct {
	title   string
	op      change.Op
	columns []string
	rows    []eim.RowChange
	total   int
	open    bool
}

func previews(r *eim.Report) (all []preview) {
	for _, c := range r.Changes {
		for _, p := range []preview{
			{title: "changed", op: change.Update, total: c.Updated},
			{title: "deleted", op: change.Delete, total: c.Deleted},
			{title: "added", op: change.Insert, total: c.Inserted},
		} {
			p.title = c.Table + ": " + count(p.total, "row") + " " + p.title
			for _, row := range r.Preview {
				if row.Table == c.Table && row.Op == p.op {
					p.add(row)
				}
			}
			if len(p.rows) > 0 {
				all = append(all, p)
			}
		}
	}
	// Values that are overwritten matter most, and then the table that holds most of a record.
	rank := func(p preview) int {
		return slices.Index([]change.Op{change.Update, change.Delete, change.Insert}, p.op)
	}
	slices.SortStableFunc(all, func(a, b preview) int { return cmp.Or(rank(a)-rank(b), len(b.columns)-len(a.columns)) })
	for i := range all {
		all[i].open = i == 0 || all[i].op != all[i-1].op
	}
	return all
}

func (p *preview) add(row eim.RowChange) {
	p.rows = append(p.rows, row)
	for _, c := range row.Columns {
		if !slices.Contains(p.columns, c.Column) {
			p.columns = append(p.columns, c.Column)
		}
	}
}

// oldAndNew names a record in place of its id.
func oldAndNew(row eim.RowChange, column string) (was, now string) {
	for _, c := range row.Columns {
		if c.Column == column {
			return cmp.Or(c.OldRecord, c.Old), cmp.Or(c.NewRecord, c.New)
		}
	}
	return "", ""
}

// bar is a line of the chart of time: a step, or an activity within the step above it.
type bar struct {
	label    string
	seconds  float64
	activity bool
}

// shownSteps bounds what a page shows of a job with very many batches.
const shownSteps = 40

// timeBars keeps the steps in their order, unless it can show only the slowest.
func timeBars(r *eim.Report) (bars []bar, longest float64) {
	const detailedSteps = 4
	steps := slices.Clone(r.Steps)
	if len(steps) > shownSteps {
		slices.SortStableFunc(steps, func(a, b *eim.StepReport) int { return cmp.Compare(b.Seconds, a.Seconds) })
		steps = steps[:shownSteps]
	}
	for _, step := range steps {
		bars = append(bars, bar{label: stepName(step), seconds: step.Seconds})
		for _, t := range step.Timings {
			if len(steps) <= detailedSteps {
				bars = append(bars, bar{t.Activity, t.Seconds, true})
			}
		}
	}
	for _, b := range bars {
		longest = max(longest, b.seconds)
	}
	return bars, longest
}

type parameter struct {
	name   string
	values []string
}

// parameters lists what a task was asked, under the names that the API has for it.
func parameters(w *queue.Work) (all []parameter) {
	text, _ := json.Marshal(w) // It was stored as JSON.
	var walk func(name string, raw json.RawMessage)
	walk = func(name string, raw json.RawMessage) {
		var object map[string]json.RawMessage
		var list []string
		var one string
		switch {
		case json.Unmarshal(raw, &object) == nil:
			for _, key := range slices.Sorted(maps.Keys(object)) {
				walk(key, object[key])
			}
			return
		case json.Unmarshal(raw, &list) == nil:
		case json.Unmarshal(raw, &one) != nil:
			list = []string{string(raw)}
		case isUpload(one):
			return
		case storage.IsURL(one):
			list = []string{storage.Name(one)}
		default:
			list = []string{one}
		}
		all = append(all, parameter{capital(strings.ReplaceAll(name, "_", " ")), list})
	}
	walk("", text)
	return all
}

func isUpload(file string) bool { return strings.HasPrefix(file, "upload:") }
