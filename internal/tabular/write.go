package tabular

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"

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
	// Sheet names a workbook's sheet.
	Sheet string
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
	if !strings.EqualFold(filepath.Ext(withoutQuery(name)), ".gz") {
		return newFormatWriter(name, out, columns, o)
	}
	packed := gzip.NewWriter(out)
	w, err := newFormatWriter(name, packed, columns, o)
	if err != nil {
		return nil, err
	}
	return gzipWriter{w, packed}, nil
}

func newFormatWriter(name string, out io.Writer, columns []Column, o WriteOptions) (Writer, error) {
	format := cmp.Or(o.Format, FormatOf(name))
	if format == "" && slices.Contains([]string{"xls", "xlsm", "ods", "json", "xml", "zip"}, extension(name)) {
		return nil, fmt.Errorf("cannot write a .%s file; end the name in .csv, .xlsx, .jsonl or .parquet", extension(name))
	}
	switch format {
	case Delimited, "":
		return newDelimitedWriter(name, out, columns, o)
	case Excel:
		return newExcelWriter(out, columns, o)
	case JSONLines:
		return newJSONWriter(out, columns), nil
	case Parquet:
		return newParquetWriter(out, columns)
	}
	return nil, unknownFormat(string(format))
}

type gzipWriter struct {
	Writer
	packed *gzip.Writer
}

func (w gzipWriter) Close() error {
	if err := w.Writer.Close(); err != nil {
		return err
	}
	return w.packed.Close()
}

// checkText refuses what only SQLite can hold: text that is not UTF-8, which would spoil the file.
func checkText(column Column, text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	return fmt.Errorf("%s holds %.40q, which is not UTF-8 text; correct it, or write CSV", column.Name, text)
}

func headerRow(columns []Column) value.Row {
	row := make(value.Row, len(columns))
	for i, column := range columns {
		row[i] = value.Value(column.Name)
	}
	return row
}
