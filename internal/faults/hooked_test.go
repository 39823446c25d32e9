//go:build unix

package faults

import (
	"context"

	"eim/internal/model"
	"eim/internal/storage"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

// hook is asked before each call to a database or to storage, and once more after a commit. Its error is the call's.
type hook func(call string) error

const committed = "a COMMIT that succeeded"

func (h hook) in(ctx context.Context) context.Context {
	ctx = storage.WithWrapper(ctx, func(b storage.Backend) storage.Backend { return hookedStorage{b, h} })
	return connect.WithWrapper(ctx, func(db store.DB) store.DB { return hookedDB{db, h} })
}

func (h hook) before(call string, work func() error) error {
	if err := h(call); err != nil {
		return err
	}
	return work()
}

func before[T any](h hook, call string, work func() (T, error)) (result T, err error) {
	if err := h(call); err != nil {
		return result, err
	}
	return work()
}

type hookedDB struct {
	store.DB
	hook hook
}

func (db hookedDB) Begin(ctx context.Context, mode store.Mode) (store.Tx, error) {
	tx, err := before(db.hook, "BEGIN", func() (store.Tx, error) { return db.DB.Begin(ctx, mode) })
	if err != nil {
		return nil, err
	}
	return hookedTx{Tx: tx, hook: db.hook}, nil
}

func (db hookedDB) Alone(ctx context.Context, q store.Query, each store.Each) (int64, error) {
	return before(db.hook, q.SQL, func() (int64, error) { return db.DB.Alone(ctx, q, each) })
}

func (db hookedDB) Lock(ctx context.Context, locks store.Locks, waiting func(string)) (store.Held, error) {
	held, err := before(db.hook, "Lock", func() (store.Held, error) { return db.DB.Lock(ctx, locks, waiting) })
	if err != nil {
		return nil, err
	}
	return hookedHeld{held, db.hook}, nil
}

type hookedHeld struct {
	store.Held
	hook hook
}

func (h hookedHeld) Begin(ctx context.Context, mode store.Mode) (store.Tx, error) {
	return hookedDB{h.Held, h.hook}.Begin(ctx, mode)
}

func (h hookedHeld) Recover(ctx context.Context) error {
	return h.hook.before("Recover", func() error { return h.Held.Recover(ctx) })
}

func (h hookedHeld) Guard(ctx context.Context, work func() error) error {
	return h.hook.before("Guard", func() error { return h.Held.Guard(ctx, work) })
}

type hookedTx struct {
	store.Tx
	hook   hook
	nested bool
}

func (t hookedTx) Begin(ctx context.Context) (store.Tx, error) {
	tx, err := before(t.hook, "SAVEPOINT", func() (store.Tx, error) { return t.Tx.Begin(ctx) })
	if err != nil {
		return nil, err
	}
	return hookedTx{tx, t.hook, true}, nil
}

func (t hookedTx) Commit(ctx context.Context) error {
	if err := t.hook.before("COMMIT", func() error { return t.Tx.Commit(ctx) }); err != nil || t.nested {
		return err
	}
	return t.hook(committed)
}

func (t hookedTx) Select(ctx context.Context, q store.Select, each store.Each) error {
	return t.hook.before("SELECT "+q.Table.Name, func() error { return t.Tx.Select(ctx, q, each) })
}

func (t hookedTx) Insert(ctx context.Context, columns []*model.Column, rows []value.Row) error {
	return t.hook.before("INSERT", func() error { return t.Tx.Insert(ctx, columns, rows) })
}

func (t hookedTx) Update(ctx context.Context, u store.Update) error {
	return t.hook.before("UPDATE", func() error { return t.Tx.Update(ctx, u) })
}

func (t hookedTx) Delete(ctx context.Context, by []*model.Column, keys []value.Row, each store.Each) error {
	return t.hook.before("DELETE", func() error { return t.Tx.Delete(ctx, by, keys, each) })
}

func (t hookedTx) Respell(ctx context.Context, c *model.Column, values []value.Value) ([]value.Value, error) {
	return before(t.hook, "Respell", func() ([]value.Value, error) { return t.Tx.Respell(ctx, c, values) })
}

func (t hookedTx) NewIDs(ctx context.Context, table *model.Table, count int) ([]value.Value, error) {
	return before(t.hook, "NewIDs", func() ([]value.Value, error) { return t.Tx.NewIDs(ctx, table, count) })
}

func (t hookedTx) Definitions(ctx context.Context) ([]*store.Definition, error) {
	return before(t.hook, "Definitions", func() ([]*store.Definition, error) { return t.Tx.Definitions(ctx) })
}

func (t hookedTx) Exec(ctx context.Context, sql string, args ...value.Value) (int64, error) {
	return before(t.hook, sql, func() (int64, error) { return t.Tx.Exec(ctx, sql, args...) })
}

func (t hookedTx) Query(ctx context.Context, q store.Query, each store.Each) (int64, error) {
	return before(t.hook, q.SQL, func() (int64, error) { return t.Tx.Query(ctx, q, each) })
}

func (t hookedTx) Estimate(ctx context.Context, table *model.Table) (int64, error) {
	return before(t.hook, "Estimate", func() (int64, error) { return t.Tx.Estimate(ctx, table) })
}

func (t hookedTx) Tables(ctx context.Context, tables []*model.Table) (map[*model.Table]*store.TableInfo, error) {
	return before(t.hook, "Tables", func() (map[*model.Table]*store.TableInfo, error) { return t.Tx.Tables(ctx, tables) })
}

func (t hookedTx) ForeignKeys(ctx context.Context) ([]store.ForeignKey, error) {
	return before(t.hook, "ForeignKeys", func() ([]store.ForeignKey, error) { return t.Tx.ForeignKeys(ctx) })
}
