package eim

import (
	"context"

	"eim/internal/remote"
)

type (
	// Remote is a one-way copy of a database, whole or for one organization.
	Remote = remote.Node
	// RemoteStatus is how far behind a copy is.
	RemoteStatus = remote.Status
	// RemoteReport is what an extract or a sync did to a copy.
	RemoteReport = remote.Result
)

func (db *DB) remotes() *remote.Source {
	return &remote.Source{DB: db.store, Model: db.model, Docking: db.docking(), OwnTables: ownTables()}
}

// AddRemote registers a copy, which [DB.ExtractRemote] then fills.
func (db *DB) AddRemote(ctx context.Context, r Remote) error { return db.remotes().Add(ctx, r) }

// RemoveRemote forgets a copy, and leaves its database as it is.
func (db *DB) RemoveRemote(ctx context.Context, name string) error {
	return db.remotes().Remove(ctx, name)
}

// Remotes lists the copies, by name.
func (db *DB) Remotes(ctx context.Context) ([]RemoteStatus, error) { return db.remotes().List(ctx) }

// ExtractRemote fills a copy afresh. It refuses a database that holds other data.
func (db *DB) ExtractRemote(ctx context.Context, name string) (RemoteReport, error) {
	return db.remotes().Extract(ctx, name)
}

// SyncRemote brings a copy up to date. It fails with [ErrNeedsBulk] if that takes an extract.
func (db *DB) SyncRemote(ctx context.Context, name string) (RemoteReport, error) {
	return db.remotes().Sync(ctx, name)
}

// ApplyDX gives a copy one file from its outbox. A file that it has had changes nothing.
func (db *DB) ApplyDX(ctx context.Context, name, path string) (RemoteReport, error) {
	return db.remotes().Apply(ctx, name, path)
}
