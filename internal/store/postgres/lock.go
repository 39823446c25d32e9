package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"eim/internal/store"
	"eim/internal/value"
)

// describeConnection spells a row of pg_stat_activity.
const describeConnection = `concat('connection ', pid, ' (',
	concat_ws(', ', nullif(application_name, ''), 'user ' || usename, 'from ' || host(client_addr)), ')')`

// isAdvisory finds in pg_locks the lock whose key follows.
const isAdvisory = `locktype = 'advisory' AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = `

const holderQuery = `SELECT ` + describeConnection + ` FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE datname = current_database() AND database = datid AND pid <> pg_backend_pid() AND ` + isAdvisory + `%s
ORDER BY granted DESC, pid LIMIT 1`

// advisory is one lock: its key as SQL, and the suffix of the functions that take it.
type advisory struct{ key, mode string }

const exclusive, shared = "", "_shared"

// names lists what is to be locked in the one order that every task follows, so that none deadlock.
func names(locks store.Locks) []string {
	all := slices.Concat(locks.Write, locks.Read)
	slices.Sort(all)
	return slices.Compact(all)
}

// key is that of one of a name's locks.
func (db *database) key(name string, seed int) string {
	schema := "coalesce(current_schema(), '')"
	if db.dialect.schema != "" {
		schema = literal(db.dialect.schema)
	}
	return fmt.Sprintf("hashtextextended(%s || %s, %d)", schema, literal(" eim "+name), seed)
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

// outwait waits until nobody holds any of some locks, and keeps none of them.
func (t *tx) outwait(ctx context.Context, locks []advisory, waiting func(holder string)) error {
	if _, err := t.script(ctx, "SAVEPOINT eim_outwait"); err != nil {
		return err
	}
	if err := t.acquire(ctx, locks, waiting); err != nil {
		return err
	}
	_, err := t.script(ctx, "ROLLBACK TO eim_outwait; RELEASE eim_outwait")
	return err
}
