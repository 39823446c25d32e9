package value

import "strings"

// Own copies a row and its values, so that keeping it does not keep the block that it was read in.
func Own(row Row) Row {
	owned := make(Row, len(row))
	for i, v := range row {
		owned[i] = Value(strings.Clone(string(v)))
	}
	return owned
}
