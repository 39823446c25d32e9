package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"eim/internal/store"
	"eim/internal/value"
)

// ErrNoTask reports an id that the history does not hold.
var ErrNoTask = errors.New("there is no such task")

func noTask(id int64) error { return fmt.Errorf("%w as %d; `eim tasks` lists them", ErrNoTask, id) }

// Entry is a task in the history. One that has not ended has no counts yet.
type Entry struct {
	Report
	// Resumable is set while the same command would finish the task.
	Resumable bool `json:"resumable,omitempty"`
	// UndoneBy is the task that reversed this one.
	UndoneBy int64 `json:"undone_by,omitempty"`
	// Log is filled by Find only.
	Log string `json:"log,omitempty"`
}

var entryColumns = []string{"ID", "COMMAND", "STATE", "STARTED", "STARTED_BY", "RESUME_KEY", "UNDONE_BY", "REPORT"}

// History lists up to limit tasks, newest first and without their steps. If before is not
// zero, it starts below that id.
func History(ctx context.Context, tx store.Tx, limit int, before int64) ([]Entry, error) {
	d := tx.Dialect()
	var columns []string
	for _, c := range columnsOf(tasks, entryColumns...) {
		columns = append(columns, d.Column(c))
	}
	where := ""
	if before != 0 {
		where = fmt.Sprintf("WHERE %s < %d", columns[0], before)
	}
	sql := fmt.Sprintf("SELECT %s FROM %s %s ORDER BY %s DESC LIMIT %d", strings.Join(columns, ", "), d.Table(tasks), where, columns[0], limit)
	entries := []Entry{}
	_, err := tx.Query(ctx, store.Query{SQL: sql}, func(row value.Row) error {
		entry, err := entryOf(row)
		entry.Steps = nil
		entries = append(entries, entry)
		return err
	})
	return entries, err
}

// Find returns one task, with its report and log.
func Find(ctx context.Context, tx store.Tx, id int64) (*Entry, error) {
	var found *Entry
	q := store.Select{
		Table: tasks, Columns: append(columnsOf(tasks, entryColumns...), tasks.Column("LOG")),
		By: tasks.ID, Keys: []value.Row{{value.Int(id)}},
	}
	err := tx.Select(ctx, q, func(row value.Row) error {
		entry, err := entryOf(row)
		entry.Log, found = row[len(entryColumns)].String(), &entry
		return err
	})
	if err == nil && found == nil {
		err = noTask(id)
	}
	return found, err
}

func entryOf(row value.Row) (e Entry, err error) {
	// A task that is being resumed still holds the report of its last try.
	if state := State(row[2]); state != Running && row[7] != value.Null {
		if err := json.Unmarshal([]byte(row[7]), &e.Report); err != nil {
			return e, fmt.Errorf("the report of task %s is damaged: %w", row[0], err)
		}
	}
	e.Task, e.Command, e.State, e.User = row[0].Int(), row[1].String(), State(row[2]), row[4].String()
	e.Resumable, e.UndoneBy = row[5] != value.Null, row[6].Int()
	e.Started, err = time.Parse(timestampLayout, row[3].String())
	return e, err
}
