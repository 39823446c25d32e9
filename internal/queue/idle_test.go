package queue_test

import (
	"context"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"eim/internal/dbtest"
	"eim/internal/queue"
	"eim/internal/store"
	"eim/internal/store/connect"
)

func TestAWorkerUntilIdleGivesUpOnALostDatabase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := newSite(t, location, queue.Options{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		// The task waits for these, so the worker is never idle.
		defer must(s.db.Backend().Store.Lock(ctx, store.Locks{Write: []string{"S_ORG_EXT"}}, nil)).Release()
		s.submitImport("NAME\nAcme\n")
		lose := func() error { return os.Remove(location) }
		if s.db.Backend().Store.Dialect().Product() != store.SQLite {
			other := must(connect.Open(ctx, dbtest.Postgres(t), connect.Options{}))
			defer other.Close()
			name := must(url.Parse(location)).Path[1:]
			lose = func() error {
				must(other.Alone(ctx, store.Query{SQL: "ALTER DATABASE " + name + " ALLOW_CONNECTIONS false"}, nil))
				_, err := other.Alone(ctx, store.Query{SQL: "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + name + "'"}, nil)
				return err
			}
		}
		err := s.Work(ctx, queue.WorkerOptions{UntilIdle: true, Silence: 200 * time.Millisecond, Grace: time.Millisecond, Ready: func() {
			if err := lose(); err != nil {
				t.Error(err)
			}
		}})
		if err == nil || !strings.Contains(err.Error(), "out of reach") || ctx.Err() != nil {
			t.Errorf("the worker ended with %v, and its context with %v", err, ctx.Err())
		}
	})
}
