package adopt

import (
	"context"
	"slices"
	"strings"

	"eim/internal/lazy"
	"eim/internal/store"
	"eim/internal/trigger"
)

const identifier = trigger.Identifier

var (
	// assignmentPattern tells = from a comparison by its place at the start of a statement.
	assignmentPattern = lazy.Regexp(`(?i)(?:^|\b(?:BEGIN|THEN|ELSE|LOOP))\s*NEW\.` + identifier + `\s*:?=((?s).*)|\bINTO\s+(?:STRICT\s+)?NEW\.` + identifier)
	settingPattern    = lazy.Regexp(`(?:^|,)\s*` + identifier + `\s*=([^,]*)`)
	// newValuePattern leaves out a counter, as in NEW.version + 1.
	newValuePattern = lazy.Regexp(`(?i)\bNEW\.` + identifier + `\s*(\+?)`)
)

// readTriggers marks the columns that triggers fill or rewrite, as far as their source tells.
// What it misses, the user can add to the file.
func readTriggers(ctx context.Context, tx store.Tx, tables []*table) error {
	for _, t := range tables {
		if !t.usable() {
			continue
		}
		triggers, err := tx.Triggers(ctx, t.Table())
		if err != nil {
			return err
		}
		for _, code := range triggers {
			t.readTrigger(code, tables)
		}
	}
	return nil
}

func (t *table) readTrigger(code store.Trigger, tables []*table) {
	for _, name := range code.Writes {
		t.assigned(code, name, "")
	}
	for _, statement := range trigger.Statements(code.Source) {
		if found := assignmentPattern().FindStringSubmatch(statement); found != nil {
			t.assigned(code, found[1]+found[3], found[2])
		}
		if target, settings := trigger.Update(statement); target != "" {
			t.readUpdate(code, tables, target, settings)
		}
	}
	if effect := trigger.SideEffect(code, t.TableName, t.PrimaryKey); effect != "" {
		t.warn("%s, and undo does not reverse that", effect)
	}
}

// readUpdate reads an UPDATE in a trigger, which is how SQLite's triggers set a column, and
// how any trigger keeps a total in another table.
func (t *table) readUpdate(code store.Trigger, tables []*table, target, settings string) {
	for _, other := range tables {
		if !trigger.Spells(target, other.Name) {
			continue
		}
		for _, setting := range settingPattern().FindAllStringSubmatch(settings, -1) {
			if other == t {
				t.assigned(code, setting[1], setting[2])
			} else if c := other.spelt(setting[1]); c != nil {
				c.volatile = true
			}
		}
	}
}

// assigned marks a column that a trigger sets. One that it merely tidies, as with
// lower(NEW.email), still holds what people wrote, so a later change must block undo.
func (t *table) assigned(code store.Trigger, name, expression string) {
	c := t.spelt(name)
	if c == nil {
		return
	}
	tidied := slices.ContainsFunc(newValuePattern().FindAllStringSubmatch(expression, -1), func(use []string) bool {
		return trigger.Spells(use[1], c.Name) && use[2] == ""
	})
	c.filled = c.filled || code.OnInsert && (!tidied || strings.Contains(strings.ToLower(expression), "coalesce"))
	c.volatile = c.volatile || code.OnUpdate && !tidied
}

func (t *table) spelt(name string) *column {
	if at := slices.IndexFunc(t.columns, func(c *column) bool { return trigger.Spells(name, c.Name) }); at >= 0 {
		return t.columns[at]
	}
	return nil
}
