package importer

import (
	"context"
	"sync"

	"eim/internal/engine/lookup"
	"eim/internal/store"
)

// prefetcher copies the tables that a large survey will need on other connections, so that
// the survey need not wait for one after another. A nil prefetcher does nothing.
type prefetcher struct {
	ctx      context.Context
	db       store.DB
	running  sync.WaitGroup
	children sync.Once
}

func (p *prefetcher) expect(table *lookup.Table, keys int) {
	p.running.Go(func() {
		// After a failure the survey reads the table itself, and reports what goes wrong.
		_ = store.In(p.ctx, p.db, store.Snapshot, func(tx store.Tx) error { return table.Expect(p.ctx, tx, keys) })
	})
}

func (s *survey) expectMain() {
	if s.prefetcher == nil {
		return
	}
	for _, t := range s.main {
		s.prefetcher.expect(t.rows, len(s.positions))
	}
}

// expectChildren is told about how many of the batch's records exist.
func (s *survey) expectChildren(records int) {
	if s.prefetcher == nil {
		return
	}
	s.prefetcher.children.Do(func() {
		for _, t := range s.children {
			s.prefetcher.expect(t.rows, records)
		}
	})
}
