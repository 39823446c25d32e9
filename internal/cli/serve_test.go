package cli

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"eim/internal/dbtest"
)

func TestNoPortIsOpenedInTheClearByAccident(t *testing.T) {
	location := dbtest.SQLite(t)
	var said strings.Builder
	if status := Main(t.Context(), []string{"init", "--db", location}, nil, io.Discard, &said); status != exitOK {
		t.Fatal(said.String())
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for address, want := range map[string]string{"": "--listen takes HOST:PORT", ":0": "in the clear"} {
		said.Reset()
		status := Main(ctx, []string{"serve", "--listen", address, "--db", location}, nil, io.Discard, &said)
		if status == exitOK || !strings.Contains(said.String(), want) {
			t.Errorf("%q: got status %d and %q", address, status, said.String())
		}
	}
}
