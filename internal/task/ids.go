package task

import (
	"context"
	"slices"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

const (
	// usualIDs is reserved when a task begins, and spares most tasks a transaction for more.
	usualIDs = 1 << 24
	idDigits = 10
	digits   = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// IDs is a range of ROW_IDs that one step has to itself. They ascend as text, which keeps
// inserts at the end of each index, and start with the database's own random prefix.
type IDs struct {
	prefix string
	first  int64
}

type idBlock struct {
	IDs
	left int64
}

// From is the part of the range that follows its first count ids.
func (ids IDs) From(count int) IDs { return IDs{ids.prefix, ids.first + int64(count)} }

// Take spells count ids, from the offset-th of the range, in one allocation.
func (ids IDs) Take(offset, count int) []value.Value {
	width := len(ids.prefix) + 1 + idDigits
	text := make([]byte, 0, count*width)
	for i := range count {
		text = append(append(text, ids.prefix...), "-0000000000"...)
		for n, at := uint64(ids.first+int64(offset+i)), len(text)-1; n > 0; n, at = n/36, at-1 {
			text[at] = digits[n%36]
		}
	}
	all, taken := value.Value(text), make([]value.Value, count)
	for i := range taken {
		taken[i] = all[i*width : (i+1)*width]
	}
	return taken
}

// ReserveIDs sets count ids aside. Call it outside any transaction.
func (t *Task) ReserveIDs(ctx context.Context, count int) (IDs, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ids.left < int64(count) {
		var block idBlock
		err := store.In(ctx, t.DB, store.Write, func(tx store.Tx) (err error) {
			block, err = t.reserve(ctx, tx, int64(max(count, usualIDs)))
			return err
		})
		if err != nil {
			return IDs{}, err
		}
		t.ids = block
	}
	ids := t.ids.IDs
	t.ids.first, t.ids.left = t.ids.first+int64(count), t.ids.left-int64(count)
	return ids, nil
}

// dryRunIDs is where the ids of a dry run start: far above any that are kept, so that it
// need not hold the counter, which every other task would wait for.
const dryRunIDs = 3e15

func (t *Task) reserve(ctx context.Context, tx store.Tx, count int64) (idBlock, error) {
	if !slices.ContainsFunc(t.spec.Reach.Write, func(table *model.Table) bool { return table.IDSource == model.IDGenerated }) {
		return idBlock{left: 1 << 62}, nil
	}
	prefix, err := schema.Get(ctx, tx, schema.IDPrefix)
	if err != nil || t.DryRun {
		return idBlock{IDs{string(prefix), dryRunIDs}, 1 << 48}, err
	}
	next, err := schema.Advance(ctx, tx, schema.NextID, count)
	return idBlock{IDs{string(prefix), next - count}, count}, err
}
