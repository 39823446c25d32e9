package console

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"eim"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/queue"
	"eim/internal/task"
)

// tone is a class of console.css that gives a badge, a bar or a notice its colour.
type tone string

const (
	good  tone = "good"
	warn  tone = "warn"
	bad   tone = "bad"
	info  tone = "info"
	quiet tone = "quiet"
)

var statusWords = map[eim.Status]string{
	job.DupRecordExists: "Already up to date", job.ImportRejected: "Left out", job.Merged: "Merged away",
	job.MergedInto: "Survived", job.PartiallyImported: "Partly imported", job.DupRecordInBatch: "Repeated",
	job.RequiredColumns: "Missing value", job.ForeignKey: "Unknown reference", job.PicklistValues: "Not in its list",
	job.NonUniqueKeys: "Keys disagree", job.SQLError: "Refused by the database", job.Rollback: "Rolled back",
	job.ForImport: "Fixed",
}

func statusWord(s eim.Status) string {
	return cmp.Or(statusWords[s], capital(strings.ToLower(strings.ReplaceAll(string(s), "_", " "))))
}

func statusTone(s eim.Status) tone {
	switch {
	case s == job.PartiallyImported, s == job.DupRecordInBatch, s == job.Rollback:
		return warn
	case s.NeedsAttention():
		return bad
	case s == job.DupRecordExists, s == job.ImportRejected:
		return quiet
	}
	return good
}

// standing sums a task up in a word or two.
func standing(t queue.Task) (tone, string) {
	switch {
	case t.UndoneBy != 0:
		return quiet, "Undone"
	case t.State == task.Failed:
		return bad, "Failed"
	case t.State == task.Queued, t.State == task.Running:
		return info, capital(string(t.State))
	case t.State != task.Finished:
		return quiet, capital(string(t.State))
	case t.DryRun:
		return quiet, "Dry run"
	case t.Attention() > 0:
		return warn, "Finished with problems"
	}
	return good, "Finished"
}

func taskTitle(t queue.Task) string {
	title := strings.TrimSuffix(t.Command, " --dry-run")
	if verb, rest, _ := strings.Cut(title, " "); verb == "undo" || verb == "retry" {
		title = verb + " task " + rest
	}
	return capital(title)
}

// capital is for eim's own words, which are ASCII.
func capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// entity is what people call the records of an interface table.
func entity(iface *model.Interface) string {
	if len(iface.Entities) == 0 {
		return iface.Name
	}
	return capital(strings.ReplaceAll(iface.Entities[0], "_", " "))
}

func number(n int) string { return humanize.Comma(int64(n)) }

func count(n int, noun string) string { return number(n) + " " + english.PluralWord(n, noun, "") }

func duration(seconds float64) string {
	switch {
	case seconds < 0.001:
		return "<1 ms"
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < 60:
		return fmt.Sprintf("%.1f s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

// percent is a length in an SVG, as the content security policy allows no inline style.
func percent(part, whole float64) string { return fmt.Sprintf("%.2f%%", 100*part/cmp.Or(whole, 1)) }

func taskURL(id int64) string { return fmt.Sprint("/tasks/", id) }

func tableURL(name string) string { return "/model/" + url.PathEscape(name) }

// splitList reads names that a person has typed with commas between them.
func splitList(text string) (names []string) {
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}
