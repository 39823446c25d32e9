// Package ifb reads IFB files, the job descriptions of Siebel EIM, and turns them into
// processes for the engine.
//
// Parse splits a file into sections and entries. Plan and Check then walk the sections in the
// same way: they put in variables, apply what each process inherits, and resolve its names
// against the model. The table in parameters.go holds all that is known of each parameter.
package ifb

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"eim/internal/suggest"
)

// The limits of one job.
const (
	MaxFileBytes = 2 << 20
	// MaxShellDepth bounds shells within shells.
	MaxShellDepth = 50
	// MaxProcesses bounds the processes and shells of a job once every INCLUDE is followed.
	MaxProcesses = 5000
	// MaxNestSubst is the most that MAX_NEST_SUBST can be.
	MaxNestSubst = 100
	// MaxValueBytes bounds one value after substitution, and MaxJobBytes all that a job reads.
	MaxValueBytes = 256 << 10
	MaxJobBytes   = 16 << 20
	// MaxFindings is where judging stops.
	MaxFindings = 1000
)

const headerName = "Siebel Interface Manager"

// File is an IFB file, split into sections.
type File struct {
	name     string
	header   *section
	sections []*section
	byName   map[string]*section
}

type section struct {
	name      string
	line      int
	entries   []*entry
	variables map[string]*entry
	// mistakes are those of its lines. They count only once the section is reached.
	mistakes []Finding
}

// entry is one KEY = value, which may go on over several lines.
type entry struct {
	section *section
	key     string
	// parameter is nil for a variable.
	parameter *parameter
	value     string
	lines     []line
}

type line struct {
	number int
	text   string
}

// Parse reads the text of a file, which findings will call by name. It fails, with Mistakes,
// only for a text that is no IFB file at all; Plan and Check report the rest.
func Parse(name string, text []byte) (*File, error) {
	f := &File{name: name, byName: map[string]*section{}}
	if len(text) > MaxFileBytes {
		return nil, Mistakes{f.mistake(0, "the file is larger than %d MB; split the job", MaxFileBytes>>20)}
	}
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), text)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, Mistakes{f.mistake(0, "the file is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8")}
	}
	lines := splitLines(string(text))
	for len(lines) > 0 && lines[0].text == "" {
		lines = lines[1:]
	}
	if len(lines) == 0 {
		return nil, Mistakes{f.mistake(0, "the file is empty; it must start with [%s]", headerName)}
	}
	if !isHeader(lines[0].text) {
		return nil, Mistakes{f.mistake(lines[0].number, "the file must start with [%s]", headerName)}
	}
	f.header = newSection(headerName, lines[0].number)
	if f.read(lines[1:]); len(f.sections) > MaxProcesses {
		return nil, Mistakes{f.mistake(0, "the file has more than %d sections; split the job", MaxProcesses)}
	}
	return f, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// splitLines trims the lines and leaves out comments.
func splitLines(text string) (lines []line) {
	for i, text := range strings.Split(lineEnds.Replace(text), "\n") {
		if text = strings.Trim(strings.TrimSpace(text), "\x1a"); !strings.HasPrefix(text, ";") {
			lines = append(lines, line{i + 1, text})
		}
	}
	return lines
}

func isHeader(text string) bool {
	text = suggest.Fold(text)
	return text == "[SIEBELINTERFACEMANAGER]" || text == "[SIEBELINTEGRATIONMANAGER]"
}

func newSection(name string, line int) *section {
	return &section{name: name, line: line, variables: map[string]*entry{}}
}

// sectionKey makes names match in any case and spacing.
func sectionKey(name string) string { return strings.ToUpper(strings.Join(strings.Fields(name), " ")) }

func (f *File) read(lines []line) {
	current := f.header
	for len(lines) > 0 && len(f.sections) <= MaxProcesses {
		count := 1
		if strings.HasPrefix(lines[0].text, "[") {
			current = f.addSection(lines[0])
		} else if lines[0].text != "" && len(current.mistakes) < MaxFindings {
			count = entryLength(lines)
			f.addEntry(current, lines[:count])
		}
		lines = lines[count:]
	}
}

