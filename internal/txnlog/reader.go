package txnlog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// ErrNeedsBulk reports a reader that the log cannot bring up to date. It is wrapped with the cause.
var ErrNeedsBulk = errors.New("needs a new bulk load")

// Reader names a durable cursor. A purge keeps whatever some reader has yet to read.
type Reader string

// Hold keeps the log from now on, unless the reader does so already. Commit it before the
// View of a bulk load.
func (r Reader) Hold(ctx context.Context, tx store.Tx) error {
	head, err := position(ctx, tx, headSetting)
	if err != nil {
		return err
	}
	return r.put(ctx, tx, head, "N", "NOTHING")
}

// Advance records that the reader has all changes up to a position.
func (r Reader) Advance(ctx context.Context, tx store.Tx, to Position) error {
	d := tx.Dialect()
	update := fmt.Sprintf("UPDATE SET %[1]s = excluded.%[1]s, %[2]s = excluded.%[2]s", d.Column(readers.Columns[1]), d.Column(readers.Columns[2]))
	return r.put(ctx, tx, to, "Y", update)
}

func (r Reader) put(ctx context.Context, tx store.Tx, at Position, loaded value.Value, onConflict string) error {
	d := tx.Dialect()
	_, err := tx.Exec(ctx, fmt.Sprintf("INSERT INTO %s (%s, %s, %s) VALUES ($1, %d, $2) ON CONFLICT (%[2]s) DO %[6]s",
		d.Table(readers), d.Column(readers.Columns[0]), d.Column(readers.Columns[1]), d.Column(readers.Columns[2]), at, onConflict),
		value.Value(r), loaded)
	return err
}

// Forget removes the reader, if it exists.
func (r Reader) Forget(ctx context.Context, tx store.Tx) error {
	return tx.Delete(ctx, readers.ID, []value.Row{{value.Value(r)}}, nil)
}

// Cursor returns the last position that the reader has had, or ErrNeedsBulk if it has had none.
func (r Reader) Cursor(ctx context.Context, tx store.Tx) (Position, error) {
	all, err := Readers(ctx, tx)
	if err != nil {
		return 0, err
	}
	at := slices.IndexFunc(all, func(s ReaderState) bool { return s.Name == r && s.Loaded })
	if at < 0 {
		return 0, fmt.Errorf("%w: none has finished yet", ErrNeedsBulk)
	}
	return all[at].Cursor, nil
}

// ReaderState is how far a reader has come.
type ReaderState struct {
	Name   Reader   `json:"name"`
	Cursor Position `json:"cursor"`
	Loaded bool     `json:"loaded"`
}

// Readers lists every reader, by name.
func Readers(ctx context.Context, tx store.Tx) (all []ReaderState, err error) {
	err = tx.Select(ctx, store.Select{Table: readers, Columns: readers.Columns, OrderBy: readers.ID}, func(row value.Row) error {
		all = append(all, ReaderState{Reader(row[0]), Position(row[1].Int()), row[2] == "Y"})
		return nil
	})
	return all, err
}

// Check returns ErrNeedsBulk unless the log holds every change to the tables after a position.
func (s *Snapshot) Check(ctx context.Context, after Position, tables []*model.Table) error {
	if after > s.Head {
		return fmt.Errorf("%w: it is at position %d, but the log ends at %d, as after a restore from a backup", ErrNeedsBulk, after, s.Head)
	}
	since := store.Select{Table: gaps, Columns: gaps.Columns, Where: compare(s.Tx, gaps.Columns[1], ">", after), OrderBy: gaps.ID}
	err := s.Tx.Select(ctx, since, func(row value.Row) error {
		if s.among(tables, string(row[0])) {
			return fmt.Errorf("%w: the log lacks changes to %s, because %s", ErrNeedsBulk, row[0], row[2])
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := checkCapture(ctx, s.Tx, tables); err != nil {
		return err
	}
	purged, err := position(ctx, s.Tx, purgedSetting)
	if err == nil && purged > after {
		return fmt.Errorf("%w: it is at position %d, and the log was purged up to %d", ErrNeedsBulk, after, purged)
	}
	return err
}
