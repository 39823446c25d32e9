package txnlog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

// Summary describes one logged change set.
type Summary struct {
	Position Position `json:"position,omitempty"`
	// Task is 0 for an application's own writes.
	Task int64     `json:"task"`
	Time time.Time `json:"time"`
	// FirstID and LastID bound its entries in S_DOCK_TXN_LOG.
	FirstID int64 `json:"first_txn_id,omitempty"`
	LastID  int64 `json:"last_txn_id,omitempty"`
	// ToFile is set where a marker stands for the entries.
	ToFile bool    `json:"to_file,omitempty"`
	Counts []Count `json:"counts"`
}

// Count is the number of rows in one entry.
type Count struct {
	Code  Code   `json:"operation"`
	Table string `json:"table"`
	Rows  int    `json:"rows"`
}

// pending is what a transaction must number when it commits.
type pending struct {
	logged []Summary
	// unlogged names the tables that changed without being logged.
	unlogged []string
}

func (p *pending) add(other pending) {
	p.logged = append(p.logged, other.logged...)
	p.unlogged = append(p.unlogged, other.unlogged...)
	slices.Sort(p.unlogged)
	p.unlogged = slices.Compact(p.unlogged)
}

// number takes positions, and so must be the last thing before the commit. The cause says
// why the unlogged tables were.
func (p *pending) number(ctx context.Context, tx store.Tx, cause string) error {
	count := int64(len(p.logged) + min(len(p.unlogged), 1))
	if count == 0 {
		return nil
	}
	head, err := schema.Advance(ctx, tx, headSetting, count)
	if err != nil {
		return err
	}
	rows := make([]value.Row, len(p.logged))
	for i, summary := range p.logged {
		summary.Time = time.Now().UTC().Truncate(time.Second)
		text, err := json.Marshal(summary)
		if err != nil {
			return err
		}
		rows[i] = value.Row{value.Int(head - count + 1 + int64(i)), value.Value(text)}
	}
	if len(rows) > 0 {
		if err := tx.Insert(ctx, commits.Columns, rows); err != nil {
			return err
		}
	}
	return markGaps(ctx, tx, p.unlogged, Position(head), cause)
}

func markGaps(ctx context.Context, tx store.Tx, tables []string, at Position, cause string) error {
	if len(tables) == 0 {
		return nil
	}
	d := tx.Dialect()
	rows, args := make([]string, len(tables)), []value.Value{value.Value(cause)}
	for i, table := range tables {
		args = append(args, value.Value(table))
		rows[i] = fmt.Sprintf("($%d, %d, $1)", len(args), at)
	}
	_, err := tx.Exec(ctx, fmt.Sprintf(
		"INSERT INTO %s (%s, %s, %s) VALUES %s ON CONFLICT (%[2]s) DO UPDATE SET %[3]s = excluded.%[3]s, %[4]s = excluded.%[4]s",
		d.Table(gaps), d.Column(gaps.Columns[0]), d.Column(gaps.Columns[1]), d.Column(gaps.Columns[2]), strings.Join(rows, ", ")), args...)
	return err
}

// numberingDB starts transactions that number their change sets as they commit.
type numberingDB struct {
	store.DB
	recorder *Recorder
}

func (db numberingDB) Begin(ctx context.Context, mode store.Mode) (store.Tx, error) {
	tx, err := db.DB.Begin(ctx, mode)
	if err != nil {
		return nil, err
	}
	return &numberingTx{Tx: tx, recorder: db.recorder}, nil
}

type numberingTx struct {
	store.Tx
	recorder *Recorder
	// outer is set in a savepoint, and takes over what is pending unless that is rolled back.
	outer   *numberingTx
	pending pending
}

func (t *numberingTx) Begin(ctx context.Context) (store.Tx, error) {
	tx, err := t.Tx.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return &numberingTx{Tx: tx, recorder: t.recorder, outer: t}, nil
}

func (t *numberingTx) Commit(ctx context.Context) error {
	if t.outer == nil {
		if err := t.pending.number(ctx, t.Tx, fmt.Sprintf("task %d was not logged", t.recorder.task)); err != nil {
			return err
		}
	}
	if err := t.Tx.Commit(ctx); err != nil {
		return err
	}
	if t.outer != nil {
		t.outer.pending.add(t.pending)
	}
	t.pending = pending{}
	return nil
}
