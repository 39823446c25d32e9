package task

import (
	"context"
	"encoding/json"

	"eim/internal/pack"
	"eim/internal/store"
	"eim/internal/value"
)

// Once runs work in one transaction, and keeps its result, which must suit JSON. If the task
// committed that work before it was interrupted, Once only returns the result.
func Once[Result any](ctx context.Context, t *Task, name string, work func(store.Tx) (Result, error)) (result Result, err error) {
	id := value.Row{value.Int(t.ID), value.Value(t.newKey("once " + name)), value.Int(wholeStep)}
	err = t.retry(ctx, func() error {
		return store.In(ctx, t.DB, store.Write, func(tx store.Tx) error {
			kept := value.Null
			q := store.Select{Table: checkpoints, Columns: columnsOf(checkpoints, "DATA"), By: checkpoints.ID, Keys: []value.Row{id}}
			if err := tx.Select(ctx, q, func(row value.Row) error { kept = row[0]; return nil }); err != nil {
				return err
			}
			if kept != value.Null {
				data, err := pack.Unpack(kept)
				if err != nil {
					return err
				}
				return json.Unmarshal([]byte(data), &result)
			}
			if result, err = work(tx); err != nil {
				return err
			}
			data, err := json.Marshal(result)
			if err != nil {
				return err
			}
			return tx.Insert(ctx, checkpoints.Columns, []value.Row{append(id[:len(id):len(id)], pack.Pack(data))})
		})
	})
	return result, err
}
