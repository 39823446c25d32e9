package eim

import (
	"context"
	"fmt"
	"io"
	"time"

	"eim/internal/feed"
)

// The parts of a feed's configuration, and of what becomes of it.
type (
	// FeedConfig lists engines, as the file of `eim feed apply` does.
	FeedConfig = feed.Config
	// FeedEngine is a destination, and the categories that are sent there.
	FeedEngine = feed.Engine
	// FeedCategory is some fields of some of a table's records.
	FeedCategory = feed.Category
	// FeedStatus is how an engine and its categories stand, with its latest runs.
	FeedStatus = feed.Status
	// FeedRun is one export to an engine: a numbered folder with a manifest.
	FeedRun = feed.Run
	// FeedOutcome is what a sync or a resubmit did for one engine.
	FeedOutcome = feed.Outcome
)

var (
	// ErrFeedReplaced reports a planned bulk load whose place another has taken. To try again is of no use.
	ErrFeedReplaced = feed.ErrReplaced
	// ErrFeedBatchesLeft reports a planned bulk load that cannot finish yet.
	ErrFeedBatchesLeft = feed.ErrBatchesLeft
)

func (db *DB) feeds() feed.Feeds { return feed.Feeds{DB: db.store, Model: db.model} }

const largestFeedFile = 4 << 20

// ReadFeedConfig reads a YAML file of engines. With content, the name only serves messages.
func ReadFeedConfig(ctx context.Context, name string, content io.Reader) (FeedConfig, error) {
	text, err := readInput(ctx, name, content, largestFeedFile)
	if err != nil {
		return FeedConfig{}, err
	}
	config, err := feed.ParseConfig(text)
	if err != nil {
		return FeedConfig{}, fmt.Errorf("%s: %w", inputName(name), err)
	}
	return config, nil
}

// ApplyFeeds adds or changes the engines of a configuration, all or none, and returns how they
// stand. Other engines stay as they are.
func (db *DB) ApplyFeeds(ctx context.Context, config FeedConfig) (applied []FeedStatus, err error) {
	if err := db.feeds().Apply(ctx, config); err != nil {
		return nil, err
	}
	for _, e := range config.Engines {
		status, err := db.Feeds(ctx, e.Name)
		if err != nil {
			return nil, err
		}
		applied = append(applied, status...)
	}
	return applied, nil
}

// Feeds describes the named engine, or for "" all of them.
func (db *DB) Feeds(ctx context.Context, engine string) ([]FeedStatus, error) {
	return db.feeds().Status(ctx, engine)
}

// SetFeedActive starts or stops an engine's incremental export. Nothing is lost meanwhile.
func (db *DB) SetFeedActive(ctx context.Context, engine string, active bool) error {
	return db.feeds().SetActive(ctx, engine, active)
}

// RemoveFeed forgets an engine. Its files stay.
func (db *DB) RemoveFeed(ctx context.Context, engine string) error {
	return db.feeds().Remove(ctx, engine)
}

// BulkFeed exports the named categories of an engine whole, or without names all of them.
func (db *DB) BulkFeed(ctx context.Context, engine string, categories ...string) (*FeedRun, error) {
	return db.feeds().Bulk(ctx, engine, categories...)
}

// PlanFeed starts a [DB.BulkFeed] that runs as jobs: one [DB.ExportFeedBatch] for each of the
// run's Batches, counted from 1, in any order and process, and then [DB.FinishFeed].
func (db *DB) PlanFeed(ctx context.Context, engine string, categories ...string) (*FeedRun, error) {
	return db.feeds().Plan(ctx, engine, categories...)
}

// ExportFeedBatch writes one batch of a planned run. It is safe to repeat.
func (db *DB) ExportFeedBatch(ctx context.Context, engine string, run int64, batch int) error {
	return db.feeds().ExportBatch(ctx, engine, run, batch)
}

// FinishFeed ends a planned run, or returns [ErrFeedBatchesLeft]. It is safe to repeat, so each
// batch's job may call it.
func (db *DB) FinishFeed(ctx context.Context, engine string, run int64) (*FeedRun, error) {
	return db.feeds().Finish(ctx, engine, run)
}

// SyncFeeds exports what has changed for the named engine, or for "" all that are active. An
// engine's failure is in its outcome, and does not stop the others.
func (db *DB) SyncFeeds(ctx context.Context, engine string) ([]FeedOutcome, error) {
	return db.feeds().SyncAll(ctx, engine)
}

// WatchFeeds is [DB.SyncFeeds] at once and then at an interval, until ctx ends. An outcome
// without an engine says that the database was out of reach.
func (db *DB) WatchFeeds(ctx context.Context, engine string, every time.Duration, report func(FeedOutcome)) error {
	if every <= 0 {
		return badOption("the interval must be more than zero, such as 30s or 5m")
	}
	return db.feeds().Watch(ctx, engine, every, report)
}

// ResubmitFeed does again what failed for an engine: the batches that a planned run has left, a
// bulk load that did not finish, or else a sync.
func (db *DB) ResubmitFeed(ctx context.Context, engine string) FeedOutcome {
	return db.feeds().Resubmit(ctx, engine)
}
