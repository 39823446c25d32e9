package value

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Format settles the spellings that differ between countries. The zero Format reads what
// databases and programs write: ISO dates, and numbers with a decimal point.
type Format struct {
	DateOrder DateOrder
	Decimal   DecimalMark
}

// DateOrder is the order of day, month and year in a date such as 03/04/24.
type DateOrder string

// The date orders.
const (
	DMY DateOrder = "dmy"
	MDY DateOrder = "mdy"
	YMD DateOrder = "ymd"
)

// DecimalMark is the sign that starts a fraction. The other one may then group thousands.
type DecimalMark string

// The decimal marks.
const (
	Point DecimalMark = "point"
	Comma DecimalMark = "comma"
)

var (
	errEncoding = errors.New("is not valid UTF-8")
	errNUL      = errors.New("holds a NUL character")
	errTruth    = errors.New("is not Y or N, yes or no, true or false, 1 or 0")
	errUUID     = errors.New("is not a UUID")
	errJSON     = errors.New("is not valid JSON")
	errBinary   = errors.New(`is not binary data in hexadecimal, such as \x0aff`)
)

// Parse checks text against the type and returns its canonical spelling. It never cuts or
// rounds. Null and Unset pass through. The error completes a sentence that starts with the
// value: `"12x" is not a whole number`.
func (t Type) Parse(text Value, f Format) (Value, error) {
	if t.Kind == KindText && t.PlainlyFits(text) || !text.Given() || f.Decimal != Comma && t.isPlainNumber(text) {
		return text, nil
	}
	if t.Kind == KindText || t.Kind == KindOther {
		return t.parseText(text)
	}
	s := strings.TrimSpace(text.String())
	switch {
	case text == Empty && t.Kind == KindBinary:
		return `\x`, nil
	case s == "":
		return Null, nil
	case t.Kind.IsNumber():
		return t.parseNumber(s, f.Decimal)
	case t.Kind.IsTime():
		return t.parseTime(s, f.DateOrder)
	case t.Kind == KindBoolean:
		return parseTruth(s, "true", "false")
	case t.Kind == KindFlag:
		return parseTruth(s, "Y", "N")
	case t.Kind == KindUUID:
		return parseUUID(s)
	case t.Kind == KindBinary:
		return parseBinary(s)
	case !utf8.ValidString(s) || !json.Valid([]byte(text)):
		return Null, errJSON
	default:
		return text, nil
	}
}

// Normal returns the canonical spelling of a stored value, or the value itself if it does
// not fit the type.
func (t Type) Normal(stored Value) Value {
	if len(stored) > 1 && stored[0] == Misfit[0] {
		stored = stored[1:]
	}
	if t.Kind == KindText || t.isPlainNumber(stored) || t.Kind == KindTimestamp && looksCanonical(stored) {
		return stored
	}
	if v, err := t.Parse(stored, Format{}); err == nil && v != Null {
		return v
	}
	return stored
}

// IsNumber reports whether the kind is spelled with a DecimalMark.
func (k Kind) IsNumber() bool { return k == KindInteger || k == KindDecimal || k == KindFloat }

// IsTime reports whether the kind is spelled in a DateOrder.
func (k Kind) IsTime() bool { return k == KindDate || k == KindTimestamp || k == KindTimestampTZ }

// PlainlyFits is the quick test that most text passes: short, and all ASCII but NUL.
func (t Type) PlainlyFits(text Value) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var bits uint64
	rest := []byte(text)
	// Taking one from a NUL sets its high bit.
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		bits |= word | (word - ones)
	}
	for _, c := range rest {
		bits |= uint64(c | (c - 1))
	}
	return bits&highs == 0 && (len(text) <= t.Size || t.Size == 0)
}

func (t Type) parseText(text Value) (Value, error) {
	s := text.String()
	if !utf8.ValidString(s) {
		return Null, errEncoding
	}
	if strings.IndexByte(s, 0) >= 0 {
		return Null, errNUL
	}
	if t.Kind == KindText && t.Size > 0 && len(s) > t.Size {
		if length := utf8.RuneCountInString(s); length > t.Size {
			return Null, fmt.Errorf("has %d characters, and at most %d fit", length, t.Size)
		}
	}
	return text, nil
}

func parseTruth(s string, yes, no Value) (Value, error) {
	switch {
	case isAny(s, "y", "yes", "true", "t", "1"):
		return yes, nil
	case isAny(s, "n", "no", "false", "f", "0"):
		return no, nil
	default:
		return Null, errTruth
	}
}

func isAny(s string, words ...string) bool {
	for _, word := range words {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return true
		}
	}
	return false
}

func parseUUID(s string) (Value, error) {
	// Validate is stricter than Parse, which takes any two characters for braces.
	if uuid.Validate(s) != nil {
		return Null, errUUID
	}
	return Value(uuid.MustParse(s).String()), nil
}

func parseBinary(s string) (Value, error) {
	if len(s) < 2 || !isAny(s[:2], `\x`, "0x") {
		return Null, errBinary
	}
	if _, err := hex.DecodeString(s[2:]); err != nil {
		return Null, errBinary
	}
	return Value(`\x` + strings.ToLower(s[2:])), nil
}

// sameJSON ignores spacing and the order of keys, which PostgreSQL's jsonb does not keep.
func sameJSON(a, b Value) bool {
	var documents [2]any
	for i, text := range []Value{a, b} {
		decoder := json.NewDecoder(strings.NewReader(string(text)))
		decoder.UseNumber()
		if !json.Valid([]byte(text)) || decoder.Decode(&documents[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(documents[0], documents[1])
}

// reuse returns canonical as a Value. It allocates nothing when text already starts with it.
func reuse(text string, canonical []byte) Value {
	if len(canonical) <= len(text) && text[:len(canonical)] == string(canonical) {
		return Value(text[:len(canonical)])
	}
	return Value(canonical)
}
