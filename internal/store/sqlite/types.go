package sqlite

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"eim/internal/value"
)

// affinity is the class into which a column converts what it can.
type affinity uint8

const (
	noAffinity affinity = iota
	textAffinity
	numericAffinity
	realAffinity
)

// affinityOf follows SQLite's rules, which look for parts of words in a declared type.
// INTEGER affinity stores values as NUMERIC does.
func affinityOf(declared string) affinity {
	switch declared = strings.ToUpper(declared); {
	case mentions(declared, "INT"):
		return numericAffinity
	case mentions(declared, "CHAR", "CLOB", "TEXT"):
		return textAffinity
	case mentions(declared, "BLOB"), declared == "":
		return noAffinity
	case mentions(declared, "REAL", "FLOA", "DOUB"): //nolint:misspell // These are the parts that SQLite looks for.
		return realAffinity
	default:
		return numericAffinity
	}
}

func mentions(declared string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(declared, part) })
}

// ownTypes are the types that eim declares. A second word sets the affinity. A decimal has
// none, so it can be a number where that is exact, and text where a number would lose digits.
var ownTypes = map[value.Kind]string{
	value.KindText: "TEXT", value.KindInteger: "INTEGER", value.KindDecimal: "DECIMAL BLOB",
	value.KindFloat: "REAL", value.KindBoolean: "BOOLEAN", value.KindFlag: "CHAR(1)",
	value.KindDate: "DATE TEXT", value.KindTimestamp: "TIMESTAMP TEXT", value.KindTimestampTZ: "TIMESTAMPTZ TEXT",
	value.KindUUID: "UUID TEXT", value.KindJSON: "JSON TEXT", value.KindBinary: "BLOB", value.KindOther: "TEXT",
}

func declare(t value.Type) string {
	switch {
	case t.Kind == value.KindText && t.Size > 0:
		return fmt.Sprintf("VARCHAR(%d)", t.Size)
	case t.Kind == value.KindDecimal && t.Size > 0:
		return fmt.Sprintf("%s(%d,%d)", ownTypes[t.Kind], t.Size, t.Scale)
	default:
		return ownTypes[t.Kind]
	}
}

// kindsByWord gives the kinds that the first word of a type tells better than its affinity.
var kindsByWord = map[string]value.Kind{
	"DECIMAL": value.KindDecimal, "NUMERIC": value.KindDecimal, "NUMBER": value.KindDecimal, "MONEY": value.KindDecimal,
	"BOOLEAN": value.KindBoolean, "BOOL": value.KindBoolean, "BIT": value.KindBoolean,
	"DATE": value.KindDate, "DATETIME": value.KindTimestamp, "TIMESTAMP": value.KindTimestamp, "TIMESTAMPTZ": value.KindTimestampTZ,
	"UUID": value.KindUUID, "JSON": value.KindJSON, "STRING": value.KindText,
	"BINARY": value.KindBinary, "VARBINARY": value.KindBinary, "BYTEA": value.KindBinary,
}

var typePattern = regexp.MustCompile(`^([A-Z]*)[^(]*(?:\(\s*(\d+)\s*(?:,\s*(\d+))?)?`)

// typeOf reads a declared type. SQLite enforces no bounds, but those given are the intent.
func typeOf(declared string) value.Type {
	declared = strings.ToUpper(declared)
	parts := typePattern.FindStringSubmatch(declared)
	kind, known := kindsByWord[parts[1]]
	switch affinity := affinityOf(declared); {
	case mentions(declared, "WITH TIME ZONE") && kind == value.KindTimestamp:
		kind = value.KindTimestampTZ
	case known:
	case mentions(declared, "INT"):
		kind = value.KindInteger
	case affinity == textAffinity:
		kind = value.KindText
	case affinity == realAffinity:
		kind = value.KindFloat
	case mentions(declared, "BLOB"):
		kind = value.KindBinary
	default:
		kind = value.KindOther
	}
	t := value.Type{Kind: kind}
	if kind == value.KindText || kind == value.KindDecimal {
		t.Size, _ = strconv.Atoi(parts[2])
		t.Scale, _ = strconv.Atoi(parts[3])
	}
	return t
}
