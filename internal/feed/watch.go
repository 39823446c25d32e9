package feed

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"eim/internal/store"
)

// Engines returns the named engine, or for "" all of them by name.
func (f Feeds) Engines(ctx context.Context, name string) (engines []Engine, err error) {
	err = f.read(ctx, func(tx store.Tx) error {
		found, err := loadEngines(ctx, tx, name)
		for _, e := range found {
			engines = append(engines, e.Engine)
		}
		return err
	})
	return engines, err
}

func loadEngines(ctx context.Context, tx store.Tx, name string) ([]*stored, error) {
	if name == "" {
		return listEngines(ctx, tx)
	}
	e, err := loadEngine(ctx, tx, name)
	if err != nil {
		return nil, err
	}
	return []*stored{e}, nil
}

// SyncAll syncs the named engine, or for "" all of them side by side.
func (f Feeds) SyncAll(ctx context.Context, name string) ([]Outcome, error) {
	engines, err := f.Engines(ctx, name)
	outcomes := make([]Outcome, len(engines))
	var all errgroup.Group
	for i, e := range engines {
		all.Go(func() error {
			outcomes[i] = f.Sync(ctx, e)
			return ctx.Err()
		})
	}
	if err == nil {
		err = all.Wait()
	}
	return outcomes, err
}

// Watch is SyncAll at once and then at an interval, until ctx ends. An engine that is slow or
// fails holds up no other. Report is called for one outcome at a time; one without an engine
// says that the database was out of reach.
func (f Feeds) Watch(ctx context.Context, name string, every time.Duration, report func(Outcome)) error {
	engines, err := f.Engines(ctx, name)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	tell := func(o Outcome) {
		mu.Lock()
		defer mu.Unlock()
		if ctx.Err() == nil {
			report(o)
		}
	}
	var busy sync.Map
	var running sync.WaitGroup
	defer running.Wait()
	for ticks := time.Tick(every); ; {
		for _, e := range engines {
			if _, skip := busy.LoadOrStore(e.id(), true); !skip {
				running.Go(func() {
					defer busy.Delete(e.id())
					tell(f.Sync(ctx, e))
				})
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if engines, err = f.Engines(ctx, name); err != nil {
			tell(Outcome{Error: err.Error()})
		}
	}
}
