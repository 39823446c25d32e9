package postgres

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"eim/internal/store"
	"eim/internal/value"
)

// held is a set of locks. They live in a transaction of their own, the keeper, and the work is
// done on other connections, so either can be lost without the other. Two rules make that safe:
//
//   - A transaction that writes first takes a guard for each name, which it shares with its
//     fellows, and only then checks that the keeper still has its token.
//   - A keeper that has taken the locks waits until the guards that they conflict with are free.
//
// So a write that began under the locks has ended before their next holder reads anything, even
// a COMMIT that outlives its process, and none begins later.
type held struct {
	*database
	locks   store.Locks
	waiting func(holder string)
	// token is the key that the keeper holds. The next two mark our transactions, by their mode.
	token int64
	// entry is what a transaction that writes runs first. It gives true if the locks are lost.
	entry string

	mu sync.Mutex
	// keeper is nil while the locks are not held.
	keeper   *tx
	released chan struct{}
	once     sync.Once
}

// The seeds that tell a name's lock from the guards of those who write it and those who read it.
const (
	lockSeed = iota
	writerSeed
	readerSeed
)

// keeperSettings let a transaction wait, and then lie idle, for as long as a task takes. It
// holds no snapshot meanwhile, so it does not hinder vacuum.
const keeperSettings = `SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) IS NOT NULL;`

func (db *database) Lock(ctx context.Context, locks store.Locks, waiting func(holder string)) (store.Held, error) {
	waiting = store.Waiting(ctx, waiting)
	h := &held{database: db, locks: locks, waiting: waiting, token: rand.Int64N(1 << 62), released: make(chan struct{})}
	guards := []string{h.mark(store.Write)}
	for _, name := range names(locks) {
		seed := readerSeed
		if slices.Contains(locks.Write, name) {
			seed = writerSeed
		}
		guards = append(guards, db.key(name, seed))
	}
	h.entry = fmt.Sprintf("SELECT count(pg_advisory_xact_lock_shared(guard)) FROM unnest(ARRAY[%s]) guard; SELECT pg_try_advisory_xact_lock_shared(%d)",
		strings.Join(guards, ", "), h.token)
	if err := h.take(ctx); err != nil {
		return nil, err
	}
	if waiting != nil {
		go h.watch(context.WithoutCancel(ctx))
	}
	return h, nil
}

func (h *held) mark(mode store.Mode) string { return strconv.FormatInt(h.token+1+int64(mode), 10) }

// take starts a keeper.
func (h *held) take(ctx context.Context) error {
	var locks, guards []advisory
	for _, name := range names(h.locks) {
		mode := shared
		guards = append(guards, advisory{h.key(name, writerSeed), exclusive})
		if slices.Contains(h.locks.Write, name) {
			mode, guards = exclusive, append(guards, advisory{h.key(name, readerSeed), exclusive})
		}
		locks = append(locks, advisory{h.key(name, lockSeed), mode})
	}
	keeper, _, err := h.begin(ctx, store.Write, keeperSettings)
	if err != nil {
		return err
	}
	err = keeper.acquire(ctx, append(locks, advisory{strconv.FormatInt(h.token, 10), exclusive}), h.waiting)
	if err == nil {
		err = keeper.outwait(ctx, guards, h.waiting)
	}
	if err != nil {
		_ = keeper.Rollback(ctx)
		return err
	}
	// The tables may have changed since the locks were last ours.
	h.layouts.Clear()
	h.keeper = keeper
	return nil
}

func (h *held) Begin(ctx context.Context, mode store.Mode) (store.Tx, error) {
	first := h.entry
	if mode == store.Snapshot {
		first = "SELECT pg_advisory_xact_lock_shared(" + h.mark(mode) + ")"
	}
	t, lost, err := h.begin(ctx, mode, first)
	if err != nil {
		return nil, err
	}
	if lost[0] == "true" {
		_ = t.Rollback(ctx)
		return nil, transient(store.ErrLocksLost.Error(), store.ErrLocksLost)
	}
	return t, nil
}

func (h *held) Guard(ctx context.Context, work func() error) error {
	return store.In(ctx, h, store.Write, func(tx store.Tx) error {
		if _, err := tx.Exec(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0"); err != nil {
			return err
		}
		return work()
	})
}

func (h *held) Recover(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	select {
	case <-h.released:
		return store.ErrLocksLost
	default:
	}
	strays := []advisory{{h.mark(store.Write), exclusive}}
	if h.keeper != nil && h.keeper.outwait(ctx, strays, h.waiting) == nil {
		return nil
	}
	h.dropKeeper()
	if err := h.take(ctx); err != nil {
		return err
	}
	return h.keeper.outwait(ctx, strays, h.waiting)
}

func (h *held) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.once.Do(func() { close(h.released) })
	h.dropKeeper()
}

func (h *held) dropKeeper() {
	if h.keeper != nil {
		_ = h.keeper.Rollback(context.Background())
		h.keeper = nil
	}
}

// blockerQuery names a connection, not one of ours, for which one of ours has long been waiting.
const blockerQuery = `SELECT WHERE pg_stat_clear_snapshot() IS NULL;
WITH locks AS MATERIALIZED (SELECT * FROM pg_locks), ours AS (SELECT pid FROM locks WHERE ` + isAdvisory + `ANY(ARRAY[%s, %s]))
SELECT ` + describeConnection + ` FROM pg_stat_activity WHERE pid NOT IN (TABLE ours) AND pid IN (
	SELECT unnest(pg_blocking_pids(pid)) FROM locks JOIN ours USING (pid) WHERE waitstart < clock_timestamp() - interval '1 second')
ORDER BY pid LIMIT 1`

// watch has the keeper look out for waits that the waiting connections cannot tell of.
func (h *held) watch(ctx context.Context) {
	ticker := time.NewTicker(store.LongWait)
	defer ticker.Stop()
	for told := value.Null; ; {
		select {
		case <-h.released:
			return
		case <-ticker.C:
			told = h.tellOfBlocker(ctx, told)
		}
	}
}

func (h *held) tellOfBlocker(ctx context.Context, told value.Value) (blocker value.Value) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.keeper == nil {
		return value.Null
	}
	// A failure here ends the keeper's transaction, which the next write finds out.
	row, _ := h.keeper.script(ctx, fmt.Sprintf(blockerQuery, h.mark(store.Write), h.mark(store.Snapshot)))
	if row == nil {
		return value.Null
	}
	if row[0] != told {
		h.waiting(row[0].String())
	}
	return row[0]
}
