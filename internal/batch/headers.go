package batch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/suggest"
	"eim/internal/value"
)

// The columns that eim's own output files have beside those of the interface table.
const (
	lineHeader   = "IF_ROW_LINE"
	baseIDHeader = "BASE_ROW_ID"
	// extraHeader holds the cells of a line that go beyond its header.
	extraHeader = "IF_ROW_EXTRA"
	// spellingHeader names the date orders and decimal marks that the whole file proved.
	spellingHeader = "IF_ROW_SPELLING"
)

// Match says what becomes of one header.
type Match struct {
	Header string `json:"header"`
	// Columns lists the interface columns that the header feeds.
	Columns []string `json:"columns,omitempty"`
	// Ignored is set by --ignore, and for the columns that eim adds to its own files.
	Ignored bool `json:"ignored,omitempty"`
	// Nearest is the column that an unknown header may mean.
	Nearest string `json:"nearest,omitempty"`
}

// Unknown reports whether nothing says what to do with the header.
func (m Match) Unknown() bool { return len(m.Columns) == 0 && !m.Ignored }

// MatchHeaders tells how FromFile would take a header row. Where it would refuse the row, the
// error says why, and the matches show how far it came.
func MatchHeaders(iface *model.Interface, header []string, o FileOptions) ([]Match, error) {
	r, err := o.parse()
	if err != nil {
		return nil, err
	}
	m := newMatcher(iface, r)
	return m.match(header)
}

// matcher works out the columns that a header row and the options fill.
type matcher struct {
	iface *model.Interface
	rules rules
	// id and mergeID stand for the two columns that a file can fill although they are not fields.
	id, mergeID *model.Field

	header  []string
	matches []Match
	columns []*column
}

func newMatcher(iface *model.Interface, r rules) *matcher {
	return &matcher{
		iface: iface, rules: r,
		id: &model.Field{Name: iface.Staging.RowID.Name}, mergeID: &model.Field{Name: iface.Staging.MergeID.Name},
	}
}

// known returns the test that tells a header from a title or from data.
func (m *matcher) known() func(string) bool {
	names := map[string]bool{}
	for _, name := range slices.Concat(m.columnNames(), ownHeaders(m.iface), m.rules.headers()) {
		names[fold(name)] = true
	}
	return func(header string) bool { return names[fold(header)] }
}

func (m *matcher) field(name string) *model.Field {
	if f := cmp.Or(m.iface.Field(name), m.iface.Field(unmarked(name))); f != nil {
		return f
	}
	if at := headerAt([]string{m.id.Name, m.mergeID.Name}, name); at >= 0 {
		return []*model.Field{m.id, m.mergeID}[at]
	}
	return nil
}

func (m *matcher) match(header []string) ([]Match, error) {
	m.header, m.matches = header, make([]Match, len(header))
	for i, name := range header {
		m.matches[i].Header = name
	}
	for _, step := range []func() error{m.ignore, m.mapHeaders, m.matchNames, m.set, m.refuseUnknown, m.replace} {
		if err := step(); err != nil {
			return m.matches, err
		}
	}
	return m.matches, nil
}

func (m *matcher) ignore() error {
	for _, name := range m.rules.Ignore {
		at, err := m.findHeader("--ignore", name)
		if err != nil {
			return err
		}
		m.matches[at].Ignored = true
	}
	return nil
}

