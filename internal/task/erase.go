package task

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// erased stands for text that may have held users' values.
const erased = "(erased)"

// erasedAtOnce bounds the reports in memory, and the length of a statement.
const erasedAtOnce = 500

// erase leaves of each task only who ran what kind of command, when, and its counts.
func (p *Purged) erase(ctx context.Context, tx store.Tx, m *model.Model, ids []value.Row) error {
	for some := range slices.Chunk(ids, erasedAtOnce) {
		if err := abandon(ctx, tx, some); err != nil {
			return err
		}
		if err := eraseRecords(ctx, tx, some); err != nil {
			return err
		}
		for _, iface := range m.Interfaces {
			rows, err := eraseStaged(ctx, tx, iface.Staging, some)
			if err != nil {
				return err
			}
			p.StagedRows += rows
		}
	}
	p.Erased = len(ids)
	for _, id := range ids {
		p.ErasedTasks = append(p.ErasedTasks, id[0].Int())
	}
	return nil
}

// blankFreePages overwrites what deleted rows have left in a SQLite file, by filling its free
// pages with zeros and freeing them again. VACUUM could renumber an application's rowids.
func blankFreePages(ctx context.Context, tx store.Tx) error {
	d := tx.Dialect()
	if d.Product() != store.SQLite {
		return nil
	}
	// No task has the id 0. A page holds a little less than its size, so none is missed.
	_, err := tx.Exec(ctx, fmt.Sprintf(`
		WITH RECURSIVE free(bytes) AS MATERIALIZED (SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size),
			piece(rest) AS (SELECT bytes FROM free UNION ALL SELECT rest - %[1]d FROM piece WHERE rest > %[1]d)
		INSERT INTO %s (TASK, SEQ, DATA) SELECT 0, rest, zeroblob(min(rest, %[1]d)) FROM piece`, 1<<24, d.Table(journal)))
	if err != nil {
		return err
	}
	return tx.Delete(ctx, journal.ID[:1], []value.Row{{"0"}}, nil)
}

// EmptyWAL copies a SQLite file's write-ahead log into it and cuts the log to nothing, as both hold
// old pages until then. It gives up on a reader of those pages, and reports that.
func EmptyWAL(ctx context.Context, db store.DB) (kept bool, err error) {
	if db.Dialect().Product() != store.SQLite {
		return false, nil
	}
	for deadline := time.Now().Add(store.LongWait); ; time.Sleep(20 * time.Millisecond) {
		// A large log takes long to copy, and another connection may be at it.
		copying := false
		_, err = db.Alone(ctx, store.Query{SQL: "PRAGMA wal_checkpoint(TRUNCATE)"}, func(row value.Row) error {
			kept = row[0] != "0"
			copying = kept && row[1] == "-1"
			return nil
		})
		if err != nil || !kept || !copying && time.Now().After(deadline) {
			return kept, err
		}
	}
}

func eraseRecords(ctx context.Context, tx store.Tx, ids []value.Row) error {
	update := store.Update{Columns: columnsOf(tasks, "ID", "COMMAND", "REPORT", "LOG")}
	err := tx.Select(ctx, store.Select{Table: tasks, Columns: update.Columns[:3], By: tasks.ID, Keys: ids}, func(row value.Row) error {
		verb, _, _ := strings.Cut(strings.TrimPrefix(row[1].String(), "eim "), " ")
		command := verb + " " + erased
		report, err := countsOnly(row[2], command)
		update.Rows = append(update.Rows, value.Row{row[0], value.Value(command), report, value.Null})
		return err
	})
	if err != nil {
		return err
	}
	return tx.Update(ctx, update)
}

// countsOnly copies what is known to be harmless, so a field that reports gain is erased too.
func countsOnly(stored value.Value, command string) (value.Value, error) {
	if stored == value.Null {
		return value.Null, nil
	}
	var r Report
	if err := json.Unmarshal([]byte(stored), &r); err != nil {
		return value.Null, err
	}
	kept := Report{
		Task: r.Task, Command: command, State: r.State, Started: r.Started, Seconds: r.Seconds, User: r.User,
		Resumed: r.Resumed, Rows: r.Rows, Statuses: r.Statuses, Changes: r.Changes,
	}
	if r.Error != "" {
		kept.Error = erased
	}
	for _, s := range r.Steps {
		kept.Steps = append(kept.Steps, &StepReport{
			Process: string(s.Type), Type: s.Type, Table: s.Table, Batch: s.Batch, Rows: s.Rows, Statuses: s.Statuses,
			Changes: s.Changes, RolledBack: s.RolledBack, Seconds: s.Seconds,
		})
	}
	text, err := json.Marshal(kept)
	return value.Value(text), err
}

// eraseStaged goes by FileBatch's numbering, as a task that was killed has no report to name
// its batches.
func eraseStaged(ctx context.Context, tx store.Tx, staging model.Staging, ids []value.Row) (int64, error) {
	d := tx.Dialect()
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = string(id[0])
	}
	return tx.Exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s >= %d AND %[2]s %% %[4]d IN (%s)",
		d.Table(staging.Table), d.Column(staging.Batch), firstFileBatch, fileBatchStride, strings.Join(list, ", ")))
}
