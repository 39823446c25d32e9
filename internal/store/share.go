package store

import (
	"context"

	"eim/internal/model"
)

// Sharer is a transaction whose snapshot a second connection may be able to read, so that a
// large read has two processors.
type Sharer interface {
	// Share returns nil for a transaction that can write, or is nested.
	Share(ctx context.Context) (Twin, error)
}

// Twin begins a transaction that reads some tables as the sharer does, which may be busy
// meanwhile. It returns nil rather than wait, since whoever holds it up may be waiting for the sharer.
type Twin func(ctx context.Context, tables []*model.Table) Tx
