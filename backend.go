package eim

import (
	"context"

	"eim/internal/ifb"
	"eim/internal/schema"
	"eim/internal/store"
)

// Backend is what the queue stands on. It is of no use outside this module.
type Backend struct {
	Store store.DB
	// Location may hold a password.
	Location, Schema string
}

// Backend returns the database's connections and its address.
func (db *DB) Backend() Backend { return Backend{db.store, db.location, db.options.Schema} }

// Latest returns the database with the model that it holds now, for a program that outlives
// an [Init]. The two share their connections, so closing one closes both.
func (db *DB) Latest(ctx context.Context) (*DB, error) {
	m, err := schema.Load(ctx, db.store)
	if err != nil {
		return nil, err
	}
	return &DB{store: db.store, model: m, location: db.location, options: db.options}, nil
}

// Outline plans an IFB job as user would run it, for the queue to judge. It writes nothing.
func (db *DB) Outline(ctx context.Context, r RunRequest, user string) (*ifb.Plan, error) {
	j, err := r.parse(ctx)
	if err != nil {
		return nil, err
	}
	return db.plan(ctx, j, user)
}
