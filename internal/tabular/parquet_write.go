package tabular

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"eim/internal/spool"
	"eim/internal/value"
)

const (
	// rowMemory is how much of the rows waits in memory.
	rowMemory = 64 << 20
	// groupSize bounds the text of a row group, which the library builds in memory.
	groupSize = 48 << 20
)

// parquetWriter holds the rows back until Close, because the schema comes first and only the last
// row settles it: a column with a value that its type cannot hold exactly, such as the date
// "infinity", is written as text.
type parquetWriter struct {
	out     io.Writer
	columns []Column
	types   []parquetType
	rows    *spool.Spool
	refs    []spool.Ref
}

func newParquetWriter(out io.Writer, columns []Column) (Writer, error) {
	w := &parquetWriter{out: out, columns: columns, rows: spool.New(rowMemory)}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i], w.types = column.Name, append(w.types, parquetTypeOf(column.Type))
	}
	return w, checkNames(names)
}

func (w *parquetWriter) Write(row value.Row) error {
	for i, cell := range row {
		if err := checkText(w.columns[i], cell.String()); err != nil {
			return err
		}
		if _, exact := w.convert(i, cell); !exact {
			w.types[i] = parquetText
		}
	}
	ref, err := w.rows.Append(row)
	w.refs = append(w.refs, ref)
	return err
}

func (w *parquetWriter) convert(column int, cell value.Value) (_ parquet.Value, exact bool) {
	if !cell.Given() {
		return parquet.NullValue().Level(0, 0, column), true
	}
	convert := w.types[column].convert
	v, exact := convert(cell.String())
	if !exact {
		v, exact = convert(w.columns[column].Type.Normal(cell).String())
	}
	return v.Level(0, 1, column), exact
}

func (w *parquetWriter) Close() error {
	file := parquet.NewGenericWriter[any](w.out, w.schema(), parquet.Compression(&parquet.Snappy))
	err := w.copyRows(file)
	if err == nil {
		err = file.Close()
	}
	return errors.Join(err, w.rows.Close())
}

func (w *parquetWriter) copyRows(file *parquet.GenericWriter[any]) error {
	cells, batch, size := make(value.Row, len(w.columns)), make([]parquet.Row, parquetBatch), 0
	for refs := range slices.Chunk(w.refs, parquetBatch) {
		for i, ref := range refs {
			if err := w.rows.Read(ref, cells); err != nil {
				return err
			}
			batch[i] = batch[i][:0]
			for column, cell := range cells {
				v, _ := w.convert(column, cell)
				batch[i], size = append(batch[i], v), size+len(cell)+1
			}
		}
		_, err := file.WriteRows(batch[:len(refs)])
		if err == nil && size >= groupSize {
			size, err = 0, file.Flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *parquetWriter) schema() *parquet.Schema {
	group := orderedGroup{Group: parquet.Group{}}
	for i, column := range w.columns {
		node := parquet.Optional(w.types[i].node)
		group.Group[column.Name] = node
		group.fields = append(group.fields, parquet.Group{column.Name: node}.Fields()...)
	}
	return parquet.NewSchema("rows", group)
}

// orderedGroup keeps the columns in their order, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
