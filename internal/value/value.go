// Package value holds the one representation of data that files, the engine and both
// databases share: text in a canonical spelling, with a type that says how to read it.
package value

import "strings"

// Value is one cell. Its spellings are those that PostgreSQL reads, so a value needs no
// conversion on its way to either database:
//
//	Integer      -12
//	Decimal      1100.04 (no exponent, no trailing zeros)
//	Float        the shortest text that reads back as the same number
//	Boolean      true, false
//	Flag         Y, N
//	Date         2024-03-31
//	Timestamp    2024-03-31 17:05:00, with a fraction when there is one
//	TimestampTZ  2024-03-31 17:05:00+00, always in UTC
//	UUID         lower case, with hyphens
//	Binary       \x0aff
//
// A value read from a database keeps the spelling in which it is stored (10.50), so that
// undo can put it back exactly. Type.Normal gives its canonical spelling.
type Value string

// Empty, Unset and Misfit are not valid UTF-8, so no text from a file can be mistaken for them.
const (
	// Null is SQL's NULL, and an empty cell.
	Null Value = ""
	// Empty is text of length zero, where that differs from NULL.
	Empty Value = "\xff"
	// Unset is a column that was not mentioned: in a batch, one that the file lacks; in an
	// insert, one that the database fills.
	Unset Value = "\xfe"
	// Misfit starts a value that SQLite holds in another class than its spelling suggests,
	// such as the text '5' in a column without a type, so that undo can put it back exactly.
	Misfit Value = "\xfd"
)

// Text returns s as a value that is not NULL.
func Text(s string) Value {
	if s == "" {
		return Empty
	}
	return Value(s)
}

// Given reports whether v is neither Null nor Unset.
func (v Value) Given() bool { return v != Null && v != Unset }

// String returns v as people see it: Null, Empty and Unset are all blank.
func (v Value) String() string {
	if v == Empty || v == Unset {
		return ""
	}
	return strings.TrimPrefix(string(v), string(Misfit))
}

// Row is a list of values, in the order of some list of columns.
type Row []Value

// Rows returns count rows of one width that share a single allocation.
func Rows(count, width int) []Row {
	cells := make(Row, count*width)
	rows := make([]Row, count)
	for i := range rows {
		rows[i] = cells[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}
