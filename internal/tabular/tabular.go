// Package tabular reads and writes rows in files: delimited text, Excel workbooks, JSON Lines
// and Parquet, each also gzipped. It takes a file as people save it, finds the header, and
// hands over cells as text. What the columns mean is for its callers to say.
//
// Open reads, NewWriter writes, and Create makes an output file that appears whole or not at all.
package tabular

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Format is a kind of file. The zero Format is the one that a file's name or first bytes show.
type Format string

// The formats.
const (
	Delimited Format = "csv"
	Excel     Format = "xlsx"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
)

var extensions = map[string]Format{
	"csv": Delimited, "tsv": Delimited, "txt": Delimited,
	"xlsx": Excel, "jsonl": JSONLines, "ndjson": JSONLines, "parquet": Parquet,
}

// ParseFormat reads a format's name, as a flag gives it. No text is the zero Format.
func ParseFormat(text string) (Format, error) {
	format, ok := extensions[strings.ToLower(text)]
	if !ok && text != "" {
		return "", unknownFormat(text)
	}
	return format, nil
}

func unknownFormat(name string) error {
	return fmt.Errorf("unknown format %q; the formats are csv, xlsx, jsonl and parquet", name)
}

// FormatOf returns the format that a file's name shows, or the zero Format.
func FormatOf(name string) Format { return extensions[extension(name)] }

// extension is how a name ends, apart from any .gz.
func extension(name string) string {
	return strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(withoutQuery(name)), ".gz")), ".")
}

// withoutQuery drops what follows the file's name in a URL.
func withoutQuery(name string) string {
	if strings.Contains(name, "://") {
		name, _, _ = strings.Cut(name, "?")
	}
	return name
}

// Error is a fault of a file that ends the reading of it.
type Error struct {
	File string
	// Line is zero when the fault is in the file as a whole.
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s, line %d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// atLine places err. The reader that Open returns adds the file's name.
func atLine(line int, err error) error { return &Error{Line: line, Err: err} }
