// Package scope says which records an interface table reaches. Export, delete, merge and
// feeds share it, so that EIM_ACCOUNT means the same accounts to all of them.
package scope

import (
	"fmt"
	"slices"
	"strings"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
)

// Of is Search for the records that a process selects.
func Of(d store.Dialect, p *job.Process) string {
	if p.Selection == job.SelectMatches {
		return Search(d, p.Interface, p.Matches)
	}
	return Search(d, p.Interface, nil)
}

// Where returns the condition, for a store.Select of the interface table's target, that holds
// for the records within reach: those that have a row in each main table, none in an excluded
// one, and are not seed data. matches, which may be nil, narrows them. The condition is empty
// when every row of the target qualifies. It tests each row alone, so it suits a Select by keys.
func Where(d store.Dialect, iface *model.Interface, matches job.SQL) string {
	return within(d, iface, matching(d, iface, matches)...)
}

// Search is Where for a Select without keys. It lets the database start from an index of any
// main table that matches reads.
func Search(d store.Dialect, iface *model.Interface, matches job.SQL) string {
	tables, target := othersRead(iface, matches), iface.Target.Table
	if len(tables) == 0 {
		return Where(d, iface, matches)
	}
	if reads(matches, target) {
		tables = append(tables, target)
	}
	// Only eim's own tables extend each other, and their ids have one column.
	id, from := qualified(d, tables[0].ID[0]), d.Table(tables[0])
	for _, t := range tables[1:] {
		from += fmt.Sprintf(" JOIN %s ON %s = %s", d.Table(t), qualified(d, t.ID[0]), id)
	}
	return within(d, iface, fmt.Sprintf("%s IN (SELECT %s FROM %s WHERE %s)", qualified(d, target.ID[0]), id, from, matches.Render(d, nil)))
}

// Seeds is the condition for the records that Where leaves out only as they are seed data.
// The target must have some.
func Seeds(d store.Dialect, iface *model.Interface, matches job.SQL) string {
	return ofKind(d, iface, append(matching(d, iface, matches), isSeed(d, iface.Target.Table))...)
}

func matching(d store.Dialect, iface *model.Interface, matches job.SQL) []string {
	if matches == nil {
		return nil
	}
	condition := matches.Render(d, nil)
	for _, t := range othersRead(iface, matches) {
		condition = exists(d, iface.Target.Table, t, condition)
	}
	return []string{condition}
}

// within adds to conditions those of being within reach.
func within(d store.Dialect, iface *model.Interface, conditions ...string) string {
	if target := iface.Target.Table; len(target.Seed) > 0 {
		conditions = append(conditions, "NOT "+isSeed(d, target))
	}
	return ofKind(d, iface, conditions...)
}

// ofKind adds to conditions those of being the interface table's kind of record.
func ofKind(d store.Dialect, iface *model.Interface, conditions ...string) string {
	target := iface.Target.Table
	for _, t := range iface.Excludes {
		conditions = append(conditions, "NOT "+exists(d, target, t))
	}
	for _, m := range iface.Main {
		if m.Table != target && !extends(target, m.Table) {
			conditions = append(conditions, exists(d, target, m.Table))
		}
	}
	return strings.Join(conditions, " AND ")
}

// othersRead lists the main tables, but for the target, that a condition reads.
func othersRead(iface *model.Interface, condition job.SQL) (tables []*model.Table) {
	for _, m := range iface.Main {
		if m != iface.Target && reads(condition, m.Table) {
			tables = append(tables, m.Table)
		}
	}
	return tables
}

func isSeed(d store.Dialect, t *model.Table) string {
	id := t.ID[0]
	ids := make([]string, len(t.Seed))
	for i, row := range t.Seed {
		ids[i] = d.Literal(row[id.Index], id.Type)
	}
	return fmt.Sprintf("(%s IN (%s))", qualified(d, id), strings.Join(ids, ", "))
}

// exists asks for the row of other that shares its id with the target's, and meets conditions.
func exists(d store.Dialect, target, other *model.Table, conditions ...string) string {
	all := []string{qualified(d, other.ID[0]) + " = " + qualified(d, target.ID[0])}
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s WHERE %s)", d.Table(other), strings.Join(append(all, conditions...), " AND "))
}

func qualified(d store.Dialect, c *model.Column) string { return d.Table(c.Table) + "." + d.Column(c) }

func reads(condition job.SQL, t *model.Table) bool {
	return condition != nil && slices.ContainsFunc(condition.Columns(), func(c *model.Column) bool { return c.Table == t })
}

// extends reports whether each row of t needs one in base.
func extends(t, base *model.Table) bool {
	return t.Extends != nil && (t.Extends.Target == base || extends(t.Extends.Target, base))
}
