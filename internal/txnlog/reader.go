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
	return store.PutNew(ctx, tx, readers, value.Value(r), value.Int(head), "N")
}

// Advance records that the reader has all changes up to a position.
func (r Reader) Advance(ctx context.Context, tx store.Tx, to Position) error {
	return store.Put(ctx, tx, readers, value.Value(r), value.Int(to), "Y")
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
