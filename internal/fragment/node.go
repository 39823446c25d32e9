package fragment

import (
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// The kinds that expressions have. Columns may have any other kind too.
const (
	text    = value.KindText
	integer = value.KindInteger
	number  = value.KindDecimal
	moment  = value.KindTimestamp
	truth   = value.KindBoolean
	// unknown is also the kind of NULL, and of a column in a table that the model lacks.
	unknown = value.KindOther
)

// node is a piece of SQL that can be written for either database.
type node struct {
	kind value.Kind
	// literal is the value of a constant, which takes the type of what it meets.
	literal value.Value
	// inexact marks arithmetic that SQLite does in floating point.
	inexact bool
	write   func(*writer)
}

type writer struct {
	strings.Builder
	dialect store.Dialect
	column  func(*model.Column) string
}

func (w *writer) pick(postgres, sqlite string) string {
	if w.dialect.Product() == store.SQLite {
		return sqlite
	}
	return postgres
}

// spellEach fills each database's template, in which @1 to @9 stand for args.
func spellEach(kind value.Kind, postgres, sqlite string, args ...node) node {
	return node{kind: kind, write: func(w *writer) {
		for rest := w.pick(postgres, sqlite); ; rest = rest[1:] {
			before, after, found := strings.Cut(rest, "@")
			w.WriteString(before)
			if !found {
				return
			}
			rest = after
			args[rest[0]-'1'].write(w)
		}
	}}
}

func spell(kind value.Kind, template string, args ...node) node {
	return spellEach(kind, template, template, args...)
}

// clause is a piece that has no value.
func clause(template string, args ...node) node { return spell(unknown, template, args...) }

func null() node { return clause("NULL") }

func join(separator string, items ...node) node {
	return node{kind: unknown, write: func(w *writer) {
		for i, item := range items {
			if i > 0 {
				w.WriteString(separator)
			}
			item.write(w)
		}
	}}
}

func written(kind value.Kind, sql func(*writer) string) node {
	return node{kind: kind, write: func(w *writer) { w.WriteString(sql(w)) }}
}

// typeNames are the types that both databases know.
var typeNames = map[value.Kind]string{
	text: "text", integer: "bigint", number: "numeric", value.KindDate: "date", moment: "timestamp", truth: "boolean",
}

// constant tells PostgreSQL its type, as there may be no column beside it. Text stays open, so
// that it also compares with an enum.
func constant(kind value.Kind, v value.Value) node {
	n := written(kind, func(w *writer) string { return w.dialect.Literal(v, value.Type{Kind: kind}) })
	if kind == integer {
		n = spell(kind, string(v))
	} else if name, ok := typeNames[kind]; ok && kind != text {
		n = spellEach(kind, "CAST(@1 AS "+name+")", "@1", n)
	}
	n.literal = v
	return n
}

func textConstant(s string) node { return constant(text, value.Text(s)) }

// named writes a name that the model does not have. SQLite gets backticks, because it takes
// an unknown name in double quotes for a string.
func named(path ...token) node {
	return written(unknown, func(w *writer) string {
		quote := w.pick(`"`, "`")
		parts := make([]string, len(path))
		for i, t := range path {
			parts[i] = t.text
			if t.kind == tokenQuoted {
				parts[i] = quote + strings.ReplaceAll(t.text, quote, quote+quote) + quote
			}
		}
		return strings.Join(parts, ".")
	})
}
