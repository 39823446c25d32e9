package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

// RetentionSetting holds the days for which a journal is kept, if not DefaultRetention.
const (
	RetentionSetting = "undo-days"
	DefaultRetention = 30
)

// PurgeOptions says what Purge removes. With neither Tasks nor All, it takes the tasks that
// are older than the retention.
type PurgeOptions struct {
	Tasks []int64
	All   bool
	// Erase also removes every other trace of the tasks' values.
	Erase  bool
	DryRun bool
}

// Purged is what Purge removed.
type Purged struct {
	// Journals lists the tasks that can no longer be undone, and Bytes is what their journals took.
	Journals []int64 `json:"journals"`
	Bytes    int64   `json:"bytes"`
	// Erased counts the tasks whose other traces went, and StagedRows their rows in interface tables.
	Erased     int   `json:"erased"`
	StagedRows int64 `json:"staged_rows"`
	DryRun     bool  `json:"dry_run,omitempty"`
	// WALKept is set if a reader kept SQLite from overwriting what was erased.
	WALKept bool `json:"wal_kept,omitempty"`
	// ErasedTasks lets the queue erase its files too.
	ErasedTasks []int64 `json:"-"`
}

var errDryRun = errors.New("a dry run keeps nothing")

// Purge removes undo journals. It waits for the tasks that are writing, so none adds to its
// journal afterwards.
func Purge(ctx context.Context, db store.DB, m *model.Model, o PurgeOptions, waiting func(holder string)) (*Purged, error) {
	held, err := db.Lock(ctx, store.Locks{Write: []string{journal.Name}, Read: m.TableNames()}, waiting)
	if err != nil {
		return nil, err
	}
	defer held.Release()
	purged := &Purged{Journals: []int64{}, DryRun: o.DryRun}
	err = store.In(ctx, held, store.Write, func(tx store.Tx) error {
		ids, err := o.choose(ctx, tx)
		if err == nil {
			err = purged.dropJournals(ctx, tx, ids)
		}
		if err == nil && o.Erase {
			err = purged.erase(ctx, tx, m, ids)
		}
		if err == nil && o.DryRun {
			return errDryRun
		}
		return err
	})
	if err == nil && o.Erase {
		// Only after the commit are the pages that the purge gave up free.
		err = store.In(ctx, held, store.Write, func(tx store.Tx) error { return blankFreePages(ctx, tx) })
		if err == nil {
			purged.WALKept, err = EmptyWAL(ctx, held)
		}
	}
	if err != nil && !errors.Is(err, errDryRun) {
		return nil, err
	}
	return purged, nil
}

func (o PurgeOptions) choose(ctx context.Context, tx store.Tx) ([]value.Row, error) {
	switch {
	case o.All:
		return taskIDs(ctx, tx, "")
	case len(o.Tasks) == 0 && o.Erase:
		// A task's other traces outlive its journal, and so its KEPT_SINCE.
		return olderThanRetention(ctx, tx, "KEPT_SINCE", "STARTED")
	case len(o.Tasks) == 0:
		return olderThanRetention(ctx, tx, "KEPT_SINCE")
	}
	var ids []value.Row
	for _, id := range slices.Compact(slices.Sorted(slices.Values(o.Tasks))) {
		if _, err := readLinks(ctx, tx, id); err != nil {
			return nil, err
		}
		ids = append(ids, value.Row{value.Int(id)})
	}
	return ids, nil
}

// olderThanRetention judges each task by the first of these columns that is not NULL.
func olderThanRetention(ctx context.Context, tx store.Tx, names ...string) ([]value.Row, error) {
	days := DefaultRetention
	setting, err := schema.Get(ctx, tx, RetentionSetting)
	if err != nil {
		return nil, err
	}
	if setting != value.Null {
		if days, err = strconv.Atoi(string(setting)); err != nil || days < 1 {
			return nil, fmt.Errorf("the preference %s is %q, which is not a number of days", RetentionSetting, setting)
		}
	}
	d, columns := tx.Dialect(), columnsOf(tasks, names...)
	age := d.Column(columns[0])
	for _, c := range columns[1:] {
		age = fmt.Sprintf("coalesce(%s, %s)", age, d.Column(c))
	}
	return taskIDs(ctx, tx, age+" < "+d.Literal(timestamp(time.Now().AddDate(0, 0, -min(days, longestRetention))), columns[0].Type))
}

// longestRetention, in days, keeps the cut-off within the years that a database can spell.
const longestRetention = 365_000

func taskIDs(ctx context.Context, tx store.Tx, where string) (ids []value.Row, err error) {
	err = tx.Select(ctx, store.Select{Table: tasks, Columns: tasks.ID, Where: where}, func(row value.Row) error {
		ids = append(ids, slices.Clone(row))
		return nil
	})
	return ids, err
}

// dropJournals keeps each journal's counts, from which a resumed task makes its report.
func (p *Purged) dropJournals(ctx context.Context, tx store.Tx, ids []value.Row) error {
	if len(ids) == 0 {
		return nil
	}
	data := journal.Column("DATA")
	var emptied []value.Row
	kept := store.Select{
		Table: journal, Columns: journal.ID, Computed: []string{"length(" + tx.Dialect().Column(data) + ")"},
		By: journal.ID[:1], Keys: ids,
	}
	err := tx.Select(ctx, kept, func(row value.Row) error {
		if row[2] != value.Null {
			emptied = append(emptied, value.Row{row[0], row[1], value.Null})
			p.Journals, p.Bytes = append(p.Journals, row[0].Int()), p.Bytes+row[2].Int()
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(p.Journals)
	p.Journals = slices.Compact(p.Journals)
	if err := tx.Update(ctx, store.Update{Columns: append(slices.Clone(journal.ID), data), Rows: emptied}); err != nil {
		return err
	}
	return clearFields(ctx, tx, ids, "KEPT_SINCE")
}

// expireJournals enforces the retention after each task that writes, at the cost of one
// index search while nothing is due. If it fails, the next task tries again.
func (t *Task) expireJournals(ctx context.Context) {
	var purged Purged
	err := store.In(ctx, t.DB, store.Write, func(tx store.Tx) error {
		ids, err := olderThanRetention(ctx, tx, "KEPT_SINCE")
		if err != nil {
			return err
		}
		return purged.dropJournals(ctx, tx, ids)
	})
	if err != nil {
		t.Warn("could not purge old undo journals: %v", err)
	} else if len(purged.Journals) > 0 {
		t.Log.Printf(Summaries, "purged the expired undo journals of tasks %v", purged.Journals)
	}
}
