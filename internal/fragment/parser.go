package fragment

import (
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
)

// parser keeps the first error and then sees only the end of the text, so its rules need not
// check for failure.
type parser struct {
	scope  Scope
	tokens []token
	at     int
	depth  int
	err    error

	// frames holds the tables of each enclosing query, outermost first.
	frames  [][]source
	aliases int
	letters []rune

	columns []*model.Column
	effect  effect
	// reachesOut is set by a subquery, or a reading of the clock.
	reachesOut bool
}

// reserved words cannot be a name or an alias unless they are quoted.
var reserved = strings.Fields(`ALL AND AS ASC BETWEEN BY CASE CROSS DESC DISTINCT ELSE END ESCAPE EXCEPT
	EXISTS FETCH FOR FROM FULL GROUP HAVING ILIKE IN INNER INTERSECT INTO IS JOIN LATERAL LEFT LIKE LIMIT MINUS
	NATURAL NOT NULL OFFSET ON ONLY OR ORDER OUTER RETURNING RIGHT SELECT SET TABLE THEN UNION USING VALUES
	WHEN WHERE WITH`)

func (p *parser) ahead(n int) token {
	if p.err != nil || p.at+n >= len(p.tokens) {
		return token{}
	}
	return p.tokens[p.at+n]
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) next() token {
	t := p.peek()
	p.at++
	return t
}

// sees reports whether the next token is one of keys.
func (p *parser) sees(keys ...string) bool { return slices.Contains(keys, p.peek().key()) }

// accept takes a run of keywords, if all of them come next.
func (p *parser) accept(keys ...string) bool {
	for i, key := range keys {
		if p.ahead(i).key() != key {
			return false
		}
	}
	p.at += len(keys)
	return true
}

// acceptAny takes the first of phrases that comes next and returns it, or else "".
func (p *parser) acceptAny(phrases ...string) string {
	for _, phrase := range phrases {
		if p.accept(strings.Fields(phrase)...) {
			return phrase
		}
	}
	return ""
}

func (p *parser) expect(keys ...string) {
	if !p.accept(keys...) {
		p.expected(strings.Join(keys, " "))
	}
}

func (p *parser) expected(what string) node {
	if p.sees(";") {
		return p.fail("there can be only one condition or statement; remove the ;")
	}
	return p.fail("expected %s but found %s", what, p.peek())
}

func (p *parser) fail(format string, args ...any) node {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	return null()
}

// deeper counts one more level of nesting, which restore gives back.
func (p *parser) deeper() {
	if p.depth++; p.depth > MaxDepth {
		p.fail("the SQL is nested more than %d deep", MaxDepth)
	}
}

func (p *parser) restore(depth int) { p.depth = depth }

// list reads items with commas between them.
func (p *parser) list(item func() node) []node {
	items := []node{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

func (p *parser) parenthesised(item func() node) []node {
	p.expect("(")
	items := p.list(item)
	p.expect(")")
	return items
}

func (p *parser) seesName() bool {
	t := p.peek()
	return t.kind == tokenQuoted || t.kind == tokenWord && !slices.Contains(reserved, t.key())
}

// longestName is the longest name that PostgreSQL keeps whole. It would cut a longer one to
// that of another table.
const longestName = 63

func (p *parser) name() token {
	if !p.seesName() {
		p.expected("a name")
	} else if text := p.peek().text; text == "" || len(text) > longestName {
		p.fail("a name must have 1 to %d bytes; text goes in single quotes", longestName)
	}
	return p.next()
}

// path reads names with dots between them.
func (p *parser) path() []token {
	path := []token{p.name()}
	for len(path) < 3 && p.accept(".") {
		path = append(path, p.name())
	}
	return path
}
