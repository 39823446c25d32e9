package postgres

import (
	"strings"

	"eim/internal/value"
)

// shape says how the values of a type hold others.
type shape string

// The shapes that have parts, by their letters in pg_type. An array has no letter there.
const (
	arrayShape      shape = "a"
	compositeShape  shape = "c"
	rangeShape      shape = "r"
	multirangeShape shape = "m"
)

// split returns the texts of the fields, elements or bounds in a literal that the server has
// accepted. Those that are NULL or absent are Null.
func (s shape) split(literal string) []value.Value {
	literal, separators := strings.TrimSpace(literal), ","
	switch s {
	case arrayShape:
		literal, separators = literal[strings.IndexByte(literal, '{'):], "{},"
	case multirangeShape:
		separators = "{}[](),"
	case compositeShape, rangeShape:
		if strings.EqualFold(literal, "empty") {
			return nil
		}
		literal = literal[1 : len(literal)-1]
	}
	var parts []value.Value
	start, quoted := 0, false
	for i := 0; i < len(literal); i++ {
		switch c := literal[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(separators, c) >= 0:
			parts, start = append(parts, s.unquote(literal[start:i])), i+1
		}
	}
	return append(parts, s.unquote(literal[start:]))
}

func (s shape) unquote(part string) value.Value {
	if s != compositeShape {
		part = strings.TrimSpace(part)
	}
	if s == arrayShape && strings.EqualFold(part, "NULL") || s == multirangeShape && strings.EqualFold(part, "empty") {
		return value.Null
	}
	var text []byte
	quoted := false
	for i := 0; i < len(part); i++ {
		switch c := part[i]; {
		case c == '\\' && i+1 < len(part), quoted && strings.HasPrefix(part[i:], `""`):
			i++
			text = append(text, part[i])
		case c == '"':
			quoted = !quoted
		default:
			text = append(text, c)
		}
	}
	return value.Value(text)
}
