package eim

import (
	"context"
	"errors"
	"os"

	"eim/internal/schema"
	"eim/internal/serverdb"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/store/sqlite"
	"eim/internal/txnlog"
)

// LeaveReport is what [Leave] removed.
type LeaveReport struct {
	Dropped []string `json:"dropped"`
}

// Leave drops every table that eim added to an adopted database, and with them its history, DX files and
// staged rows. If confirm is not nil, it is shown the tables first, and its error stops Leave.
func Leave(ctx context.Context, location string, o Options, confirm func(tables []string) error) (LeaveReport, error) {
	s, err := connect.Open(ctx, location, connect.Options{Schema: o.Schema})
	if err != nil {
		return LeaveReport{}, err
	}
	defer s.Close()
	tables, err := schema.Removable(ctx, s)
	if err == nil && len(tables) > 0 && confirm != nil {
		err = confirm(tables)
	}
	if err != nil || len(tables) == 0 {
		return LeaveReport{Dropped: []string{}}, err
	}
	var folders []string
	docking := (&DB{store: s, location: location, options: o}).docking()
	tables, err = schema.Remove(ctx, s, func(ctx context.Context, tx store.Tx) (_ bool, err error) {
		if folders, err = docking.Folders(ctx, tx); err != nil {
			return false, err
		}
		return txnlog.DropCapture(ctx, tx)
	})
	if err == nil {
		err = docking.Remove(folders)
	}
	if err == nil && s.Dialect().Product() == store.SQLite {
		err = errors.Join(os.RemoveAll(serverdb.Folder(location)), sqlite.RemoveLocks(location))
	}
	return LeaveReport{Dropped: tables}, err
}
