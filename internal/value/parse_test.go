package value

import (
	"strings"
	"testing"
	"time"
)

func mustType(t testing.TB, name string) Type {
	t.Helper()
	typ, err := ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

var formats = map[string]Format{
	"": {}, "point": {Decimal: Point}, "comma": {Decimal: Comma},
	"dmy": {DateOrder: DMY}, "mdy": {DateOrder: MDY}, "ymd": {DateOrder: YMD},
}

// Each line is: type | format | text | the value, or ! and part of the error.
const spellings = `
text(3)      |       | äöü                     | äöü
text(3)      |       | abcd                    | !has 4 characters, and at most 3 fit
integer      |       | +007                    | 7
integer      |       | -0                      | 0
integer      |       | 12.0                    | 12
integer      |       | 1.5e3                   | 1500
integer      |       | 12.5                    | !not a whole number
integer      |       | 12x                     | !not a whole number
integer      |       | 1,234                   | !not a whole number
integer      |       | 9223372036854775807     | 9223372036854775807
integer      |       | 9223372036854775808     | !not between
integer(16)  |       | 32768                   | !not between -32768 and 32767
integer      | point | 1,234,567               | 1234567
integer      | point | 12,34,567               | 1234567
integer      | point | 1,23                    | !not a whole number
integer      | point | 1,2345                  | !not a whole number
integer      | point | 0,123                   | !not a whole number
integer      | point | 1,234 567               | !not a whole number
integer      | comma | 1.234                   | 1234
decimal      |       | 10.50                   | 10.5
decimal      |       | .5                      | 0.5
decimal      |       | 12E-4                   | 0.0012
decimal      |       | 1e999999999             | !not a number
decimal      |       | .                       | !not a number
decimal      |       | --1                     | !not a number
decimal      |       | NaN                     | !not a number
decimal      |       | 123456789012345678901.5 | 123456789012345678901.5
decimal      | point | (1,234.50)              | -1234.5
decimal      | point | 1'234.50-               | -1234.5
decimal      | comma | −1 234,50               | -1234.5
decimal      | comma | 1.234.567,8             | 1234567.8
decimal      | comma | 12.5                    | !not a number
decimal(5,2) |       | 999.990                 | 999.99
decimal(5,2) |       | 1.005                   | !more than 2 decimal places
decimal(5,2) |       | 1000                    | !more than 3 digits
float        |       | 1E+300                  | 1e+300
float        |       | 0.10                    | 0.1
float        |       | 1e400                   | !out of range
float(32)    |       | 0.100000001490116       | 0.1
float(32)    |       | 16777217                | !would become 16777216
float(32)    |       | 16777216                | 16777216
float(32)    |       | 3.14159265              | !would become 3.1415927
float(32)    |       | -3.4028235e38           | -3.4028235e+38
float        |       | 0.10000000000000001     | 0.1
float        |       | 9007199254740993        | !more digits
float(32)    |       | 1e-60                   | !out of range
flag         |       | yes                     | Y
flag         |       | 0                       | N
flag         |       | maybe                   | !not Y or N
boolean      |       | TRUE                    | true
boolean      |       | n                       | false
date         |       | 2024/3/1                | 2024-03-01
date         |       | 20240331                | 2024-03-31
date         |       | 01-MAR-24               | 2024-03-01
date         |       | 01MAR1999               | 1999-03-01
date         |       | 1-mar-50                | 1950-03-01
date         |       | Sunday, March 3rd, 2024 | 2024-03-03
date         |       | 3. Sept. 2024           | 2024-09-03
date         |       | 1 August 2024           | 2024-08-01
date         |       | 2024-03-31 00:00:00.000 | 2024-03-31
date         |       | 2024-03-31T00:00+09:00  | 2024-03-31
date         |       | 2024-03-31 10:00        | !time of day
date         |       | 2023-02-29              | !not a date
date         |       | 0000-01-01              | !not a date
date         |       | March 2024              | !not a date
date         |       | 03/04/2024              | !not a date
date         | dmy   | 03/04/2024              | 2024-04-03
date         | dmy   | 2024-03-04              | 2024-03-04
date         | dmy   | 12/31/2024              | !not a date
date         | mdy   | 3/4/24 12:00:00 AM      | 2024-03-04
date         | mdy   | 04-Mar-24               | 2024-03-04
date         | ymd   | 24.03.04                | 2024-03-04
timestamp    |       | 2024-03-31              | 2024-03-31 00:00:00
timestamp    |       | 2024-03-31T17:05:00.50Z | 2024-03-31 17:05:00.5
timestamp    |       | 20240331170501          | 2024-03-31 17:05:01
timestamp    |       | 31-MAR-24 05.05.00 PM   | 2024-03-31 17:05:00
timestamp    | mdy   | 3/31/2024 12:05 pm      | 2024-03-31 12:05:00
timestamp    |       | 2024-03-31 25:00        | !not a date and time
timestamp    |       | 2024-03-31 13:00 PM     | !not a date and time
timestamp    |       | 2024-03-31 17           | !not a date and time
timestamp    |       | 2024-03-31 17:05 CET    | !not a date and time
timestamp(0) |       | 2024-03-31 17:05:00.5   | !decimal places
timestamptz  |       | 2024-04-01 01:00+05:30  | 2024-03-31 19:30:00+00
timestamptz  |       | 2024-03-31 23:00 -0200  | 2024-04-01 01:00:00+00
uuid         |       | {A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11} | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
uuid         |       | a0eebc99                | !not a UUID
binary       |       | 0x0AFF                  | \x0aff
binary       |       | \x0af                   | !not binary
json         |       | {"b": 1, "a": 2}        | {"b": 1, "a": 2}
json         |       | {b}                     | !not valid JSON`

func TestParse(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(spellings)) {
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		got, err := mustType(t, cells[0]).Parse(Value(cells[2]), formats[cells[1]])
		if cause, bad := strings.CutPrefix(cells[3], "!"); bad && (err == nil || !strings.Contains(err.Error(), cause)) ||
			!bad && (err != nil || got != Value(cells[3])) {
			t.Errorf("%v: got %q, %v", cells, got, err)
		}
	}
}

