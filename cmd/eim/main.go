// Command eim moves bulk data into, out of and within PostgreSQL and SQLite by business keys.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"eim/internal/cli"
)

// The collector runs seldom while memory is plentiful, and as often as it must near the limit.
// The limit leaves room within 512 MB for SQLite, whose memory the collector does not see.
const (
	gcPercent   = 400
	memoryLimit = 320 << 20
)

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, cli.Arguments(os.Args), os.Stdin, os.Stdout, os.Stderr))
}
