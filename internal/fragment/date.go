package fragment

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"eim/internal/value"
)

func (p *parser) now() node {
	p.reachesOut = true
	return spellEach(moment, "date_trunc('second', statement_timestamp() AT TIME ZONE 'UTC')", "datetime('now')")
}

// dateArithmetic counts in days, as Oracle does.
func (p *parser) dateArithmetic(left node, operator string, right node) node {
	if operator == "+" && !isMoment(left.kind) {
		left, right = right, left
	}
	if operator == "-" && isMoment(right.kind) {
		days := spellEach(number, "(extract(epoch FROM CAST(@1 AS timestamp) - @2) / 86400)",
			"((unixepoch(@1, 'subsec') - unixepoch(@2, 'subsec')) / 86400.0)", p.asMoment(left), p.asMoment(right))
		days.inexact = true
		return days
	}
	return spellEach(moment, "(CAST(@1 AS timestamp) "+operator+" @2 * INTERVAL '1 day')",
		"datetime(@1, printf('%.3f seconds', 0 "+operator+" @2 * 86400), 'subsec')", p.asMoment(left), p.asNumber(right))
}

var perDay = map[string]value.Value{"DAY": "1", "HOUR": "24", "MINUTE": "1440", "SECOND": "86400"}

// interval reads INTERVAL '7' DAY or INTERVAL '7 days' as a number of days.
func (p *parser) interval() node {
	p.next()
	amount, unit, found := strings.Cut(p.next().text, " ")
	if !found {
		unit = p.next().key()
	}
	parts, ok := perDay[strings.TrimSuffix(strings.ToUpper(unit), "S")]
	if !ok {
		return p.fail("an INTERVAL counts days, hours, minutes or seconds")
	}
	return p.arithmetic(textConstant(amount), "/", constant(integer, parts))
}

var truncations = map[string]string{
	"DD": "day", "MM": "month", "MON": "month", "MONTH": "month", "YY": "year", "YYYY": "year", "YEAR": "year",
}

func (p *parser) truncate(args []node) node {
	if !isMoment(args[0].kind) && args[0].kind != unknown && len(args) == 1 {
		return spell(number, "trunc(CAST(@1 AS numeric))", p.asNumber(args[0]))
	}
	unit := "day"
	if len(args) == 2 {
		unit = truncations[strings.ToUpper(args[1].literal.String())]
	}
	if unit == "" {
		return p.fail("TRUNC cuts a date to 'DD', 'MM' or 'YYYY'")
	}
	return spellEach(moment, "date_trunc('"+unit+"', CAST(@1 AS timestamp))", "datetime(@1, 'start of "+unit+"')", p.asMoment(args[0]))
}

var dateParts = map[string]string{"YEAR": "%Y", "MONTH": "%m", "DAY": "%d", "HOUR": "%H", "MINUTE": "%M"}

func (p *parser) extract() node {
	part := p.peek().key()
	if dateParts[part] == "" {
		return p.expected("YEAR, MONTH, DAY, HOUR or MINUTE")
	}
	p.expect(part, "FROM")
	return spellEach(integer, "CAST(extract("+part+" FROM CAST(@1 AS timestamp)) AS integer)",
		"CAST(strftime('"+dateParts[part]+"', @1) AS integer)", p.asMoment(p.expression()))
}

// element is a part of one of Oracle's date formats.
type element struct {
	name string
	// layout reads it in Go, and pattern finds it in a text.
	layout, pattern string
	// strftime writes it on SQLite, where that can be done.
	strftime string
}

// elements has each name before any that it starts with.
var elements = []element{
	{"YYYY", "2006", `\d{4}`, "%Y"},
	{"RRRR", "2006", `\d{4}`, ""},
	{"YY", "06", `\d\d`, ""},
	{"RR", "06", `\d\d`, ""},
	{"MONTH", "January", `\pL+`, ""},
	{"MON", "Jan", `\pL{3}`, ""},
	{"MM", "1", `\d\d?`, "%m"},
	{"DD", "2", `\d\d?`, "%d"},
	{"HH24", "15", `\d\d?`, "%H"},
	{"HH12", "3", `\d\d?`, ""},
	{"HH", "3", `\d\d?`, ""},
	{"MI", "4", `\d\d?`, "%M"},
	{"SS", "5", `\d\d?(?:\.\d+)?`, "%S"},
	{"AM", "PM", `[AP]M`, ""},
	{"PM", "PM", `[AP]M`, ""},
}

