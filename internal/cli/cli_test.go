package cli

import (
	"context"
	"io"
	"strings"
	"testing"

	"eim/internal/dbtest"
)

// stalled is a stdin that never delivers, and says when it is first read.
type stalled struct {
	reading func()
	end     <-chan struct{}
}

func (s stalled) Read([]byte) (int, error) {
	s.reading()
	<-s.end
	return 0, io.EOF
}

func TestAnInterruptionEndsTheWaitForStdin(t *testing.T) {
	location := dbtest.SQLite(t)
	var said strings.Builder
	if status := Main(t.Context(), []string{"init", "--db", location}, nil, io.Discard, &said); status != exitOK {
		t.Fatal(said.String())
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	status := Main(ctx, []string{"import", "accounts", "-", "--db", location}, stalled{cancel, t.Context().Done()}, io.Discard, &said)
	if status != exitFailed || said.String() != "eim: interrupted\n" {
		t.Errorf("got status %d and %q", status, said.String())
	}
}
