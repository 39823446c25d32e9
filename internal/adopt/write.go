package adopt

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"eim/internal/model"
	"eim/internal/value"
)

const preamble = `# The model of this database for eim, as "eim adopt" found it. Edit it freely, and then run
# "eim init --model FILE". That adds eim's own tables and alters none of these.
#
#   key       the columns by which files name a record
#   id        the primary key; supplied_id says that files may give it
#   ref       the table referred to, whose key then stands for this column in files
#   filled    the database fills the column when a file does not
#   volatile  a trigger rewrites the column, so a change in it does not block undo
#
# Under constraints is what the database had; init stops if that has changed since.
`

// writer spells a model file by hand, since its comments and layout are the point of it.
type writer struct {
	lines []string
	// tableAt gives the table that a line, counted from 1, belongs to.
	tableAt map[int]*table
}

func write(tables []*table) ([]byte, map[int]*table) {
	w := &writer{lines: strings.Split(preamble, "\n"), tableAt: map[int]*table{}}
	w.line(0, "version: %d", model.FileVersion)
	w.line(0, "adopted: true")
	for _, t := range tables {
		if !t.usable() {
			w.line(0, "")
			w.comment(0, "Left out: %s, as %s", t, t.Obstacle)
		}
	}
	w.line(0, "")
	w.line(0, "tables:")
	for _, t := range tables {
		if t.usable() {
			first := len(w.lines)
			w.table(t)
			for line := first; line < len(w.lines); line++ {
				w.tableAt[line+1] = t
			}
		}
	}
	return []byte(strings.Join(w.lines, "\n")), w.tableAt
}

func (w *writer) line(depth int, format string, args ...any) {
	w.lines = append(w.lines, strings.Repeat("  ", depth)+fmt.Sprintf(format, args...))
}

func (w *writer) comment(depth int, format string, args ...any) {
	w.line(depth, "# %s", oneLine(fmt.Sprintf(format, args...)))
}

// oneLine keeps a name with a line break in it from ending a comment.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

var plainScalar = regexp.MustCompile(`^\w([\w .()]*[\w)])?$`)

func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func sequence(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = scalar(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (w *writer) table(t *table) {
	w.line(1, "%s:", scalar(t.String()))
	for _, warning := range t.allWarnings() {
		w.comment(2, "Note: %s.", warning)
	}
	if t.Comment != "" {
		w.line(2, "description: %s", scalar(t.Comment))
	}
	if t.Schema != "" {
		w.line(2, "schema: %s", scalar(t.Schema))
	}
	w.keys(t)
	w.line(2, "columns:")
	var others []reference
	inline := map[string]reference{}
	for _, r := range t.references {
		_, taken := inline[r.Columns[0]]
		switch {
		case !r.usable():
		case !taken && len(r.Columns) == 1 && slices.Equal(r.To, names(r.target.id)):
			inline[r.Columns[0]] = r
		default:
			others = append(others, r)
		}
	}
	for _, c := range t.columns {
		w.column(c, inline[c.Name])
	}
	w.references(others)
	w.constraints(t.constraints)
	w.line(0, "")
}

func (w *writer) keys(t *table) {
	switch {
	case t.key != nil:
		w.line(2, "key: %s  # %s", sequence(names(t.key)), oneLine(t.keyReason))
	case t.surrogate():
		w.comment(2, "No business key: rows are matched by the primary key, or without it by equal values.")
		w.suggestions(t)
	case t.isLink():
		w.comment(2, "A link table: rows are matched by the records that they join.")
	default:
		w.comment(2, "Rows are matched by the primary key.")
	}
	w.line(2, "id: %s", sequence(names(t.id)))
	if t.key == nil || !t.id[0].filled {
		w.line(2, "supplied_id: true")
	}
	var others []string
	for _, c := range t.candidates() {
		if !slices.Equal(c.columns, t.key) && !slices.Equal(c.columns, t.id) {
			others = append(others, sequence(names(c.columns)))
		}
	}
	if others != nil {
		w.line(2, "unique: [%s]", strings.Join(others, ", "))
	}
}

func (w *writer) suggestions(t *table) {
	if t.suggestions == nil {
		return
	}
	rows := "today's data"
	if t.sampled {
		rows = fmt.Sprintf("the first %d rows", sampleRows)
	}
	w.comment(2, "Each of these is unique in %s. To use one, uncomment it and remove supplied_id.", rows)
	for _, columns := range t.suggestions {
		w.comment(2, "key: %s", sequence(columns))
	}
}

func (w *writer) column(c *column, r reference) {
	settings := []string{"type: " + scalar(c.Type.String())}
	add := func(wanted bool, key, text string) {
		if wanted {
			settings = append(settings, key+": "+text)
		}
	}
	add(c.Required, "required", "true")
	add(r.target != nil, "ref", scalar(r.Target.String()))
	add(r.target != nil, "on_delete", r.OnDelete.String())
	add(len(c.Labels) > 0, "values", sequence(c.Labels))
	add(c.Constant() != value.Null, "default", scalar(c.Constant().String()))
	add(c.filled, "filled", "true")
	add(c.Computed, "computed", "true")
	add(c.volatile, "volatile", "true")
	add(c.Native != "", "native", scalar(c.Native))
	add(c.Comment != "", "description", scalar(c.Comment))
	w.line(3, "%s: {%s}", scalar(c.Name), strings.Join(settings, ", "))
}

func (w *writer) constraints(constraints []string) {
	if constraints == nil {
		w.line(2, "constraints: []")
		return
	}
	w.line(2, "constraints:")
	for _, c := range constraints {
		w.line(3, "- %s", scalar(c))
	}
}

// references names each after its columns, as that name starts those of its fields.
func (w *writer) references(references []reference) {
	if references != nil {
		w.line(2, "references:")
	}
	taken := map[string]bool{}
	for _, r := range references {
		name := r.name()
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", r.name(), n)
		}
		taken[name] = true
		rule := r.OnDelete.String()
		if r.Sets != nil {
			rule += ", sets: " + sequence(r.Sets)
		}
		w.line(3, "%s: {columns: %s, table: %s, to: %s, on_delete: %s}",
			scalar(name), sequence(r.Columns), scalar(r.Target.String()), sequence(r.To), rule)
	}
}

// name is parent for (tenant, parent_code) that refers to (tenant, code).
func (r reference) name() string {
	for i, column := range slices.Backward(r.Columns) {
		if column != r.To[i] {
			return model.Stem(column, r.To[i])
		}
	}
	return r.Target.Name
}
