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

// Of is Where for the records that a process selects.
func Of(d store.Dialect, p *job.Process) string {
	if p.Selection == job.SelectMatches {
		return Where(d, p.Interface, p.Matches)
	}
	return Where(d, p.Interface, nil)
}

// Where returns the condition, for a store.Select of the interface table's target, that holds
// for the records within reach: those that have a row in each main table, none in an excluded
// one, and are not seed data. matches, which may be nil, narrows them. The condition is empty
// when every row of the target qualifies.
func Where(d store.Dialect, iface *model.Interface, matches job.SQL) string {
	target := iface.Target.Table
	var conditions []string
	if len(target.Seed) > 0 {
		conditions = append(conditions, notSeed(d, target))
	}
	for _, t := range iface.Excludes {
		conditions = append(conditions, "NOT "+exists(d, target, t))
	}
	narrowed := ""
	if matches != nil {
		narrowed = matches.Render(d, nil)
	}
	for _, m := range iface.Main {
		switch t := m.Table; {
		case t == target:
		case reads(matches, t):
			narrowed = exists(d, target, t, narrowed)
		case !extends(target, t):
			conditions = append(conditions, exists(d, target, t))
		}
	}
	if narrowed != "" {
		conditions = append(conditions, narrowed)
	}
	return strings.Join(conditions, " AND ")
}

func notSeed(d store.Dialect, t *model.Table) string {
	id := t.ID[0]
	ids := make([]string, len(t.Seed))
	for i, row := range t.Seed {
		ids[i] = d.Literal(row[id.Index], id.Type)
	}
	return fmt.Sprintf("%s NOT IN (%s)", qualified(d, id), strings.Join(ids, ", "))
}

// exists asks for the row of other that shares its id with the target's, and meets conditions.
func exists(d store.Dialect, target, other *model.Table, conditions ...string) string {
	var all []string
	for i, id := range target.ID {
		all = append(all, qualified(d, other.ID[i])+" = "+qualified(d, id))
	}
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
