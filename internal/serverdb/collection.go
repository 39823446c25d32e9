package serverdb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"eim/internal/store"
	"eim/internal/value"
)

// ErrNotFound reports a record that does not exist, or has expired.
var ErrNotFound = errors.New("not found")

// Forever is the life of a record that does not expire.
const Forever time.Duration = 0

// Collection holds records of one kind, as JSON, by id. Records expire by the database's
// clock, on which all hosts agree.
type Collection[T any] struct {
	db   store.DB
	kind value.Value
	// sql fills in {table}, {now} and {live}.
	sql *strings.Replacer
}

// Of returns the records of one kind.
func Of[T any](d *DB, kind string) Collection[T] {
	now := "CAST(extract(epoch FROM clock_timestamp()) AS BIGINT)"
	if d.Path != "" {
		now = "unixepoch()"
	}
	return Collection[T]{d.db, value.Value(kind), strings.NewReplacer(
		"{table}", d.db.Dialect().Table(records), "{now}", now, "{live}", "(expires = 0 OR expires >= "+now+")")}
}

// Put adds or replaces a record, which lasts for life.
func (c Collection[T]) Put(ctx context.Context, id string, record T, life time.Duration) error {
	return store.In(ctx, c.db, store.Write, func(tx store.Tx) error { return c.put(ctx, tx, id, record, life) })
}

func (c Collection[T]) put(ctx context.Context, tx store.Tx, id string, record T, life time.Duration) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	expires := "0"
	if life != Forever {
		expires = "{now} + " + strconv.Itoa(int(life.Seconds()))
	}
	_, err = tx.Exec(ctx, c.sql.Replace(`INSERT INTO {table} (kind, id, data, expires) VALUES ($1, $2, $3, `+expires+`)
		ON CONFLICT (kind, id) DO UPDATE SET data = excluded.data, expires = excluded.expires`), c.kind, value.Text(id), value.Value(data))
	return err
}

// Get returns one record.
func (c Collection[T]) Get(ctx context.Context, id string) (T, error) {
	return c.one(ctx, store.Snapshot, id, "SELECT data FROM {table} WHERE kind = $1 AND id = $2 AND {live}", nil)
}

// Take removes a record and returns it. Of several callers, one gets it.
func (c Collection[T]) Take(ctx context.Context, id string) (T, error) {
	return c.one(ctx, store.Write, id, "DELETE FROM {table} WHERE kind = $1 AND id = $2 AND {live} RETURNING data", nil)
}

// Change edits a record while nobody else can, unless edit fails. Edit returns the record's
// life from now on.
func (c Collection[T]) Change(ctx context.Context, id string, edit func(*T) (time.Duration, error)) (T, error) {
	const hold = "UPDATE {table} SET expires = expires WHERE kind = $1 AND id = $2 AND {live} RETURNING data"
	return c.one(ctx, store.Write, id, hold, func(tx store.Tx, record *T) error {
		life, err := edit(record)
		if err != nil {
			return err
		}
		return c.put(ctx, tx, id, *record, life)
	})
}

func (c Collection[T]) one(ctx context.Context, mode store.Mode, id, sql string, then func(store.Tx, *T) error) (record T, err error) {
	if !utf8.ValidString(id) || strings.ContainsRune(id, 0) {
		return record, ErrNotFound
	}
	err = store.In(ctx, c.db, mode, func(tx store.Tx) error {
		found, err := c.query(ctx, tx, sql, value.Text(id))
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return ErrNotFound
		}
		if record = found[0]; then == nil {
			return nil
		}
		return then(tx, &record)
	})
	return record, err
}

// Delete removes a record, expired or not, if there is one.
func (c Collection[T]) Delete(ctx context.Context, id string) error {
	_, err := c.many(ctx, store.Write, "DELETE FROM {table} WHERE kind = $1 AND id = $2", value.Text(id))
	return err
}

// List returns the records that have not expired, by id.
func (c Collection[T]) List(ctx context.Context) ([]T, error) {
	return c.many(ctx, store.Snapshot, "SELECT data FROM {table} WHERE kind = $1 AND {live} ORDER BY id")
}

// Some returns those of the records that exist, in any order.
func (c Collection[T]) Some(ctx context.Context, ids []string) ([]T, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	places, args := make([]string, len(ids)), make([]value.Value, len(ids))
	for i, id := range ids {
		places[i], args[i] = "$"+strconv.Itoa(i+2), value.Text(id)
	}
	return c.many(ctx, store.Snapshot, "SELECT data FROM {table} WHERE kind = $1 AND {live} AND id IN ("+strings.Join(places, ", ")+")", args...)
}

// Lasting returns the records that last Forever.
func (c Collection[T]) Lasting(ctx context.Context) ([]T, error) {
	return c.many(ctx, store.Snapshot, "SELECT data FROM {table} WHERE kind = $1 AND expires = 0")
}

// Expired returns the records that have expired and are still there.
func (c Collection[T]) Expired(ctx context.Context) ([]T, error) {
	return c.many(ctx, store.Snapshot, "SELECT data FROM {table} WHERE kind = $1 AND expires > 0 AND expires < {now}")
}

// Prune removes the records that have expired.
func (c Collection[T]) Prune(ctx context.Context) error {
	_, err := c.many(ctx, store.Write, "DELETE FROM {table} WHERE kind = $1 AND expires > 0 AND expires < {now}")
	return err
}

func (c Collection[T]) many(ctx context.Context, mode store.Mode, sql string, args ...value.Value) (found []T, err error) {
	err = store.In(ctx, c.db, mode, func(tx store.Tx) error {
		found, err = c.query(ctx, tx, sql, args...)
		return err
	})
	return found, err
}

func (c Collection[T]) query(ctx context.Context, tx store.Tx, sql string, args ...value.Value) ([]T, error) {
	found := []T{}
	q := store.Query{SQL: c.sql.Replace(sql), Args: append([]value.Value{c.kind}, args...)}
	_, err := tx.Query(ctx, q, func(row value.Row) error {
		var record T
		if err := json.Unmarshal([]byte(row[0]), &record); err != nil {
			return fmt.Errorf("a %s in %s is damaged: %w", c.kind, records.Name, err)
		}
		found = append(found, record)
		return nil
	})
	return found, err
}
