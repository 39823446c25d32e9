package value

import "strconv"

// Int spells a whole number.
func Int[N ~int | ~int32 | ~int64](n N) Value { return Value(strconv.FormatInt(int64(n), 10)) }

// Int reads an integer column. NULL is 0.
func (v Value) Int() int64 {
	n, _ := strconv.ParseInt(string(v), 10, 64)
	return n
}
