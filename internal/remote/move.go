package remote

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"eim/internal/change"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// standing is how a limited copy holds a row.
type standing struct {
	// row has the references as the copy has them. It is nil for a row that is not there.
	row     value.Row
	belongs bool
}

func (s standing) held() value.Row { return s.row }
func (s standing) borrowed() bool  { return s.row != nil && !s.belongs }

func (s standing) owned() value.Row {
	if s.belongs {
		return s.row
	}
	return nil
}

// move is a row that a limited copy must gain, lose or get again.
type move struct {
	key      string
	id       value.Row
	was, now standing
}

// judge compares some rows as the copy holds them with how it should.
func (l *limiter) judge(ctx context.Context, t *model.Table, ids keys, why reason) ([]move, error) {
	held, err := l.copy.links(ctx, t.ID, ids)
	if err != nil {
		return nil, err
	}
	wasBorrowed, err := l.borrowedAmong(ctx, t, held)
	if err != nil {
		return nil, err
	}
	rows, err := l.source.links(ctx, t.ID, ids)
	if err != nil {
		return nil, err
	}
	belongs, err := l.belonging(ctx, t, rows)
	if err != nil {
		return nil, err
	}
	if why != rowNeeded {
		if err := l.dropUnneeded(ctx, t, rows, held, belongs); err != nil {
			return nil, err
		}
	}
	if err := l.emptyReferences(ctx, t, rows, belongs); err != nil {
		return nil, err
	}
	var moves []move
	links := txnlog.LinkColumns(t)
	for key, id := range ids {
		was, now := standing{held[key], held[key] != nil && !wasBorrowed[key]}, standing{rows[key], belongs[key]}
		if was.row == nil && now.row == nil {
			continue
		}
		if why == rowChanged || was.row == nil || now.row == nil || was.belongs != now.belongs || keyIn(was.row, links) != keyIn(now.row, links) {
			moves = append(moves, move{key, id, was, now})
		}
	}
	return moves, nil
}

func borrowedRow(t *model.Table, key string) value.Row {
	return value.Row{value.Value(t.Name), value.Value(hex.EncodeToString([]byte(key)))}
}

func (l *limiter) borrowedAmong(ctx context.Context, t *model.Table, held map[string]value.Row) (map[string]bool, error) {
	if len(held) == 0 || !l.limited[t] {
		return nil, nil
	}
	q, found := store.Select{Table: borrowed, Columns: borrowed.ID[1:], By: borrowed.ID}, map[string]bool{}
	for key := range held {
		q.Keys = append(q.Keys, borrowedRow(t, key))
	}
	return found, l.copy.tx.Select(ctx, q, func(row value.Row) error {
		key, err := hex.DecodeString(string(row[0]))
		found[string(key)] = true
		return err
	})
}

// dropUnneeded takes from rows those that neither belong nor are required by a row of the copy.
func (l *limiter) dropUnneeded(ctx context.Context, t *model.Table, rows, held map[string]value.Row, belongs map[string]bool) error {
	q := store.Select{Table: l.replica.table(t), Columns: l.replica.columns(t.ID), By: l.replica.columns(t.ID)}
	for key := range rows {
		if !belongs[key] && held[key] != nil {
			q.Keys = append(q.Keys, model.Pick(held[key], t.ID))
		}
	}
	needed := map[string]bool{}
	if len(q.Keys) > 0 {
		q.Where = l.isNeeded(t)
		if err := l.copy.tx.Select(ctx, q, func(id value.Row) error { needed[keyOf(t.ID, id)] = true; return nil }); err != nil {
			return err
		}
	}
	for key := range rows {
		if !belongs[key] && !needed[key] {
			delete(rows, key)
		}
	}
	return nil
}

