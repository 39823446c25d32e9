// Eimbench times eim against hand-written SQL, and prints the results as a Markdown table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path"
	"runtime"
	"slices"
	"strings"

	"eim/internal/bench"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "eimbench:", err)
		os.Exit(1)
	}
}

func run() error {
	options := bench.Options{Log: os.Stderr}
	flag.IntVar(&options.Rows, "rows", 200_000, "records in each job")
	flag.IntVar(&options.Runs, "runs", 3, "times to run each side")
	flag.StringVar(&options.Postgres, "postgres", "", "`URL` of a server to use, as a superuser, instead of starting one")
	flag.StringVar(&options.Eim, "eim", "", "`program` to time, instead of building eim")
	patterns := flag.String("scenario", "*", "`names` with commas between, in which * is any text: "+names(bench.Scenarios()))
	flag.Parse()
	if flag.NArg() > 0 || options.Rows < 1 || options.Runs < 1 {
		return errors.New("it takes only flags, and --rows and --runs must be at least 1; see --help")
	}
	scenarios, err := choose(*patterns)
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	fmt.Printf("Rows: %d. Runs: %d. Cores: %d (%s/%s).\n\n%s",
		options.Rows, options.Runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, bench.Header)
	return bench.Run(ctx, scenarios, options, func(r bench.Result) { fmt.Print(r.Markdown()) })
}

func choose(patterns string) (chosen []bench.Scenario, err error) {
	for pattern := range strings.SplitSeq(patterns, ",") {
		found := slices.DeleteFunc(bench.Scenarios(), func(s bench.Scenario) bool {
			matches, _ := path.Match(strings.TrimSpace(pattern), s.Name)
			return !matches
		})
		if len(found) == 0 {
			return nil, fmt.Errorf("there is no scenario %q; the scenarios are %s", pattern, names(bench.Scenarios()))
		}
		chosen = append(chosen, found...)
	}
	return chosen, nil
}

func names(scenarios []bench.Scenario) string {
	var all []string
	for _, s := range scenarios {
		all = append(all, s.Name)
	}
	return strings.Join(all, ", ")
}
