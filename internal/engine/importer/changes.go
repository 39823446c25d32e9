package importer

import (
	"slices"

	"eim/internal/change"
	"eim/internal/engine/resolve"
	"eim/internal/model"
	"eim/internal/value"
)

// writes are the rows that a plan inserts and updates in one table.
type writes struct {
	// expected is about the number of inserts, if there are any.
	expected int
	inserts  []value.Row
	old, now []value.Row
}

func (w *writes) add(d *draft) {
	switch {
	case !d.changed:
	case d.old != nil:
		w.old, w.now = append(w.old, d.old), append(w.now, d.now)
	case d.later == nil:
		if w.inserts == nil {
			w.inserts = make([]value.Row, 0, w.expected)
		}
		w.inserts = append(w.inserts, d.now)
	default:
		first := slices.Clone(d.now)
		for _, slot := range d.later {
			first[slot] = value.Null
		}
		w.inserts, w.old, w.now = append(w.inserts, first), append(w.old, first), append(w.now, d.now)
	}
}

// changeSet puts all inserts, parents first, before any update, which may refer to them.
func (p *planner) changeSet() change.Set {
	var inserts, updates change.Set
	for i, t := range p.tables {
		w := &p.writes[i]
		if len(w.inserts) > 0 {
			inserts = append(inserts, t.insertStep(w.inserts))
		}
		if len(w.now) > 0 {
			updates = append(updates, t.updateSteps(w, p.step.Writer.Reactive(t.model()))...)
		}
	}
	return append(inserts, updates...)
}

func (t *table) insertStep(rows []value.Row) *change.Step {
	if !slices.ContainsFunc(t.columns, func(c *model.Column) bool { return c.Computed }) {
		return &change.Step{Op: change.Insert, Columns: t.columns, Rows: rows}
	}
	var slots []int
	for slot, c := range t.columns {
		if !c.Computed {
			slots = append(slots, slot)
		}
	}
	return &change.Step{Op: change.Insert, Columns: resolve.Pick(t.columns, slots), Rows: pickRows(rows, slots)}
}

// updateSteps writes every column that some row changes. Where a trigger could tell the
// difference, each row writes only its own.
func (t *table) updateSteps(w *writes, reactive bool) change.Set {
	if !reactive {
		return change.Set{t.updateStep(w)}
	}
	var groups []*writes
	byColumns := map[string]*writes{}
	changed := make([]byte, len(t.rows.Columns))
	for i, now := range w.now {
		for slot := range changed {
			if changed[slot] = 0; now[slot] != w.old[i][slot] {
				changed[slot] = 1
			}
		}
		group := byColumns[string(changed)]
		if group == nil {
			group = &writes{}
			byColumns[string(changed)], groups = group, append(groups, group)
		}
		group.old, group.now = append(group.old, w.old[i]), append(group.now, now)
	}
	steps := make(change.Set, len(groups))
	for i, group := range groups {
		steps[i] = t.updateStep(group)
	}
	return steps
}

func (t *table) updateStep(w *writes) *change.Step {
	var slots []int
	for slot := range t.rows.Columns {
		wanted := slot < len(t.model().ID)
		for i := 0; i < len(w.now) && !wanted; i++ {
			wanted = w.now[i][slot] != w.old[i][slot]
		}
		if wanted {
			slots = append(slots, slot)
		}
	}
	return &change.Step{Op: change.Update, Columns: resolve.Pick(t.columns, slots), Rows: pickRows(w.now, slots), Old: pickRows(w.old, slots)}
}

func pickRows(rows []value.Row, slots []int) []value.Row {
	picked := value.Rows(len(rows), len(slots))
	for i, row := range rows {
		for n, slot := range slots {
			picked[i][n] = row[slot]
		}
	}
	return picked
}
