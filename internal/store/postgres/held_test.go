package postgres_test

import (
	"errors"
	"strings"
	"testing"

	"eim/internal/store"
	"eim/internal/value"
)

func TestAWriteOutlivesItsLocksButNoneBeginsWithoutThem(t *testing.T) {
	f, ctx := fixture(t, "CREATE TABLE t (id int PRIMARY KEY)"), t.Context()
	held, err := f.DB.Lock(ctx, store.Locks{Write: []string{"a"}, Read: []string{"b"}}, nil)
	f.OK(err)
	defer held.Release()
	for _, rival := range []store.Locks{{Write: []string{"a"}}, {Read: []string{"a"}}, {Write: []string{"b"}}} {
		f.Exec("DELETE FROM t")
		var keeper value.Value
		f.Do(func(tx store.Tx) error {
			keeper = query(f, tx, `SELECT min(pid) FROM pg_locks JOIN pg_database d ON d.oid = database
				WHERE locktype = 'advisory' AND datname = current_database()`)[0][0]
			return nil
		})
		tx, err := held.Begin(ctx, store.Write)
		f.OK(err)
		query(f, tx, "INSERT INTO t VALUES (1)")
		f.Exec("SELECT pg_terminate_backend(" + keeper.String() + ", 10000)")

		next, err := f.DB.Lock(ctx, rival, func(string) { f.OK(tx.Commit(ctx)) })
		f.OK(err)
		f.Holds(f.Adopt("t"), value.Row{"1"})
		if _, err := held.Begin(ctx, store.Write); !errors.Is(err, store.ErrLocksLost) {
			t.Fatalf("beside %+v, a write began with %v", rival, err)
		}
		next.Release()
		f.OK(held.Recover(ctx))
	}
}

func TestALongWaitForARowNamesTheConnection(t *testing.T) {
	f, ctx := fixture(t, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)"), t.Context()
	application, err := f.DB.Begin(ctx, store.Write)
	f.OK(err)
	pid := query(f, application, "UPDATE t SET id = 1 RETURNING pg_backend_pid()")[0][0]
	told := make(chan string, 1)
	held, err := f.DB.Lock(ctx, store.Locks{Write: []string{"t"}}, func(holder string) {
		told <- holder
		_ = application.Rollback(ctx)
	})
	f.OK(err)
	defer held.Release()
	f.OK(store.In(ctx, held, store.Write, func(tx store.Tx) error {
		query(f, tx, "SET LOCAL lock_timeout = '30s'")
		query(f, tx, "DELETE FROM t")
		return nil
	}))
	if holder := <-told; !strings.HasPrefix(holder, "connection "+pid.String()+" (eim, user ") {
		t.Errorf("the wait for connection %s was for %s", pid, holder)
	}
}
