// Package feed exports records to object storage: all of a category in bulk, and from then on
// those that the transaction log shows to have changed. It is Siebel's Data Export.
//
// Each export is a run, with a numbered folder. A run writes its files, commits its cursors, and
// only then writes its manifest. So a run without a manifest has either not moved a cursor, and is
// done again in its place, or lacks only the manifest, which the next command writes. A run that
// a consumer may have read never changes.
//
// For each category the database keeps the ids that the destination holds: its members. They tell
// a record that has left the filter, and is sent as deleted, from one that was never in it.
package feed

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"eim/internal/model"
	"eim/internal/storage"
	"eim/internal/store"
	"eim/internal/txnlog"
)

// Feeds are the engines of one database.
type Feeds struct {
	DB    store.DB
	Model *model.Model
}

func (f Feeds) read(ctx context.Context, work func(store.Tx) error) error {
	return store.In(ctx, f.DB, store.Snapshot, work)
}

func (f Feeds) write(ctx context.Context, work func(store.Tx) error) error {
	return store.In(ctx, f.DB, store.Write, work)
}

// lock keeps other commands from an engine. With a part, it keeps them only from that, and from
// the engine as a whole. Neither tasks nor other engines wait for it.
func (f Feeds) lock(ctx context.Context, engine, part string) (store.Held, error) {
	name := "feed " + strings.ToLower(engine)
	locks := store.Locks{Realm: name, Write: []string{name}}
	if part != "" {
		locks.Read, locks.Write = locks.Write, []string{name + "/" + part}
	}
	return f.DB.Lock(ctx, locks, nil)
}

// session is work on one engine, under its lock.
type session struct {
	Feeds
	*stored
	folder *storage.Folder
	// held guards each change to the folder, which may be another session's once the lock is lost.
	held store.Held
}

func (f Feeds) open(ctx context.Context, engine, part string) (s *session, release func(), err error) {
	held, err := f.lock(ctx, engine, part)
	if err != nil {
		return nil, nil, err
	}
	f.DB, release = held, held.Release
	s = &session{Feeds: f, held: held}
	err = f.read(ctx, func(tx store.Tx) (err error) {
		s.stored, err = loadEngine(ctx, tx, engine)
		return err
	})
	if err != nil {
		release()
		return nil, nil, err
	}
	return s, release, nil
}

// alone gives work the whole engine, with any committed run published, and keeps its error for Status.
func (f Feeds) alone(ctx context.Context, engine string, work func(*session) error) error {
	s, release, err := f.open(ctx, engine, "")
	if err != nil {
		return err
	}
	defer release()
	if err = s.connect(); err == nil {
		err = s.publish(ctx)
	}
	if err == nil {
		err = work(s)
	}
	if failure := textOf(err); failure != s.failure && ctx.Err() == nil && !errors.Is(err, errNoCategory) {
		err = errors.Join(err, f.write(ctx, func(tx store.Tx) error { return s.set(ctx, tx, "ERROR", failure) }))
	}
	if err != nil {
		return fmt.Errorf("engine %s: %w", s.Name, err)
	}
	return nil
}

func (s *session) connect() (err error) {
	s.folder, err = storage.OpenFolder(s.URL)
	return err
}

// views compiles the named categories, or without names all.
func (s *session) views(names ...string) (views []*view, err error) {
	categories := s.Categories
	if len(names) > 0 {
		categories = make([]Category, len(names))
		for i, name := range names {
			if categories[i], err = s.category(name); err != nil {
				return nil, err
			}
		}
	}
	views = make([]*view, len(categories))
	for i, c := range categories {
		if views[i], err = compile(s.Model, s.Engine, c); err != nil {
			return nil, err
		}
	}
	return views, nil
}

// reader names a category's cursor in the log.
func (e Engine) reader(category string) txnlog.Reader {
	return txnlog.Reader(strings.ToLower("feed " + e.Name + "/" + category))
}

// cursor returns the position from which a category can go on, or txnlog.ErrNeedsBulk.
func (e *stored) cursor(ctx context.Context, log *txnlog.Snapshot, v *view) (txnlog.Position, error) {
	cursor, err := e.reader(v.name).Cursor(ctx, log.Tx)
	if err != nil {
		return 0, err
	}
	held := e.holdings[fold(v.name)]
	if held.Shape != v.shape {
		return 0, fmt.Errorf("%w: its table, fields, filter or format have changed", txnlog.ErrNeedsBulk)
	}
	if err := held.Types.checkSame(v.types()); err != nil {
		return 0, err
	}
	return cursor, log.Check(ctx, cursor, v.tables())
}
