package batch

import (
	"fmt"
	"slices"
	"strings"

	"eim/internal/value"
)

const spellingSeparator = "; "

// settle gives each column of dates or numbers its format, once all cells have been seen.
func (f *File) settle() error {
	agreed := f.agreedFormats()
	machine := f.traits.Separator == "," || f.traits.Exact
	var spellings []string
	for _, c := range f.columns {
		if c.sniffer == nil {
			continue
		}
		hints, usual := slices.Clip(agreed), machine && c.sniffer.Usual()
		if usual {
			hints = append(hints, value.Format{Decimal: value.Point})
		}
		var err error
		if c.format, err = c.sniffer.Settle(hints...); err != nil {
			return fmt.Errorf("%s %w", c.field.Name, err)
		}
		c.plain = c.plain && c.spellsPlainly()
		if (c.sniffer.Doubtful() || c.typedDoubt) && (!usual || !c.spellsPlainly()) {
			spellings = append(spellings, c.field.Name+"="+c.format.String())
		}
	}
	f.spellings = value.Value(strings.Join(spellings, spellingSeparator))
	return nil
}

// spellsPlainly reports whether a canonical value means itself in the column's format.
func (c *column) spellsPlainly() bool {
	return !c.field.Type.Kind.IsNumber() || c.format.Decimal != value.Comma
}

// agreedFormats lists the date order and the decimal mark that some column proves, and none
// contradicts.
func (f *File) agreedFormats() []value.Format {
	var proven, agreed []value.Format
	for _, c := range f.columns {
		if c.sniffer != nil {
			if format, ok := c.sniffer.Proven(); ok {
				proven = append(proven, format)
			}
		}
	}
	for _, format := range proven {
		contradicts := func(other value.Format) bool {
			return other != format && (other.Decimal == "") == (format.Decimal == "")
		}
		if !slices.ContainsFunc(proven, contradicts) {
			agreed = append(agreed, format)
		}
	}
	return agreed
}

// assume takes a rejects file's word for what the rows that it lacks had proved.
func (f *File) assume(spellings value.Value, line int) {
	for spelling := range strings.SplitSeq(string(spellings), spellingSeparator) {
		for _, c := range f.columns {
			if rest, ok := strings.CutPrefix(spelling, c.field.Name); ok && c.sniffer != nil {
				c.sniffer.Assume(strings.TrimPrefix(rest, "="), line)
			}
		}
	}
}