func (f *File) addSection(l line) *section {
	name, rest, closed := strings.Cut(l.text[1:], "]")
	s := newSection(strings.TrimSpace(name), l.number)
	if rest = strings.TrimSpace(rest); !closed || s.name == "" || rest != "" && rest[0] != ';' {
		s.mistakes = append(s.mistakes, f.mistake(l.number, "a section starts with a name in brackets, alone on its line"))
	}
	switch first, taken := f.byName[sectionKey(s.name)]; {
	case isHeader(l.text):
		f.header.mistakes = append(f.header.mistakes, f.mistake(l.number, "a file has only one [%s]; join the two", headerName))
		return f.header
	case taken:
		first.mistakes = append(first.mistakes, f.mistake(l.number, "[%s] is also on line %d; rename one of them", s.name, first.line))
	default:
		f.byName[sectionKey(s.name)] = s
	}
	f.sections = append(f.sections, s)
	return s
}

// entryLength counts the lines of the entry that starts the list. A \ before the next
// parameter continues nothing: it ends a Windows path, or a list whose last item is a comment.
func entryLength(lines []line) int {
	p := parameterOf(lines[0].text)
	open := 0
	for i, l := range lines[:len(lines)-1] {
		open += strings.Count(l.text, "(") - strings.Count(l.text, ")")
		next := lines[i+1].text
		inSQL := open > 0 || p != nil && p.sql
		startsEntry := parameterOf(next) != nil || definition.MatchString(next)
		if !strings.HasSuffix(l.text, `\`) || next == "" || next[0] == '[' || startsEntry && !inSQL {
			return i + 1
		}
	}
	return len(lines)
}

var definition = regexp.MustCompile(`^\$\w+\s*=`)

func parameterOf(text string) *parameter {
	if key, _, found := strings.Cut(text, "="); found {
		return parameterNamed(key)
	}
	return nil
}

func (f *File) addEntry(s *section, lines []line) {
	parts := make([]string, len(lines))
	for i, l := range lines {
		parts[i] = strings.TrimSpace(strings.TrimSuffix(l.text, `\`))
	}
	text := strings.Join(parts, " ")
	key, value, found := strings.Cut(text, "=")
	e := &entry{section: s, key: strings.TrimSpace(key), parameter: parameterNamed(key), value: strings.TrimSpace(value), lines: lines}

	// A line that makes no sense may hold a password, so little of it is repeated.
	problem := ""
	switch first := s.variables[strings.ToUpper(e.key)]; {
	case !found || e.parameter == nil && secretName.MatchString(e.key) && e.key[0] != '$':
		problem = `this line is not KEY = value with a known key; start a comment with ; and end a line that goes on with \`
	case first != nil:
		problem = fmt.Sprintf("%s is also defined on line %d; remove one of them", e.key, first.line())
	case definition.MatchString(text):
		s.variables[strings.ToUpper(e.key)] = e
	case strings.HasPrefix(e.key, "$"):
		problem = "the name of a variable has only letters, digits and underscores"
	case e.parameter == nil:
		problem = fmt.Sprintf("there is no parameter %.60q%s", e.key, suggest.Hint(e.key, parameterNames()))
	default:
		s.entries = append(s.entries, e)
	}
	if problem != "" {
		s.mistakes = append(s.mistakes, f.mistake(e.line(), "%s", problem))
	}
}

func (e *entry) line() int { return e.lines[0].number }

// lineOf finds the line that holds an item of a continued list.
func (e *entry) lineOf(item string) int {
	for _, l := range e.lines {
		for word := range strings.FieldsFuncSeq(l.text, func(r rune) bool { return strings.ContainsRune("=,\\ \t", r) }) {
			if word == item {
				return l.number
			}
		}
	}
	return e.line()
}

// all lists a section's entries for one parameter.
func (s *section) all(name string) (entries []*entry) {
	for _, e := range s.entries {
		if e.parameter.name == name {
			entries = append(entries, e)
		}
	}
	return entries
}
