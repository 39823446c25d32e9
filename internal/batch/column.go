package batch

import (
	"slices"
	"strings"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// column makes the values of one field from the cells of a line.
type column struct {
	field *model.Field
	// cells holds the place of the one cell that the column copies or, with texts, of the
	// cells that go between them.
	cells        []int
	texts        []string
	nulls        []string
	replacements map[value.Value]value.Value
	keepSpaces   bool
	// keepEmpty tells empty text from NULL.
	keepEmpty bool

	// sniffer is nil where there is no format to work out.
	sniffer *value.Sniffer
	format  value.Format
	// typedDoubt is set by a typed cell that will be open to doubt once it is written as text.
	typedDoubt bool
	// plain holds while every value is its cell unchanged, so that reading is only copying.
	plain bool
	// bareText marks text that no option reshapes.
	bareText bool
}

// observe looks at a line on the first pass.
func (c *column) observe(r record, line int) {
	if !c.plain && c.sniffer == nil {
		return
	}
	if c.bareText {
		if cell := r.cell(c.cells[0]); cell == value.Null || cell[len(cell)-1] > ' ' && c.field.Type.PlainlyFits(cell) {
			return
		}
	}
	text := c.text(r)
	if c.plain {
		v, err := c.field.Type.Parse(text, value.Format{})
		c.plain = err == nil && v == r.cell(c.cells[0])
	}
	switch {
	case c.sniffer == nil || !text.Given():
	case !c.isTyped(r, text):
		c.sniffer.Observe(text, line)
	case len(text) > 4 && text[len(text)-4] == '.':
		c.typedDoubt = true
	}
}

// read returns the column's value in a line, and the text from which it came.
func (c *column) read(r record) (v, text value.Value, err error) {
	text = c.text(r)
	format := c.format
	if c.isTyped(r, text) {
		format = value.Format{}
	}
	v, err = c.field.Type.Parse(text, format)
	return v, text, err
}

func (c *column) isTyped(r record, text value.Value) bool {
	return c.texts == nil && r.typed(c.cells[0]) && text == r.cell(c.cells[0])
}

// text applies --null, --set and --replace, in that order.
func (c *column) text(r record) value.Value {
	var text value.Value
	if c.texts == nil {
		text = c.clean(r.cell(c.cells[0]))
	} else {
		text = c.join(r)
	}
	if c.replacements != nil {
		if with, ok := c.replacements[text]; ok {
			return with
		}
	}
	return text
}

func (c *column) clean(cell value.Value) value.Value {
	cell = c.trim(cell)
	if cell == value.Empty && !c.keepEmpty || c.nulls != nil && c.isNull(cell) {
		return value.Null
	}
	return cell
}

func (c *column) isNull(cell value.Value) bool {
	return slices.Contains(c.nulls, cell.String()) || !c.keepSpaces && slices.Contains(c.nulls, strings.TrimSpace(string(cell)))
}

func (c *column) trim(text value.Value) value.Value {
	if kind := c.field.Type.Kind; kind != value.KindText && kind != value.KindJSON && kind != value.KindOther {
		return value.Value(strings.TrimSpace(string(text)))
	}
	for !c.keepSpaces && text != "" && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}

// join gives Null when all of its cells are empty, so that "ID-{code}" names no record then.
func (c *column) join(r record) value.Value {
	text, filled := c.texts[0], len(c.cells) == 0
	for i, at := range c.cells {
		cell := c.clean(r.cell(at)).String()
		text, filled = text+cell+c.texts[i+1], filled || cell != ""
	}
	if !filled {
		return value.Null
	}
	return c.trim(value.Value(text))
}

func adopted(f *model.Field) bool { return f.Mapping != nil && f.Mapping.Table.Adopted }

func invalidCell(f *model.Field, text value.Value, cause string) Invalid {
	problem := job.Problem{Status: job.InvalidValue, Column: f.Name, Value: text.String(), Cause: cause}
	if f.Mapping != nil {
		problem.Table = f.Mapping.Table.Name
	}
	return Invalid{Field: f, Problem: problem}
}

func invalidLine(text, cause string) Invalid {
	return Invalid{Problem: job.Problem{Status: job.InvalidValue, Value: text, Cause: cause}}
}
