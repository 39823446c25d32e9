package sqlite

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	lib "modernc.org/sqlite/lib"

	"eim/internal/store"
	"eim/internal/value"
)

const (
	hexPrefix = `\x`
	infinity  = "9e999"
)

// codec carries one column's values between their spellings and SQLite's storage classes.
type codec struct {
	name     string
	kind     value.Kind
	affinity affinity
	// verbatim is set where every value is text.
	verbatim bool
	// adopted is set for an application's column, which may hold a value of any class.
	adopted bool
}

// datum is a value as SQLite stores it.
type datum struct {
	class   int32
	integer int64
	real    float64
	bytes   string
}

// ownCodec is the codec for a column that eim declares.
func ownCodec(t value.Type) codec {
	affinity := affinityOf(declare(t))
	return codec{kind: t.Kind, affinity: affinity, verbatim: affinity == textAffinity}
}

// encode refuses a value that the column's affinity would change.
func (c *codec) encode(v value.Value) (datum, error) {
	if spelling, misfit := strings.CutPrefix(string(v), string(value.Misfit)); misfit && c.adopted {
		if d, _ := c.classify(spelling); d.class != lib.SQLITE_TEXT {
			return datum{class: lib.SQLITE_TEXT, bytes: spelling}, nil
		}
		untyped := codec{kind: value.KindOther}
		if d, _ := untyped.classify(spelling); d.class != lib.SQLITE_TEXT {
			return d, nil
		}
		return datum{class: lib.SQLITE_TEXT, bytes: string(v)}, nil
	}
	d, exact := c.classify(v.String())
	if !exact {
		return d, &store.Refusal{Message: fmt.Sprintf("SQLite cannot keep %s exactly in the numeric column %s", v, c.name)}
	}
	return d, nil
}

// classify returns what a spelling stands for in this column.
func (c *codec) classify(s string) (d datum, exact bool) {
	text := datum{class: lib.SQLITE_TEXT, bytes: s}
	if digits, ok := strings.CutPrefix(s, hexPrefix); ok && c.kind != value.KindText {
		if bytes, err := hex.DecodeString(digits); err == nil && digits == strings.ToLower(digits) {
			return datum{class: lib.SQLITE_BLOB, bytes: unsafe.String(unsafe.SliceData(bytes), len(bytes))}, true
		}
	}
	switch {
	case c.affinity == textAffinity, c.affinity == noAffinity && c.kind == value.KindText:
		return text, true
	case c.kind == value.KindBoolean && s == "true":
		return datum{class: lib.SQLITE_INTEGER, integer: 1}, true
	case c.kind == value.KindBoolean && s == "false":
		return datum{class: lib.SQLITE_INTEGER}, true
	}
	number, ok := c.parseNumber(s)
	switch {
	case !ok:
		return text, true
	case c.keeps(number, s):
		return number, true
	default:
		return text, c.affinity == noAffinity
	}
}

func (c *codec) parseNumber(s string) (datum, bool) {
	if c.kind == value.KindFloat && (s == "Infinity" || s == "-Infinity") {
		f, _ := strconv.ParseFloat(s, 64)
		return datum{class: lib.SQLITE_FLOAT, real: f}, true
	}
	s = strings.TrimSpace(s)
	if s == "" || strings.Trim(s, "0123456789+-.eE") != "" {
		return datum{}, false
	}
	if !strings.ContainsAny(s, ".eE") {
		if n, err := strconv.ParseInt(s, 10, 64); err == nil && c.affinity != realAffinity {
			return datum{class: lib.SQLITE_INTEGER, integer: n}, true
		}
	}
	f, err := strconv.ParseFloat(s, 64)
	return datum{class: lib.SQLITE_FLOAT, real: f}, err == nil || math.IsInf(f, 0)
}

// keeps reports whether storing the number loses nothing of its spelling s that counts in
// this column: its value among numbers, and every character elsewhere.
func (c *codec) keeps(number datum, s string) bool {
	numeric := c.kind == value.KindInteger || c.kind == value.KindDecimal
	if c.kind == value.KindFloat || numeric && number.class == lib.SQLITE_INTEGER {
		return true
	}
	var buf [32]byte
	back := strconv.AppendInt(buf[:0], number.integer, 10)
	if number.class == lib.SQLITE_FLOAT {
		back = c.appendReal(buf[:0], number.real)
	}
	return string(back) == s || numeric && sameNumber(string(back), s)
}

func sameNumber(a, b string) bool {
	x, okX := new(big.Rat).SetString(a)
	y, okY := new(big.Rat).SetString(b)
	return okX && okY && x.Cmp(y) == 0
}

func (c *codec) appendInteger(text []byte, n int64) []byte {
	if c.kind == value.KindBoolean && (n == 0 || n == 1) {
		return strconv.AppendBool(text, n == 1)
	}
	return strconv.AppendInt(text, n, 10)
}

func (c *codec) appendReal(text []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 0):
		if f < 0 {
			text = append(text, '-')
		}
		if c.kind == value.KindFloat {
			return append(text, "Infinity"...)
		}
		// Elsewhere that word is text.
		return append(text, infinity...)
	case c.kind != value.KindDecimal && f != 0 && (size < 1e-4 || size >= 1e15):
		return strconv.AppendFloat(text, f, 'e', -1, 64)
	case c.adopted && c.affinity == noAffinity && f == math.Trunc(f):
		// Only here does 5.0 stay apart from 5.
		return strconv.AppendFloat(text, f, 'f', 1, 64)
	default:
		return strconv.AppendFloat(text, f, 'f', -1, 64)
	}
}

// markMisfit marks the spelling at text[start:] if it would be stored again in another
// class than its own, as the text '5' in a column without a type would.
func (c *codec) markMisfit(text []byte, start int, class int32) []byte {
	isText := class == lib.SQLITE_TEXT
	if class == lib.SQLITE_NULL || isText && c.kind == value.KindText || class == lib.SQLITE_INTEGER && c.kind == value.KindInteger {
		return text
	}
	if d, _ := c.classify(string(text[start:])); (d.class == lib.SQLITE_TEXT) == isText {
		return text
	}
	return slices.Insert(text, start, value.Misfit[0])
}
