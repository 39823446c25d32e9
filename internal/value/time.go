package value

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

var (
	errDate      = errors.New("is not a date such as 2024-03-31")
	errTimestamp = errors.New("is not a date and time such as 2024-03-31 17:05:00")
	errTimeOfDay = errors.New("has a time of day, but the column holds only dates")
)

const (
	// finestFraction is the digits of a second that PostgreSQL keeps.
	finestFraction = 6
	// firstShortYear is the earliest year that two digits can mean, as in Oracle's RR.
	firstShortYear = 1950
)

func (t Type) parseTime(s string, order DateOrder) (Value, error) {
	if s == "infinity" || s == "-infinity" {
		return Value(s), nil
	}
	m, ok := scanMoment(s)
	day := m.day(order)
	buf := make([]byte, 0, 32)
	if t.Kind == KindDate {
		switch {
		case !ok || day == 0:
			return Null, errDate
		case m.seconds != 0 || m.fraction != "":
			return Null, errTimeOfDay
		}
		return reuse(s, day.append(buf)), nil
	}
	if !ok || day == 0 {
		return Null, errTimestamp
	}
	if most := cmp.Or(t.Size, finestFraction+1) - 1; len(m.fraction) > most {
		return Null, fmt.Errorf("has more than %d decimal places in its seconds", most)
	}
	year, month, dayOfMonth := day.parts()
	at := time.Date(year, time.Month(month), dayOfMonth, 0, 0, m.seconds-m.offset, 0, time.UTC)
	if at.Year() < 1 || at.Year() > 9999 {
		return Null, errRange
	}
	buf = at.AppendFormat(buf, time.DateTime)
	if m.fraction != "" {
		buf = append(append(buf, '.'), m.fraction...)
	}
	if t.Kind == KindTimestampTZ {
		buf = append(buf, "+00"...)
	}
	return reuse(s, buf), nil
}

// looksCanonical is the quick test for a timestamp that parsing would refuse or leave as it is.
func looksCanonical(v Value) bool {
	const lowest, highest = "0000-00-00 00:00:00", "9999-19-39 29:59:59"
	if len(v) < len(lowest) || v[11:13] > "23" {
		return false
	}
	for i := range len(lowest) {
		if v[i] < lowest[i] || v[i] > highest[i] {
			return false
		}
	}
	fraction := string(v[len(lowest):])
	return fraction == "" || fraction[0] == '.' && len(fraction) > 1 &&
		strings.TrimLeft(fraction[1:], "0123456789") == "" && !strings.HasSuffix(fraction, "0")
}

// date is a day as the number yyyymmdd, or 0 for none.
type date int

func (d date) parts() (year, month, day int) { return int(d / 10000), int(d / 100 % 100), int(d % 100) }

func (d date) append(buf []byte) []byte {
	digit := func(place date) byte { return '0' + byte(d/place%10) }
	return append(buf, digit(1e7), digit(1e6), digit(1e5), digit(1e4), '-', digit(1e3), digit(100), '-', digit(10), digit(1))
}

// part is a number in a date. A month given by its name has no digits.
type part struct{ n, digits int }

// moment is a date and time as written, before the order of its parts is known.
type moment struct {
	parts [3]part
	// seconds count from midnight, and offset from UTC.
	seconds, offset int
	fraction        string
}

// needsOrder is false where a month's name or a leading year shows the order.
func (m *moment) needsOrder() bool {
	return m.parts[0].digits != 4 && m.parts[0].digits != 0 && m.parts[1].digits != 0
}

func (m *moment) day(order DateOrder) date {
	a, b, c := m.parts[0], m.parts[1], m.parts[2]
	switch {
	case a.digits == 4, order == YMD && a.digits == 2 && c.digits != 4:
		return newDate(a, b, c)
	case a.digits == 0, order == MDY && b.digits != 0:
		return newDate(c, a, b)
	case b.digits == 0, order == DMY:
		return newDate(c, b, a)
	default:
		return 0
	}
}

func newDate(year, month, day part) date {
	if year.digits == 2 {
		year = part{firstShortYear + (year.n+100-firstShortYear%100)%100, 4}
	}
	switch {
	case year.digits != 4 || month.digits > 2 || day.digits == 0 || day.digits > 2,
		year.n < 1 || month.n < 1 || month.n > 12 || day.n < 1,
		day.n > 28 && day.n > time.Date(year.n, time.Month(month.n)+1, 0, 0, 0, 0, 0, time.UTC).Day():
		return 0
	}
	return date(year.n*10000 + month.n*100 + day.n)
}

