package value

import "strings"

// Join spells a row of key parts as one text, for people and for the T_ columns.
func Join(parts Row) Value {
	if len(parts) == 1 {
		return parts[0]
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.String()
	}
	return Value(strings.Join(texts, ", "))
}

// Key spells a row as a map key. Rows of one width have equal keys only if they are equal.
func Key(row Row) string {
	if len(row) == 1 {
		return string(row[0])
	}
	var buf [128]byte
	return string(AppendRow(buf[:0], row))
}
