package task

import (
	"context"

	"eim/internal/change"
	"eim/internal/store"
	"eim/internal/value"
)

// Committed reads what earlier tries at the step have changed, in no particular order.
func (s *Step) Committed(ctx context.Context, tx store.Tx, each func(*change.Entry) error) error {
	own := &Journal{model: s.Model, task: s.ID}
	err := tx.Select(ctx, ofTask(s.ID, "SEQ", "STEP"), func(row value.Row) error {
		if string(row[1]) == s.key {
			own.sequences = append(own.sequences, row[0].Int())
		}
		return nil
	})
	for n := 0; err == nil && n < own.Len(); n++ {
		var entries []change.Entry
		entries, err = own.Read(ctx, tx, n)
		for i := 0; err == nil && i < len(entries); i++ {
			err = each(&entries[i])
		}
	}
	return err
}
