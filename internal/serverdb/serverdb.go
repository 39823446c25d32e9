// Package serverdb holds what servers and workers share: credentials, the queue's entries,
// heartbeats, and the list of files. On PostgreSQL that is one more table beside the data.
// SQLite has one writer, whom a task may keep busy for minutes, so there it is a second
// database, in a folder beside the first.
package serverdb

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	return path + "-server"
}

// Open opens the state that goes with main, which is open at location, and creates it the
// first time.
func Open(ctx context.Context, main store.DB, location string) (*DB, error) {
	d := &DB{main: main, db: main}
	err := store.In(ctx, main, store.Snapshot, func(tx store.Tx) error {
		prefix, err := schema.Get(ctx, tx, schema.IDPrefix)
		d.Name = strings.ToLower(string(prefix))
		return err
	})
	if err != nil {
		return nil, err
	}
	if main.Dialect().Product() == store.SQLite {
		if err := d.openSecond(ctx, location); err != nil {
			return nil, err
		}
	}
	if err := d.Extend(ctx, []schema.Object{{Kind: "TABLE", Name: records.Name}}, func() error { return d.create(ctx) }); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// openSecond names the file after the database, so that a new database at an old path
// inherits no tokens and no queue.
func (d *DB) openSecond(ctx context.Context, location string) error {
	folder, err := filepath.Abs(Folder(location))
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		return fmt.Errorf("cannot make the server's folder: %w", err)
	}
	d.Path = filepath.Join(folder, d.Name+".db")
	d.db, err = sqlite.Open(ctx, d.Path, true)
	return err
}

// Extend calls create to add or upgrade objects, while no other process does.
func (d *DB) Extend(ctx context.Context, objects []schema.Object, create func() error) error {
	if d.Path == "" {
		return schema.Extend(ctx, d.db, objects, create)
	}
	release, err := d.db.Lock(ctx, store.Locks{Write: []string{records.Name}}, nil)
	if err != nil {
		return err
	}
	defer release()
	return create()
}

func (d *DB) create(ctx context.Context) error {
	return store.In(ctx, d.db, store.Write, func(tx store.Tx) error {
		if found, err := tx.Tables(ctx, []*model.Table{records}); err != nil || len(found) > 0 {
			return err
		}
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