var formatNoise = regexp.MustCompile(`\.FF\d?|"T"`)

// format splits a date format into its elements, and the punctuation before each.
func (p *parser) format(n node) (parts []element, gaps []string) {
	rest := strings.ToUpper(n.literal.String())
	for rest != "" {
		word := strings.TrimLeft(rest, " -/.,:")
		at := slices.IndexFunc(elements, func(e element) bool { return strings.HasPrefix(word, e.name) })
		if at < 0 || len(parts) == len(elements) {
			break
		}
		parts, gaps = append(parts, elements[at]), append(gaps, rest[:len(rest)-len(word)])
		rest = word[len(elements[at].name):]
	}
	if rest != "" || parts == nil {
		p.fail("a date format is quoted text made of YYYY, YY, RR, MM, MON, MONTH, DD, HH24, HH, MI, SS and AM")
	}
	return parts, gaps
}

func (p *parser) toDate(args []node) node {
	subject := args[0]
	if len(args) == 1 || isMoment(subject.kind) {
		return p.asMoment(subject)
	}
	format := formatNoise.ReplaceAllString(strings.ToUpper(args[1].literal.String()), "")
	parts, _ := p.format(textConstant(format))
	if !subject.literal.Given() {
		if !strings.HasPrefix(format, "YYYY-MM-DD") {
			return p.fail("TO_DATE reads a column only in the format 'YYYY-MM-DD', with or without a time")
		}
		return p.asMoment(subject)
	}
	t, ok := readDate(subject.literal.String(), parts)
	if !ok {
		return p.fail("%.70q is not a date in the format %q", subject.literal.String(), args[1].literal.String())
	}
	return constant(moment, value.Value(t.Format("2006-01-02 15:04:05.999999")))
}

// readDate is as lenient as Oracle: any punctuation serves, and the time may be left out.
func readDate(date string, parts []element) (time.Time, bool) {
	pattern := ""
	for i, part := range parts {
		pattern += `(?:[ \-/.,:T]*(` + part.pattern + `))`
		if i > 2 {
			pattern += "?"
		}
	}
	matcher, err := regexp.Compile("^" + pattern + " *$")
	if err != nil {
		return time.Time{}, false
	}
	found := matcher.FindStringSubmatch(strings.ToUpper(date))
	if found == nil {
		return time.Time{}, false
	}
	var layout, fields []string
	for i, part := range parts {
		field := found[i+1]
		if part.layout == "06" {
			// YY is in this century, and RR within fifty years of its start.
			century := "20"
			if part.name == "RR" && field >= "50" {
				century = "19"
			}
			part.layout, field = "2006", century+field
		}
		if found[i+1] != "" {
			layout, fields = append(layout, part.layout), append(fields, field)
		}
	}
	t, err := time.Parse(strings.Join(layout, " "), strings.Join(fields, " "))
	return t, err == nil && t.Year() > 0
}

func (p *parser) toChar(args []node) node {
	if len(args) == 1 {
		return asText(args[0])
	}
	parts, gaps := p.format(args[1])
	postgres, sqlite := "", ""
	for i, part := range parts {
		if part.strftime == "" {
			return p.fail("TO_CHAR writes YYYY, MM, DD, HH24, MI and SS, but not %s", part.name)
		}
		postgres, sqlite = postgres+gaps[i]+part.name, sqlite+gaps[i]+part.strftime
	}
	return spellEach(text, "to_char(CAST(@1 AS timestamp), '"+postgres+"')", "strftime('"+sqlite+"', @1)", p.asMoment(args[0]))
}
