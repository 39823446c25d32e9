// Package trigger tells what a trigger writes, as far as patterns can from its source.
package trigger

import (
	"regexp"
	"slices"
	"strings"

	"eim/internal/lazy"
	"eim/internal/store"
)

// Identifier matches a name, bare or in any of the quotes that either database takes.
const Identifier = `("[^"]+"|\[[^\]]+\]|` + "`[^`]+`" + `|[\pL\d_$]+)`

const tableName = `(?:ONLY\s+)?(?:` + Identifier + `\.)?` + Identifier

var (
	// A text is matched too, so that nothing in it passes for a comment.
	asidePattern  = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'[^']*'`)
	updatePattern = lazy.Regexp(`(?is)\bUPDATE\s+(?:OR\s+\w+\s+)?` + tableName + `(?:\s+(?:AS\s+)?\w+)?\s+SET\s(.*)`)
	writePattern  = lazy.Regexp(`(?i)\b(?:(?:INSERT(?:\s+OR\s+\w+)?|REPLACE|MERGE)\s+INTO|DELETE\s+FROM|TRUNCATE(?:\s+TABLE)?)\s+` + tableName)
	// dynamicPattern finds SQL that is put together as it runs.
	dynamicPattern = regexp.MustCompile(`(?i)\bEXECUTE\s`)
	ownRowPattern  = lazy.Regexp(`(?i)\bWHERE\s+\(?(?:` + Identifier + `\.)?` + Identifier + `\s*(?:=|IS)\s*(?:NEW|OLD)\.` + Identifier)
)

// Statements cuts source into statements, without comments and with empty texts.
func Statements(source string) []string {
	return strings.Split(asidePattern.ReplaceAllStringFunc(source, func(aside string) string {
		if aside[0] == '\'' {
			return "''"
		}
		return " "
	}), ";")
}

// Update returns the table of an UPDATE and all that follows its SET, or else nothing.
func Update(statement string) (table, settings string) {
	if found := updatePattern().FindStringSubmatch(statement); found != nil {
		return found[2], found[3]
	}
	return "", ""
}

// Spells reports whether an identifier in SQL stands for a name.
func Spells(identifier, name string) bool { return strings.EqualFold(bare(identifier), bare(name)) }

func bare(identifier string) string { return strings.Trim(identifier, "\"[]`") }

// SideEffect says what a trigger writes beyond the row that fired it, or is empty if that is
// nothing. The id is that of the trigger's table.
func SideEffect(t store.Trigger, table store.TableName, id []string) string {
	var targets []string
	add := func(name string) {
		if name = bare(name); Spells(name, table.Name) {
			name = "other rows of " + table.String()
		}
		if !slices.Contains(targets, name) {
			targets = append(targets, name)
		}
	}
	for _, source := range append([]string{t.Source}, t.Called...) {
		for _, statement := range Statements(source) {
			for _, found := range writePattern().FindAllStringSubmatch(statement, -1) {
				add(found[2])
			}
			if name, rest := Update(statement); name != "" && (!Spells(name, table.Name) || !ownRow(rest, id)) {
				add(name)
			}
			if dynamicPattern.MatchString(statement) {
				add("whatever its EXECUTE names")
			}
		}
	}
	if targets == nil {
		return ""
	}
	return t.Name + " on " + table.String() + " writes to " + strings.Join(targets, ", ")
}

// ownRow reports whether an UPDATE finds its row by the id of the one that fired the trigger,
// which is how SQLite's triggers set a column.
func ownRow(update string, id []string) bool {
	found := ownRowPattern().FindStringSubmatch(update)
	return found != nil && Spells(found[2], found[3]) &&
		(Spells(found[2], "rowid") || slices.ContainsFunc(id, func(name string) bool { return Spells(found[2], name) }))
}