// scanMoment reads [weekday] date [time [AM|PM]] [zone].
func scanMoment(text string) (m moment, ok bool) {
	s := scanner(text)
	if !s.date(&m) {
		return m, false
	}
	if s == "" {
		return m, true
	}
	s.skip(", \u00a0")
	s.take("T", ":", "at ")
	if leadingDigits(string(s)) > 0 && !s.clock(&m) {
		return m, false
	}
	return m, s.zone(&m) && s == ""
}

// scanner is the text that is left to read.
type scanner string

func (s *scanner) date(m *moment) bool {
	if n := leadingDigits(string(*s)); n == len("yyyymmdd") || n == len("yyyymmddhhmmss") {
		m.parts = [3]part{s.number(4), s.number(2), s.number(2)}
		return true
	}
	if rest := *s; rest.name(7, func(i int) string { return time.Weekday(i - 1).String() }) > 0 {
		*s = rest
		s.skip(",. ")
	}
	for i := range m.parts {
		for i > 0 && *s != "" && isDateSeparator((*s)[0]) {
			*s = (*s)[1:]
		}
		if m.parts[i] = s.number(9); m.parts[i].digits == 0 {
			m.parts[i].n = s.name(12, func(i int) string { return time.Month(i).String() })
		} else if *s != "" && (*s)[0] >= 'A' {
			s.take("st", "nd", "rd", "th")
		}
		if m.parts[i].n == 0 && m.parts[i].digits == 0 {
			return false
		}
	}
	return true
}

func isDateSeparator(c byte) bool { return c == '-' || c == '/' || c == '.' || c == ' ' || c == ',' }

func (s *scanner) clock(m *moment) bool {
	hour, minute, second := s.sexagesimal(":", ".")
	if second.digits > 0 && s.take(".", ",") {
		n := leadingDigits(string(*s))
		m.fraction, *s = strings.TrimRight(string((*s)[:n]), "0"), (*s)[n:]
	}
	s.skip(" \u00a0\u202f")
	pm := s.take("PM", "p.m.")
	if pm || s.take("AM", "a.m.") {
		if hour.n > 12 {
			return false
		}
		if hour.n %= 12; pm {
			hour.n += 12
		}
	} else if minute.digits == 0 {
		return false
	}
	m.seconds = hour.n*3600 + minute.n*60 + second.n
	return hour.n < 24 && minute.n < 60 && second.n < 60
}

func (s *scanner) zone(m *moment) bool {
	s.skip(" ")
	s.take("Z", "UTC", "GMT")
	sign := 1
	if s.take("-") {
		sign = -1
	} else if !s.take("+") {
		return true
	}
	hour, minute, second := s.sexagesimal(":")
	m.offset = sign * (hour.n*3600 + minute.n*60 + second.n)
	// Go writes the name after the offset.
	s.take(" UTC")
	return hour.digits > 0 && hour.n < 16 && minute.n < 60 && second.n < 60
}

// sexagesimal reads h, h:mm, h:mm:ss, hhmm or hhmmss.
func (s *scanner) sexagesimal(separators ...string) (hour, minute, second part) {
	next := func() part {
		rest := *s
		rest.take(separators...)
		if leadingDigits(string(rest)) < 2 {
			return part{}
		}
		*s = rest
		return s.number(2)
	}
	return s.number(2), next(), next()
}

func (s *scanner) number(mostDigits int) (p part) {
	p.digits = min(leadingDigits(string(*s)), mostDigits)
	for i := range p.digits {
		p.n = p.n*10 + int((*s)[i]-'0')
	}
	*s = (*s)[p.digits:]
	return p
}

// name reads three letters or more of one of the names 1 to count, and returns its number or 0.
func (s *scanner) name(count int, nameOf func(int) string) int {
	n := 0
	for n < len(*s) && ((*s)[n]|0x20)-'a' < 26 {
		n++
	}
	for i := 1; i <= count && n >= 3; i++ {
		if name := nameOf(i); n <= len(name) && s.take(name[:n]) {
			return i
		}
	}
	return 0
}

func (s *scanner) take(words ...string) bool {
	for _, word := range words {
		if len(*s) >= len(word) && strings.EqualFold(string((*s)[:len(word)]), word) {
			*s = (*s)[len(word):]
			return true
		}
	}
	return false
}

func (s *scanner) skip(characters string) { *s = scanner(strings.TrimLeft(string(*s), characters)) }
