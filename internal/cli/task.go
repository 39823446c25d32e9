package cli

import (
	"context"
	"io"

	"eim"
)

// runTask runs requests as one task, with progress, and ends the command with its report.
func (a *app) runTask(ctx context.Context, db *eim.DB, o eim.TaskOptions, requests ...eim.Request) error {
	progress := a.startProgress()
	o.Events = progress.event
	report, err := db.Do(ctx, o, requests...)
	progress.stop()
	return a.finishTask(report, err)
}

// finishTask prints a task's report, if it has one, and returns what decides the exit status.
func (a *app) finishTask(report *eim.Report, failure error) error {
	if report == nil {
		return failure
	}
	err := a.print(report, func(w io.Writer) {
		printReport(w, report)
		a.printAdvice(w, report)
	})
	switch {
	case failure != nil:
		return failure
	case err == nil && report.NeedsAttention():
		return exitStatus(exitAttention)
	}
	return err
}
