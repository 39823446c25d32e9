package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// constraintsSetting holds the application's constraints as Init found them. The model cannot
// stand in for it, as people may edit its keys and references.
const constraintsSetting = "constraints"

// constraint is a foreign or unique key. It goes by what it does, so a new name is no change.
type constraint struct {
	Table string `json:"table"`
	// Target and OnDelete are set for a foreign key.
	Target   string `json:"target,omitempty"`
	OnDelete string `json:"on_delete,omitempty"`
	Label    string `json:"label"`
}

func (c constraint) String() string {
	if c.OnDelete == "" {
		return c.Label
	}
	return c.Label + ", on delete " + c.OnDelete
}

// Constraints spells the unique and foreign keys of adopted tables, by table, for a model file.
func Constraints(ctx context.Context, tx store.Tx, tables []*model.Table) (map[string][]string, error) {
	found, err := tx.Tables(ctx, tables)
	if err != nil {
		return nil, err
	}
	all, err := constraintsOf(ctx, tx, found)
	return byTable(all), err
}

func byTable(all []constraint) map[string][]string {
	spelt := map[string][]string{}
	for _, c := range all {
		spelt[c.Table] = append(spelt[c.Table], c.String())
	}
	return spelt
}

// checkStated fails if a table's constraints are no longer those that its model was written for.
func checkStated(tables []*model.Table, all []constraint) error {
	const remedy = "run `eim adopt` again, or bring the table and its `constraints` in the model file up to date"
	now := byTable(all)
	for _, t := range tables {
		for _, c := range now[t.Name] {
			if t.Constraints != nil && !slices.Contains(t.Constraints, c) {
				return differs("the model does not know "+c, remedy)
			}
		}
		for _, c := range t.Constraints {
			if !slices.Contains(now[t.Name], c) {
				return differs("the database lacks "+c, remedy)
			}
		}
	}
	return nil
}

// constraintsOf lists the keys of the adopted tables among found, and those that refer to them.
func constraintsOf(ctx context.Context, tx store.Tx, found map[*model.Table]*store.TableInfo) (all []constraint, err error) {
	adopted := map[string]bool{}
	for t, info := range found {
		if !t.Adopted {
			continue
		}
		adopted[t.Name] = true
		for _, columns := range info.Uniques {
			all = append(all, constraint{Table: t.Name, Label: fmt.Sprintf("the unique key %s (%s)", t.Name, columns)})
		}
	}
	if len(adopted) == 0 {
		return nil, nil
	}
	keys, err := tx.ForeignKeys(ctx)
	for _, key := range keys {
		if from, to := key.From.String(), key.Target.String(); adopted[from] || adopted[to] {
			label := fmt.Sprintf("the foreign key from %s (%s) to %s (%s)", from, strings.Join(key.Columns, ", "), to, strings.Join(key.To, ", "))
			rule := key.OnDelete.String()
			if key.Sets != nil {
				rule += " (" + strings.Join(key.Sets, ", ") + ")"
			}
			all = append(all, constraint{Table: from, Target: to, OnDelete: rule, Label: label})
		}
	}
	slices.SortFunc(all, func(a, b constraint) int { return strings.Compare(a.Label+a.OnDelete, b.Label+b.OnDelete) })
	return slices.Compact(all), err
}

// noteConstraints takes today's constraints as those that the model was written for, unless it
// states others.
func (u *upgrade) noteConstraints(ctx context.Context, found map[*model.Table]*store.TableInfo) error {
	now, err := constraintsOf(ctx, u.tx, found)
	if err != nil {
		return err
	}
	if err := checkStated(u.model.Tables, now); err != nil {
		return err
	}
	text, err := json.Marshal(now)
	if was := u.settings[constraintsSetting]; err != nil || was == value.Value(text) || was == value.Null && now == nil {
		return err
	}
	u.changes.Model = !u.changes.New
	return Set(ctx, u.tx, constraintsSetting, value.Value(text))
}

// CheckConstraints fails if the tables that Check found have gained, lost or changed a foreign or
// unique key since Init, or if that goes for a foreign key to one of those that are written.
func CheckConstraints(ctx context.Context, tx store.Tx, found map[*model.Table]*store.TableInfo, written []*model.Table) error {
	if !slices.ContainsFunc(written, func(t *model.Table) bool { return t.Adopted }) {
		return nil
	}
	stored, err := Get(ctx, tx, constraintsSetting)
	if err != nil {
		return err
	}
	var was []constraint
	if stored != value.Null && json.Unmarshal([]byte(stored), &was) != nil {
		return errDamaged
	}
	now, err := constraintsOf(ctx, tx, found)
	if err != nil {
		return err
	}
	used, writes := map[string]bool{}, map[string]bool{}
	for t := range found {
		used[t.Name], writes[t.Name] = true, slices.Contains(written, t)
	}
	idle := func(c constraint) bool { return !used[c.Table] && !writes[c.Target] }
	if difference := constraintDrift(slices.DeleteFunc(was, idle), slices.DeleteFunc(now, idle)); difference != "" {
		return differs(difference, adoptAgain)
	}
	return nil
}

func constraintDrift(was, now []constraint) string {
	for _, c := range now {
		at := slices.IndexFunc(was, func(old constraint) bool { return old.Label == c.Label })
		switch {
		case slices.Contains(was, c):
		case at >= 0:
			return fmt.Sprintf("on delete, %s is now %s, not %s", c.Label, c.OnDelete, was[at].OnDelete)
		default:
			return c.Label + " was added"
		}
	}
	for _, c := range was {
		if !slices.Contains(now, c) {
			return c.Label + " was dropped"
		}
	}
	return ""
}
