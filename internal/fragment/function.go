package fragment

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"eim/internal/suggest"
	"eim/internal/value"
)

// function is a portable function. No other can be called: it might mean something else on
// the other database, or write a base table.
type function struct {
	least, most int
	build       func(p *parser, args []node) node
}

var functions = map[string]function{
	"NVL":          {2, 2, alike("coalesce")},
	"IFNULL":       {2, 2, alike("coalesce")},
	"ISNULL":       {2, 2, alike("coalesce")},
	"COALESCE":     {2, MaxDepth, alike("coalesce")},
	"NULLIF":       {2, 2, alike("nullif")},
	"UPPER":        {1, 1, func(p *parser, a []node) node { return p.upper(a[0]) }},
	"LOWER":        {1, 1, func(p *parser, a []node) node { return p.lower(a[0]) }},
	"TRIM":         {1, 1, onText(text, "btrim", "trim")},
	"LTRIM":        {1, 2, onText(text, "ltrim", "ltrim")},
	"RTRIM":        {1, 2, onText(text, "rtrim", "rtrim")},
	"LENGTH":       {1, 1, onText(integer, "length", "length")},
	"INSTR":        {2, 2, onText(integer, "strpos", "instr")},
	"REPLACE":      {3, 3, onText(text, "replace", "replace")},
	"SUBSTR":       {2, 3, (*parser).substring},
	"SUBSTRING":    {2, 3, (*parser).substring},
	"ABS":          {1, 1, onNumber("abs")},
	"FLOOR":        {1, 1, onNumber("floor")},
	"CEIL":         {1, 1, onNumber("ceil")},
	"ROUND":        {1, 2, (*parser).round},
	"MOD":          {2, 2, func(p *parser, a []node) node { return p.arithmetic(a[0], "%", a[1]) }},
	"TO_NUMBER":    {1, 1, func(p *parser, a []node) node { return p.asNumber(a[0]) }},
	"TO_CHAR":      {1, 2, (*parser).toChar},
	"TO_DATE":      {1, 2, (*parser).toDate},
	"TO_TIMESTAMP": {1, 2, (*parser).toDate},
	"TRUNC":        {1, 2, (*parser).truncate},
	"DATE":         {1, 1, func(p *parser, a []node) node { return p.stored(value.KindDate, p.asMoment(a[0])) }},
	"NOW":          {0, 0, func(p *parser, _ []node) node { return p.now() }},
	"GETDATE":      {0, 0, func(p *parser, _ []node) node { return p.now() }},
	"SUM":          {1, 1, onNumber("sum")},
	"AVG":          {1, 1, onNumber("avg")},
	"MIN":          {1, 1, extreme("min")},
	"MAX":          {1, 1, extreme("max")},
}

func (p *parser) call() node {
	name := p.next().key()
	p.expect("(")
	if n, ok := p.specialCall(name); ok {
		p.expect(")")
		return n
	}
	f, ok := functions[name]
	if !ok {
		return p.fail("%.70s is not among the functions that work on both databases%s",
			name, suggest.Hint(name, slices.Sorted(maps.Keys(functions))))
	}
	var args []node
	if !p.sees(")") {
		args = p.list(p.expression)
	}
	p.expect(")")
	if len(args) < f.least || len(args) > f.most {
		return p.fail("%s cannot take %d arguments", name, len(args))
	}
	return f.build(p, args)
}

// specialCall reads the calls that have a syntax of their own, up to their last parenthesis.
func (p *parser) specialCall(name string) (node, bool) {
	switch name {
	case "CAST":
		n := p.expression()
		p.expect("AS")
		return p.cast(n), true
	case "EXTRACT":
		return p.extract(), true
	case "COUNT":
		if p.accept("*") {
			return spell(integer, "count(*)"), true
		}
		return spell(integer, "count("+p.acceptAny("DISTINCT")+" @1)", p.expression()), true
	case "ROW_NUMBER":
		p.expect(")", "OVER", "(")
		return spell(integer, "row_number() OVER (@1 @2)", p.grouping("PARTITION"), p.ordering()), true
	}
	return node{}, false
}

func alike(name string) func(*parser, []node) node {
	return func(p *parser, args []node) node {
		return spell(commonKind(args...), name+"(@1)", join(", ", p.unify(args...)...))
	}
}

func onText(kind value.Kind, postgres, sqlite string) func(*parser, []node) node {
	return func(_ *parser, args []node) node {
		for i, arg := range args {
			args[i] = asText(arg)
		}
		return spellEach(kind, postgres+"(@1)", sqlite+"(@1)", join(", ", args...))
	}
}

func onNumber(name string) func(*parser, []node) node {
	return func(p *parser, args []node) node {
		n := spell(number, name+"(@1)", p.asNumber(args[0]))
		n.inexact = true
		return n
	}
}

func extreme(name string) func(*parser, []node) node {
	return func(p *parser, args []node) node {
		return spell(commonKind(args...), name+"(@1)", ordered(p.unify(args...)[0]))
	}
}

func (p *parser) upper(n node) node { return p.changeCase("upper", unicode.ToUpper, n) }
func (p *parser) lower(n node) node { return p.changeCase("lower", unicode.ToLower, n) }

// changeCase cannot leave letters beyond ASCII to the database: SQLite passes them over, and
// PostgreSQL follows the collation. So it replaces those that the fragment's strings hold,
// which are the ones that can decide a comparison with them.
func (p *parser) changeCase(name string, change func(rune) rune, n node) node {
	if n.literal.Given() {
		return textConstant(strings.Map(change, n.literal.String()))
	}
	if len(p.letters) > MaxDepth {
		return p.fail("UPPER and LOWER work with at most %d different letters beyond ASCII", MaxDepth)
	}
	n = spell(text, name+"(@1)", ordered(asText(n)))
	for _, letter := range p.letters {
		from := letter
		if change(from) == from {
			from = unicode.ToUpper(letter)
		}
		n = spell(text, "replace(@1, @2, @3)", n, textConstant(string(from)), textConstant(string(change(letter))))
	}
	return n
}

// substring follows Oracle: 0 is the first character too, and a negative start counts from
// the end.
func (p *parser) substring(args []node) node {
	subject, start := asText(args[0]), args[1]
	n := spellEach(text, "substr(@1, greatest(CAST(@2 AS integer), 1))", "substr(@1, max(@2, 1))", subject, p.asNumber(start))
	if strings.HasPrefix(string(start.literal), "-") && start.kind == integer {
		n = spellEach(text, "right(@1, -(@2))", "substr(@1, @2)", subject, start)
	}
	if len(args) == 2 {
		return n
	}
	return spellEach(text, "left(@1, greatest(CAST(@2 AS integer), 0))", "substr(@1, 1, max(@2, 0))", n, p.asNumber(args[2]))
}

func (p *parser) round(args []node) node {
	places := constant(integer, "0")
	if len(args) == 2 {
		places = args[1]
	}
	if places.kind != integer || !places.literal.Given() || places.literal[0] == '-' {
		return p.fail("ROUND takes a number of places such as 2")
	}
	return spell(number, "round(CAST(@1 AS numeric), @2)", p.asNumber(args[0]), places)
}
