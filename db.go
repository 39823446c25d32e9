package eim

import (
	"context"
	"errors"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
)

// Model describes a database's tables, keys and references, and its interface tables.
type Model = model.Model

// ErrNotInitialised reports a database that [Init] has not set up.
var ErrNotInitialised = schema.ErrNotInitialised

// Options qualify a database's location.
type Options struct {
	// Schema picks a PostgreSQL schema.
	Schema string
	// Docking is the folder for DX files. It defaults to $EIM_DOCKING, or else to the one that
	// the database last used, or to one beside a SQLite file, or to ~/.eim/docking.
	Docking string
}

// DB is an open database with its model. It is safe for concurrent use.
type DB struct {
	store store.DB
	model *model.Model
	// location may hold a password.
	location string
	options  Options
}

// Open connects to a database that [Init] has set up. The location is a postgres:// URL or
// the path of a SQLite file.
func Open(ctx context.Context, location string, o Options) (*DB, error) {
	// Most databases hold the built-in model, which takes about as long to compile as they do to open.
	go model.CRM()
	s, err := connect.Open(ctx, location, connect.Options{Schema: o.Schema})
	if err != nil {
		return nil, err
	}
	m, err := schema.Load(ctx, s)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return &DB{store: s, model: m, location: location, options: o}, nil
}

// Close ends the database's connections.
func (db *DB) Close() error { return db.store.Close() }

// Model returns the model that the database held when it was opened. It must not be changed.
func (db *DB) Model() *Model { return db.model }

// String is the database's location, without its password.
func (db *DB) String() string { return connect.Mask(db.location) }

// WithWaiting returns a context in which work that is no task, such as a feed or [Init], tells
// waiting whom it has to wait for. A task tells its Events.
func WithWaiting(ctx context.Context, waiting func(holder string)) context.Context {
	return store.WithWaiting(ctx, waiting)
}

// read runs work on a snapshot of the database.
func (db *DB) read(ctx context.Context, work func(store.Tx) error) error {
	return store.In(ctx, db.store, store.Snapshot, work)
}

// write runs work in a transaction that is no task, and so must leave base tables alone.
func (db *DB) write(ctx context.Context, work func(store.Tx) error) error {
	return store.In(ctx, db.store, store.Write, work)
}