func (m *matcher) mapHeaders() error {
	for _, rule := range m.rules.maps {
		at, err := m.findHeader("--map", rule.header)
		if err != nil {
			return err
		}
		if m.matches[at].Ignored {
			return fmt.Errorf("both --map and --ignore name the header %q; drop one of them", rule.header)
		}
		f, err := m.findField("--map", rule.column)
		if err != nil {
			return err
		}
		if err := m.add(&column{field: f, cells: []int{at}}); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) matchNames() error {
	for at, name := range m.header {
		if !m.matches[at].Unknown() {
			continue
		}
		f := m.field(name)
		if f == m.id {
			f = cmp.Or(m.namesake(), f)
		}
		// With --set 'NAME={NAME} Ltd' the header reaches its column through the rule.
		reshaped := slices.ContainsFunc(m.rules.sets, func(set setRule) bool { return m.field(set.column) == f }) &&
			slices.ContainsFunc(m.rules.sets, func(set setRule) bool { return headerAt(set.headers, name) >= 0 })
		if f == nil {
			m.matches[at].Ignored = m.isOwn(name)
		} else if !reshaped {
			if err := m.add(&column{field: f, cells: []int{at}}); err != nil {
				return err
			}
		}
	}
	return nil
}

// namesake returns the field of an application's own column ROW_ID, if that is what the header
// ROW_ID means: the file has no other header for it, and no merge groups.
func (m *matcher) namesake() *model.Field {
	at := slices.IndexFunc(m.iface.Target.Values, func(v model.Binding) bool { return fold(v.Column.Name) == fold(m.id.Name) })
	if at < 0 {
		return nil
	}
	f := m.iface.Target.Values[at].Field
	if headerAt(m.header, f.Name) >= 0 || headerAt(m.header, m.mergeID.Name) >= 0 {
		return nil
	}
	return f
}

func (m *matcher) set() error {
	for _, rule := range m.rules.sets {
		f, err := m.findField("--set", rule.column)
		if err != nil {
			return err
		}
		c := &column{field: f, texts: rule.texts}
		for _, name := range rule.headers {
			at, err := m.findHeader("--set", name)
			if err != nil {
				return err
			}
			c.cells = append(c.cells, at)
		}
		if slices.Equal(c.texts, []string{"", ""}) {
			c.texts = nil
		}
		if err := m.add(c); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) refuseUnknown() error {
	var unknown []string
	var first *Match
	names := suggest.Among(m.columnNames())
	for i := range m.matches {
		match := &m.matches[i]
		if !match.Unknown() {
			continue
		}
		text := fmt.Sprintf("%.100q", match.Header)
		if match.Nearest = names.Nearest(match.Header); match.Nearest != "" {
			text += " (did you mean " + match.Nearest + "?)"
		}
		unknown, first = append(unknown, text), cmp.Or(first, match)
	}
	if first != nil {
		return fmt.Errorf("%s has no column %s; for each, say where it goes, as in --map %.100q, or leave it out, as in --ignore %.100q",
			m.iface.Name, strings.Join(unknown, ", "), first.Header+"="+cmp.Or(first.Nearest, "COLUMN"), first.Header)
	}
	if !slices.ContainsFunc(m.columns, func(c *column) bool { return c.field != m.id && c.field != m.mergeID }) {
		return fmt.Errorf("no header fills a column of %s; `eim describe %[1]s` lists the columns", m.iface.Name)
	}
	return nil
}

func (m *matcher) replace() error {
	for _, rule := range m.rules.replacements {
		f, err := m.findField("--replace", rule.column)
		if err != nil {
			return err
		}
		c := m.column(f)
		if c == nil {
			return fmt.Errorf("--replace names %s, which the file does not fill", f.Name)
		}
		if c.replacements == nil {
			c.replacements = map[value.Value]value.Value{}
		}
		c.replacements[value.Value(rule.old)] = value.Value(rule.with)
	}
	return nil
}

func (m *matcher) add(c *column) error {
	if other := m.column(c.field); other != nil {
		return fmt.Errorf("both %s and %s fill %s; leave a header out with --ignore, or send it elsewhere with --map",
			m.origin(other), m.origin(c), c.field.Name)
	}
	m.columns = append(m.columns, c)
	for _, at := range c.cells {
		m.matches[at].Columns, m.matches[at].Ignored = append(m.matches[at].Columns, c.field.Name), false
	}
	return nil
}

func (m *matcher) origin(c *column) string {
	if c.texts != nil {
		return "--set"
	}
	return fmt.Sprintf("the header %q", m.header[c.cells[0]])
}

func (m *matcher) column(f *model.Field) *column {
	if at := slices.IndexFunc(m.columns, func(c *column) bool { return c.field == f }); at >= 0 {
		return m.columns[at]
	}
	return nil
}

func (m *matcher) findHeader(flag, name string) (int, error) {
	at := headerAt(m.header, name)
	if at < 0 {
		return at, fmt.Errorf("%s names the header %q, which the file does not have%s", flag, name, suggest.Hint(name, m.header))
	}
	return at, nil
}

func (m *matcher) findField(flag, name string) (*model.Field, error) {
	f := m.field(name)
	if f == nil {
		return nil, fmt.Errorf("%s names the column %q, which %s does not have%s", flag, name, m.iface.Name, suggest.Hint(name, m.columnNames()))
	}
	return f, nil
}

func (m *matcher) columnNames() []string {
	names := append(model.FieldNames(m.iface.Fields), m.id.Name, m.mergeID.Name)
	for _, f := range m.iface.Fields {
		names = append(names, f.Aliases...)
	}
	return names
}

// ownHeaders lists the headers that eim's own files may have.
func ownHeaders(iface *model.Interface) []string {
	return append(model.Names(iface.Staging.Table.Columns), lineHeader, baseIDHeader, extraHeader, spellingHeader)
}

// isOwn reports whether eim adds this header to its files, beside the fields.
func (m *matcher) isOwn(header string) bool {
	return m.field(header) == nil && headerAt(ownHeaders(m.iface), header) >= 0
}

func headerAt(header []string, name string) int {
	if at := slices.Index(header, name); at >= 0 {
		return at
	}
	name = fold(name)
	return slices.IndexFunc(header, func(h string) bool { return fold(h) == name })
}

func fold(header string) string { return suggest.Fold(unmarked(header)) }

// unmarked removes the star with which a template marks a required column.
func unmarked(header string) string { return strings.TrimSuffix(header, "*") }
