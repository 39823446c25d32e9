package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"eim/internal/store"
	"eim/internal/value"
)

// lockScript begins a transaction that may wait, and then lie idle, for as long as a task
// takes. It holds no snapshot meanwhile, so it does not hinder vacuum.
const lockScript = `BEGIN ISOLATION LEVEL READ COMMITTED;` + keepalive + `
SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) IS NOT NULL;`

const holderQuery = `
SELECT format('connection %%s (%%s)', pid,
	concat_ws(', ', nullif(application_name, ''), 'user ' || usename, 'from ' || host(client_addr)))
FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND datname = current_database() AND database = datid AND pid <> pg_backend_pid()
	AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = %s
ORDER BY granted DESC, pid LIMIT 1`

// advisory is one lock: its key as SQL, and the suffix of the functions that take it.
type advisory struct{ key, mode string }

func (db *database) Lock(ctx context.Context, locks store.Locks, waiting func(holder string)) (func(), error) {
	t, err := db.begin(ctx, lockScript)
	if err != nil {
		return nil, err
	}
	release := sync.OnceFunc(func() { _ = t.Rollback(ctx) })
	if err := t.acquire(ctx, db.advisories(locks), waiting); err != nil {
		release()
		return nil, err
	}
	// A task starts here, and the tables may have changed since the last one.
	db.layouts.Clear()
	return release, nil
}

// advisories lists locks in the one order that every task follows, so that none deadlock.
func (db *database) advisories(locks store.Locks) []advisory {
	schema := "coalesce(current_schema(), '')"
	if db.dialect.schema != "" {
		schema = literal(db.dialect.schema)
	}
	names := slices.Concat(locks.Write, locks.Read)
	slices.Sort(names)
	var all []advisory
	for _, name := range slices.Compact(names) {
		lock := advisory{key: fmt.Sprintf("hashtextextended(%s || %s, 0)", schema, literal(" eim "+name))}
		if !slices.Contains(locks.Write, name) {
			lock.mode = "_shared"
		}
		all = append(all, lock)
	}
	return all
}

// acquire takes locks in one round trip, as far as the first that is busy, and waits for that.
func (t *tx) acquire(ctx context.Context, locks []advisory, waiting func(holder string)) error {
	for len(locks) > 0 {
		var tries strings.Builder
		for i, lock := range locks {
			fmt.Fprintf(&tries, " WHEN NOT pg_try_advisory_xact_lock%s(%s) THEN %d", lock.mode, lock.key, i)
		}
		row, err := t.script(ctx, "SELECT CASE"+tries.String()+" END")
		if err != nil || row[0] == value.Null {
			return err
		}
		busy, err := strconv.Atoi(string(row[0]))
		if err != nil {
			return err
		}
		if err := t.await(ctx, locks[busy], waiting); err != nil {
			return err
		}
		locks = locks[busy+1:]
	}
	return nil
}

func (t *tx) await(ctx context.Context, lock advisory, waiting func(holder string)) error {
	holder, err := t.script(ctx, fmt.Sprintf(holderQuery, lock.key))
	if err != nil {
		return err
	}
	if holder != nil && waiting != nil {
		waiting(holder[0].String())
	}
	// A transaction keeps its first view of who is connected, and the next holder may be newer.
	_, err = t.script(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock%s(%s), pg_stat_clear_snapshot()", lock.mode, lock.key))
	return err
}
