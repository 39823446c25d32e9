package eim

import (
	"cmp"
	"context"
	"os"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// ErrNeedsBulk reports a feed or a remote copy that the transaction log cannot bring up to date.
var ErrNeedsBulk = txnlog.ErrNeedsBulk

type (
	// ChangeSet describes one position of the transaction log.
	ChangeSet = txnlog.Summary
	// LogReader is a feed or a remote copy, with the last position that it has had.
	LogReader = txnlog.ReaderState
	// LogPurge is what left the transaction log.
	LogPurge = txnlog.Purged
)

// docking says where DX files go.
func (db *DB) docking() txnlog.Docking {
	docking := txnlog.Docking{Chosen: cmp.Or(db.options.Docking, os.Getenv("EIM_DOCKING"))}
	if db.store.Dialect().Product() == store.SQLite {
		docking.Beside = db.location + "-docking"
	}
	return docking
}

// LogRange chooses change sets. Its zero value is all of them.
type LogRange struct {
	// From and To are positions, and both are included.
	From, To int64
	Task     int64
}

func (r LogRange) includes(s ChangeSet) bool {
	at := int64(s.Position)
	return at >= r.From && (r.To == 0 || at <= r.To) && (r.Task == 0 || s.Task == r.Task)
}

func (db *DB) eachChangeSet(ctx context.Context, r LogRange, each func(*txnlog.Snapshot, ChangeSet) error) error {
	return txnlog.View(ctx, db.store, db.model, func(s *txnlog.Snapshot) error {
		return s.Summaries(ctx, txnlog.Position(r.From-1), func(set ChangeSet) error {
			if !r.includes(set) {
				return nil
			}
			return each(s, set)
		})
	})
}

// ChangeSets lists what the transaction log holds, in commit order.
func (db *DB) ChangeSets(ctx context.Context, r LogRange) ([]ChangeSet, error) {
	sets := []ChangeSet{}
	err := db.eachChangeSet(ctx, r, func(_ *txnlog.Snapshot, set ChangeSet) error {
		sets = append(sets, set)
		return nil
	})
	return sets, err
}

// LoggedRow is what happened to one row, as the log or a DX file tells it.
type LoggedRow struct {
	Position int64 `json:"position,omitempty"`
	// Operation is insert, update, delete or replace.
	Operation string `json:"operation"`
	Table     string `json:"table"`
	ID        string `json:"id"`
	// Old and New hold the columns written, with nil for NULL.
	Old map[string]*string `json:"old,omitempty"`
	New map[string]*string `json:"new,omitempty"`
}

// DumpLog streams the rows of the transaction log.
func (db *DB) DumpLog(ctx context.Context, r LogRange, each func(LoggedRow) error) error {
	return db.eachChangeSet(ctx, r, func(s *txnlog.Snapshot, set ChangeSet) error {
		entries, err := s.Entries(ctx, set)
		if err != nil {
			return err
		}
		return dumpEntries(set, entries, each)
	})
}

// DumpDX streams the rows of a DX file. It needs no database.
func DumpDX(path string, r LogRange, each func(LoggedRow) error) error {
	file, err := txnlog.OpenFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Each(func(set ChangeSet, entries []txnlog.Entry) error {
		if !r.includes(set) {
			return nil
		}
		return dumpEntries(set, entries, each)
	})
}

func dumpEntries(set ChangeSet, entries []txnlog.Entry, each func(LoggedRow) error) error {
	for _, e := range entries {
		row := LoggedRow{Position: int64(set.Position), Operation: e.Code.Verb(), Table: e.Table}
		err := e.Each(func(before, after value.Row) error {
			row.ID, row.Old, row.New = e.ID(before, after).String(), e.Values(before), e.Values(after)
			return each(row)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// LogStatus is the state of the transaction log.
type LogStatus struct {
	Logging bool `json:"logging"`
	// Position is that of the last change set.
	Position int64 `json:"position"`
	// Folder holds the database's DX files.
	Folder  string      `json:"folder"`
	Readers []LogReader `json:"readers"`
	// Uncaptured lists the tables in which only eim's own writes are logged.
	Uncaptured []string `json:"uncaptured"`
}

// LogStatus says whether changes are logged, and who reads them.
func (db *DB) LogStatus(ctx context.Context) (status LogStatus, err error) {
	err = txnlog.View(ctx, db.store, db.model, func(s *txnlog.Snapshot) (err error) {
		if status.Logging, err = txnlog.Enabled(ctx, s.Tx); err != nil {
			return err
		}
		if status.Folder, _, err = db.docking().Folder(ctx, s.Tx); err != nil {
			return err
		}
		if status.Readers, err = txnlog.Readers(ctx, s.Tx); err != nil {
			return err
		}
		missing, err := txnlog.Uncaptured(ctx, s.Tx, db.model.Tables)
		status.Position, status.Uncaptured = int64(s.Head), (&model.Model{Tables: missing}).TableNames()
		return err
	})
	return status, err
}

// LogPass is what the processor and the router did.
type LogPass struct {
	// Files lists the new DX files: the log's own, and those in outboxes.
	Files  []string `json:"files"`
	Purged LogPurge `json:"purged"`
}

// ProcessLog writes the log to a DX file, fills the outboxes of remote copies, and purges what
// every reader has had.
func (db *DB) ProcessLog(ctx context.Context) (pass LogPass, err error) {
	routed, err := db.remotes().Route(ctx)
	if err != nil {
		return pass, err
	}
	path, err := txnlog.WriteFile(ctx, db.store, db.docking())
	if err != nil {
		return pass, err
	}
	if pass.Files = append([]string{}, routed...); path != "" {
		pass.Files = append(pass.Files, path)
	}
	pass.Purged, err = txnlog.Purge(ctx, db.store, db.docking(), txnlog.ReadAndFiled)
	return pass, err
}

// PurgeLog removes what every reader has had, with its DX files. With all it removes the whole
// log, and a reader that was behind then needs a bulk load.
func (db *DB) PurgeLog(ctx context.Context, all bool) (LogPurge, error) {
	reach := txnlog.Read
	if all {
		reach = txnlog.Everything
	}
	return txnlog.Purge(ctx, db.store, db.docking(), reach)
}

// InstallCapture puts triggers on the model's tables, so that an application's own writes are
// logged too. It returns the tables that lacked them.
func (db *DB) InstallCapture(ctx context.Context) ([]string, error) {
	added, err := txnlog.InstallCapture(ctx, db.store, db.model)
	return (&model.Model{Tables: added}).TableNames(), err
}

// RemoveCapture drops the capture triggers, and reports whether there were any.
func (db *DB) RemoveCapture(ctx context.Context) (bool, error) {
	return txnlog.RemoveCapture(ctx, db.store, db.model)
}
