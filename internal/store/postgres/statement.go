package postgres

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"unsafe"

	"github.com/jackc/pgx/v5/pgconn"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

const (
	boolOID      = 16
	textOID      = 25
	textArrayOID = 1009

	textFormat   = 0
	binaryFormat = 1

	// largestBlock bounds the memory that one value can keep alive.
	largestBlock = 32 << 10
)

// statement is SQL with its parameters, and where its rows go.
type statement struct {
	sql     string
	params  [][]byte
	types   []uint32
	formats []int16
	// without lists the planner's methods to turn off for this statement.
	without []string

	header func(names []string) error
	each   store.Each
	// borrowed lets values share the connection's buffer.
	borrowed bool

	// table and writes serve to explain a failure.
	table  *model.Table
	writes bool
}

func (s *statement) verb() string {
	for word := range strings.FieldsSeq(s.sql) {
		return strings.ToUpper(word)
	}
	return ""
}

func (s *statement) add(data []byte, oid uint32, format int16) string {
	s.params, s.types, s.formats = append(s.params, data), append(s.types, oid), append(s.formats, format)
	return fmt.Sprintf("$%d", len(s.params))
}

// addText adds a parameter whose type the server infers.
func (s *statement) addText(v value.Value) { s.add(parameter(v), 0, textFormat) }

func parameter(v value.Value) []byte {
	if v == value.Null {
		return nil
	}
	return appendText([]byte{}, v)
}

// addArray adds a text[] parameter and returns its name. The binary form needs no escaping.
func (s *statement) addArray(count int, element func(i int) value.Value) string {
	header := []int{1, 1, textOID, count, 1} // dimensions, may hold NULL, type, length, first index
	size := 4 * (len(header) + count)
	for i := range count {
		size += len(element(i))
	}
	data := make([]byte, 0, size)
	for _, n := range header {
		data = appendLength(data, n)
	}
	for i := range count {
		data = appendField(data, element(i))
	}
	return s.add(data, textArrayOID, binaryFormat)
}

// addColumn adds the values at one place in rows as an array.
func (s *statement) addColumn(rows []value.Row, at int) string {
	return s.addArray(len(rows), func(i int) value.Value { return rows[i][at] })
}

func appendLength(buf []byte, n int) []byte { return binary.BigEndian.AppendUint32(buf, uint32(n)) }

// appendField appends text after its length, which is -1 for NULL.
func appendField(buf []byte, v value.Value) []byte {
	switch v {
	case value.Null:
		return appendLength(buf, -1)
	case value.Empty:
		return appendLength(buf, 0)
	default:
		return append(appendLength(buf, len(v)), v...)
	}
}

func appendText(buf []byte, v value.Value) []byte {
	if v == value.Empty {
		return buf
	}
	return append(buf, v...)
}

// run sends a statement, between the changes to the planner that it asks for, in one round trip.
func (t *tx) run(ctx context.Context, s statement) (tag pgconn.CommandTag, err error) {
	if !t.open() {
		return tag, errEnded
	}
	var batch pgconn.Batch
	plan := func(setting string) {
		for _, method := range s.without {
			batch.ExecParams("SET LOCAL enable_"+method+" TO "+setting, nil, nil, nil, nil)
		}
	}
	plan("off")
	batch.ExecParams(s.sql, s.params, s.types, s.formats, nil)
	plan("DEFAULT")

	var stopped error
	results := t.conn.ExecBatch(ctx, &batch)
	for i := 0; results.NextResult(); i++ {
		result := results.ResultReader()
		if i == len(s.without) {
			stopped = s.deliver(result)
			tag, _ = result.Close()
		} else {
			_, _ = result.Close()
		}
	}
	// Closing the whole reports the failure of any part.
	if err := results.Close(); stopped == nil {
		return tag, t.explain(ctx, s, err)
	}
	return tag, stopped
}

// script runs statements that have no parameters, and returns the last row that they gave.
func (t *tx) script(ctx context.Context, sql string) (last value.Row, err error) {
	if !t.open() {
		return nil, errEnded
	}
	results := t.conn.Exec(ctx, sql)
	for results.NextResult() {
		s := statement{each: func(row value.Row) error {
			last = row
			return nil
		}}
		_ = s.deliver(results.ResultReader())
		_, _ = results.ResultReader().Close()
	}
	return last, t.explain(ctx, statement{sql: sql}, results.Close())
}

// deliver hands over the rows of a result. Their values are carved from shared blocks, so a
// scan allocates once for hundreds of rows.
func (s *statement) deliver(result *pgconn.ResultReader) error {
	header, each := s.header, s.each
	fields := result.FieldDescriptions()
	if header != nil && len(fields) > 0 {
		names := make([]string, len(fields))
		for i, field := range fields {
			names[i] = field.Name
		}
		if err := header(names); err != nil {
			return err
		}
	}
	var block strings.Builder
	row := make(value.Row, len(fields))
	for each != nil && result.NextRow() {
		for i, cell := range result.Values() {
			switch {
			case cell == nil:
				row[i] = value.Null
			case len(cell) == 0:
				row[i] = value.Empty
			case fields[i].DataTypeOID != boolOID && s.borrowed:
				row[i] = value.Value(unsafe.String(&cell[0], len(cell)))
			case fields[i].DataTypeOID != boolOID:
				row[i] = carve(&block, cell)
			case cell[0] == 't':
				row[i] = "true"
			default:
				row[i] = "false"
			}
		}
		if err := each(row); err != nil {
			return err
		}
	}
	return nil
}

func carve(block *strings.Builder, cell []byte) value.Value {
	if block.Cap()-block.Len() < len(cell) {
		size := max(len(cell), min(2*block.Cap()+256, largestBlock))
		block.Reset()
		block.Grow(size)
	}
	start := block.Len()
	block.Write(cell)
	return value.Value(block.String()[start:])
}
