package ifb

import (
	"fmt"
	"strings"
)

// Severity tells a mistake from a remark.
type Severity string

// The severities. A job with an Error does not run.
const (
	Error Severity = "error"
	Note  Severity = "note"
)

// Finding is a mistake in a file, or a note on it.
type Finding struct {
	File string `json:"file"`
	// Line is 0 for what concerns the whole file.
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// String is the form that editors jump to: job.ifb:12: error: what is wrong.
func (f Finding) String() string {
	if f.Line == 0 {
		return fmt.Sprintf("%s: %s: %s", f.File, f.Severity, f.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, f.Severity, f.Message)
}

// Mistakes is the error of Parse, Header and Plan. It has a line for each finding.
type Mistakes []Finding

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i, f := range m {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

func (f *File) mistake(line int, format string, args ...any) Finding {
	return Finding{File: f.name, Line: line, Severity: Error, Message: fmt.Sprintf(format, args...)}
}
