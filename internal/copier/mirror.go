package copier

import (
	"context"
	"fmt"
	"slices"

	"eim/internal/fragment"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
)

// mirror reads the source as if it had the target's model. The export then names records by
// the target's user keys, so the source needs no keys of its own, and its names may differ in
// case, spaces and underscores.
type mirror struct {
	tx     store.Tx
	source *model.Model
	// tables and columns lead from the target's to the source's.
	tables  map[*model.Table]*model.Table
	columns map[*model.Column]*model.Column
}

func newMirror(tx store.Tx, source, target *model.Model) *mirror {
	m := &mirror{tx: tx, source: source, tables: map[*model.Table]*model.Table{}, columns: map[*model.Column]*model.Column{}}
	for _, t := range target.Tables {
		theirs := source.Table(t.Name)
		// A loose match must not take the table that another has by its exact name.
		if theirs == nil || target.Table(theirs.Name) != t {
			continue
		}
		m.tables[t] = theirs
		for _, c := range t.Columns {
			if column := theirs.Column(c.Name); column != nil && t.Column(column.Name) == c {
				m.columns[c] = column
			}
		}
	}
	return m
}

func (m *mirror) has(c *model.Column) bool { return m.columns[c] != nil }

// need fails unless the source has a table with its id and these columns.
func (m *mirror) need(t *model.Table, columns ...*model.Column) error {
	theirs := m.tables[t]
	if theirs == nil {
		return fmt.Errorf("the source has no table %s%s", t.Name, suggest.Hint(t.Name, m.source.TableNames()))
	}
	for _, c := range slices.Concat(t.ID, columns) {
		if !m.has(c) {
			return fmt.Errorf("the source has no column %s, by which the target tells records apart%s", c, suggest.Hint(c.Name, model.Names(theirs.Columns)))
		}
	}
	return nil
}

// needLink fails unless the source can follow a link to the end.
func (m *mirror) needLink(l *model.Link) error {
	r := l.Reference
	if err := m.need(r.Table, r.Columns...); err != nil {
		return err
	}
	columns := slices.Clone(r.To)
	for _, v := range l.Values {
		columns = append(columns, v.Column)
	}
	if err := m.need(r.Target, columns...); err != nil {
		return err
	}
	for _, theirs := range m.tables[r.Table].References {
		if slices.Equal(theirs.Columns, m.all(r.Columns)) && theirs.Target == m.tables[r.Target] && !slices.Equal(theirs.To, m.all(r.To)) {
			return fmt.Errorf("%s refers to %s in the source, but to %s in the target", r.Columns[0], theirs.To[0], r.To[0])
		}
	}
	for _, inner := range l.Links {
		if err := m.needLink(inner); err != nil {
			return err
		}
	}
	return nil
}

func (m *mirror) all(columns []*model.Column) (theirs []*model.Column) {
	for _, c := range columns {
		theirs = append(theirs, m.columns[c])
	}
	return theirs
}

func (m *mirror) Select(ctx context.Context, q store.Select, each store.Each) error {
	if err := m.need(q.Table, slices.Concat(q.Columns, q.By)...); err != nil {
		return err
	}
	q.Table, q.Columns, q.By, q.OrderBy = m.tables[q.Table], m.all(q.Columns), m.all(q.By), m.all(q.OrderBy)
	return m.tx.Select(ctx, q, each)
}

func (m *mirror) Estimate(ctx context.Context, t *model.Table) (int64, error) {
	if m.tables[t] == nil {
		return 0, nil
	}
	return m.tx.Estimate(ctx, m.tables[t])
}

func (m *mirror) Dialect() store.Dialect { return mirrorDialect{m.tx.Dialect(), m} }

type mirrorDialect struct {
	store.Dialect
	mirror *mirror
}

func (d mirrorDialect) Table(t *model.Table) string   { return d.Dialect.Table(d.mirror.tables[t]) }
func (d mirrorDialect) Column(c *model.Column) string { return d.Dialect.Column(d.mirror.columns[c]) }

// condition reads a condition on the source's rows of an interface table's main record.
func (m *mirror) condition(text string, iface *model.Interface) (job.SQL, error) {
	scope := fragment.RecordScope(m.source, iface)
	for i, t := range scope.Tables {
		scope.Tables[i] = m.tables[t]
	}
	scope.Fields = nil
	if theirs := m.source.InterfaceFor(scope.Tables[0]); theirs != nil {
		scope.Fields = theirs.Fields
	}
	sql, err := fragment.Condition(text, scope)
	if err != nil {
		return nil, err
	}
	condition := mirrorCondition{SQL: sql, dialect: m.tx.Dialect()}
	for _, main := range iface.Main {
		if slices.ContainsFunc(sql.Columns(), func(c *model.Column) bool { return c.Table == m.tables[main.Table] }) {
			condition.reads = append(condition.reads, main.Table.Columns...)
		}
	}
	return condition, nil
}

// mirrorCondition is spelled for the source, and tells the export which of the target's tables it reads.
type mirrorCondition struct {
	job.SQL
	dialect store.Dialect
	reads   []*model.Column
}

func (c mirrorCondition) Render(store.Dialect, func(*model.Column) string) string {
	return c.SQL.Render(c.dialect, nil)
}

func (c mirrorCondition) Columns() []*model.Column { return c.reads }
