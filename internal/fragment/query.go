package fragment

import "strings"

// fit converts the item at a place in a select list to what its reader needs.
type fit func(place int, item node) node

func asItIs(_ int, item node) node { return item }

func (p *parser) seesSubquery() bool {
	key := p.ahead(1).key()
	return p.sees("(") && (key == "SELECT" || key == "WITH")
}

func (p *parser) subquery(fit fit) node {
	p.expect("(")
	query := p.query(fit)
	p.expect(")")
	return spell(query.kind, "(@1)", query)
}

// query has the kind of its first item.
func (p *parser) query(fit fit) node {
	defer p.restore(p.depth)
	p.deeper()
	p.reachesOut = true
	with, query := p.with(), p.selection(fit)
	for {
		operator := p.acceptAny("UNION ALL", "UNION", "INTERSECT", "EXCEPT", "MINUS")
		if operator == "" {
			return spell(query.kind, "@1@2", with, query)
		}
		// SQLite goes from left to right, but PostgreSQL would take an INTERSECT first.
		operator = " " + strings.Replace(operator, "MINUS", "EXCEPT", 1) + " "
		p.deeper()
		query = spellEach(query.kind, "(@1)"+operator+"@2", "@1"+operator+"@2", query, p.selection(fit))
	}
}

// with reads common table expressions. They can only select.
func (p *parser) with() node {
	start := p.acceptAny("WITH RECURSIVE", "WITH")
	if start == "" {
		return clause("")
	}
	tables := p.list(func() node {
		name, columns := p.name(), clause("")
		if p.sees("(") {
			columns = clause("(@1)", join(", ", p.parenthesised(func() node { return named(p.name()) })...))
		}
		if p.scope.table([]token{name}) != nil {
			p.fail("WITH cannot hide the table %s; choose another name", name.text)
		}
		p.expect("AS")
		return clause("@1@2 AS @3", named(name), columns, p.subquery(asItIs))
	})
	return clause(start+" @1 ", join(", ", tables...))
}

func (p *parser) push() { p.frames = append(p.frames, nil) }
func (p *parser) pop()  { p.frames = p.frames[:len(p.frames)-1] }

func (p *parser) selection(fit fit) node {
	p.push()
	defer p.pop()
	p.expect("SELECT")
	start := "SELECT " + p.acceptAny("DISTINCT", "ALL")
	var items []node
	var aliased bool
	from := p.fromFirst(func() { items, aliased = p.items(fit) })
	parts := []node{from, p.filter("WHERE"), p.grouping("GROUP"), p.filter("HAVING")}
	if aliased {
		// ORDER BY may name an alias, which no table has.
		p.frames[len(p.frames)-1] = append(p.frames[len(p.frames)-1], source{})
	}
	parts = append(parts, p.ordering())
	if p.accept("LIMIT") {
		parts = append(parts, clause("LIMIT @1", p.count()))
	}
	return spell(items[0].kind, start+" @1 @2", join(", ", items...), join(" ", parts...))
}

// fromFirst reads any FROM clause before the list that precedes it, whose names depend on it.
func (p *parser) fromFirst(list func()) node {
	start := p.at
	if !p.skipToFrom() {
		p.at = start
		list()
		return clause("")
	}
	from := p.from()
	end := p.at
	p.at = start
	list()
	p.expect("FROM")
	p.at = end
	return from
}

func (p *parser) skipToFrom() bool {
	for depth := 0; depth >= 0 && p.peek().kind != tokenEnd; {
		switch key := p.next().key(); {
		case key == "(":
			depth++
		case key == ")":
			depth--
		case key == "DISTINCT":
			p.accept("FROM")
		case depth == 0 && (key == "FROM" || key == "SELECT"):
			return key == "FROM"
		}
	}
	return false
}

func (p *parser) items(fit fit) (items []node, aliased bool) {
	place := -1
	items = p.list(func() node {
		if place++; p.accept("*") {
			return clause("*")
		}
		if p.ahead(1).key() == "." && p.ahead(2).key() == "*" {
			return p.allColumns()
		}
		item := fit(place, p.expression())
		if p.accept("AS") || p.seesName() {
			aliased = true
			return spell(item.kind, "@1 AS @2", item, named(p.name()))
		}
		return item
	})
	return items, aliased
}

func (p *parser) allColumns() node {
	name := p.name()
	p.expect(".", "*")
	s, ok := byName(p.frames[len(p.frames)-1], name.text, func(s source) string { return s.name.text })
	if !ok {
		return p.fail("%s is not one of the tables after FROM", name.text)
	}
	return clause("@1.*", named(s.alias))
}

func (p *parser) from() node {
	if p.accept("DUAL") {
		return clause("")
	}
	parts := []node{clause("FROM"), p.fromItem()}
	for {
		switch joint := p.acceptAny(",", "CROSS JOIN", "JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN",
			"RIGHT JOIN", "RIGHT OUTER JOIN", "FULL JOIN", "FULL OUTER JOIN"); joint {
		case "":
			return join(" ", parts...)
		case ",", "CROSS JOIN":
			parts = append(parts, clause(joint), p.fromItem())
		default:
			parts = append(parts, clause(joint), p.fromItem())
			p.expect("ON")
			parts = append(parts, clause("ON @1", p.condition()))
		}
	}
}

func (p *parser) fromItem() node {
	if p.seesSubquery() {
		return p.enter(source{}, p.subquery(asItIs))
	}
	return p.enter(p.source(p.path()))
}

func (p *parser) filter(keyword string) node {
	if !p.accept(keyword) {
		return clause("")
	}
	return clause(keyword+" @1", p.condition())
}

func (p *parser) grouping(keyword string) node {
	if !p.accept(keyword, "BY") {
		return clause("")
	}
	return clause(keyword+" BY @1", join(", ", p.list(p.expression)...))
}

// ordering puts NULL where Oracle and PostgreSQL do.
func (p *parser) ordering() node {
	if !p.accept("ORDER", "BY") {
		return clause("")
	}
	return clause("ORDER BY @1", join(", ", p.list(func() node {
		key := p.expression()
		if !key.literal.Given() {
			key = ordered(p.as(key.kind, key))
		}
		if p.acceptAny("ASC", "DESC") == "DESC" {
			return clause("@1 DESC NULLS FIRST", key)
		}
		return clause("@1 NULLS LAST", key)
	})...))
}
