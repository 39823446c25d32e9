package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"eim"
	"eim/internal/job"
)

// These keep a summary to about a screen. --json has the rest.
const (
	shownSteps  = 30
	shownCauses = 12
	shownValues = 5
)

// printReport tells people what a task did.
func printReport(w io.Writer, r *eim.Report) {
	title := fmt.Sprintf("Task %d", r.Task)
	if r.DryRun {
		title = "Dry run"
	}
	fmt.Fprintf(w, "%s: %s\n%s in %.1f s", title, oneLine(r.Command), plural(r.Rows, "row"), r.Seconds)
	if r.Error != "" {
		fmt.Fprintf(w, ", then %s", r.State)
	}
	fmt.Fprintln(w)
	printStatuses(w, r.Statuses)
	printStages(w, r.Pipeline)
	printSteps(w, r.Steps)
	printChanges(w, r.Changes)
	printPreview(w, r)
	printCauses(w, r)
	printWarnings(w, r.Warnings)
}

func printWarnings(w io.Writer, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintf(w, "\nWarning: %s\n", oneLine(warning))
	}
}

// statusOrder lists the statuses that have rows, successes first.
func statusOrder(statuses map[eim.Status]int) []eim.Status {
	var found []eim.Status
	for status, rows := range statuses {
		if rows > 0 {
			found = append(found, status)
		}
	}
	all := slices.Concat(job.Successes, job.Failures)
	slices.Sort(found)
	slices.SortStableFunc(found, func(a, b eim.Status) int { return slices.Index(all, a) - slices.Index(all, b) })
	return found
}

func printStatuses(w io.Writer, statuses map[eim.Status]int) {
	for _, status := range statusOrder(statuses) {
		fmt.Fprintf(w, "%9s %s\n", number(statuses[status]), oneLine(string(status)))
	}
}

// statusLine spells counts as "2 IMPORTED, 1 FOREIGN_KEY".
func statusLine(statuses map[eim.Status]int) string {
	var parts []string
	for _, status := range statusOrder(statuses) {
		parts = append(parts, number(statuses[status])+" "+string(status))
	}
	return strings.Join(parts, ", ")
}

func printSteps(w io.Writer, steps []*eim.StepReport) {
	if len(steps) < 2 {
		return
	}
	var rows [][]string
	for _, s := range steps[:min(len(steps), shownSteps)] {
		rows = append(rows, []string{s.Process, s.Table, fmt.Sprint(s.Batch), statusLine(s.Statuses)})
	}
	fmt.Fprintln(w)
	printTable(w, []string{"Process", "Table", "Batch", "Rows"}, rows, 2)
	printMore(w, len(steps)-shownSteps, "step")
}

func printMore(w io.Writer, left int, noun string) {
	if left > 0 {
		fmt.Fprintf(w, "  and %s; --json lists all\n", plural(left, "more "+noun))
	}
}

func printChanges(w io.Writer, changes []eim.Change) {
	if len(changes) == 0 {
		return
	}
	var rows [][]string
	for _, c := range changes {
		rows = append(rows, []string{c.Table, number(c.Inserted), number(c.Updated), number(c.Deleted)})
	}
	fmt.Fprintln(w)
	printTable(w, []string{"Table", "Inserted", "Updated", "Deleted"}, rows, 1, 2, 3)
}

// printCauses shows the rows that need attention, by cause, with the commonest values at fault.
func printCauses(w io.Writer, r *eim.Report) {
	if r.Attention() == 0 {
		return
	}
	fmt.Fprintf(w, "\nNeeding attention: %s\n", plural(r.Attention(), "row"))
	count := 0
	for _, step := range r.Steps {
		for _, c := range step.Causes {
			if count++; count > shownCauses {
				continue
			}
			where := ""
			if len(r.Steps) > 1 {
				where = fmt.Sprintf(" in %s batch %d", step.Table, step.Batch)
			}
			printCause(w, c, where)
		}
	}
	printMore(w, count-shownCauses, "cause")
}

func printCause(w io.Writer, c eim.Cause, where string) {
	if c.Rows == 1 {
		fmt.Fprintf(w, "  1 %s%s: %s\n", c.Status, where, oneLine(c.Example))
		return
	}
	fmt.Fprintf(w, "  %s %s%s: %s\n", number(c.Rows), c.Status, where, oneLine(job.Problem{Table: c.Table, Column: c.Column, Cause: c.Cause}.String()))
	for _, v := range c.Values[:min(len(c.Values), shownValues)] {
		fmt.Fprintf(w, "%11s %q", number(v.Rows), v.Value)
		if v.Nearest != "" {
			fmt.Fprintf(w, " (nearest: %q)", v.Nearest)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "      first at %s\n", oneLine(c.Example))
}
