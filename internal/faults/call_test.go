//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"testing"

	"eim/internal/store"
)

const small = 12

// strike is a fault at one call. It may cancel the command.
type strike func(cancel func()) error

// tryAt tries a fault at the nth call. If it lasts, it also meets all that follow.
func (tr *trial) tryAt(n int, name string, lasts bool, s strike) (again bool) {
	return tr.try(fmt.Sprint(name, " at call ", n), func() result { return tr.strikeAt(n, lasts, s) })
}

func (tr *trial) strikeAt(n int, lasts bool, s strike) result {
	ctx, cancel := context.WithCancel(tr.Context())
	defer cancel()
	var count atomic.Int64
	var struck atomic.Value
	r := tr.eim(hook(func(call string) error {
		at := int(count.Add(1)) - 1
		if at == n {
			struck.Store(call)
		} else if at < n || !lasts {
			return nil
		}
		return s(cancel)
	}).in(ctx), tr.command)
	if struck.Load() != nil {
		tr.struck++
	}
	r.output = fmt.Sprintf("(the call was %v)\n%s", struck.Load(), r.output)
	return r
}

func TestAnErrorAtEachCall(t *testing.T) {
	broken := func(func()) error { return errors.New("the disk is on fire") }
	kinds := []struct {
		name   string
		lasts  bool
		strike strike
	}{
		{"an error", false, broken},
		{"a lasting error", true, broken},
		{"a lost connection", false, func(func()) error { return fmt.Errorf("%w: for a test", store.ErrTransient) }},
		{"Ctrl-C", false, func(cancel func()) error { cancel(); return nil }},
	}
	onBoth(t, func(t *testing.T, server func(testing.TB) string) {
		eachScenario(t, scenarios, server, small, func(tr *trial) {
			each := len(kinds)
			if tr.onPostgres() {
				// A try costs far more there.
				each = effort(1, each)
			}
			for _, i := range tr.moments(len(kinds), each) {
				tr.part(kinds[i].name, func() {
					moments, reruns := tr.moments(tr.calls, effort(1, math.MaxInt)), 0
					for _, n := range moments {
						if tr.tryAt(n, kinds[i].name, kinds[i].lasts, kinds[i].strike) {
							reruns++
						}
					}
					tr.Logf("%d calls, %d of them to storage; %d faults struck, and %d needed the command again",
						tr.calls, tr.storageCalls, tr.struck, reruns)
				})
			}
		})
	})
}

// part runs a subtest, so that -run can choose it.
func (tr *trial) part(name string, test func()) {
	whole := tr.T
	defer func() { tr.T = whole }()
	whole.Run(name, func(t *testing.T) {
		tr.T, tr.struck = t, 0
		test()
	})
}
