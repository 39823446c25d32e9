package adopt

import (
	"regexp"
	"slices"
	"strings"

	"eim/internal/store"
)

// identifier matches a name, bare or in any of the quotes that either database takes.
const identifier = `("[^"]+"|\[[^\]]+\]|` + "`[^`]+`" + `|[\pL\d_$]+)`

var (
	commentPattern = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/`)
	// assignmentPattern tells = from a comparison by its place at the start of a statement.
	assignmentPattern = regexp.MustCompile(`(?i)(?:^|\b(?:BEGIN|THEN|ELSE|LOOP))\s*NEW\.` + identifier + `\s*:?=((?s).*)|\bINTO\s+(?:STRICT\s+)?NEW\.` + identifier)
	updatePattern     = regexp.MustCompile(`(?is)\bUPDATE\s+(?:ONLY\s+|OR\s+\w+\s+)?(?:` + identifier + `\.)?` + identifier + `(?:\s+(?:AS\s+)?\w+)?\s+SET\s(.*)`)
	settingPattern    = regexp.MustCompile(`(?:^|,)\s*` + identifier + `\s*=([^,]*)`)
	// newValuePattern leaves out a counter, as in NEW.version + 1.
	newValuePattern = regexp.MustCompile(`(?i)\bNEW\.` + identifier + `\s*(\+?)`)
)

// readTriggers marks the columns that triggers fill or rewrite, as far as their source tells.
// What it misses, the user can add to the file.
func readTriggers(tables []*table) {
	for _, t := range tables {
		for _, trigger := range t.Triggers {
			for _, name := range trigger.Writes {
				t.assigned(trigger, name, "")
			}
			for statement := range strings.SplitSeq(commentPattern.ReplaceAllString(trigger.Source, " "), ";") {
				if found := assignmentPattern.FindStringSubmatch(statement); found != nil {
					t.assigned(trigger, found[1]+found[3], found[2])
				}
				if found := updatePattern.FindStringSubmatch(statement); found != nil {
					t.readUpdate(trigger, tables, found[2], found[3])
				}
			}
		}
	}
}

// readUpdate reads an UPDATE in a trigger, which is how SQLite's triggers set a column, and
// how any trigger keeps a total in another table.
func (t *table) readUpdate(trigger store.Trigger, tables []*table, target, settings string) {
	for _, other := range tables {
		if !spells(target, other.Name) {
			continue
		}
		for _, setting := range settingPattern.FindAllStringSubmatch(settings, -1) {
			if other == t {
				t.assigned(trigger, setting[1], setting[2])
			} else if c := other.spelt(setting[1]); c != nil {
				c.volatile = true
			}
		}
	}
}

// assigned marks a column that a trigger sets. One that it merely tidies, as with
// lower(NEW.email), still holds what people wrote, so a later change must block undo.
func (t *table) assigned(trigger store.Trigger, name, expression string) {
	c := t.spelt(name)
	if c == nil {
		return
	}
	tidied := slices.ContainsFunc(newValuePattern.FindAllStringSubmatch(expression, -1), func(use []string) bool {
		return spells(use[1], c.Name) && use[2] == ""
	})
	c.filled = c.filled || trigger.OnInsert && (!tidied || strings.Contains(strings.ToLower(expression), "coalesce"))
	c.volatile = c.volatile || trigger.OnUpdate && !tidied
}

func (t *table) spelt(name string) *column {
	if at := slices.IndexFunc(t.columns, func(c *column) bool { return spells(name, c.Name) }); at >= 0 {
		return t.columns[at]
	}
	return nil
}

// spells reports whether an identifier in SQL stands for a name.
func spells(identifier, name string) bool {
	return strings.EqualFold(strings.Trim(identifier, "\"[]`"), name)
}
