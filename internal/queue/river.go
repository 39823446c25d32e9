package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"eim"
	"eim/internal/schema"
)

// riverClient is a river.Client of either database.
type riverClient interface {
	Insert(context.Context, river.JobArgs, *river.InsertOpts) (*rivertype.JobInsertResult, error)
	JobCancel(context.Context, int64) (*rivertype.JobRow, error)
	JobGet(context.Context, int64) (*rivertype.JobRow, error)
	JobList(context.Context, *river.JobListParams) (*river.JobListResult, error)
	Start(context.Context) error
	Stopped() <-chan struct{}
}

// riverPool makes clients that share connections.
type riverPool struct {
	migrate func(context.Context) error
	client  func(river.Config) (riverClient, error)
	close   func()
}

// riverObjects lists what River's migrations leave on PostgreSQL, dependants first.
var riverObjects = []schema.Object{
	{Kind: "TABLE", Name: "river_job"},
	{Kind: "TABLE", Name: "river_leader"},
	{Kind: "TABLE", Name: "river_queue"},
	{Kind: "TABLE", Name: "river_notification"},
	{Kind: "TABLE", Name: "river_migration"},
	{Kind: "FUNCTION", Name: "river_job_state_in_bitmask"},
	{Kind: "TYPE", Name: "river_job_state"},
}

func (q *Queue) openRiver(ctx context.Context, backend eim.Backend) (*riverPool, error) {
	if q.shared.Path != "" {
		file := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(q.shared.Path)), RawQuery: "_pragma=busy_timeout(30000)&_txlock=immediate"}
		db, err := sql.Open("sqlite", file.String())
		if err != nil {
			return nil, err
		}
		db.SetMaxOpenConns(1)
		return poolOf(q, riversqlite.New(db), "", func() { db.Close() }), nil
	}
	config, err := pgxpool.ParseConfig(backend.Location)
	if err != nil {
		// The parser's own message can hold the password.
		return nil, errors.New("the queue cannot use the database URL")
	}
	// The default prepares statements by name, which a pooler in transaction mode mixes up.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return poolOf(q, riverpgxv5.New(pool), backend.Schema, pool.Close), nil
}

func poolOf[Tx any](q *Queue, driver riverdriver.Driver[Tx], schemaName string, closePool func()) *riverPool {
	return &riverPool{
		close: closePool,
		client: func(config river.Config) (riverClient, error) {
			config.Schema, config.Logger = schemaName, q.riverLog()
			return river.NewClient(driver, &config)
		},
		migrate: func(ctx context.Context) error {
			migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Schema: schemaName, Logger: q.riverLog()})
			if err == nil {
				_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
			}
			if err != nil {
				return fmt.Errorf("cannot create the queue's tables: %w", err)
			}
			return nil
		},
	}
}

// turn is the job that River carries. A task gets a new turn when its worker has died, and
// the job of an earlier turn does nothing.
type turn struct {
	Task int64 `json:"task"`
	Turn int   `json:"turn"`
}

func (turn) Kind() string { return "eim_task" }

const choreQueue = "eim_chores"

// cleanUp is the job that removes what has expired.
type cleanUp struct{}

func (cleanUp) Kind() string { return "eim_clean_up" }
