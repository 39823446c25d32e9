package feed

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"eim/internal/store"
	"eim/internal/value"
)

// members is the stored set of the ids that a destination holds of a category. It is kept as the
// pages of a keySet, so a bulk load writes a few thousand rows, and a change reads one.
type members struct{ engine, category value.Value }

func (e Engine) members(category string) members { return members{e.id(), fold(category)} }

// each reads the pages with some numbers, or for nil all. It passes over the empty ones.
func (m members) each(ctx context.Context, tx store.Tx, numbers []int, each func(int, page) error) error {
	q := store.Select{Table: memberTable, Columns: memberTable.Columns[2:], Where: m.where(tx, numbers)}
	return tx.Select(ctx, q, func(row value.Row) error { return each(int(row[0].Int()), lengthened(row[1])) })
}

// where is a condition on the pages with some numbers, or for nil on all.
func (m members) where(tx store.Tx, numbers []int) string {
	where := startingWith(tx, memberTable, m.engine, m.category)
	if numbers == nil {
		return where
	}
	list := make(value.Row, len(numbers))
	for i, n := range numbers {
		list[i] = value.Int(n)
	}
	return where + " AND " + tx.Dialect().Column(memberTable.ID[2]) + " IN (" + string(value.Join(list)) + ")"
}

// update stores some pages in place of those with their numbers or, with whole, of all.
func (m members) update(ctx context.Context, tx store.Tx, pages keySet, whole bool) error {
	numbers := slices.Sorted(maps.Keys(pages))
	replaced := numbers
	if whole {
		replaced = nil
	} else if len(pages) == 0 {
		return nil
	}
	if _, err := tx.Exec(ctx, "DELETE FROM "+tx.Dialect().Table(memberTable)+" WHERE "+m.where(tx, replaced)); err != nil {
		return err
	}
	const pagesAtOnce = 1024
	for some := range slices.Chunk(slices.DeleteFunc(numbers, func(n int) bool { return len(pages[n]) == 0 }), pagesAtOnce) {
		rows := make([]value.Row, len(some))
		for i, n := range some {
			rows[i] = value.Row{m.engine, m.category, value.Int(n), pages[n].shortened()}
		}
		if err := tx.Insert(ctx, memberTable.Columns, rows); err != nil {
			return err
		}
	}
	return nil
}

// Ids mostly start alike. So a stored key may begin with a control character, which no key has,
// in place of as many bytes from the start of the key before.
const mostShared = ' ' - 1

func (p page) shortened() value.Value {
	short := make([]byte, 0, len(p))
	var last []byte
	for line := range bytes.Lines(p) {
		shared := 0
		for shared < min(len(line)-1, len(last), mostShared) && line[shared] == last[shared] {
			shared++
		}
		if shared == '\n' {
			shared--
		}
		if last = line; shared > 0 {
			short, line = append(short, byte(shared)), line[shared:]
		}
		short = append(short, line...)
	}
	return value.Value(short)
}

func lengthened(stored value.Value) (p page) {
	last := 0
	for line := range strings.Lines(string(stored)) {
		start := len(p)
		if line[0] <= mostShared {
			p, line = append(p, p[last:min(last+int(line[0]), start)]...), line[1:]
		}
		p, last = append(p, line...), start
	}
	return p
}
