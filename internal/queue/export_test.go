package queue

import (
	"context"
	"testing"
	"time"
)

// CleanUp does the hourly chore now.
func (q *Queue) CleanUp(ctx context.Context) error { return q.cleanUp(ctx) }

// SubmitDue queues the runs whose time has come.
func (q *Queue) SubmitDue(ctx context.Context) error { return q.submitDue(ctx) }

// Expire ends the life of files.
func (q *Queue) Expire(t *testing.T, ids ...string) {
	t.Helper()
	for _, id := range ids {
		if _, err := q.files.Change(t.Context(), id, func(*storedFile) (time.Duration, error) { return -time.Hour, nil }); err != nil {
			t.Fatal(err)
		}
	}
}
