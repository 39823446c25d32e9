package txnlog

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"eim/internal/change"
	"eim/internal/job"
	"eim/internal/pack"
	"eim/internal/store"
	"eim/internal/value"
)

// idsPerTask lets each task number its entries without asking anyone: those of task 7 start
// at 70000000001.
const idsPerTask = 1e10

// Recorder logs the change sets of one task.
type Recorder struct {
	task      int64
	enabled   bool
	capturing bool
	lastID    atomic.Int64
	toFile    atomic.Bool
}

// NewRecorder reads the preference, which then holds for the whole task.
func NewRecorder(ctx context.Context, tx store.Tx, task int64) (r *Recorder, err error) {
	r = &Recorder{task: task}
	if r.enabled, err = Enabled(ctx, tx); err != nil {
		return nil, err
	}
	if r.capturing, err = hasQueue(ctx, tx); err != nil {
		return nil, err
	}
	// A task that is resumed goes on from its last entry.
	first, id := task*idsPerTask, entries.ID[0]
	return r, tx.Select(ctx, store.Select{
		Table: entries, Computed: []string{"max(" + tx.Dialect().Column(id) + ")"},
		Where: compare(tx, id, ">", first) + " AND " + compare(tx, id, "<", first+idsPerTask),
	}, func(row value.Row) error {
		r.lastID.Store(max(first, row[0].Int()))
		return nil
	})
}

// Watch returns the database whose transactions Record needs.
func (r *Recorder) Watch(db store.DB) store.DB { return numberingDB{db, r} }

// ToFile reports whether the task has logged something under LOG TRANSACTIONS TO FILE.
func (r *Recorder) ToFile() bool { return r.toFile.Load() }

// Record calls write, which applies the set, and logs what it did.
func (r *Recorder) Record(ctx context.Context, in store.Tx, mode job.Logging, set change.Set, write func() error) (err error) {
	tx, watched := in.(*numberingTx)
	if !watched {
		return errors.New("a change set was applied outside the transactions of its task")
	}
	if r.capturing {
		err = captureOf(tx).bypass(ctx, tx, set, write)
	} else {
		err = write()
	}
	if err != nil {
		return err
	}
	var steps change.Set
	for _, step := range set {
		steps = append(append(steps, step), step.Carried...)
	}
	var list []Entry
	for _, step := range steps {
		switch {
		case step.Count() == 0:
		case or(mode.Enabled, r.enabled):
			list = append(list, entryOf(codeOf(step.Op, mode), step))
		default:
			tx.pending.add(pending{unlogged: []string{step.Table().Name}})
		}
	}
	if len(list) == 0 {
		return nil
	}
	summary, err := storeSet(ctx, tx, list, or(mode.ToFile, true), func(count int64) (int64, error) { return r.lastID.Add(count), nil })
	if err != nil {
		return err
	}
	summary.Task = r.task
	if summary.ToFile {
		r.toFile.Store(true)
	}
	tx.pending.add(pending{logged: []Summary{summary}})
	return nil
}

func or(given *bool, otherwise bool) bool {
	if given != nil {
		return *given
	}
	return otherwise
}

// codeOf follows SET BASED LOGGING, without which only updates are logged row by row.
func codeOf(op change.Op, mode job.Logging) Code {
	if or(mode.SetBased, op != change.Update) {
		return map[change.Op]Code{change.Insert: InsertSet, change.Update: UpdateSet, change.Delete: DeleteSet}[op]
	}
	return map[change.Op]Code{change.Insert: InsertRow, change.Update: UpdateRow, change.Delete: DeleteRow}[op]
}

// storeSet writes a change set and its entries. Reserve takes TXN_IDs, and returns the last.
func storeSet(ctx context.Context, tx store.Tx, list []Entry, toFile bool, reserve func(count int64) (int64, error)) (Summary, error) {
	summary := Summary{ToFile: toFile}
	total := 0
	for _, e := range list {
		summary.Counts = append(summary.Counts, Count{e.Code, e.Table, e.Count})
		total += e.Count
	}
	rows := []value.Row{{value.Null, value.Value(Marker), value.Null, value.Null, value.Int(total), value.Null}}
	var err error
	if !toFile {
		if rows, err = entryRows(list); err != nil {
			return summary, err
		}
	}
	if summary.LastID, err = reserve(int64(len(rows))); err != nil {
		return summary, err
	}
	summary.FirstID = summary.LastID - int64(len(rows)) + 1
	for i, row := range rows {
		row[0] = value.Int(summary.FirstID + int64(i))
	}
	if err := tx.Insert(ctx, entries.Columns, rows); err != nil {
		return summary, err
	}
	return summary, tx.Insert(ctx, sets.Columns, []value.Row{{rows[0][0], pack.Pack(encode(list))}})
}

// entryRows makes the rows of S_DOCK_TXN_LOG, without their TXN_IDs.
func entryRows(list []Entry) (rows []value.Row, err error) {
	for _, e := range list {
		code, table := value.Value(e.Code), value.Value(e.Table)
		if !e.Code.byRow() {
			rows = append(rows, value.Row{value.Null, code, table, value.Null, value.Int(e.Count), value.Null})
			continue
		}
		err := e.Each(func(before, after value.Row) (err error) {
			var data []byte
			if values := e.Values(after); values != nil {
				data, err = json.Marshal(values)
			}
			rows = append(rows, value.Row{value.Null, code, table, e.ID(before, after), "1", value.Value(data)})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}
