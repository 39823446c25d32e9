//go:build unix

package faults

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"eim/internal/dbtest"
	"eim/internal/pgserver"
)

// throughProxy makes a trial's commands use a proxy, and returns a world whose commands do not.
func (tr *trial) throughProxy() (*proxy, *world) {
	p, direct := newProxy(tr.T, tr.db), *tr.world
	tr.via = p.url
	return p, &direct
}

func TestCutConnections(t *testing.T) {
	eachScenario(t, sample(t, 1), dbtest.Postgres, small, func(tr *trial) {
		p, direct := tr.throughProxy()
		reruns := map[bool]int{}
		for _, n := range tr.moments(tr.commits, effort(3, math.MaxInt)) {
			reruns[tr.try(fmt.Sprint("a cut during COMMIT ", n+1), func() result {
				p.commits.Store(int64(n + 1))
				defer p.commits.Store(0)
				return tr.eim(tr.Context(), tr.command)
			})]++
		}
		for _, n := range tr.moments(tr.calls, effort(0, 6)) {
			reruns[tr.tryAt(n, "a cut of all connections", false, func(func()) error { p.cutAll(); return nil })]++
		}
		tr.Logf("%d cuts were outlived, and %d needed the command again", reruns[false], reruns[true])

		// The same command starts elsewhere, and gets the locks.
		moments := tr.moments(tr.calls, effort(0, 6))
		if tr.name == scenarios[0].name {
			moments = tr.moments(tr.calls, effort(3, 40))
		}
		earlier := tr.earlier
		for _, n := range moments {
			tr.try(fmt.Sprint("the loss of the locks at call ", n), func() result {
				var rival sync.WaitGroup
				var other result
				r := tr.strikeAt(n, false, func(func()) error {
					p.cutKeeper()
					ended := make(chan struct{})
					rival.Go(func() { other = direct.eim(tr.Context(), tr.command); close(ended) })
					select {
					case <-ended:
					case <-time.After(300 * time.Millisecond):
					}
					return nil
				})
				rival.Wait()
				r.output += "and its rival:\n" + other.output
				if len(tr.tasks("")) > 1 {
					// Each was a task of its own, and the later found the work done.
					r.status = tr.status
					if strings.Contains(r.output, "is already undone") {
						// An undo that finds it so is refused, and stays in the history as failed.
						tr.earlier = slices.Concat(earlier, tr.tasks("WHERE STATE = 'failed'"))
					}
				}
				return r
			})
			tr.earlier = earlier
		}
		tr.Logf("%d losses of the locks to a rival", len(moments))
	})
}

func TestPostgresRestarts(t *testing.T) {
	server, err := pgserver.Start(t.Context(), "fsync=off")
	if errors.Is(err, pgserver.ErrNotInstalled) {
		t.Skip(err)
	}
	must(t, err)
	defer func() { must(t, server.Stop()) }()
	database := func(testing.TB) string {
		location, _, err := pgserver.NewDatabase(t.Context(), server.URL)
		must(t, err)
		return location
	}
	for _, s := range sample(t, 0) {
		t.Run(s.name, func(t *testing.T) {
			tr := newTrial(newWorld(t, database), s, small)
			// Half-way through, a task is at work and must outlive the restart.
			for i, n := range append([]int{tr.calls / 2}, tr.moments(tr.calls, effort(0, 2))...) {
				again := tr.tryAt(n, "a restart", false, func(func()) error { return server.Restart(t.Context()) })
				if again && i == 0 && len(tr.tasks("")) > 0 {
					t.Error("the task gave up")
				}
			}
		})
	}
}

// A bulk load's files have the same names whoever writes them.
func TestAFeedThatLostItsLockLeavesTheFilesAlone(t *testing.T) {
	tr := newTrial(newWorld(t, dbtest.Postgres), scenario{name: "feed sync", command: "feed sync"}, small)
	p, direct := tr.throughProxy()
	var once sync.Once
	r := tr.eim(hook(func(call string) error {
		if call == "SELECT COMPANY" {
			once.Do(func() {
				p.cutKeeper()
				direct.ok(changes[0], "feed bulk lake")
			})
		}
		return nil
	}).in(t.Context()), "feed bulk lake")
	if r.status != 1 || !strings.Contains(r.output, "the connection that held the locks was lost") {
		t.Errorf("the first load exits with %d:\n%s", r.status, r.output)
	}
	tr.expectFed()
}
