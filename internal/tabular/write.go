package tabular

import (
	"cmp"
	"errors"
	"io"

	"eim/internal/value"
)

// Column describes a column to write.
type Column struct {
	Name string
	// Type chooses the representation in JSON Lines and Parquet.
	Type value.Type
	// Required, Choices and Note guide whoever fills in a workbook template.
	Required bool
	Choices  []string
	Note     string
}

// WriteOptions shape an output file. The zero value suits most.
type WriteOptions struct {
	// Format defaults to the one that the name shows, and then to Delimited.
	Format Format
	// Raw writes delimited text without guarding would-be formulas.
	Raw bool
	// Delimiter is one character, or "tab". The default is a comma, or a tab for a .tsv file.
	Delimiter string
	// BOM starts delimited text with a byte order mark, so that it reads as UTF-8 under any encoding.
	BOM bool
	// Template makes a workbook one to fill in, with required columns marked and choices as drop-downs.
	Template bool
}

// Writer takes rows that have a value for each column.
type Writer interface {
	// Write does not keep the row.
	Write(value.Row) error
	// Close completes the file. It does not close the output.
	Close() error
}

// NewWriter starts a file on out. The name shows the format, and asks for gzip if it ends in .gz.
func NewWriter(name string, out io.Writer, columns []Column, o WriteOptions) (Writer, error) {
	switch format := cmp.Or(o.Format, FormatOf(name), Delimited); format {
	case Delimited:
		return newDelimitedWriter(name, out, columns, o)
	default:
		return nil, errors.New("cannot write " + string(format))
	}
}

func headerRow(columns []Column) value.Row {
	row := make(value.Row, len(columns))
	for i, column := range columns {
		row[i] = value.Value(column.Name)
	}
	return row
}
