package txnlog

import (
	"context"
	"slices"

	"eim/internal/store"
)

// Held is what the log still has of some tasks' values.
type Held struct {
	ChangeSets int `json:"change_sets"`
	// Files counts all DX files, as any of them may hold some.
	Files int `json:"files"`
	// Readers names the feeds and copies that have yet to read the end of the log.
	Readers []string `json:"readers,omitempty"`
}

// Holding says what an erasure of these tasks has left in the log.
func Holding(ctx context.Context, tx store.Tx, docking Docking, tasks []int64) (held Held, err error) {
	head, err := position(ctx, tx, headSetting)
	if err != nil {
		return held, err
	}
	tasks = slices.Sorted(slices.Values(tasks))
	err = (&Snapshot{Tx: tx, Head: head}).Summaries(ctx, 0, func(s Summary) error {
		if _, found := slices.BinarySearch(tasks, s.Task); found {
			held.ChangeSets++
		}
		return nil
	})
	if err != nil {
		return held, err
	}
	files, err := docking.Files(ctx, tx)
	if err != nil {
		return held, err
	}
	held.Files = len(files)
	all, err := Readers(ctx, tx)
	for _, r := range all {
		if r.Cursor < head {
			held.Readers = append(held.Readers, string(r.Name))
		}
	}
	return held, err
}
