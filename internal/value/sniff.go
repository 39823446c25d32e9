package value

import (
	"fmt"
	"slices"
	"strings"
)

// Sniffer watches the cells of one column of dates or numbers, and works out their Format.
// A cell that one format reads and another does not is evidence. A cell that two formats
// read differently is a doubt, until evidence removes one of them.
type Sniffer struct {
	kind    Kind
	formats []Format
	// out has a bit for each format that the evidence has removed.
	out uint8
	// evidence is the cell that last removed a format, and contrary the first that fits none
	// of those left.
	evidence, contrary sample
	// doubts holds, for the bits of each pair of formats, the first cell that they read differently.
	doubts [8]sample
	// unusual is set by a doubt that a program's comma-separated file would not hold.
	unusual bool
}

type sample struct {
	line int
	text string
}

func (c sample) String() string { return fmt.Sprintf("%q on line %d", c.text, c.line) }

// NewSniffer returns nil for a type that has one spelling everywhere, or that given settles.
func NewSniffer(t Type, given Format) *Sniffer {
	switch {
	case t.Kind.IsNumber() && given.Decimal == "":
		return &Sniffer{kind: t.Kind, formats: []Format{{Decimal: Point}, {Decimal: Comma}}}
	case t.Kind.IsTime() && given.DateOrder == "":
		return &Sniffer{kind: t.Kind, formats: []Format{{DateOrder: DMY}, {DateOrder: MDY}, {DateOrder: YMD}}}
	default:
		return nil
	}
}

// String is the word that --date-order or --decimal takes for a Sniffer's format.
func (f Format) String() string { return string(f.DateOrder) + string(f.Decimal) }

// Observe takes note of a cell. One that no format reads says nothing: it fails its own row.
func (s *Sniffer) Observe(cell Value, line int) {
	if s.saysNothingNew(string(cell)) {
		return
	}
	text := strings.TrimSpace(cell.String())
	readings := s.readings(text)
	var fits uint8
	for i, reading := range readings {
		if reading == 0 {
			continue
		}
		fits |= 1 << i
		for j, other := range readings[:i] {
			if other == 0 || other == reading {
				continue
			}
			if doubt := &s.doubts[1<<i|1<<j]; doubt.text == "" {
				*doubt = sample{line, strings.Clone(text)}
			}
			s.unusual = s.unusual || s.kind.IsTime() || strings.Contains(text, ",") != (s.kind == KindInteger)
		}
	}
	s.narrow(fits, text, line)
}

// saysNothingNew is the quick test that most numbers pass: digits alone or, once the point is
// proven, around a point that cannot be a thousands separator.
func (s *Sniffer) saysNothingNew(text string) bool {
	whole := leadingDigits(text)
	if !s.kind.IsNumber() || whole == len(text) {
		return s.kind.IsNumber()
	}
	fraction := len(text) - whole - 1
	return s.left() == 1 && text[whole] == '.' && fraction != 3 && leadingDigits(text[whole+1:]) == fraction
}

// Assume takes it as evidence that a line names the column's format, as Format.String does.
func (s *Sniffer) Assume(name string, line int) {
	if at := slices.IndexFunc(s.formats, func(f Format) bool { return f.String() == name }); at >= 0 {
		s.narrow(1<<at, name, line)
	}
}

// readings gives a number for each format: 0 where it cannot read the text, and equal
// numbers for equal values. All are 0 for text that is the same in every format.
func (s *Sniffer) readings(text string) (readings [3]int) {
	if s.kind.IsTime() {
		if leadingDigits(text) == 4 {
			return readings
		}
		if m, ok := scanMoment(text); ok && m.needsOrder() {
			for i, f := range s.formats {
				readings[i] = int(m.day(f.DateOrder))
			}
		}
		return readings
	}
	if strings.IndexByte(text, '.') < 0 && strings.IndexByte(text, ',') < 0 {
		return readings
	}
	usable := false
	for i, f := range s.formats {
		if n, ok := scanNumber(text, f.Decimal); ok {
			readings[i] = i + 1
			usable = usable || s.kind != KindInteger || n.fraction == ""
		}
	}
	if !usable {
		return [3]int{}
	}
	return readings
}

func (s *Sniffer) narrow(fits uint8, text string, line int) {
	switch left := s.left(); {
	case fits == 0 || left&^fits == 0 || s.contrary.text != "":
	case left&fits == 0:
		s.contrary = sample{line, strings.Clone(text)}
	default:
		s.out |= left &^ fits
		s.evidence = sample{line, strings.Clone(text)}
	}
}

func (s *Sniffer) left() uint8 { return (1<<len(s.formats) - 1) &^ s.out }

// Proven returns the format that the column's own cells prove, if they prove one.
func (s *Sniffer) Proven() (Format, bool) {
	for i, f := range s.formats {
		if s.left() == 1<<i {
			return f, true
		}
	}
	return Format{}, false
}

// Doubtful reports whether some cell, on its own, could be read in two ways.
func (s *Sniffer) Doubtful() bool { return s.doubts != [8]sample{} }

// Usual reports whether every doubt is as ordinary comma-separated files have it, with a
// decimal point: 1.234 among decimals, or 1,234 among whole numbers.
func (s *Sniffer) Usual() bool { return !s.unusual }

// Settle returns the column's format. If its cells leave that open, the first of hints that
// they allow decides. The error completes a sentence that starts with the column's name.
func (s *Sniffer) Settle(hints ...Format) (Format, error) {
	var left []Format
	for i, f := range s.formats {
		if s.left()&(1<<i) != 0 {
			left = append(left, f)
		}
	}
	if s.contrary.text != "" {
		return Format{}, s.doubt(fmt.Errorf("is spelled in two ways, %s and %s; correct one of them, or say which is right with %s",
			s.evidence, s.contrary, s.flag(s.formats)), s.contrary, s.formats)
	}
	for pair, doubt := range s.doubts {
		if doubt.text == "" || uint8(pair)&s.out != 0 {
			continue
		}
		if at := slices.IndexFunc(hints, func(f Format) bool { return slices.Contains(left, f) }); at >= 0 {
			return hints[at], nil
		}
		return Format{}, s.doubt(fmt.Errorf("has %s, which could be %s; say which with %s", doubt, s.meanings(doubt.text, left), s.flag(left)), doubt, left)
	}
	return left[0], nil
}

func (s *Sniffer) meanings(text string, formats []Format) string {
	var meanings []string
	for _, r := range s.read(text, formats) {
		if r.Value != Null {
			meanings = append(meanings, fmt.Sprintf("%s (%s)", r.Value, r.Format))
		}
	}
	if len(meanings) < 2 {
		return "read in two ways"
	}
	return strings.Join(meanings, " or ")
}

func (s *Sniffer) flag(formats []Format) string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.String()
	}
	if s.kind.IsTime() {
		return "--date-order " + strings.Join(names, "|")
	}
	return "--decimal " + strings.Join(names, "|")
}
