package verify

import (
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
)

func checksOf(d store.Dialect, m *model.Model, t *model.Table) []check {
	var checks []check
	for _, r := range t.References {
		refers, found := given(d, r), exists(d, r.Columns, r.To)
		checks = append(checks, check{
			kind: Dangling, table: t, shown: r.Columns, condition: refers + " AND NOT " + found,
			problem: fmt.Sprintf("%s names no row of %s", r.Name, r.Target.Name),
		})
		if r.Primary != nil {
			child := r.Primary.Child()
			checks = append(checks, check{
				kind: StrayPrimary, table: t, shown: r.Columns,
				condition: refers + " AND " + found + " AND NOT " + exists(d, child.Columns, child.To),
				problem:   fmt.Sprintf("the primary %s is not among the record's own rows of %s", r.Name, child.Target.Name),
			})
		}
		if r.Hierarchy {
			// Only a row that has both a parent and a child can be in a cycle.
			checks = append(checks, check{
				kind: Cycle, table: t, shown: r.Columns, hierarchy: r, condition: refers + " AND " + exists(d, r.To, r.Columns),
				problem: fmt.Sprintf("the record is its own ancestor through %s", r.Name),
			})
		}
	}
	if c, ok := orphans(d, m, t); ok {
		checks = append(checks, c)
	}
	return checks
}

// orphans checks a table whose rows are only ever loaded as part of one that extends it.
func orphans(d store.Dialect, m *model.Model, t *model.Table) (check, bool) {
	standsAlone := slices.ContainsFunc(m.Interfaces, func(i *model.Interface) bool { return i.Main[len(i.Main)-1].Table == t })
	var names, conditions []string
	for _, r := range t.Referrers {
		if r == r.Table.Extends {
			names, conditions = append(names, r.Table.Name), append(conditions, "NOT "+exists(d, r.To, r.Columns))
		}
	}
	c := check{kind: Orphan, table: t, condition: strings.Join(conditions, " AND "), problem: "the record has no row in " + strings.Join(names, " or ")}
	return c, len(names) > 0 && !standsAlone
}

// given holds for the rows that name a record through a reference.
func given(d store.Dialect, r *model.Reference) string {
	var conditions []string
	for _, c := range r.Columns {
		conditions = append(conditions, qualified(d, c)+" IS NOT NULL")
	}
	if c := r.Columns[0]; r.Primary != nil && !r.Table.Adopted {
		conditions = append(conditions, qualified(d, c)+" <> "+d.Literal(model.NoMatch, c.Type))
	}
	return strings.Join(conditions, " AND ")
}

// exists asks for a row whose there columns equal the here columns of the row being checked.
func exists(d store.Dialect, here, there []*model.Column) string {
	conditions := make([]string, len(here))
	for i, c := range here {
		conditions[i] = "eim_other." + d.Column(there[i]) + " = " + qualified(d, c)
	}
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s eim_other WHERE %s)", d.Table(there[0].Table), strings.Join(conditions, " AND "))
}

func qualified(d store.Dialect, c *model.Column) string { return d.Table(c.Table) + "." + d.Column(c) }
