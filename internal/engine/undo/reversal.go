package undo

import (
	"context"
	"maps"
	"slices"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// move is one whole row as it is now, and as undo leaves it. Nil is a row that is absent.
type move struct{ now, then value.Row }

// alters reports whether the row comes, goes, or changes in any of these columns.
func (m move) alters(columns []*model.Column) bool {
	return m.now == nil || m.then == nil ||
		slices.ContainsFunc(columns, func(c *model.Column) bool { return !c.Type.Equal(m.now[c.Index], m.then[c.Index]) })
}

// row is the row in whichever state it exists, which has the same id in both.
func (m move) row() value.Row {
	if m.now != nil {
		return m.now
	}
	return m.then
}

// reversal undoes one entry of the journal.
type reversal struct {
	table *model.Table
	// op and columns are the entry's.
	op      change.Op
	columns []*model.Column
	moves   []move
	byID    map[string]move
}

// group holds reversals that are checked and written together, at most one for each table.
type group map[*model.Table]*reversal

// alters reports whether the reversal, which may be nil, takes a stored row away or changes
// it in any of these columns.
func (r *reversal) alters(row value.Row, columns []*model.Column) bool {
	if r == nil {
		return false
	}
	m, found := r.byID[model.MapKey(row, r.table.ID)]
	return found && m.now != nil && m.alters(columns)
}

func idsOf(entry change.Entry) []value.Row {
	ids := make([]value.Row, len(entry.Rows))
	for i, row := range entry.Rows {
		ids[i] = row[:len(entry.Table().ID)]
	}
	return ids
}

// lock returns the rows that an entry left, whole, and keeps others from changing them.
func (u *run) lock(ctx context.Context, entry change.Entry) (rows []value.Row, err error) {
	if entry.Op == change.Delete {
		return nil, nil
	}
	t := entry.Table()
	slab := value.NewSlab(len(entry.Rows), len(t.Columns))
	err = u.tx.Select(ctx, store.Select{Table: t, Columns: t.Columns, By: t.ID, Keys: idsOf(entry), ForUpdate: true}, func(row value.Row) error {
		rows = append(rows, slab.Copy(row))
		return nil
	})
	return rows, err
}

// compare sets an entry beside its rows as they are now, and notes those that are not as the task
// left them.
func (u *run) compare(entry change.Entry, now []value.Row) *reversal {
	t := entry.Table()
	r := &reversal{table: t, op: entry.Op, columns: entry.Columns, byID: make(map[string]move, len(entry.Rows))}
	r.moves = make([]move, 0, len(entry.Rows))
	// A column that the model has gained since holds its default.
	defaults := make(value.Row, len(t.Columns))
	for i, c := range t.Columns {
		if defaults[i] = c.Default; c.Filled && c.Default == value.Null {
			defaults[i] = value.Unset
		}
	}
	slab := value.NewSlab(len(entry.Rows), len(t.Columns))
	if entry.Op == change.Delete {
		for _, row := range entry.Rows {
			r.add(move{then: model.Overlay(slab.Copy(defaults), entry.Columns, row)})
		}
		return r
	}
	stored := make(map[string]value.Row, len(now))
	for _, row := range now {
		stored[model.MapKey(row, t.ID)] = row
	}
	digester, named := change.NewDigester(t.Columns), make(value.Row, len(t.Columns))
	for i, row := range entry.Rows {
		m := move{now: stored[model.MapKey(model.Overlay(named, t.ID, row), t.ID)]}
		if m.now == nil {
			u.add(conflictAt(t, named, Gone, "was deleted since"))
			continue
		}
		if digester.Digest(m.now) != entry.Digests[i] {
			// It is reversed all the same, to find the other conflicts and no false ones.
			u.add(conflictAt(t, m.now, Changed, "was changed since"))
		}
		if entry.Op == change.Update {
			m.then = model.Overlay(slab.Copy(m.now), entry.Columns, row)
		}
		r.add(m)
	}
	return r
}

func (r *reversal) add(m move) {
	r.moves = append(r.moves, m)
	r.byID[model.MapKey(m.row(), r.table.ID)] = m
}

func (r *reversal) step() *change.Step {
	s := &change.Step{Op: change.Update, Columns: r.columns}
	switch r.op {
	case change.Insert:
		s.Op = change.Delete
	case change.Delete:
		s.Op = change.Insert
		s.Columns = slices.DeleteFunc(change.IDFirst(r.table), func(c *model.Column) bool { return c.Computed })
	}
	s.Rows = value.Rows(len(r.moves), len(s.Columns))
	for i, m := range r.moves {
		written := m.then
		switch s.Op {
		case change.Delete:
			written, s.Old = m.now, append(s.Old, m.now)
		case change.Update:
			s.Old = append(s.Old, model.Pick(m.now, s.Columns))
		}
		for at, c := range s.Columns {
			s.Rows[i][at] = written[c.Index]
		}
	}
	return s
}

// wanted holds whole rows by what they have in some columns.
type wanted map[string]value.Row

// find calls each for the stored rows whose by columns equal the from columns of a wanted row.
// It passes the key of that row, and the stored one, whole but only filled in its id, its
// user key and by. Where the table is smaller than the keys, it is read instead of searched.
func (u *run) find(ctx context.Context, by, from []*model.Column, rows wanted, each func(key string, found value.Row) error) error {
	if len(rows) == 0 {
		return nil
	}
	t := by[0].Table
	q := store.Select{Table: t}
	for _, c := range slices.Concat(t.ID, t.Key, by) {
		if !slices.Contains(q.Columns, c) {
			q.Columns = append(q.Columns, c)
		}
	}
	size, err := u.size(ctx, t)
	if err != nil || size == 0 {
		return err
	}
	if size > int64(len(rows)) {
		// Keys in order walk an index from end to end, and make the findings repeatable.
		q.By, q.Keys = by, make([]value.Row, 0, len(rows))
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			q.Keys = append(q.Keys, model.Pick(rows[key], from))
		}
	}
	whole := make(value.Row, len(t.Columns))
	return u.tx.Select(ctx, q, func(row value.Row) error {
		key := model.MapKey(model.Overlay(whole, q.Columns, row), by)
		// The database may match keys that differ here, as one that ignores case does.
		if rows[key] == nil && q.By == nil {
			return nil
		}
		return each(key, whole)
	})
}

// size estimates a table's rows. One that the undo writes is never taken to be small, nor is
// an adopted one, as only the database knows which of its values are equal.
func (u *run) size(ctx context.Context, t *model.Table) (int64, error) {
	size, known := u.sizes[t]
	if _, written := u.ends.own[t]; t.Adopted || written {
		return 1 << 62, nil
	}
	if known {
		return size, nil
	}
	size, err := u.tx.Estimate(ctx, t)
	u.sizes[t] = size
	return size, err
}
