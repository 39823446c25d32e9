package cli

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"time"

	"eim"
)

const noFeeds = "There are no engines; `eim feed apply` adds some."

func (a *app) printFeeds(all []eim.FeedStatus) error {
	return a.print(map[string][]eim.FeedStatus{"engines": all}, func(w io.Writer) {
		if len(all) == 0 {
			fmt.Fprintln(w, noFeeds)
		}
		for i, status := range all {
			if i > 0 {
				fmt.Fprintln(w)
			}
			printFeed(w, status)
		}
	})
}

func printFeed(w io.Writer, s eim.FeedStatus) {
	activity := "inactive"
	if s.Active {
		activity = "active"
	}
	fmt.Fprintf(w, "%s (%s): %s\n", s.Name, activity, oneLine(s.URL))
	var categories, runs [][]string
	for _, c := range s.Categories {
		state := "up to date"
		switch {
		case c.Unfinished:
			state = "its last bulk load has not finished"
		case c.NeedsBulk != "":
			state = c.NeedsBulk
		case c.Backlog > 0:
			state = "behind"
		}
		categories = append(categories, []string{c.Name, c.Table, number(c.Records), number(c.Backlog), state})
	}
	printTable(w, []string{"Category", "Table", "Records", "Backlog", "State"}, categories, 2, 3)
	for _, r := range s.Runs {
		records, deleted := r.Count()
		runs = append(runs, []string{r.Folder(), string(r.Kind), r.Started.Format(time.DateTime), number(len(r.Files)), number(records), number(deleted), string(r.State)})
	}
	if len(runs) > 0 {
		fmt.Fprintln(w)
		printTable(w, []string{"Run", "Kind", "Started (UTC)", "Files", "Records", "Deleted", "Status"}, runs, 3, 4, 5)
	}
	for _, b := range s.Batches {
		if b.Error != "" {
			fmt.Fprintf(w, "Error in batch %d: %s\n", b.Number, oneLine(b.Error))
		}
	}
	if s.Error != "" {
		fmt.Fprintf(w, "Error: %s\n`eim feed resubmit %s` tries again.\n", oneLine(s.Error), shellWords([]string{s.Name}))
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(w, "Warning: %s.\n", warning)
	}
}

func printFeedRun(w io.Writer, r *eim.FeedRun) {
	records, deleted := r.Count()
	fmt.Fprintf(w, "%s: %s run %s completed: %s and %s in %s.\n",
		r.Engine, r.Kind, r.Folder(), plural(records, "record"), plural(deleted, "delete"), plural(len(r.Files), "file"))
}

func (a *app) printFeedOutcomes(outcomes ...eim.FeedOutcome) error {
	var failed, stale error
	for _, o := range outcomes {
		if o.Error != "" {
			fmt.Fprintf(a.stderr, "eim: %s\n", o.Error)
			failed = exitStatus(exitFailed)
		}
		for _, c := range o.Stale {
			fmt.Fprintf(a.stderr, "%s: %s %s; run `eim feed bulk %s`.\n", o.Engine, c.Category, c.Reason, shellWords([]string{o.Engine, c.Category}))
			stale = exitStatus(exitAttention)
		}
	}
	err := a.print(map[string][]eim.FeedOutcome{"engines": outcomes}, func(w io.Writer) {
		if len(outcomes) == 0 {
			fmt.Fprintln(w, noFeeds)
		}
		for _, o := range outcomes {
			switch {
			case o.Run != nil:
				printFeedRun(w, o.Run)
			case o.Skipped != "":
				fmt.Fprintf(w, "%s: skipped, as %s.\n", o.Engine, o.Skipped)
			case o.Error == "" && len(o.Stale) == 0:
				fmt.Fprintf(w, "%s: up to date.\n", o.Engine)
			}
		}
	})
	return cmp.Or(err, failed, stale)
}

// feedWatcher prints each run, and otherwise only what differs from an engine's outcome before.
func (a *app) feedWatcher() func(eim.FeedOutcome) {
	last := map[string]eim.FeedOutcome{}
	return func(o eim.FeedOutcome) {
		if o.Engine == "" || !reflect.DeepEqual(o, last[o.Engine]) {
			_ = a.printFeedOutcomes(o) // The next sync tries again.
		}
		o.Run = nil
		last[o.Engine] = o
	}
}
