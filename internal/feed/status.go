package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
)

// Status is how an engine stands.
type Status struct {
	Name   string `json:"name"`
	URL    string `json:"url"`
	Active bool   `json:"active"`
	// Error is that of the engine's last command, if it failed.
	Error      string           `json:"error,omitempty"`
	Categories []CategoryStatus `json:"categories"`
	// Runs lists the latest runs, oldest first, and Batches those of a planned run.
	Runs    []*Run  `json:"runs"`
	Batches []Batch `json:"batches,omitempty"`
	// Warnings say which changes will not reach the destination, or will be slow to.
	Warnings []string `json:"warnings,omitempty"`
}

// CategoryStatus is how a category stands.
type CategoryStatus struct {
	Category
	// Records is the number that the destination holds.
	Records int `json:"records"`
	// Backlog counts the logged changes to the category's tables that it has yet to look at.
	Backlog int `json:"backlog"`
	// NeedsBulk, when set, says why a sync cannot bring the category up to date.
	NeedsBulk string `json:"needs_bulk,omitempty"`
	// Unfinished is set when its last bulk load is under way, has failed or was killed.
	Unfinished bool `json:"unfinished,omitempty"`
}

const shownRuns = 10

// Status describes the named engine, or for "" all. It neither waits for a run nor asks a store.
func (f Feeds) Status(ctx context.Context, name string) (all []Status, err error) {
	all = []Status{}
	err = txnlog.View(ctx, f.DB, f.Model, func(log *txnlog.Snapshot) error {
		engines, err := loadEngines(ctx, log.Tx, name)
		for i := 0; err == nil && i < len(engines); i++ {
			var status Status
			status, err = engines[i].status(ctx, log)
			all = append(all, status)
		}
		return err
	})
	return all, err
}

func (e *stored) status(ctx context.Context, log *txnlog.Snapshot) (s Status, err error) {
	s = Status{Name: e.Name, URL: e.URL, Active: *e.Active, Error: string(e.failure)}
	if err := e.complete(ctx, log.Tx); err != nil {
		return s, err
	}
	var views []*view
	for _, c := range e.Categories {
		h := e.holdings[fold(c.Name)]
		status := CategoryStatus{Category: c, Records: h.Records, Unfinished: h.Unfinished}
		v, unfit := compile(log.Model, e.Engine, c)
		if unfit == nil {
			unfit = v.checkModel(ctx, log.Tx)
		}
		if unfit != nil {
			s.Error = unfit.Error()
		} else if err := e.measure(ctx, log, v, &status); err != nil {
			return s, err
		} else {
			views = append(views, v)
		}
		s.Categories = append(s.Categories, status)
	}
	if s.Runs, err = e.lastRuns(ctx, log.Tx, shownRuns); err != nil {
		return s, err
	}
	if s.Batches, err = e.listBatches(ctx, log.Tx); err != nil {
		return s, err
	}
	s.Warnings, err = warnings(ctx, log.Tx, views)
	return s, err
}

func (e *stored) measure(ctx context.Context, log *txnlog.Snapshot, v *view, status *CategoryStatus) error {
	cursor, err := e.cursor(ctx, log, v)
	if errors.Is(err, txnlog.ErrNeedsBulk) {
		status.NeedsBulk = err.Error()
		return nil
	}
	if err == nil {
		status.Backlog, err = log.Backlog(ctx, cursor, v.tables())
	}
	return err
}

func warnings(ctx context.Context, tx store.Tx, views []*view) (all []string, err error) {
	logging, err := txnlog.Enabled(ctx, tx)
	if err != nil {
		return nil, err
	}
	if !logging {
		all = append(all, "transaction logging is off, so a sync will miss what eim's tasks change, and ask for a new bulk load; "+
			"run `eim pref set transaction-logging true`")
	}
	var adopted []*model.Table
	for _, v := range views {
		for _, t := range v.tables() {
			if t.Adopted && !slices.Contains(adopted, t) {
				adopted = append(adopted, t)
			}
		}
		if v.drifts() {
			all = append(all, fmt.Sprintf("the filter of %s has a subquery or reads the clock, so every sync scans %s", v.name, v.target().Name))
		}
	}
	uncaptured, err := txnlog.Uncaptured(ctx, tx, adopted)
	if len(uncaptured) > 0 {
		var names []string
		for _, t := range uncaptured {
			names = append(names, t.Name)
		}
		all = append(all, fmt.Sprintf("a sync will miss the application's own writes to %s until there are capture triggers; run `eim txn capture`",
			strings.Join(names, ", ")))
	}
	return all, err
}
