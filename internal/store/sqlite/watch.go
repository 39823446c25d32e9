package sqlite

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// watcher reads rows while a statement deletes or updates them, through SQLite's pre-update
// hook. That costs a quarter of finding them a second time.
type watcher struct {
	rowReader
	// places holds the place of each of the model's columns in the table.
	places []int32
	// slot is where SQLite leaves the address of a value.
	slot uintptr

	visit func() error
	err   error
}

// watchers holds the watcher of each connection that has one, by its handle.
var watchers sync.Map

// watcher returns nil for a table whose rows the hook would not show as a read does.
func (t *tx) watcher(table *model.Table, facts *tableFacts) (*watcher, error) {
	// With an action, one row's turn can take or change another before its own.
	if facts.Reactive || !facts.stored || facts.acts && len(table.Referrers) > 0 {
		return nil, nil
	}
	// The hook would make two more copies of each file.
	if table.Attachment != nil {
		return nil, nil
	}
	places := make([]int32, len(table.Columns))
	for i, c := range table.Columns {
		at := slices.IndexFunc(facts.Columns, func(info store.ColumnInfo) bool { return strings.EqualFold(info.Name, c.Name) })
		if at < 0 || facts.Columns[at].Computed {
			return nil, nil
		}
		places[i] = int32(at)
	}
	codecs, err := t.codecs(table.Columns)
	return &watcher{rowReader: newRowReader(t.conn, codecs), places: places}, err
}

// during runs a write, and calls visit for each row that it is about to change.
func (w *watcher) during(write func() error, visit func() error) error {
	c, hook := w.conn, beforeChange
	w.visit, w.slot = visit, c.tls.Alloc(pointerSize)
	defer c.tls.Free(pointerSize)
	watchers.Store(c.handle, w)
	defer watchers.Delete(c.handle)
	// The translated library takes a function as the address of its value.
	lib.Xsqlite3_preupdate_hook(c.tls, c.handle, *(*uintptr)(unsafe.Pointer(&hook)), 0)
	defer lib.Xsqlite3_preupdate_hook(c.tls, c.handle, 0, 0)
	err := write()
	// A stale row may be the cause of a refusal.
	return cmp.Or(w.err, err)
}

func beforeChange(tls *libc.TLS, _, handle uintptr, _ int32, _, _ uintptr, _, _ int64) {
	found, _ := watchers.Load(handle)
	if w := found.(*watcher); w.err == nil && lib.Xsqlite3_preupdate_depth(tls, handle) == 0 {
		w.err = w.visit()
	}
}

// side is the row before or after its change.
type side func(tls *libc.TLS, handle uintptr, place int32, slot uintptr) int32

var before, after side = lib.Xsqlite3_preupdate_old, lib.Xsqlite3_preupdate_new

// read returns these columns of the row that is being visited. The row is reused.
func (w *watcher) read(of side, columns []*model.Column) (value.Row, error) {
	c := w.conn
	for _, column := range columns {
		if code := of(c.tls, c.handle, w.places[column.Index], w.slot); code != lib.SQLITE_OK {
			return nil, c.failure(code)
		}
		w.add(&w.columns[column.Index], libc.AtomicLoadPUintptr(w.slot))
	}
	return w.finish(), nil
}
