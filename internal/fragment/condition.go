package fragment

import (
	"slices"
	"strings"
	"unicode/utf8"

	"eim/internal/value"
)

func (p *parser) condition() node { return p.asTruth(p.expression()) }

func (p *parser) expression() node {
	defer p.restore(p.depth)
	p.deeper()
	return p.logic("OR", func() node { return p.logic("AND", p.negation) })
}

func (p *parser) logic(operator string, operand func() node) node {
	first := operand()
	if !p.sees(operator) {
		return first
	}
	terms := []node{p.asTruth(first)}
	for p.accept(operator) {
		terms = append(terms, p.asTruth(operand()))
	}
	return balanced(operator, terms)
}

// balanced groups a long chain in halves, as SQLite limits the depth of an expression.
func balanced(operator string, terms []node) node {
	if len(terms) == 1 {
		return terms[0]
	}
	half := len(terms) / 2
	return spell(truth, "(@1 "+operator+" @2)", balanced(operator, terms[:half]), balanced(operator, terms[half:]))
}

func (p *parser) negation() node {
	if !p.accept("NOT") {
		return p.predicate()
	}
	defer p.restore(p.depth)
	p.deeper()
	return not(p.asTruth(p.negation()))
}

func not(n node) node { return spell(truth, "(NOT @1)", n) }

func (p *parser) predicate() node {
	left := p.sum()
	switch {
	case p.sees("=", "<", ">", "<=", ">=", "<>"):
		return p.compare(left, p.next().text, p.sum())
	case p.accept("!="), p.accept("^="):
		return p.compare(left, "<>", p.sum())
	case p.accept("IS"):
		return p.is(left)
	case p.accept("NOT"):
		return not(p.membership(left))
	case p.sees("IN", "BETWEEN", "LIKE", "ILIKE"):
		return p.membership(left)
	}
	return left
}

func (p *parser) compare(left node, operator string, right node) node {
	sides := p.equatable(left, right)
	if slices.Contains([]string{"<", ">", "<=", ">="}, operator) {
		sides = p.comparable(left, right)
		sides[0] = ordered(sides[0])
	}
	return spell(truth, "(@1 "+operator+" @2)", sides...)
}

// exactDigits is the most digits that SQLite holds in a number.
const exactDigits = 15

// equatable is comparable for equality. A decimal meets longer constants as text, as a cast
// would blur it with its neighbours.
func (p *parser) equatable(nodes ...node) []node {
	subject, others := nodes[0], nodes[1:]
	long := func(n node) bool {
		return len(strings.Trim(strings.Replace(string(n.literal), ".", "", 1), "-0")) > exactDigits
	}
	varies := func(n node) bool { return !n.literal.Given() }
	if subject.kind != number || subject.inexact || !slices.ContainsFunc(others, long) || slices.ContainsFunc(others, varies) {
		return p.comparable(nodes...)
	}
	texts := []node{asText(subject)}
	for _, n := range others {
		texts = append(texts, asText(p.typed(number, n)))
	}
	return texts
}

// comparable unifies values, and rounds away the error of floating-point arithmetic.
func (p *parser) comparable(nodes ...node) []node {
	nodes = p.unify(nodes...)
	if slices.ContainsFunc(nodes, func(n node) bool { return n.inexact }) {
		for i, n := range nodes {
			nodes[i] = spell(number, "round(CAST(@1 AS numeric), 9)", n)
		}
	}
	return nodes
}

func (p *parser) is(left node) node {
	operator := "IS "
	if p.accept("NOT") {
		operator = "IS NOT "
	}
	switch {
	case p.accept("NULL"):
		return spell(truth, "(@1 "+operator+"NULL)", left)
	case p.sees("TRUE", "FALSE"):
		return spell(truth, "(@1 "+operator+p.next().key()+")", p.asTruth(left))
	case p.accept("DISTINCT", "FROM"):
		return p.compare(left, operator+"DISTINCT FROM", p.sum())
	}
	return p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
}

func (p *parser) membership(left node) node {
	switch {
	case p.accept("IN"):
		return p.in(left)
	case p.accept("BETWEEN"):
		low := p.sum()
		p.expect("AND")
		all := p.comparable(left, low, p.sum())
		return spell(truth, "(@1 BETWEEN @2 AND @3)", ordered(all[0]), all[1], all[2])
	case p.accept("LIKE"):
		return p.like(asText(left), asText(p.sum()))
	case p.accept("ILIKE"):
		return p.like(p.lower(left), p.lower(p.sum()))
	}
	return p.expected("IN, BETWEEN or LIKE")
}

func (p *parser) in(left node) node {
	if p.seesSubquery() {
		kind := left.kind
		query := p.subquery(func(_ int, item node) node {
			kind = commonKind(left, item)
			return p.as(kind, item)
		})
		return spell(truth, "(@1 IN @2)", p.as(kind, left), query)
	}
	all := p.equatable(append([]node{left}, p.parenthesised(p.expression)...)...)
	return spell(truth, "(@1 IN (@2))", all[0], join(", ", all[1:]...))
}

// like uses GLOB on SQLite, whose LIKE ignores case. As in Oracle, no character escapes
// unless ESCAPE names it.
func (p *parser) like(subject, pattern node) node {
	escape := ""
	if p.accept("ESCAPE") {
		escape = p.sum().literal.String()
		if utf8.RuneCountInString(escape) != 1 || !pattern.literal.Given() {
			return p.fail("ESCAPE takes one character in quotes, after a pattern in quotes")
		}
	}
	glob := spell(text, "replace(replace(replace(replace(replace(@1, '[', '[[]'), '*', '[*]'), '?', '[?]'), '%', '*'), '_', '?')", pattern)
	if pattern.literal.Given() {
		glob = textConstant(p.glob(pattern.literal, escape))
	}
	return spellEach(truth, "(@1 LIKE @2 ESCAPE @3)", "(@1 GLOB @4)", subject, pattern, textConstant(escape), glob)
}

func (p *parser) glob(pattern value.Value, escape string) string {
	var glob strings.Builder
	escaped := false
	for _, r := range pattern.String() {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
			continue
		case !escaped && r == '%':
			glob.WriteByte('*')
		case !escaped && r == '_':
			glob.WriteByte('?')
		case strings.ContainsRune("*?[", r):
			glob.WriteString("[" + string(r) + "]")
		default:
			glob.WriteRune(r)
		}
		escaped = false
	}
	if escaped {
		p.fail("the pattern ends in its escape character")
	}
	return glob.String()
}
