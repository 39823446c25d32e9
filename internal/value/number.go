package value

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	errNumber = errors.New("is not a number")
	errWhole  = errors.New("is not a whole number")
	errRange  = errors.New("is out of range")
)

// longestExponent keeps a short cell from growing into a huge number.
const longestExponent = 400

// number is an exact decimal, without the zeros that lead whole or trail fraction.
type number struct {
	negative        bool
	whole, fraction string
}

// isPlainNumber is the quick test that most numbers pass: positive, canonical, and well within the type.
func (t Type) isPlainNumber(text Value) bool {
	if t.Kind != KindInteger && t.Kind != KindDecimal {
		return false
	}
	whole := leadingDigits(string(text))
	if whole == 0 || whole > 1 && text[0] == '0' {
		return false
	}
	if t.Kind == KindInteger {
		// Ten bits hold three digits.
		return whole == len(text) && whole*10 <= (min(cmp.Or(t.Size, 64), 64)-1)*3
	}
	fraction := 0
	if whole < len(text) {
		fraction = leadingDigits(string(text[whole+1:]))
		if text[whole] != '.' || fraction == 0 || whole+1+fraction < len(text) || text[len(text)-1] == '0' {
			return false
		}
	}
	return t.Size == 0 || fraction <= t.Scale && whole <= t.Size-t.Scale
}

func (t Type) parseNumber(s string, mark DecimalMark) (Value, error) {
	n, ok := scanNumber(s, mark)
	switch {
	case t.Kind == KindInteger && (!ok || n.fraction != ""):
		return Null, errWhole
	case t.Kind == KindFloat && (s == "NaN" || s == "Infinity" || s == "-Infinity"):
		return Value(s), nil
	case !ok:
		return Null, errNumber
	}
	v := n.spell(s)
	switch {
	case t.Kind == KindFloat:
		return t.float(n, v)
	case t.Kind == KindInteger:
		bits := min(cmp.Or(t.Size, 64), 64)
		if _, err := strconv.ParseInt(string(v), 10, bits); err != nil {
			most := int64(math.MaxInt64) >> (64 - bits)
			return Null, fmt.Errorf("is not between %d and %d", -most-1, most)
		}
	case t.Size > 0 && len(n.fraction) > t.Scale:
		return Null, fmt.Errorf("has more than %d decimal places", t.Scale)
	case t.Size > 0 && len(n.whole) > max(t.Size-t.Scale, 0):
		return Null, fmt.Errorf("has more than %d digits before the decimal mark", max(t.Size-t.Scale, 0))
	}
	return v, nil
}

// float takes a number whose digits all survive: 0.1 does, although no float is exactly that.
func (t Type) float(n number, exact Value) (Value, error) {
	bits, safeDigits := 64, 15
	if t.Size == 32 {
		bits, safeDigits = 32, 6
	}
	x, err := strconv.ParseFloat(string(exact), bits)
	if err != nil || x == 0 && exact != "0" {
		return Null, errRange
	}
	style := byte('f')
	if size := math.Abs(x); size >= 1e15 || size < 1e-5 && x != 0 {
		style = 'e'
	}
	var buf [32]byte
	shortest := reuse(string(exact), strconv.AppendFloat(buf[:0], x, style, -1, bits))
	if len(n.whole)+len(n.fraction) <= safeDigits || shortest == exact {
		return shortest, nil
	}
	digits := len(strings.Trim(n.whole+n.fraction, "0"))
	for _, text := range []string{string(shortest), strconv.FormatFloat(x, 'e', digits-1, 64)} {
		if kept, _ := scanNumber(text, Point); kept == n {
			return shortest, nil
		}
	}
	return Null, fmt.Errorf("has more digits than its column keeps, and would become %s", shortest)
}

// scanNumber reads a number. Without a mark it takes a point, and no thousands separator.
func scanNumber(s string, mark DecimalMark) (n number, ok bool) {
	s, n.negative = cutSign(s)
	point := "."
	if mark == Comma {
		point = ","
	}
	// Most numbers are digits alone, or on both sides of the mark.
	switch at := leadingDigits(s); {
	case at > 0 && at == len(s):
		return n.trimmed(s, ""), true
	case at > 0 && s[at] == point[0] && at+1+leadingDigits(s[at+1:]) == len(s):
		return n.trimmed(s[:at], s[at+1:]), true
	}
	exponent := 0
	if at := max(strings.IndexByte(s, 'e'), strings.IndexByte(s, 'E')); at >= 0 {
		var err error
		if exponent, err = strconv.Atoi(s[at+1:]); err != nil || exponent > longestExponent || exponent < -longestExponent {
			return n, false
		}
		s = s[:at]
	}
	n.whole, n.fraction, _ = strings.Cut(s, point)
	if n.whole == "" && n.fraction == "" || leadingDigits(n.fraction) < len(n.fraction) {
		return n, false
	}
	if leadingDigits(n.whole) < len(n.whole) {
		if n.whole, ok = ungroup(n.whole); !ok || mark == "" {
			return n, false
		}
	}
	if exponent != 0 {
		n.shift(exponent)
	}
	return n.trimmed(n.whole, n.fraction), true
}

func (n number) trimmed(whole, fraction string) number {
	return number{n.negative, strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")}
}

// cutSign also reads the negatives of ledgers: (12) and 12-.
func cutSign(s string) (rest string, negative bool) {
	switch {
	case s == "":
		return s, false
	case s[0] == '+' || s[0] == '-':
		return s[1:], s[0] == '-'
	case s[0] == '(' && s[len(s)-1] == ')':
		return s[1 : len(s)-1], true
	case s[len(s)-1] == '-':
		return s[:len(s)-1], true
	default:
		return strings.CutPrefix(s, "−")
	}
}

// ungroup removes the separator from 1,234,567, and from India's 12,34,567.
func ungroup(s string) (string, bool) {
	first := leadingDigits(s)
	r, width := utf8.DecodeRuneInString(s[first:])
	if first == 0 || first > 3 || s[0] == '0' || !strings.ContainsRune(",. '’\u00a0\u202f\u2009", r) {
		return "", false
	}
	separator, rest := s[first:first+width], s[first+width:]
	size := 3
	if r == ',' && first < 3 && leadingDigits(rest) == 2 {
		size = 2
	}
	for more := true; more; {
		var group string
		if group, rest, more = strings.Cut(rest, separator); !more {
			size = 3
		}
		if len(group) != size || leadingDigits(group) != size {
			return "", false
		}
	}
	return strings.ReplaceAll(s, separator, ""), true
}

func (n *number) shift(exponent int) {
	padding := strings.Repeat("0", max(exponent, -exponent))
	digits := padding + n.whole + n.fraction + padding
	point := len(padding) + len(n.whole) + exponent
	n.whole, n.fraction = digits[:point], digits[point:]
}

func (n number) spell(text string) Value {
	buf := make([]byte, 0, 48)
	if n.negative && (n.whole != "" || n.fraction != "") {
		buf = append(buf, '-')
	}
	buf = append(buf, cmp.Or(n.whole, "0")...)
	if n.fraction != "" {
		buf = append(append(buf, '.'), n.fraction...)
	}
	return reuse(text, buf)
}

func leadingDigits(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}
