// Package bench times eim against hand-written SQL that does the same job.
//
// Each side of a scenario is timed as whole processes, on its own copy of one prepared
// database, and the sides take turns so that a change in the machine's mood touches them all.
// A scenario fails unless every side leaves the same data.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"eim/internal/pgserver"
	"eim/internal/store"
)

// Scenario is one job, done by eim and by its peers.
type Scenario struct {
	Name    string
	Product store.Product
	// Prepare writes the input files, and fills the database from which every run starts.
	Prepare Step
	// Sides starts with eim.
	Sides []Side
	// Checks are queries whose rows, in any order, must be the same after every side.
	Checks []string
}

// Side is one way to do a scenario's job.
type Side struct {
	Name string
	Run  Step
}

// Step is some work on a site.
type Step func(ctx context.Context, s *Site) error

// Options say how to run scenarios.
type Options struct {
	Rows, Runs int
	// Postgres is the URL of a server on which to create databases. Without it one is started,
	// with default settings.
	Postgres string
	// Eim is the program to time. Without it one is built from this module.
	Eim string
	// Log receives a line for each run.
	Log io.Writer
}

// lab is what the scenarios of one benchmark share.
type lab struct {
	Options
	dir string
	// server is nil unless the benchmark started one.
	server *pgserver.Server
}

// Run times scenarios, and reports each one as it finishes.
func Run(ctx context.Context, scenarios []Scenario, options Options, report func(Result)) (err error) {
	l := &lab{Options: options}
	if l.dir, err = os.MkdirTemp("", "eimbench-"); err != nil {
		return err
	}
	defer os.RemoveAll(l.dir)
	if err := l.findEim(ctx); err != nil {
		return err
	}
	if l.Postgres == "" && slices.ContainsFunc(scenarios, func(s Scenario) bool { return s.Product == store.PostgreSQL }) {
		if l.server, err = pgserver.Start(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, l.server.Stop()) }()
		l.Postgres = l.server.URL
	}
	for _, scenario := range scenarios {
		result, err := l.compare(ctx, scenario)
		if err != nil {
			return fmt.Errorf("%s: %w", scenario.Name, err)
		}
		report(result)
	}
	return nil
}

func (l *lab) findEim(ctx context.Context) (err error) {
	if l.Eim != "" {
		l.Eim, err = filepath.Abs(l.Eim)
		return err
	}
	l.Eim = filepath.Join(l.dir, "eim")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", l.dir, "eim/cmd/eim").CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build eim: %w: %s", err, out)
	}
	return nil
}

func (l *lab) compare(ctx context.Context, scenario Scenario) (result Result, err error) {
	origin, err := l.newSite(ctx, scenario.Product, nil)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, origin.drop()) }()
	if err := scenario.Prepare(ctx, origin); err != nil {
		return result, err
	}
	if err := origin.settle(ctx); err != nil {
		return result, err
	}

	result = Result{Scenario: scenario, Costs: make([][]Cost, len(scenario.Sides))}
	var agreed agreement
	for run := range l.Runs {
		for i, side := range scenario.Sides {
			cost, err := l.trial(ctx, origin, side.Run, func(s *Site) error {
				if run > 0 {
					return nil
				}
				return agreed.check(ctx, s, scenario.Checks)
			})
			if err != nil {
				return result, fmt.Errorf("%s: %w", side.Name, err)
			}
			fmt.Fprintf(l.Log, "%s, run %d, %s: %.2f s\n", scenario.Name, run+1, side.Name, cost.Wall.Seconds())
			result.Costs[i] = append(result.Costs[i], cost)
		}
	}
	return result, nil
}

// trial times a step on a copy of origin, and then inspects the copy.
func (l *lab) trial(ctx context.Context, origin *Site, step Step, inspect func(*Site) error) (cost Cost, err error) {
	if origin.inPlace {
		return origin.measure(ctx, step)
	}
	s, err := l.newSite(ctx, origin.Product, origin)
	if err != nil {
		return cost, err
	}
	defer func() { err = errors.Join(err, s.drop()) }()
	if err := s.settle(ctx); err != nil {
		return cost, err
	}
	if cost, err = s.measure(ctx, step); err != nil {
		return cost, err
	}
	return cost, inspect(s)
}
