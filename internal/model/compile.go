package model

import (
	"fmt"
	"regexp"
	"strings"

	"eim/internal/suggest"
	"eim/internal/value"
)

// Error is a mistake in a model file.
type Error struct {
	File string
	// Line is 0 when the problem is with the file as a whole.
	Line    int
	Problem string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Problem
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem)
}

// fail abandons the compilation, which catch ends. Nearly every line of the compiler looks up
// a name that may be wrong, and none can go on without it.
func (w word) fail(format string, args ...any) {
	panic(&Error{File: w.file, Line: w.line, Problem: fmt.Sprintf(format, args...)})
}

func catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case *Error:
		*err = failure
	default:
		panic(failure)
	}
}

// compiler builds a model in passes, so that a file may name what is declared after it.
type compiler struct {
	*Model
	tables  []tableDecl
	columns []columnDecl
}

// tableDecl is what one file says about a table.
type tableDecl struct {
	*Table
	name word
	spec *tableSpec
}

type columnDecl struct {
	*Column
	name word
	spec *columnSpec
}

// Compile builds the model of exactly these sources, in order. The error is an *Error.
func Compile(sources ...Source) (m *Model, err error) {
	defer catch(&err)
	files := readFiles(sources)
	c := &compiler{Model: &Model{CRM: hasBuiltIn(sources)}}
	for _, f := range files {
		if f.Extends.given() && !c.CRM {
			f.Extends.fail("the file extends the CRM model, which is not among the model's files")
		}
		c.declareTables(f)
	}
	c.addIDs()
	c.addReferences()
	for i, f := range files {
		c.setLists(sources[i], f.Lists)
	}
	for _, d := range c.columns {
		c.finishColumn(d)
	}
	for _, d := range c.tables {
		c.finishTable(d)
	}
	for _, f := range files {
		c.seedPicklists(f.Picklists)
	}
	c.addInterfaces(files)
	c.Interfaces = inLoadOrder(c.Model)
	return c.Model, nil
}

func (c *compiler) table(name word) *Table {
	t := c.Table(name.text)
	if t == nil {
		name.fail("there is no table %s%s", name, suggest.Hint(name.text, c.TableNames()))
	}
	return t
}

// qualifiedColumn finds TABLE.COLUMN.
func (c *compiler) qualifiedColumn(name word) *Column {
	dot := strings.LastIndex(name.text, ".")
	if dot < 0 {
		name.fail("write %s as TABLE.COLUMN", name)
	}
	return c.table(name.with(name.text[:dot])).column(name.with(name.text[dot+1:]))
}

func (t *Table) column(name word) *Column {
	c := t.Column(name.text)
	if c == nil {
		name.fail("%s has no column %s%s", t.Name, name, suggest.Hint(name.text, Names(t.Columns)))
	}
	return c
}

func (t *Table) columns(names words) []*Column {
	var columns []*Column
	for _, name := range names {
		columns = append(columns, t.column(name))
	}
	return columns
}

// with returns other text in the place of w.
func (w word) with(text string) word { return word{text, w.file, w.line} }

// need returns the value of a key that the entry w cannot do without.
func (w word) need(key string, v word) word {
	if !v.given() {
		w.fail("%s needs `%s`", w, key)
	}
	return v
}

// valueFor reads w as a value of a column.
func (w word) valueFor(c *Column) value.Value {
	if !w.given() {
		return value.Null
	}
	v, err := c.Type.Parse(value.Text(w.text), value.Format{})
	if err != nil {
		w.fail("for %s, %q %v", c, w, err)
	}
	return v
}

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// ownName checks the name of something that eim creates, and returns it in upper case.
func (w word) ownName() string {
	if !plainName.MatchString(w.text) || len(w.text) > longestName {
		w.fail("the name %q must be a letter and then up to %d letters, digits and underscores", w, longestName-1)
	}
	return strings.ToUpper(w.text)
}
