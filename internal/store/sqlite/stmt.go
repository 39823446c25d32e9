package sqlite

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"eim/internal/store"
	"eim/internal/value"
)

// inPlace has SQLite use bound memory where it is.
const inPlace uintptr = 0

// stmt is a prepared statement.
type stmt struct {
	conn   *conn
	handle uintptr
	// borrowed lets the rows of the next run share one buffer.
	borrowed bool
	// large holds the bound values that the arena had no room for.
	large []uintptr
}

// bind gives the parameter at, counted from 1, a value of a column.
func (s *stmt) bind(at int32, column *codec, v value.Value) error {
	tls := s.conn.tls
	if !v.Given() {
		lib.Xsqlite3_bind_null(tls, s.handle, at)
		return nil
	}
	if column.verbatim {
		return s.bindBytes(at, lib.SQLITE_TEXT, v.String())
	}
	switch d, err := column.encode(v); {
	case err != nil:
		return err
	case d.class == lib.SQLITE_INTEGER:
		lib.Xsqlite3_bind_int64(tls, s.handle, at, d.integer)
	case d.class == lib.SQLITE_FLOAT:
		lib.Xsqlite3_bind_double(tls, s.handle, at, d.real)
	default:
		return s.bindBytes(at, d.class, d.bytes)
	}
	return nil
}

func (s *stmt) bindBytes(at, class int32, data string) error {
	c := s.conn
	address := c.arena + uintptr(c.used)
	if len(data) < arenaSize-c.used {
		c.used += copy(libc.GoBytes(address, len(data)), data)
	} else {
		var err error
		if address, err = libc.CString(data); err != nil {
			return err
		}
		s.large = append(s.large, address)
	}
	var code int32
	if class == lib.SQLITE_TEXT {
		code = lib.Xsqlite3_bind_text64(c.tls, s.handle, at, address, uint64(len(data)), inPlace, lib.SQLITE_UTF8)
	} else {
		code = lib.Xsqlite3_bind_blob64(c.tls, s.handle, at, address, uint64(len(data)), inPlace)
	}
	if code != lib.SQLITE_OK {
		return c.failure(code)
	}
	return nil
}

// bindArguments binds $1, $2... as text. To SQLite these are names, which it numbers in the
// order of their first use.
func (s *stmt) bindArguments(args []value.Value) error {
	tls := s.conn.tls
	for at := range lib.Xsqlite3_bind_parameter_count(tls, s.handle) {
		name := libc.GoString(lib.Xsqlite3_bind_parameter_name(tls, s.handle, at+1))
		number, err := strconv.Atoi(strings.TrimPrefix(name, "$"))
		if err != nil || number < 1 || number > len(args) {
			return fmt.Errorf("the statement's parameter %q has no value", name)
		}
		if err := s.bind(at+1, &codec{verbatim: true}, args[number-1]); err != nil {
			return err
		}
	}
	return nil
}

// results returns the names of the result's columns, and codecs for their declared types.
func (s *stmt) results() (names []string, codecs []codec) {
	tls := s.conn.tls
	for at := range lib.Xsqlite3_column_count(tls, s.handle) {
		names = append(names, libc.GoString(lib.Xsqlite3_column_name(tls, s.handle, at)))
		declared := libc.GoString(lib.Xsqlite3_column_decltype(tls, s.handle, at))
		codecs = append(codecs, codec{kind: typeOf(declared).Kind})
	}
	return names, codecs
}

// run runs the statement to its end, and returns the rows that it changed, or else read.
func (s *stmt) run(columns []codec, each store.Each) (int64, error) {
	c := s.conn
	defer s.reset()
	reader := newRowReader(c, columns)
	reader.borrowed = s.borrowed
	before := lib.Xsqlite3_total_changes64(c.tls, c.handle)
	for count := int64(0); ; count++ {
		switch code := lib.Xsqlite3_step(c.tls, s.handle); {
		case code == lib.SQLITE_DONE && lib.Xsqlite3_total_changes64(c.tls, c.handle) != before:
			return lib.Xsqlite3_changes64(c.tls, c.handle), nil
		case code == lib.SQLITE_DONE:
			return count, nil
		case code != lib.SQLITE_ROW:
			return 0, s.failure(code)
		case each != nil:
			for i := range columns {
				reader.add(&columns[i], lib.Xsqlite3_column_value(c.tls, s.handle, int32(i)))
			}
			if err := each(reader.finish()); err != nil {
				return 0, err
			}
		}
	}
}

// failure blames the data when a write that compiled fails with the generic code: a constraint,
// a generated column or a trigger could not work out its expression.
func (s *stmt) failure(code int32) error {
	err := s.conn.failure(code)
	// A statement is compiled again after a change of schema, and may then miss a table or column.
	if code == lib.SQLITE_ERROR && lib.Xsqlite3_stmt_readonly(s.conn.tls, s.handle) == 0 && lib.Xsqlite3_expired(s.conn.tls, s.handle) == 0 {
		return &store.Refusal{Message: err.Error()}
	}
	return err
}

func (s *stmt) reset() {
	lib.Xsqlite3_reset(s.conn.tls, s.handle)
	lib.Xsqlite3_clear_bindings(s.conn.tls, s.handle)
	for _, address := range s.large {
		libc.Xfree(s.conn.tls, address)
	}
	s.conn.used, s.borrowed, s.large = 0, false, nil
}

// rowReader spells a row's values into one buffer, so that a row costs one allocation.
type rowReader struct {
	conn    *conn
	columns []codec
	row     value.Row
	text    []byte
	ends    []int
	// borrowed spares even that, as the values share the buffer.
	borrowed bool
}

func newRowReader(c *conn, columns []codec) rowReader {
	return rowReader{conn: c, columns: columns, row: make(value.Row, len(columns))}
}

// add spells the row's next value.
func (r *rowReader) add(column *codec, cell uintptr) {
	tls, text, start := r.conn.tls, r.text, len(r.text)
	class := lib.Xsqlite3_value_type(tls, cell)
	switch class {
	case lib.SQLITE_TEXT:
		// Asking for the size makes it UTF-8. Asking for text would copy it, to end it with a zero.
		if size := lib.Xsqlite3_value_bytes(tls, cell); size > 0 {
			text = append(text, libc.GoBytes(lib.Xsqlite3_value_blob(tls, cell), int(size))...)
		} else {
			text = append(text, value.Empty...)
		}
	case lib.SQLITE_INTEGER:
		text = column.appendInteger(text, lib.Xsqlite3_value_int64(tls, cell))
	case lib.SQLITE_FLOAT:
		text = column.appendReal(text, lib.Xsqlite3_value_double(tls, cell))
	case lib.SQLITE_BLOB:
		address := lib.Xsqlite3_value_blob(tls, cell)
		text = hex.AppendEncode(append(text, hexPrefix...), libc.GoBytes(address, int(lib.Xsqlite3_value_bytes(tls, cell))))
	}
	if column.adopted {
		text = column.markMisfit(text, start, class)
	}
	r.text, r.ends = text, append(r.ends, len(text))
}

// finish returns the values that were added, and starts another row.
func (r *rowReader) finish() value.Row {
	all, row, start := value.Value(unsafe.String(unsafe.SliceData(r.text), len(r.text))), r.row[:len(r.ends)], 0
	if !r.borrowed {
		all = value.Value(r.text)
	}
	for i, end := range r.ends {
		row[i], start = all[start:end], end
	}
	r.text, r.ends = r.text[:0], r.ends[:0]
	return row
}
