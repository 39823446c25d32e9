package tabular

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// markup walks the tags of a sheet or of its shared strings. These hold millions of tiny
// elements, on which encoding/xml would take most of an import's time.
type markup struct{ text }

type tag struct {
	// name has no namespace prefix; fullName has it.
	name, fullName, attributes string
	// closes marks </a>, and empty marks <a/>.
	closes, empty bool
}

// next returns the next tag. Callers stop at a closing tag, so the end of the text is damage.
func (m *markup) next() (tag, error) {
	body, err := m.until(">")
	if err != nil {
		return tag{}, err
	}
	var t tag
	body = body[strings.IndexByte(body, '<')+1:]
	body, t.closes = strings.CutPrefix(body, "/")
	body, t.empty = strings.CutSuffix(body, "/")
	start, end := 0, 0
	for ; end < len(body) && body[end] > ' '; end++ {
		if body[end] == ':' {
			start = end + 1
		}
	}
	t.name, t.fullName, t.attributes = body[start:end], body[:end], body[end:]
	return t, nil
}

// until returns the text before end, and passes both.
func (m *markup) until(end string) (string, error) {
	for {
		if at := strings.Index(m.unread, end); at >= 0 {
			before := m.unread[:at]
			m.unread = m.unread[at+len(end):]
			return before, nil
		}
		if m.ended {
			return "", errWorkbook
		}
		if err := m.extend(); errors.Is(err, errLongLine) {
			return "", errLongCell
		} else if err != nil {
			return "", errWorkbook
		}
	}
}

// within calls visit for each element that opens inside parent, at any depth.
func (m *markup) within(parent tag, visit func(tag) error) error {
	for !parent.empty {
		t, err := m.next()
		if err == nil && !t.closes {
			err = visit(t)
		}
		if err != nil || t.closes && t.name == parent.name {
			return err
		}
	}
	return nil
}

// find passes everything up to the first element of that name.
func (m *markup) find(name string) (tag, error) {
	for {
		if t, err := m.next(); err != nil || t.name == name {
			return t, err
		}
	}
}

// finish reads to the end, where the archive compares its checksum.
func (m *markup) finish() error {
	if _, err := io.Copy(io.Discard, m.in); err != nil {
		return errWorkbook
	}
	return nil
}

// content returns the text of an element that has just opened.
func (m *markup) content(t tag) (string, error) {
	if t.empty {
		return "", nil
	}
	text, err := m.until("</" + t.fullName)
	if err == nil {
		_, err = m.until(">")
	}
	switch {
	case err != nil:
		return "", err
	case len(text) > MaxCell:
		return "", errLongCell
	case !utf8.ValidString(text):
		return "", errWorkbook
	case strings.ContainsAny(text, "&<\r"):
		var decoded string
		if xml.Unmarshal([]byte("<t>"+text+"</t>"), &decoded) != nil {
			return "", errWorkbook
		}
		return unescapeText(decoded), nil
	}
	return unescapeText(text), nil
}

// richText joins the runs of a string, without the phonetic guides of East Asian text.
func (m *markup) richText(parent tag) (string, error) {
	var first string
	var joined strings.Builder
	err := m.within(parent, func(t tag) error {
		switch t.name {
		case "rPh":
			return m.within(t, func(tag) error { return nil })
		case "t":
			run, err := m.content(t)
			if first == "" {
				first = run
			} else if joined.WriteString(run); joined.Len() > MaxCell {
				return errLongCell
			}
			return err
		}
		return nil
	})
	return first + joined.String(), err
}

// nextAttribute takes the first attribute from the tag. The name is empty when none is left.
func (t *tag) nextAttribute() (name, text string) {
	name, rest, _ := strings.Cut(t.attributes, "=")
	if rest = strings.TrimSpace(rest); rest == "" {
		return "", ""
	}
	text, t.attributes, _ = strings.Cut(rest[1:], rest[:1])
	return strings.TrimSpace(name), text
}

// escapes are how a workbook spells characters that XML cannot hold: _x000D_.
var escapes = regexp.MustCompile(`(?:_x[0-9A-Fa-f]{4}_)+`)

func unescapeText(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
