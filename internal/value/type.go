package value

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"eim/internal/suggest"
)

// Kind is a family of column types that are read and compared alike.
type Kind uint8

// The kinds. KindOther is any type that only the database understands, such as an array.
const (
	KindText Kind = iota
	KindInteger
	KindDecimal
	KindFloat
	KindBoolean
	KindFlag
	KindDate
	KindTimestamp
	KindTimestampTZ
	KindUUID
	KindJSON
	KindBinary
	KindOther
)

var kindNames = []string{
	"text", "integer", "decimal", "float", "boolean", "flag", "date",
	"timestamp", "timestamptz", "uuid", "json", "binary", "other",
}

func (k Kind) String() string { return kindNames[k] }

// Type is a kind with its bounds.
type Type struct {
	Kind Kind
	// Size is the characters of a text, the digits of a decimal, or the bits of an integer
	// or float. For a timestamp it is one more than the digits of its fraction. Zero is the
	// most that the kind allows.
	Size int
	// Scale is the digits of a decimal that follow the point. It counts only with a Size.
	Scale int
}

var typePattern = regexp.MustCompile(`^(\w+)(?:\((\d{1,8})(?:, ?(\d{1,4}))?\))?$`)

// ParseType reads a type as model files spell it: text(100), integer(32), decimal(22,7).
func ParseType(text string) (Type, error) {
	parts := typePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return Type{}, fmt.Errorf("unknown type %q; write a type as in date, text(100) or decimal(10,2)", text)
	}
	if !slices.Contains(kindNames, parts[1]) {
		hint := cmp.Or(suggest.Hint(parts[1], kindNames), "; the types are "+strings.Join(kindNames, ", "))
		return Type{}, fmt.Errorf("unknown type %q%s", text, hint)
	}
	t := Type{Kind: Kind(slices.Index(kindNames, parts[1]))}
	t.Size, _ = strconv.Atoi(parts[2])
	t.Scale, _ = strconv.Atoi(parts[3])
	if parts[2] != "" && t.hasFraction() {
		t.Size++
	}
	return t, nil
}

func (t Type) hasFraction() bool { return t.Kind == KindTimestamp || t.Kind == KindTimestampTZ }

// String is the spelling that ParseType reads.
func (t Type) String() string {
	switch {
	case t.Size == 0:
		return t.Kind.String()
	case t.Kind == KindDecimal:
		return fmt.Sprintf("%s(%d,%d)", t.Kind, t.Size, t.Scale)
	case t.hasFraction():
		return fmt.Sprintf("%s(%d)", t.Kind, t.Size-1)
	default:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Size)
	}
}

// Equal reports whether two spellings are the same value of this type.
func (t Type) Equal(a, b Value) bool {
	if t.Kind == KindJSON {
		return a == b || sameJSON(a, b)
	}
	return a == b || t.Kind != KindText && t.Normal(a) == t.Normal(b)
}
