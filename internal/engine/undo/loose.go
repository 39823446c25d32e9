package undo

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/value"
)

// looseEnd is a row whose reference dangles, at least for now.
type looseEnd struct {
	ref *model.Reference
	// kind is Referrer when undo took the target away, and TargetGone when it restored the row.
	kind Kind
	// row is whole, but only filled in its id, its user key and the reference.
	row value.Row
	// target names the record referred to.
	target string
}

func newLooseEnd(ref *model.Reference, row value.Row, kind Kind) looseEnd {
	kept := make(value.Row, len(row))
	for _, c := range slices.Concat(ref.Table.ID, ref.Table.Key, ref.Columns) {
		kept[c.Index] = row[c.Index]
	}
	pointer := ref.Columns
	if ref.Primary != nil {
		pointer = []*model.Column{ref.Primary.Column}
	}
	return looseEnd{ref, kind, kept, value.Join(model.Pick(row, pointer)).String()}
}

func (e looseEnd) conflict() Conflict {
	through := fmt.Sprintf("through %s to %s %q", e.ref.Name, e.ref.Target.Name, e.target)
	if e.kind == Referrer {
		c := conflictAt(e.ref.Table, e.row, e.kind, "now refers "+through+", which undo would take away")
		c.culprit.writing = e.ref.Columns
		return c
	}
	c := conflictAt(e.ref.Table, e.row, e.kind, "would refer "+through+", which is gone")
	c.culprit = culprit{by: e.ref.To, key: strings.Clone(model.MapKey(e.row, e.ref.Columns)), writing: e.ref.To}
	return c
}

// looseEnds keeps loose ends in little memory, as there may be one for each row of a task.
type looseEnds struct {
	// open finds them in the spool, by the hash of the row's id.
	open  map[*model.Reference]map[uint64]spool.Ref
	spool *spool.Spool
	// own has each table that the task wrote, with the number of rows that it left there.
	own map[*model.Table]int
	// referrers counts those of that kind.
	referrers map[*model.Reference]int
}

const (
	looseMemory  = 16 << 20
	judgedAtOnce = 10_000
)

func newLooseEnds() *looseEnds {
	return &looseEnds{
		open: map[*model.Reference]map[uint64]spool.Ref{}, spool: spool.New(looseMemory),
		own: map[*model.Table]int{}, referrers: map[*model.Reference]int{},
	}
}

func (l *looseEnds) close() { _ = l.spool.Close() } // Only scratch data is at stake.

func hashID(t *model.Table, row value.Row) uint64 { return xxh3.HashString(model.MapKey(row, t.ID)) }

func (l *looseEnds) add(e looseEnd) error {
	if l.open[e.ref] == nil {
		l.open[e.ref] = map[uint64]spool.Ref{}
	}
	if e.kind == Referrer && e.ref.Primary == nil {
		l.referrers[e.ref]++
	}
	place, err := l.spool.Append(append(value.Row{value.Value(e.kind), value.Value(e.target)}, e.row...))
	l.open[e.ref][hashID(e.ref.Table, e.row)] = place
	return err
}

// enough reports whether so many rows refer to targets that go that, even if all the task's own
// are among them, more are conflicts than can be named.
func (l *looseEnds) enough(ref *model.Reference) bool {
	return l.referrers[ref] > 2*l.own[ref.Table]+mostConflicts
}

// tie drops the loose ends of the rows that a reversal removes, or points elsewhere.
func (l *looseEnds) tie(ref *model.Reference, r *reversal) {
	if open := l.open[ref]; len(open) > 0 {
		for _, m := range r.moves {
			if m.now != nil && m.alters(ref.Columns) {
				delete(open, hashID(ref.Table, m.now))
			}
		}
	}
}

// each passes on a reference's loose ends, some at a time, in the order in which they arose.
func (l *looseEnds) each(ref *model.Reference, receive func([]looseEnd) error) error {
	for places := range slices.Chunk(slices.Sorted(maps.Values(l.open[ref])), judgedAtOnce) {
		ends := make([]looseEnd, len(places))
		for i, row := range value.Rows(len(places), 2+len(ref.Table.Columns)) {
			if err := l.spool.Read(places[i], row); err != nil {
				return err
			}
			ends[i] = looseEnd{ref: ref, kind: Kind(row[0]), target: string(row[1]), row: row[2:]}
		}
		if err := receive(ends); err != nil {
			return err
		}
	}
	return nil
}
