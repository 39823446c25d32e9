package store

import (
	"context"
	"errors"
)

// Pinned returns a database that does all its work inside tx: each of its transactions is
// a savepoint. A dry run is any ordinary work on a pinned database, and then a rollback.
// The caller takes the locks beforehand.
func Pinned(tx Tx) DB { return &pinned{tx: tx, turn: make(chan struct{}, 1)} }

type pinned struct {
	tx Tx
	// turn is held for the life of each savepoint, as they cannot interleave.
	turn chan struct{}
}

func (p *pinned) Begin(ctx context.Context, _ Mode) (Tx, error) {
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	tx, err := p.tx.Begin(ctx)
	if err != nil {
		<-p.turn
		return nil, err
	}
	return &pinnedTx{Tx: tx, turn: p.turn}, nil
}

func (p *pinned) Alone(context.Context, Query, Each) (int64, error) {
	return 0, errors.New("the statement cannot be part of a transaction")
}

func (p *pinned) Lock(context.Context, Locks, func(string)) (Held, error) { return p, nil }
func (p *pinned) Recover(context.Context) error                           { return nil }
func (p *pinned) Guard(_ context.Context, work func() error) error        { return work() }
func (p *pinned) Release()                                                {}

func (p *pinned) Writers() int     { return 1 }
func (p *pinned) Dialect() Dialect { return p.tx.Dialect() }
func (p *pinned) Close() error     { return nil }

type pinnedTx struct {
	Tx
	turn chan struct{}
}

func (t *pinnedTx) Commit(ctx context.Context) error {
	if err := t.Tx.Commit(ctx); err != nil {
		return err
	}
	t.yield()
	return nil
}

func (t *pinnedTx) Rollback(ctx context.Context) error {
	defer t.yield()
	return t.Tx.Rollback(ctx)
}

func (t *pinnedTx) yield() {
	if t.turn != nil {
		<-t.turn
		t.turn = nil
	}
}
