package fragment

import (
	"slices"
	"strings"

	"eim/internal/value"
)

func isNumber(k value.Kind) bool { return k == integer || k == number || k == value.KindFloat }

func isMoment(k value.Kind) bool {
	return k == moment || k == value.KindDate || k == value.KindTimestampTZ
}

// commonKind is the kind in which values that meet are compared. Text gives way to any other.
func commonKind(nodes ...node) value.Kind {
	has := func(is func(value.Kind) bool) bool {
		return slices.ContainsFunc(nodes, func(n node) bool { return is(n.kind) })
	}
	if has(isMoment) {
		return moment
	}
	for _, kind := range []value.Kind{value.KindFlag, truth, value.KindUUID, value.KindBinary, value.KindJSON} {
		if has(func(k value.Kind) bool { return k == kind }) {
			return kind
		}
	}
	switch {
	case has(func(k value.Kind) bool { return k == number || k == value.KindFloat }):
		return number
	case has(isNumber):
		return integer
	case has(func(k value.Kind) bool { return k == text }):
		return text
	}
	return unknown
}

// unify converts values that meet to their common kind.
func (p *parser) unify(nodes ...node) []node {
	kind := commonKind(nodes...)
	unified := make([]node, len(nodes))
	for i, n := range nodes {
		unified[i] = p.as(kind, n)
	}
	return unified
}

// as converts a value, so that it compares with others of the kind.
func (p *parser) as(kind value.Kind, n node) node {
	switch {
	case isMoment(kind):
		return p.asMoment(n)
	case isNumber(kind):
		return p.asNumber(n)
	case kind == unknown, n.kind == unknown:
		return n
	case n.literal.Given():
		return p.typed(kind, n)
	case kind == truth:
		return p.asTruth(n)
	case kind == value.KindFlag && n.kind == truth:
		return spell(kind, "CASE @1 WHEN TRUE THEN 'Y' WHEN FALSE THEN 'N' END", n)
	case kind == text && n.kind != text, kind == value.KindJSON:
		return asText(n)
	}
	return n
}

// typed reads a constant as a value of the kind.
func (p *parser) typed(kind value.Kind, n node) node {
	switch {
	case kind == n.kind:
		return n
	case kind == text, kind == value.KindJSON:
		return constant(text, n.literal)
	case n.literal == value.Empty:
		return null()
	}
	v, err := value.Type{Kind: kind}.Parse(n.literal, value.Format{})
	if err != nil {
		return p.fail("%.70q %w", n.literal, err)
	}
	if !v.Given() {
		return null()
	}
	return constant(kind, v)
}

// Text that is not a number counts as NULL on both databases. Left alone, PostgreSQL would
// fail and SQLite would take it for 0.
const (
	postgresNumber = `CAST(substring(CAST(@1 AS text) FROM '^ *([+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][+-]?[0-9]{1,3})?) *$') AS numeric)`
	sqliteNumber   = `(SELECT CAST(v AS NUMERIC) FROM (SELECT trim(@1) AS v) WHERE CAST(v AS NUMERIC) = v)`
)

func (p *parser) asNumber(n node) node {
	switch {
	case n.kind == integer, n.kind == unknown, n.inexact:
		return n
	case n.kind == text && n.literal.Given():
		return p.asNumber(p.typed(number, n))
	case n.kind == text:
		return spellEach(number, postgresNumber, sqliteNumber, n)
	case isNumber(n.kind):
		// SQLite holds long decimals as text.
		return spell(number, "CAST(@1 AS numeric)", n)
	}
	return p.fail("a %s cannot be used as a number", n.kind)
}

// asMoment gives a time in UTC. On SQLite that is text of one width, which sorts by time.
func (p *parser) asMoment(n node) node {
	switch {
	case n.kind == text && n.literal.Given():
		return p.asMoment(p.momentConstant(n))
	case n.kind == value.KindTimestampTZ:
		// SQLite reads the offset +00:00, but not +00.
		return spellEach(moment, "(@1 AT TIME ZONE 'UTC')", "datetime(rtrim(replace(@1 || '$', '+00$', ''), '$'), 'auto', 'subsec')", n)
	case isMoment(n.kind) && !n.literal.Given():
		return spellEach(moment, "@1", "datetime(@1, 'auto', 'subsec')", n)
	case isMoment(n.kind), n.kind == text, n.kind == unknown:
		return spellEach(moment, "CAST(@1 AS timestamp)", "datetime(@1, 'subsec')", n)
	}
	return p.fail("a %s cannot be used as a date; write a date as '2024-03-31'", n.kind)
}

func (p *parser) momentConstant(n node) node {
	if v, err := (value.Type{Kind: value.KindTimestampTZ}).Parse(n.literal, value.Format{}); err == nil {
		n.literal = value.Value(strings.TrimSuffix(string(v), "+00"))
	}
	return p.typed(moment, n)
}

func (p *parser) asTruth(n node) node {
	switch n.kind {
	case truth, unknown:
		return n
	case value.KindFlag:
		return spell(truth, "(@1 = 'Y')", n)
	}
	return p.fail("a %s is not a condition; compare it with something", n.kind)
}

// sqliteMoment drops the zeros that end a fraction, as the canonical spelling does.
const sqliteMoment = "rtrim(rtrim(datetime(@1, 'auto', 'subsec'), '0'), '.')"

func asText(n node) node {
	switch {
	case n.literal.Given():
		return constant(text, n.literal)
	case n.kind == number:
		return spellEach(text, "CAST(trim_scale(CAST(@1 AS numeric)) AS text)",
			"rtrim(replace(CAST(@1 AS text) || '$', '.0$', ''), '$')", n)
	case n.kind == moment:
		return spellEach(text, "CAST(@1 AS text)", sqliteMoment, n)
	case n.kind == truth:
		return spell(text, "CASE @1 WHEN TRUE THEN 'true' WHEN FALSE THEN 'false' END", n)
	}
	return spell(text, "CAST(@1 AS text)", n)
}

// ordered makes text sort byte by byte, whatever the database's locale.
func ordered(n node) node {
	if n.kind != text {
		return n
	}
	return spellEach(text, `(CAST(@1 AS text) COLLATE "C")`, "(@1 COLLATE BINARY)", n)
}

// stored converts a value to the form in which a column of the kind holds it.
func (p *parser) stored(kind value.Kind, n node) node {
	switch {
	case n.literal == value.Empty:
		return null()
	case n.kind == kind && kind != moment, n.kind == unknown:
		return n
	case kind == value.KindDate:
		return spellEach(kind, "CAST(@1 AS date)", "date(@1)", p.asMoment(n))
	case kind == moment:
		return spellEach(kind, "@1", sqliteMoment, p.asMoment(n))
	case kind == value.KindTimestampTZ:
		return spellEach(kind, "(CAST(@1 AS timestamp) AT TIME ZONE 'UTC')", sqliteMoment+" || '+00'", p.asMoment(n))
	case n.literal.Given() && kind != unknown:
		return p.typed(kind, n)
	}
	return p.as(kind, n)
}
