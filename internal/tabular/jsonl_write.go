package tabular

import (
	"bufio"
	"io"
	"strings"

	"github.com/parquet-go/jsonlite"

	"eim/internal/value"
)

type jsonWriter struct {
	out     *bufio.Writer
	columns []Column
	// keys are the quoted names, each with its colon.
	keys []string
}

func newJSONWriter(out io.Writer, columns []Column) Writer {
	w := &jsonWriter{out: bufio.NewWriterSize(out, blockSize), columns: columns}
	for _, column := range columns {
		w.keys = append(w.keys, jsonlite.Quote(column.Name)+":")
	}
	return w
}

func (w *jsonWriter) Write(row value.Row) error {
	line := append(w.out.AvailableBuffer(), '{')
	for i, cell := range row {
		if cell == value.Unset {
			continue
		}
		if err := checkText(w.columns[i], cell.String()); err != nil {
			return err
		}
		if len(line) > 1 {
			line = append(line, ',')
		}
		line = appendJSON(append(line, w.keys[i]...), cell, w.columns[i].Type)
	}
	_, err := w.out.Write(append(line, "}\n"...))
	return err
}

// appendJSON writes a string wherever the column's own form would not read back the same:
// NaN, text in a number column, or a JSON document that is a bare string or spans lines.
func appendJSON(line []byte, cell value.Value, t value.Type) []byte {
	text, bare := cell.String(), false
	switch {
	case cell == value.Null:
		return append(line, "null"...)
	case text == "":
	case t.Kind == value.KindInteger, t.Kind == value.KindDecimal, t.Kind == value.KindFloat:
		bare = plainNumber(text) && jsonlite.Valid(text)
	case t.Kind == value.KindBoolean:
		if normal := t.Normal(cell); normal == "true" || normal == "false" {
			text, bare = string(normal), true
		}
	case t.Kind == value.KindJSON:
		bare = text[0] != '"' && text != "null" && text == strings.TrimSpace(text) &&
			!strings.ContainsAny(text, "\r\n") && jsonlite.Valid(text)
	}
	if bare {
		return append(line, text...)
	}
	return jsonlite.AppendQuote(line, text)
}

func (w *jsonWriter) Close() error { return w.out.Flush() }
