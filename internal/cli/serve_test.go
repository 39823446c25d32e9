package cli

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"eim/internal/dbtest"
)

func TestAnEmptyAddressOpensNoPort(t *testing.T) {
	location := dbtest.SQLite(t)
	var said strings.Builder
	if status := Main(t.Context(), []string{"init", "--db", location}, nil, io.Discard, &said); status != exitOK {
		t.Fatal(said.String())
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	status := Main(ctx, []string{"serve", "--listen", "", "--db", location}, nil, io.Discard, &said)
	if status == exitOK || !strings.Contains(said.String(), "--listen takes HOST:PORT") {
		t.Errorf("got status %d and %q", status, said.String())
	}
}
