package adopt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"eim/internal/store"
	"eim/internal/value"
)

// table is a table of the catalogue, and what has been decided about it.
type table struct {
	*store.Definition
	columns    []*column
	references []reference
	// constraints spells the table's keys, so that init notices a change.
	constraints []string

	id, key []*column
	// formerKey is the key in the database's model, unless the user has now chosen one.
	formerKey []*column
	// keyReason tells the file's reader where the key came from.
	keyReason   string
	suggestions [][]string
	// sampled is set when the table has more rows than were looked at.
	sampled  bool
	warnings []string
}

type column struct {
	store.ColumnDefinition
	// generates is set when the default makes a new value for each row.
	generates        bool
	filled, volatile bool
	refers           bool
}

// reference is a foreign key. Its target is nil if there is no such table to adopt.
type reference struct {
	store.ForeignKey
	target *table
}

func newTable(d *store.Definition) *table {
	t := &table{Definition: d}
	for _, definition := range d.Columns {
		c := &column{ColumnDefinition: definition}
		c.filled = c.HasDefault() && c.Constant() == value.Null
		c.generates = c.filled && generatorPattern.MatchString(c.Default)
		t.columns = append(t.columns, c)
	}
	for _, grant := range d.Grants {
		t.warn("this role cannot write it until the owner runs: %s", grant)
	}
	if d.Unwritable != "" {
		t.warn("it can be read, but some writes fail: %s", d.Unwritable)
	}
	return t
}

func (t *table) usable() bool { return t != nil && t.Obstacle == "" }

func (t *table) warn(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

// allWarnings adds those that depend on which other tables were left out.
func (t *table) allWarnings() []string {
	warnings := slices.Clone(t.warnings)
	for _, r := range t.references {
		if !r.usable() {
			warnings = append(warnings, fmt.Sprintf("files give %s as it is stored, since the model lacks what it refers to in %s", strings.Join(r.Columns, ", "), r.Target))
		}
	}
	return warnings
}

// column finds a column by its exact name.
func (t *table) column(name string) *column {
	if at := slices.IndexFunc(t.columns, func(c *column) bool { return c.Name == name }); at >= 0 {
		return t.columns[at]
	}
	return nil
}

func (t *table) columnsNamed(names []string) []*column {
	var columns []*column
	for _, name := range names {
		columns = append(columns, t.column(name))
	}
	return columns
}

func names(columns []*column) []string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.Name
	}
	return list
}

func (t *table) addReference(key store.ForeignKey, target *table) {
	if slices.ContainsFunc(t.references, func(r reference) bool {
		return r.Target == key.Target && slices.Equal(r.Columns, key.Columns) && slices.Equal(r.To, key.To)
	}) {
		return
	}
	t.references = append(t.references, reference{key, target})
	for _, c := range t.columnsNamed(key.Columns) {
		c.refers = true
	}
}

// usable reports whether the model can follow the reference. SQLite lets one name columns
// that do not exist.
func (r reference) usable() bool {
	return r.target.usable() && !slices.Contains(r.target.columnsNamed(r.To), nil)
}

func (t *table) drawInTargets() {
	for _, r := range t.references {
		if r.target != nil && r.target.Aside {
			r.target.Aside = false
			r.target.drawInTargets()
		}
	}
}

// generatorPattern knows sequences, and the usual makers of random ids.
var generatorPattern = regexp.MustCompile(`(?i)(nextval|rand|uuid|id)\w*"?\(`)
