package value

import (
	"strings"

	"github.com/zeebo/xxh3"
)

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

// Hash sums up a row, starting from a seed. It is the same in every process.
func Hash(seed uint64, row Row) uint64 {
	for _, v := range row {
		seed = xxh3.HashStringSeed(string(v), seed+1)
	}
	return seed
}
