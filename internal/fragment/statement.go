package fragment

import (
	"regexp"
	"strings"

	"eim/internal/model"
)

// nothing stands in for a statement that has no meaning on a database.
const nothing = "SELECT 1"

func (p *parser) statement() node {
	defer p.accept(";")
	p.push()
	if p.accept("ALTER", "SESSION") {
		p.effect = idles
		for p.peek().kind != tokenEnd && !p.sees(";") {
			p.next()
		}
		return clause(nothing)
	}
	switch p.acceptAny("SET", "PRAGMA", "TRUNCATE", "ANALYZE", "CREATE", "DROP TABLE") {
	case "SET":
		p.acceptAny("LOCAL", "SESSION")
		return spellEach(unknown, "SET LOCAL @1", nothing, p.setting(postgresSettings))
	case "PRAGMA":
		return spellEach(unknown, nothing, "PRAGMA @1", p.setting(sqliteSettings))
	case "TRUNCATE":
		// PostgreSQL's TRUNCATE would lock out readers, and SQLite has none.
		p.accept("TABLE")
		_, table := p.writable()
		return clause("DELETE FROM @1", table)
	case "ANALYZE":
		_, table := p.source(p.path())
		return clause("ANALYZE @1", table)
	case "CREATE":
		return p.create()
	case "DROP TABLE":
		return clause("DROP TABLE "+p.acceptAny("IF EXISTS")+" @1", p.usersTable())
	}
	return clause("@1@2", p.with(), p.change())
}

func (p *parser) change() node {
	switch {
	case p.sees("SELECT"):
		return p.query(asItIs)
	case p.accept("INSERT", "INTO"):
		return p.insert()
	case p.accept("UPDATE"):
		return p.update()
	case p.accept("DELETE"):
		p.accept("FROM")
		return clause("DELETE FROM @1 @2", p.enter(p.writable()), p.filter("WHERE"))
	}
	return p.expected("SELECT, INSERT INTO, UPDATE, DELETE, TRUNCATE, CREATE, DROP TABLE, ANALYZE, SET or PRAGMA")
}

// guarded matches the names of eim's own tables, its queue's and the databases' catalogues.
var guarded = regexp.MustCompile(`(?i)^(EIM__|S_DOCK_TXN|RIVER_|PG_|SQLITE_)`)

// writable reads the name of a table to write. A base table's name is refused in any schema,
// as a schema can go by several names.
func (p *parser) writable() (source, node) {
	path := p.path()
	name := path[len(path)-1].text
	if _, base := byName(p.scope.baseTables(), name, (*model.Table).LocalName); base {
		p.fail("%s is a base table, which only a process may write; write to an interface table instead", name)
	} else if guarded.MatchString(name) {
		p.fail("%s belongs to eim or to the database, and cannot be written", name)
	}
	return p.source(path)
}

func (p *parser) usersTable() node {
	s, table := p.writable()
	if _, ok := byName(p.scope.interfaceTables(), s.name.text, tableName); ok {
		p.fail("%s is an interface table, which only `eim init` makes; DELETE its rows instead", s.name.text)
	}
	return table
}

func (p *parser) insert() node {
	s, table := p.writable()
	var columns []node
	if p.sees("(") && !p.seesSubquery() {
		columns = p.parenthesised(func() node { return p.target(s.table) })
		table = clause("@1 (@2)", table, join(", ", columns...))
	}
	fit := func(place int, item node) node {
		if place >= len(columns) {
			return item
		}
		return p.stored(columns[place].kind, item)
	}
	if !p.accept("VALUES") {
		wrapped := p.accept("(")
		query := p.query(fit)
		if wrapped {
			p.expect(")")
		}
		return clause("INSERT INTO @1 @2", table, query)
	}
	rows := p.list(func() node {
		row := p.parenthesised(p.expression)
		if columns != nil && len(row) != len(columns) {
			p.fail("there are %d values for %d columns", len(row), len(columns))
		}
		for place, item := range row {
			row[place] = fit(place, item)
		}
		return clause("(@1)", join(", ", row...))
	})
	return clause("INSERT INTO @1 VALUES @2", table, join(", ", rows...))
}

func (p *parser) update() node {
	s, table := p.writable()
	table = p.enter(s, table)
	p.expect("SET")
	var assignments []node
	from := p.fromFirst(func() {
		assignments = p.list(func() node {
			column := p.target(s.table)
			p.expect("=")
			return clause("@1 = @2", column, p.stored(column.kind, p.expression()))
		})
	})
	return clause("UPDATE @1 SET @2 @3 @4", table, join(", ", assignments...), from, p.filter("WHERE"))
}

// create makes tables and indexes. A view, trigger, rule or function could reach a base table.
func (p *parser) create() node {
	what := p.acceptAny("TABLE", "INDEX", "UNIQUE INDEX")
	start := "CREATE " + what + " " + p.acceptAny("IF NOT EXISTS")
	switch what {
	case "":
		return p.expected("TABLE or INDEX")
	case "TABLE":
		table := p.usersTable()
		if p.accept("AS") {
			return clause(start+" @1 AS @2", table, p.query(asItIs))
		}
		return clause(start+" @1 (@2)", table, join(", ", p.parenthesised(p.definition)...))
	}
	name := p.name()
	p.expect("ON")
	s, table := p.writable()
	columns := p.parenthesised(func() node { return p.target(s.table) })
	return clause(start+" @1 ON @2 (@3)", named(name), table, join(", ", columns...))
}

func (p *parser) definition() node {
	name := named(p.name())
	return clause("@1 "+typeNames[p.typeName()]+" "+p.acceptAny("NOT NULL")+" "+p.acceptAny("PRIMARY KEY", "UNIQUE"), name)
}

// The settings that tune or trace. The others could change how values are read, which tables
// a name means, or whether constraints hold. A name with a dot is an application's own.
var (
	postgresSettings = regexp.MustCompile(`^(\w*(work_mem|_timeout|_cost|_buffers)|(enable_|log_|jit|max_parallel_|effective_)\w*|application_name|synchronous_commit|\w+\.\w+)$`)
	sqliteSettings   = regexp.MustCompile(`^(analysis_limit|automatic_index|busy_timeout|cache_size|cache_spill|mmap_size|threads)$`)
)

func (p *parser) setting(allowed *regexp.Regexp) node {
	p.effect = sets
	var parts []string
	for _, t := range p.path() {
		parts = append(parts, strings.ToLower(t.text))
	}
	name := strings.Join(parts, ".")
	if !allowed.MatchString(name) {
		return p.fail("%s cannot be set here, only settings that tune or trace, such as work_mem or cache_size", name)
	}
	if p.acceptAny("=", "TO") == "" {
		return p.expected("= and a value")
	}
	sign := p.acceptAny("-")
	if kind := p.peek().kind; kind == tokenEnd || kind == tokenSymbol {
		return p.expected("a value")
	}
	return clause(name+" = @1", textConstant(sign+p.next().text))
}