func TestTextRefusesWhatNoDatabaseHolds(t *testing.T) {
	for _, text := range []Value{"a\x00b", "caf\xe9"} {
		if _, err := (Type{}).Parse(text, Format{}); err == nil {
			t.Errorf("%q passed", text)
		}
	}
	for _, v := range []Value{Null, Empty, Unset} {
		if got, err := (Type{Size: 1}).Parse(v, Format{}); got != v || err != nil {
			t.Errorf("%q became %q, %v", v, got, err)
		}
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		typ  string
		a, b Value
		want bool
	}{
		{"decimal", "10.50", "10.5", true},
		{"decimal", "1,000", "1000", false},
		{"decimal", " ", Null, false},
		{"text", "a ", "a", false},
		{"timestamp", "2024-03-31T17:05:00.000", "2024-03-31 17:05:00", true},
		{"json", `{"b":1,"a":[2]}`, `{"a": [2], "b": 1}`, true},
		{"json", `9007199254740993`, `9007199254740992`, false},
		{"json", `null`, Null, false},
	} {
		if got := mustType(t, c.typ).Equal(c.a, c.b); got != c.want {
			t.Errorf("%s: Equal(%q, %q) = %v", c.typ, c.a, c.b, got)
		}
	}
}

func TestSniffer(t *testing.T) {
	for _, c := range []struct{ typ, cells, want string }{
		{"date", "03/04/2024;25/12/2024", "dmy"},
		{"date", "03/04/2024;13/13/2024;12/25/2024", "mdy"},
		{"date", "2024-03-04;05/05/2024;01-MAR-24", "dmy"},
		{"date", "3/4/24;3/31/24", "mdy"},
		{"date", "2024-01-01;03/04/2024", `has "03/04/2024" on line 2, which could be 2024-04-03 (dmy) or 2024-03-04 (mdy); say which with --date-order dmy|mdy`},
		{"date", "31/03/24", `has "31/03/24" on line 1, which could be 2024-03-31 (dmy) or 2031-03-24 (ymd); say which with --date-order dmy|ymd`},
		{"date", "25/12/2024;12/25/2024", `is spelled in two ways, "25/12/2024" on line 1 and "12/25/2024" on line 2; correct one of them, or say which is right with --date-order dmy|mdy|ymd`},
		{"decimal", "1,234;12.5", "point"},
		{"decimal", "1.234;0,125;1,2,3", "comma"},
		{"decimal", "1 234;7", "point"},
		{"decimal", "7;1,234", `has "1,234" on line 2, which could be 1234 (point) or 1.234 (comma); say which with --decimal point|comma`},
		{"decimal", "1.5;1,5", `is spelled in two ways, "1.5" on line 1 and "1,5" on line 2; correct one of them, or say which is right with --decimal point|comma`},
		{"integer", "12.5;1.234.567", "comma"},
	} {
		s := NewSniffer(mustType(t, c.typ), Format{})
		for i, cell := range strings.Split(c.cells, ";") {
			s.Observe(Value(cell), i+1)
		}
		format, err := s.Settle()
		got := format.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.cells, got, c.want)
		}
	}
}

// FuzzParse checks that whatever is accepted has a canonical spelling that reads as itself,
// and that a cell which the sniffer lets through has the same value in every format that reads it.
func FuzzParse(f *testing.F) {
	for line := range strings.Lines(strings.TrimSpace(spellings)) {
		f.Add(strings.TrimSpace(strings.Split(line, "|")[2]))
	}
	f.Add(string(Misfit) + ",0")
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []Kind{KindInteger, KindDecimal, KindFloat, KindDate, KindTimestamp, KindTimestampTZ} {
			typ := Type{Kind: kind}
			s := NewSniffer(typ, Format{})
			s.Observe(Value(text), 1)
			settled, doubt := s.Settle()
			want, unread := typ.Parse(Value(text), settled)
			for _, format := range formats {
				v, err := typ.Parse(Value(text), format)
				if err != nil || !v.Given() {
					continue
				}
				if again, err := typ.Parse(v, Format{}); again != v {
					t.Fatalf("%s %q is %q, which reads as %q, %v", kind, text, v, again, err)
				}
				if _, err := time.Parse(time.DateOnly, string(v)); kind == KindDate && err != nil && !strings.HasSuffix(string(v), "infinity") {
					t.Fatalf("%q is %q: %v", text, v, err)
				}
				// Only --date-order ymd makes a year of the 24 in 24-MAR-01.
				if m, _ := scanMoment(strings.TrimSpace(Value(text).String())); format.DateOrder == YMD && !m.needsOrder() {
					continue
				}
				if doubt == nil && (unread != nil || v != want) {
					t.Fatalf("%s %q settled as %q, %v, but is %q in %s", kind, text, want, unread, v, format)
				}
			}
		}
	})
}