// isNeeded spells the condition that another row of the copy requires a row of t.
func (l *limiter) isNeeded(t *model.Table) string {
	d := l.copy.tx.Dialect()
	equal := func(theirs, ours []*model.Column) string {
		parts := make([]string, len(ours))
		for i := range ours {
			parts[i] = fmt.Sprintf("eim_referrer.%s = %s.%s", d.Column(theirs[i]), d.Table(l.replica.table(t)), d.Column(ours[i]))
		}
		return strings.Join(parts, " AND ")
	}
	conditions := []string{"1 = 0"}
	for _, r := range t.Referrers {
		if !l.needs(r) {
			continue
		}
		match := equal(r.Columns, r.To)
		if r.Table == t {
			match += " AND NOT (" + equal(t.ID, t.ID) + ")"
		}
		// OFFSET keeps PostgreSQL from reading all the referrers to answer for a few rows.
		conditions = append(conditions, fmt.Sprintf("EXISTS (SELECT 1 FROM %s eim_referrer WHERE %s LIMIT 1 OFFSET 0)", d.Table(l.replica.table(r.Table)), match))
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}

// emptyReferences clears in rows what leads out of the organization, and the primaries of
// borrowed rows, which come without their children.
func (l *limiter) emptyReferences(ctx context.Context, t *model.Table, rows map[string]value.Row, belongs map[string]bool) error {
	var cells []*value.Value
	for _, r := range t.References {
		if !l.limited[r.Target] || r.Required() {
			continue
		}
		inside, err := l.targetsInside(ctx, r, rows)
		if err != nil {
			return err
		}
		for key, row := range rows {
			target := model.Pick(row, r.Columns)
			kept := inside[keyOf(r.Columns, target)] || r.Primary != nil && (belongs[key] || target[0] == model.NoMatch)
			for _, c := range r.Columns {
				if !kept && !c.Required && !slices.Contains(target, value.Null) {
					cells = append(cells, &row[c.Index])
				}
			}
		}
	}
	// References may share a column, so each is judged before any is cleared.
	for _, cell := range cells {
		*cell = value.Null
	}
	return nil
}

// targetsInside returns those of the rows' values of an optional reference that may stay.
func (l *limiter) targetsInside(ctx context.Context, r *model.Reference, rows map[string]value.Row) (map[string]bool, error) {
	if !l.mayEmpty(r) {
		return nil, nil
	}
	wanted := keys{}
	for _, row := range rows {
		wanted.add(row, r.Columns)
	}
	targets, err := l.source.links(ctx, r.To, wanted)
	if err != nil {
		return nil, err
	}
	belongs, err := l.belonging(ctx, r.Target, targets)
	inside := map[string]bool{}
	for key, target := range targets {
		inside[keyIn(target, r.To)] = belongs[key]
	}
	return inside, err
}

func (l *limiter) write(ctx context.Context, t *model.Table, moves []move) error {
	put, links := keys{}, map[string]value.Row{}
	var gone, lent, returned []value.Row
	for _, m := range moves {
		if m.now.row == nil {
			gone = append(gone, m.id)
		} else {
			put[m.key], links[m.key] = m.id, m.now.row
		}
		if was, now := m.was.borrowed(), m.now.borrowed(); now && !was {
			lent = append(lent, borrowedRow(t, m.key))
		} else if was && !now {
			returned = append(returned, borrowedRow(t, m.key))
		}
	}
	for _, w := range []struct {
		code txnlog.Code
		id   []*model.Column
		rows []value.Row
	}{{txnlog.DeleteSet, t.ID, gone}, {txnlog.DeleteSet, borrowed.ID, returned}, {txnlog.Replace, borrowed.ID, lent}} {
		if len(w.rows) == 0 {
			continue
		}
		if err := l.to(w.code, w.id, w.rows); err != nil {
			return err
		}
	}
	columns := change.IDFirst(t)
	return send(ctx, l.source.tx, t, put, func(row value.Row) {
		judged := links[keyOf(t.ID, row)]
		for i, c := range columns {
			if c.Reference != nil && judged != nil {
				row[i] = judged[c.Index]
			}
		}
	}, l.to)
}
