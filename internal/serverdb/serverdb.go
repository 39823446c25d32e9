// Package serverdb holds what servers and workers share: credentials, the queue's entries,
// heartbeats, and the list of files. On PostgreSQL that is one more table beside the data.
// SQLite has one writer, whom a task may keep busy for minutes, so there it is a second
// database, in a folder beside the first.
package serverdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/sqlite"
	"eim/internal/value"
)

var records = func() *model.Table {
	t := model.NewTable("EIM__SERVER", 2,
		&model.Column{Name: "KIND"},
		&model.Column{Name: "ID"},
		&model.Column{Name: "DATA"},
		// EXPIRES is in seconds since 1970, or 0 for never.
		&model.Column{Name: "EXPIRES", Type: value.Type{Kind: value.KindInteger}},
	)
	t.Indexes = append(t.Indexes, []*model.Column{t.Column("KIND"), t.Column("EXPIRES")})
	return t
}()

// DB is the shared state of one database's servers and workers.
type DB struct {
	// Name tells the database from any other.
	Name string
	// Path is the second database's file. It is empty on PostgreSQL.
	Path string

	main, db store.DB
}

// Folder is where the shared state of the SQLite database at path is kept.
func Folder(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path + "-server"
}

// Open opens the state that goes with main, which is open at location, and creates it the
// first time.
func Open(ctx context.Context, main store.DB, location string) (*DB, error) {
	d, err := locate(ctx, main, location)
	if err == nil && d.Path != "" {
		if err := os.MkdirAll(filepath.Dir(d.Path), 0o700); err != nil {
			return nil, fmt.Errorf("cannot make the server's folder: %w", err)
		}
		d.db, err = sqlite.Open(ctx, d.Path, true)
	}
	if err != nil {
		return nil, err
	}
	if err := d.Extend(ctx, []schema.Object{{Kind: "TABLE", Name: records.Name}}, func() error { return d.create(ctx) }); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Find is Open for a reader. It returns nil where no server, worker or token has ever been.
func Find(ctx context.Context, main store.DB, location string) (*DB, error) {
	d, err := locate(ctx, main, location)
	if err == nil && d.Path != "" {
		if d.db, err = sqlite.Open(ctx, d.Path, false); errors.Is(err, store.ErrNoTable) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if found, err := d.exists(ctx); !found {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// locate names a second database after the first one's ids, so that a new database at an
// old path inherits no tokens and no queue.
func locate(ctx context.Context, main store.DB, location string) (*DB, error) {
	d := &DB{main: main, db: main}
	err := store.In(ctx, main, store.Snapshot, func(tx store.Tx) error {
		prefix, err := schema.Get(ctx, tx, schema.IDPrefix)
		d.Name = strings.ToLower(string(prefix))
		return err
	})
	if err == nil && main.Dialect().Product() == store.SQLite {
		d.Path, err = filepath.Abs(filepath.Join(Folder(location), d.Name+".db"))
	}
	return d, err
}

func (d *DB) exists(ctx context.Context) (found bool, err error) {
	err = store.In(ctx, d.db, store.Snapshot, func(tx store.Tx) error {
		tables, err := tx.Tables(ctx, []*model.Table{records})
		found = len(tables) > 0
		return err
	})
	return found, err
}

// Extend calls create to add or upgrade objects, while no other process does.
func (d *DB) Extend(ctx context.Context, objects []schema.Object, create func() error) error {
	// Processes that start together always wait a moment for each other, which is no news.
	if waiting := store.Waiting(ctx, nil); waiting != nil {
		soon, done := context.WithCancel(ctx)
		defer done()
		ctx = store.WithWaiting(ctx, func(holder string) {
			time.AfterFunc(store.LongWait, func() {
				if soon.Err() == nil {
					waiting(holder)
				}
			})
		})
	}
	if d.Path == "" {
		return schema.Extend(ctx, d.db, objects, create)
	}
	held, err := d.db.Lock(ctx, store.Locks{Write: []string{records.Name}}, nil)
	if err != nil {
		return err
	}
	defer held.Release()
	return create()
}

func (d *DB) create(ctx context.Context) error {
	if found, err := d.exists(ctx); err != nil || found {
		return err
	}
	return store.In(ctx, d.db, store.Write, func(tx store.Tx) error {
		statements := []string{tx.Dialect().CreateTable(records)}
		for _, index := range records.AllIndexes() {
			statements = append(statements, tx.Dialect().CreateIndex(index))
		}
		for _, sql := range statements {
			if _, err := tx.Exec(ctx, sql); err != nil {
				return fmt.Errorf("cannot create %s: %w", records.Name, err)
			}
		}
		return nil
	})
}

// Close leaves the main database open.
func (d *DB) Close() error {
	if d.db == d.main {
		return nil
	}
	return d.db.Close()
}
