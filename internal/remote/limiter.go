package remote

import (
	"context"
	"fmt"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// limiter keeps a copy to one organization. Whether a row belongs depends on the source alone;
// whether one that does not is borrowed, on what the copy holds. So each row can be put right
// by itself, and when that changes anything, the rows next to it are looked at in turn. The
// work follows what has changed, never the size of a table.
type limiter struct {
	*scope
	model        *model.Model
	organization value.Row
	replica      *replica
	source, copy side
	to           sink
	// stack holds the rows still to look at. Taking the newest first keeps it short.
	stack []suspects
}

// reason is why rows are looked at.
type reason uint8

const (
	neighbourChanged reason = iota
	rowChanged
	rowNeeded
)

// suspects are rows of one table. Their ids are packed, as an extract has millions waiting.
type suspects struct {
	table  *model.Table
	reason reason
	ids    []byte
	count  int
}

func newLimiter(s *txnlog.Snapshot, n *node, r *replica, to sink) (*limiter, error) {
	organizations := s.Model.Table(n.OrganizationTable)
	if organizations == nil || len(organizations.ID) != len(n.OrganizationID) {
		return nil, fmt.Errorf("the table %s has changed or left the model; remove the copy and add it again", n.OrganizationTable)
	}
	return &limiter{
		scope: newScope(s.Model, organizations), model: s.Model, organization: n.OrganizationID, replica: r, to: to,
		source: side{s.Tx, slices.Clone[[]*model.Column], map[*model.Table]bool{}},
		copy:   side{r.tx, r.columns, nil},
	}, nil
}

// fill fills an empty copy, and returns the number of its rows.
func (l *limiter) fill(ctx context.Context) (rows int, err error) {
	l.push(l.organizations, rowChanged, l.organization)
	for _, t := range l.model.Tables {
		if err == nil && !l.limited[t] {
			err = l.source.tx.Select(ctx, store.Select{Table: t, Columns: t.ID}, l.pusher(t, rowChanged))
		}
	}
	if err == nil {
		err = l.drain(ctx)
	}
	for _, t := range l.model.Tables {
		if err == nil {
			err = l.copy.tx.Select(ctx, store.Select{Table: l.replica.table(t), Computed: []string{"count(*)"}}, func(row value.Row) error {
				rows += int(row[0].Int())
				return nil
			})
		}
	}
	return rows, err
}

// follow takes changed rows, and all that follows from them, to the copy.
func (l *limiter) follow(ctx context.Context, t *model.Table, ids keys) error {
	for _, id := range ids {
		l.push(t, rowChanged, id)
	}
	return l.drain(ctx)
}

func (l *limiter) push(t *model.Table, why reason, id value.Row) {
	if top := len(l.stack) - 1; top < 0 || l.stack[top].table != t || l.stack[top].reason != why || l.stack[top].count == rowsAtOnce {
		l.stack = append(l.stack, suspects{table: t, reason: why})
	}
	top := &l.stack[len(l.stack)-1]
	top.ids, top.count = value.AppendRow(top.ids, id), top.count+1
}

func (l *limiter) pusher(t *model.Table, why reason) store.Each {
	return func(id value.Row) error {
		l.push(t, why, id)
		return nil
	}
}

// pushMatches pushes the rows of one side whose by columns are among some keys.
func (l *limiter) pushMatches(ctx context.Context, s side, by []*model.Column, k keys, why reason) error {
	t := by[0].Table
	return s.read(ctx, t.ID, by, k, l.pusher(t, why))
}

func (l *limiter) drain(ctx context.Context) (err error) {
	for len(l.stack) > 0 {
		top := l.stack[len(l.stack)-1]
		l.stack = l.stack[:len(l.stack)-1]
		ids, data := keys{}, string(top.ids)
		for _, id := range value.Rows(top.count, len(top.table.ID)) {
			if data, err = value.DecodeRow(data, id); err != nil {
				return err
			}
			ids[keyOf(top.table.ID, id)] = id
		}
		moves, err := l.judge(ctx, top.table, ids, top.reason)
		if err != nil {
			return err
		}
		if err := l.write(ctx, top.table, moves); err != nil {
			return err
		}
		if err := l.alert(ctx, top.table, moves); err != nil {
			return err
		}
		for _, m := range moves {
			if top.reason == rowNeeded && m.now.borrowed() {
				// The row that needed it may have left meanwhile.
				l.push(top.table, neighbourChanged, m.id)
			}
		}
	}
	return nil
}

// alert pushes the rows that some moves bear on.
func (l *limiter) alert(ctx context.Context, t *model.Table, moves []move) error {
	// differences collects the values of some columns that the moves gave up, and those that they took on.
	differences := func(columns []*model.Column, of func(standing) value.Row) (lost, gained keys) {
		lost, gained = keys{}, keys{}
		for _, m := range moves {
			if was, now := of(m.was), of(m.now); was == nil || now == nil || keyIn(was, columns) != keyIn(now, columns) {
				lost.add(was, columns)
				gained.add(now, columns)
			}
		}
		return lost, gained
	}
	for _, r := range t.References {
		if l.needs(r) {
			lost, gained := differences(r.Columns, standing.held)
			if err := l.lend(ctx, r, lost, gained); err != nil {
				return err
			}
		}
	}
	ties := slices.Clone(l.outOf[t])
	for _, r := range t.Referrers {
		if l.mayEmpty(r) {
			ties = append(ties, down(r))
		}
	}
	for _, tie := range ties {
		lost, gained := differences(tie.from, standing.owned)
		if err := l.pushMatches(ctx, l.copy, tie.to, lost, neighbourChanged); err != nil {
			return err
		}
		if err := l.pushMatches(ctx, l.source, tie.to, gained, neighbourChanged); err != nil {
			return err
		}
	}
	return nil
}

// lend pushes the targets that a reference may no longer need, and those that the copy lacks.
func (l *limiter) lend(ctx context.Context, r *model.Reference, lost, gained keys) error {
	if err := l.pushMatches(ctx, l.copy, r.To, lost, neighbourChanged); err != nil {
		return err
	}
	err := l.copy.read(ctx, r.To, r.To, gained, func(row value.Row) error {
		delete(gained, keyOf(r.To, row))
		return nil
	})
	if err != nil {
		return err
	}
	return l.pushMatches(ctx, l.source, r.To, gained, rowNeeded)
}
