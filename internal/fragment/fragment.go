// Package fragment reads the SQL that users put in jobs and flags, and spells it so that it
// means the same on PostgreSQL and SQLite.
//
// No text is passed on as it came. The parser knows a portable part of SQL, resolves its
// names against the model and writes it out anew, so a condition stays one expression and a
// statement reaches only the tables that it may write.
package fragment

import (
	"fmt"
	"regexp"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
)

// The limits of one condition or statement.
const (
	MaxBytes = 256 << 10
	// MaxDepth bounds the nesting of parentheses, calls and operators.
	MaxDepth = 100
)

// Scope says what the names in a fragment can mean. Without a Model only syntax is judged.
type Scope struct {
	Model *model.Model
	// Tables are a condition's own tables, in order of preference.
	Tables []*model.Table
	// Fields may stand for their base columns, where those are in Tables.
	Fields []*model.Field
	// Extra, when set, returns the columns that users added to an interface table. They are
	// not the model's, so Render names them itself and Columns leaves them out.
	Extra func(*model.Table) []store.ColumnInfo
	// Owner is the schema that holds the model's tables.
	Owner string
	// QuotedStrings makes "text" a string instead of a name.
	QuotedStrings bool
}

// RecordScope is the scope of a condition on the main record of an interface table.
func RecordScope(m *model.Model, iface *model.Interface) Scope {
	scope := Scope{Model: m, Tables: []*model.Table{iface.Target.Table}, Fields: iface.Fields}
	for _, mapping := range iface.Main {
		if mapping != iface.Target {
			scope.Tables = append(scope.Tables, mapping.Table)
		}
	}
	return scope
}

// Condition checks what would follow WHERE. It renders in parentheses.
func Condition(text string, scope Scope) (job.SQL, error) {
	return parse(text, scope, func(p *parser) node { return spell(truth, "(@1)", p.condition()) })
}

// Statement checks one statement. It may write interface tables and users' own tables, but
// neither base tables nor eim's own, and it cannot end the transaction.
func Statement(text string, scope Scope) (job.SQL, error) {
	return parse(text, scope, (*parser).statement)
}

// IsSetting reports a SET or PRAGMA, which has to be repeated in each transaction.
func IsSetting(statement job.SQL) bool { return effectOf(statement) == sets }

// IsIdle reports a statement that is accepted but does nothing: Oracle's ALTER SESSION.
func IsIdle(statement job.SQL) bool { return effectOf(statement) == idles }

// IsSelfContained reports a condition whose truth depends on its Columns alone: it has no
// subquery, and does not read the clock.
func IsSelfContained(condition job.SQL) bool {
	s, ok := condition.(sql)
	return ok && !s.reachesOut
}

// ShownAs gives a fragment another String, for a caller that knows of a secret in its text.
func ShownAs(fragment job.SQL, text string) job.SQL {
	if s, ok := fragment.(sql); ok {
		s.text = text
		return s
	}
	return fragment
}

type effect uint8

const (
	runs effect = iota
	sets
	idles
)

func effectOf(statement job.SQL) effect {
	s, _ := statement.(sql)
	return s.effect
}

type sql struct {
	text       string
	root       node
	columns    []*model.Column
	effect     effect
	reachesOut bool
}

func parse(text string, scope Scope, rule func(*parser) node) (job.SQL, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the SQL is longer than %d KB; put a long list in a table and use a subquery", MaxBytes>>10)
	}
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	p := &parser{scope: scope, tokens: tokens, letters: casedLetters(tokens)}
	root := rule(p)
	if p.peek().kind != tokenEnd {
		p.expected("the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return sql{text: text, root: root, columns: p.columns, effect: p.effect, reachesOut: p.reachesOut}, nil
}

func (s sql) Render(d store.Dialect, column func(*model.Column) string) string {
	if column == nil {
		column = func(c *model.Column) string { return d.Table(c.Table) + "." + d.Column(c) }
	}
	w := &writer{dialect: d, column: column}
	s.root.write(w)
	return w.String()
}

func (s sql) Columns() []*model.Column { return s.columns }

var password = regexp.MustCompile(`(?i)((?:password|passwd|pwd|secret)\w*\s*(?:=|to\b)\s*|identified\s+by\s+)('(?:[^']|'')*'|"[^"]*"|[^\s'")]+)`)

func (s sql) String() string { return password.ReplaceAllString(s.text, "${1}***") }
