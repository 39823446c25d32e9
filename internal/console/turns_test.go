package console

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAFewUploadsAreReadAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		// There is no server behind it, so a visit that did not wait would panic.
		v := &visit{console: newConsole(nil), ctx: ctx}
		for range heavyVisits {
			if err := v.turns.Acquire(ctx, 1); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := v.readUpload(func(string, io.Reader) error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want a wait until the client gives up", err)
		}
	})
}
