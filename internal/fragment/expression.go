package fragment

import (
	"strconv"
	"strings"

	"eim/internal/value"
)

func (p *parser) sum() node {
	defer p.restore(p.depth)
	left := p.product()
	for p.sees("+", "-", "||") {
		p.deeper()
		switch operator, right := p.next().text, p.product(); {
		case operator == "||":
			left = concatenate(left, right)
		case isMoment(left.kind) || isMoment(right.kind):
			left = p.dateArithmetic(left, operator, right)
		default:
			left = p.arithmetic(left, operator, right)
		}
	}
	return left
}

// concatenate follows Oracle: NULL adds nothing, and empty text is NULL.
func concatenate(left, right node) node {
	if left.literal.Given() && right.literal.Given() {
		return textConstant(left.literal.String() + right.literal.String())
	}
	return spell(text, "nullif(coalesce(@1, '') || coalesce(@2, ''), '')", asText(left), asText(right))
}

func (p *parser) product() node {
	defer p.restore(p.depth)
	left := p.signed()
	for p.sees("*", "/", "%") {
		p.deeper()
		left = p.arithmetic(left, p.next().text, p.signed())
	}
	return left
}

// arithmetic keeps the fraction of a division, and gives NULL for one by zero.
func (p *parser) arithmetic(left node, operator string, right node) node {
	left, right = p.asNumber(left), p.asNumber(right)
	postgres, sqlite := "(CAST(@1 AS numeric) "+operator+" @2)", "(@1 "+operator+" @2)"
	switch operator {
	case "/":
		postgres, sqlite = "(CAST(@1 AS numeric) / nullif(@2, 0))", "(CAST(@1 AS REAL) / @2)"
	case "%":
		postgres, sqlite = "mod(CAST(@1 AS numeric), nullif(@2, 0))", "mod(@1, @2)"
	}
	n := spellEach(number, postgres, sqlite, left, right)
	n.inexact = operator == "/" || left.kind != integer || right.kind != integer
	if !n.inexact && operator != "%" {
		n.kind = integer
	}
	return n
}

func (p *parser) signed() node {
	sign := p.acceptAny("-", "+")
	if p.peek().kind == tokenNumber {
		return p.numberConstant(sign + p.next().text)
	}
	n := p.operand()
	if p.accept("::") {
		n = p.cast(n)
	}
	if sign == "-" {
		return p.arithmetic(constant(integer, "0"), sign, n)
	}
	return n
}

func (p *parser) numberConstant(digits string) node {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return constant(integer, value.Value(strconv.FormatInt(n, 10)))
	}
	return p.typed(number, textConstant(digits))
}

func (p *parser) operand() node {
	t, after := p.peek(), p.ahead(1)
	switch {
	case t.kind == tokenString:
		return textConstant(p.next().text)
	case t.key() == "N" && after.kind == tokenString:
		p.next()
		return p.operand()
	case t.kind == tokenQuoted && p.scope.QuotedStrings && after.key() != ".":
		return p.quotedString()
	case p.seesSubquery():
		return p.subquery(asItIs)
	case p.accept("("):
		inner := p.expression()
		p.expect(")")
		return inner
	case p.accept("NULL"):
		return null()
	case p.sees("TRUE", "FALSE"):
		return constant(truth, value.Value(strings.ToLower(p.next().text)))
	case p.accept("EXISTS"):
		return spell(truth, "(EXISTS @1)", p.subquery(asItIs))
	case p.accept("CASE"):
		return p.choice()
	case p.sees("DATE", "TIMESTAMP") && after.kind == tokenString:
		p.next()
		return p.momentConstant(p.operand())
	case t.key() == "INTERVAL" && after.kind == tokenString:
		return p.interval()
	case p.sees("SYSDATE", "SYSTIMESTAMP", "CURRENT_TIMESTAMP"):
		p.next()
		return p.now()
	case p.accept("CURRENT_DATE"):
		return p.stored(value.KindDate, p.now())
	case t.kind == tokenWord && after.key() == "(":
		return p.call()
	case p.seesName():
		return p.column(p.path())
	}
	return p.expected("a value")
}

func (p *parser) quotedString() node {
	t := p.next()
	if _, ok := p.find("", t, false); ok {
		return p.fail("%q could be text or the column of that name; write '%s' for the text, or no quotes for the column", t.text, t.text)
	}
	return textConstant(t.text)
}

// choice reads what follows CASE.
func (p *parser) choice() node {
	var subject, tests, results []node
	if !p.sees("WHEN") {
		subject = []node{p.expression()}
	}
	for p.expect("WHEN"); ; {
		tests = append(tests, p.expression())
		p.expect("THEN")
		results = append(results, p.expression())
		if !p.accept("WHEN") {
			break
		}
	}
	otherwise := null()
	if p.accept("ELSE") {
		otherwise = p.expression()
	}
	p.expect("END")

	parts := []node{clause("CASE")}
	if subject != nil {
		all := p.comparable(append(subject, tests...)...)
		parts, tests = append(parts, all[0]), all[1:]
	}
	kind := commonKind(append(results, otherwise)...)
	for i, test := range tests {
		if subject == nil {
			test = p.asTruth(test)
		}
		parts = append(parts, clause("WHEN @1 THEN @2", test, p.as(kind, results[i])))
	}
	return spell(kind, "@1 ELSE @2 END", join(" ", parts...), p.as(kind, otherwise))
}

var typeKinds = map[string]value.Kind{
	"TEXT": text, "CHAR": text, "VARCHAR": text, "VARCHAR2": text,
	"INT": integer, "INTEGER": integer, "BIGINT": integer,
	"NUMBER": number, "NUMERIC": number, "DECIMAL": number, "REAL": number, "FLOAT": number,
	"DATE": value.KindDate, "TIMESTAMP": moment, "BOOLEAN": truth,
}

// typeName reads a type. Its size is passed over, as only one of the databases would apply it.
func (p *parser) typeName() value.Kind {
	kind, ok := typeKinds[p.peek().key()]
	if !ok {
		p.expected("TEXT, INTEGER, NUMERIC, DATE, TIMESTAMP or BOOLEAN")
	}
	if p.next(); p.sees("(") {
		p.parenthesised(p.count)
	}
	return kind
}

func (p *parser) cast(n node) node {
	switch kind := p.typeName(); {
	case kind == text:
		return asText(n)
	case kind == integer:
		return spell(integer, "CAST(round(@1) AS bigint)", p.asNumber(n))
	case isMoment(kind):
		return p.stored(kind, p.asMoment(n))
	default:
		return p.as(kind, n)
	}
}

// count reads a whole number that is written out.
func (p *parser) count() node {
	if _, err := strconv.ParseUint(p.peek().text, 10, 31); err != nil || p.peek().kind != tokenNumber {
		return p.expected("a whole number")
	}
	return p.numberConstant(p.next().text)
}
