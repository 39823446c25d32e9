package tabular

import (
	"cmp"
	"errors"
	"io"
	"io/fs"

	"eim/internal/value"
)

// ReadOptions say what a file cannot say about itself. The zero value suits most files.
type ReadOptions struct {
	Format Format
	// Encoding is that of text without a byte order mark. The default is UTF-8.
	Encoding string
	// Sheet names a workbook's sheet, in any case.
	Sheet string
	// Delimiter is one character, or "tab". By default the header shows it.
	Delimiter string
	// Raw keeps the apostrophe that guards a would-be formula in delimited text.
	Raw bool
	// Columns name the columns of delimited text or a sheet that has no header.
	Columns []string
	// Known reports whether the caller has a use for a header. That tells the header from title
	// rows, and helps to choose the separator and the sheet.
	Known func(header string) bool
}

// Reader gives the rows of a file, without the empty ones.
type Reader interface {
	// Header returns the names of the columns: trimmed, distinct and never empty.
	Header() []string
	// Next returns io.EOF after the last record. Any other error is an *Error.
	Next() (Record, error)
	Traits() Traits
	// Close releases temporary files. It does not close the input.
	Close() error
}

// Traits are what reading found out about a file.
type Traits struct {
	Format Format
	// Exact says that blanks around a cell are data, and that value.Empty differs from value.Null.
	Exact bool
	// Separator is that of delimited text.
	Separator string
}

// Record is one row. The next call of Next reuses its slices, but never the bytes of a value.
// Values share blocks of memory, so clone the few that are kept for long.
type Record struct {
	// Line is where the row starts, as an editor or a spreadsheet shows it.
	Line int
	// Cells are not trimmed. An empty cell is value.Null, and a key that a JSON line lacks is
	// value.Unset. A ragged row has another length than the header.
	Cells value.Row
	// Typed is nil, or marks the cells that the file holds as numbers, dates or booleans. They
	// are spelled as programs do, so no date order or decimal comma applies to them.
	Typed []bool
	// Problem is empty, or says why the row cannot be loaded, as in "the header has 5 cells, but
	// the line has 4". Every ragged row has one; so does a row with an error cell such as #N/A.
	Problem string
}

// Open starts to read in. The name serves for messages and shows the format. A format that
// needs seeking is read in place from a regular *os.File, and otherwise from a temporary copy.
func Open(name string, in io.Reader, o ReadOptions) (Reader, error) {
	if o.Known == nil {
		o.Known = func(string) bool { return false }
	}
	src, err := newSource(name, in)
	if err != nil {
		return nil, inFile(name, err)
	}
	reader, err := openFormat(src, o)
	if err != nil {
		_ = src.close()
		return nil, inFile(name, err)
	}
	return namedReader{reader, src}, nil
}

func openFormat(src *source, o ReadOptions) (Reader, error) {
	format := cmp.Or(o.Format, src.format())
	switch {
	case src.empty() && (format == Excel || format == Parquet):
		return nil, errEmpty
	case format == Delimited:
		return openDelimited(src, o)
	case format == Excel:
		return bounded(src, o, openExcel)
	case len(o.Columns) > 0:
		return nil, errors.New("the file names its own columns; leave out --columns")
	case format == JSONLines:
		return openJSONLines(src, o)
	case format == Parquet:
		return bounded(src, o, openParquet)
	}
	return nil, unknownFormat(string(format))
}

// namedReader puts the file's name in errors, and owns the source.
type namedReader struct {
	Reader
	src *source
}

func (r namedReader) Next() (Record, error) {
	record, err := r.Reader.Next()
	if err != nil && !errors.Is(err, io.EOF) {
		err = inFile(r.src.name, err)
	}
	return record, err
}

func (r namedReader) Close() error { return errors.Join(r.Reader.Close(), r.src.close()) }

func inFile(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == name {
		err = cause.Err
	}
	if placed, ok := errors.AsType[*Error](err); ok {
		return &Error{name, placed.Line, placed.Err}
	}
	return &Error{File: name, Err: err}
}
