package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/zeebo/xxh3"

	"eim/internal/store"
)

// RemoveLocks removes a database's lock files, once no task can run on it.
func RemoveLocks(path string) error {
	file, err := locate(path, false)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Dir(file))
	for _, entry := range entries {
		if realm, ok := strings.CutPrefix(entry.Name(), filepath.Base(file)+"-lock"); ok && realmPattern.MatchString(realm) {
			err = errors.Join(err, os.Remove(file+"-lock"+realm))
		}
	}
	return err
}

var realmPattern = regexp.MustCompile(`^(-[0-9a-f]{16})?$`)

// Lock takes one lock for the whole database, which has only one writer anyway. Its file
// stays, since removing it would let two tasks lock two files of one name.
func (d *db) Lock(ctx context.Context, locks store.Locks, waiting func(holder string)) (store.Held, error) {
	waiting = store.Waiting(ctx, waiting)
	if len(locks.Write)+len(locks.Read) == 0 {
		return &held{db: d, waiting: waiting}, nil
	}
	info, err := os.Stat(d.path)
	if err != nil {
		return nil, err
	}
	path := d.path + "-lock"
	if locks.Realm != "" {
		path += fmt.Sprintf("-%016x", xxh3.HashString(locks.Realm))
	}
	file := flock.New(path, flock.SetPermissions(info.Mode().Perm()|0o200))
	try := file.TryLock
	if len(locks.Write) == 0 {
		try = file.TryRLock
	}
	for told := false; ; told = true {
		taken, err := try()
		if err != nil {
			return nil, fmt.Errorf("cannot lock the database: %w", err)
		}
		if taken {
			// The note only serves a message, so the lock is good without it.
			_ = os.WriteFile(file.Path(), []byte(strconv.Itoa(os.Getpid())), 0o600)
			return &held{db: d, file: file, waiting: waiting}, nil
		}
		if waiting != nil && !told {
			waiting(holder(file.Path()))
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func holder(path string) string {
	note, _ := os.ReadFile(path)
	if id, err := strconv.Atoi(string(note)); err == nil {
		return fmt.Sprintf("process %d", id)
	}
	return "another process"
}

// held is a lock on a file, which a living process cannot lose.
type held struct {
	*db
	file    *flock.Flock
	waiting func(holder string)
}

func (h *held) Begin(ctx context.Context, mode store.Mode) (store.Tx, error) {
	if h.waiting != nil {
		// SQLite does not say who has its own lock.
		defer time.AfterFunc(store.LongWait, func() { h.waiting("another connection that is writing to " + h.path) }).Stop()
	}
	return h.db.Begin(ctx, mode)
}

func (h *held) Recover(context.Context) error { return nil }

func (h *held) Guard(_ context.Context, work func() error) error { return work() }

func (h *held) Release() {
	if h.file != nil {
		_ = h.file.Unlock()
	}
}
