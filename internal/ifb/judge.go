package ifb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
)

// judge walks the sections of a job, and gathers its processes and findings.
type judge struct {
	file    *File
	model   *model.Model
	options Options
	header  Header

	// chain is the header, then the shells that lead to the present section, then that.
	chain   []*section
	reached map[*section]bool

	params, predefined map[string]string
	used, secrets      map[string]bool
	nesting            int
	extra              map[*model.Table][]store.ColumnInfo

	visits, bytes, mistakes int
	stopped                 bool

	processes     []*job.Process
	findings      distinct[Finding]
	substitutions distinct[Substitution]
}

// distinct keeps items in order, each once: a line is read again for each process that it reaches.
type distinct[T comparable] struct {
	items []T
	seen  map[T]bool
}

func (d *distinct[T]) add(item T) {
	if d.seen == nil {
		d.seen = map[T]bool{}
	}
	if !d.seen[item] {
		d.seen[item] = true
		d.items = append(d.items, item)
	}
}

func (j *judge) report(f Finding) {
	if j.stopped {
		return
	}
	if j.findings.add(f); f.Severity == Error {
		if j.mistakes++; j.mistakes == MaxFindings {
			j.stop("there are too many mistakes to list; mend these first")
		}
	}
}

func (j *judge) fail(line int, format string, args ...any) {
	j.report(j.file.mistake(line, format, args...))
}

func (j *judge) note(line int, format string, args ...any) {
	j.report(Finding{j.file.name, line, Note, fmt.Sprintf(format, args...)})
}

// stop refuses a job that is past a limit.
func (j *judge) stop(format string, args ...any) {
	if !j.stopped {
		j.findings.add(j.file.mistake(0, format, args...))
	}
	j.stopped = true
}

// spend counts text that is read, and a little for the reading itself.
func (j *judge) spend(bytes int) {
	if j.bytes += bytes + 16; j.bytes > MaxJobBytes {
		j.stop("the job is larger than %d MB once its shells and variables are put in; split it", MaxJobBytes>>20)
	}
}

func (j *judge) found(severities ...Severity) []Finding {
	findings := slices.DeleteFunc(slices.Clone(j.findings.items), func(f Finding) bool { return !slices.Contains(severities, f.Severity) })
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	return findings
}

// given is an entry's value for one process: its variables put in, its quotes taken off.
type given struct {
	*entry
	expansion
	// level is the place of the entry's section in the chain.
	level int
}

func (j *judge) value(e *entry) (given, bool) {
	text := e.value
	quoted := unquote(text) != text && (!e.parameter.sql || e.parameter.statement)
	if quoted {
		text = unquote(text)
	}
	x, err := j.expand(text, e.line(), e.parameter.sql, 0)
	if !quoted && (!e.parameter.sql || e.parameter.statement) {
		x = expansion{unquote(x.text), unquote(x.shown)}
	}
	v := given{e, x, slices.Index(j.chain, e.section)}
	if err != nil {
		j.fail(e.line(), "%s: %v", e.parameter.name, err)
	} else if strings.TrimSpace(x.text) == "" && e.parameter.place != inHeader {
		j.fail(e.line(), "%s has no value; give it one or remove the line", e.parameter.name)
		return v, false
	}
	return v, err == nil
}

// refuse reports a mistake in a value. item is the part of a list that it concerns, or "".
func (j *judge) refuse(v given, item string, err error) {
	j.spend(len(v.text)/16 + 256) // finding the suggestion and the line
	switch {
	case v.entry == nil:
		j.fail(0, "%v", err)
	case v.secret():
		j.fail(v.line(), "%s is not valid; the reason is not shown, as the value holds a password", v.parameter.name)
	case !v.parameter.sql && strings.Contains(v.value, " ;"):
		j.fail(v.line(), "%s: a comment needs a line of its own", v.parameter.name)
	default:
		j.fail(v.lineOf(item), "%s: %v", v.parameter.name, err)
	}
}

// only reads a parameter that a section has at most once.
func (j *judge) only(s *section, name string) (given, bool) {
	if entries := s.all(name); len(entries) > 0 {
		return j.value(entries[0])
	}
	return given{}, false
}

// reach judges what can be said of a section's lines without running it.
func (j *judge) reach(s *section, here place) {
	if j.reached[s] {
		return
	}
	j.reached[s] = true
	for _, mistake := range s.mistakes {
		j.report(mistake)
	}
	first := map[*parameter]*entry{}
	for _, e := range s.entries {
		p := e.parameter
		first[p] = cmp.Or(first[p], e)
		switch {
		case p.place&here == 0:
			j.fail(e.line(), "%s cannot stand here; it belongs in %s", p.name, p.place)
		case !p.repeats && first[p].value != e.value:
			j.fail(e.line(), "%s is also set on line %d; remove one of them", p.name, first[p].line())
		case p.idle != "":
			j.note(e.line(), "%s has no effect: %s", p.name, p.idle)
		}
	}
}

func (j *judge) section(name given) *section {
	if s := j.file.byName[sectionKey(name.text)]; s != nil {
		return s
	}
	names := make([]string, len(j.file.sections))
	for i, s := range j.file.sections {
		names[i] = s.name
	}
	j.refuse(name, "", fmt.Errorf("there is no section [%.100s]%s", name.text, suggest.Hint(name.text, names)))
	return nil
}

const shell job.Type = "SHELL"

var typeNames = []string{string(job.Import), string(job.Export), string(job.Delete), string(job.Merge), string(shell)}

func (j *judge) visit(s *section) {
	if j.visits++; j.visits > MaxProcesses {
		j.stop("the job has more than %d processes; split it", MaxProcesses)
	}
	if j.spend(len(s.entries)); j.stopped {
		return
	}
	j.chain = append(j.chain, s)
	defer func() { j.chain = j.chain[:len(j.chain)-1] }()

	switch kind := j.typeOf(s); kind {
	case "":
		j.reach(s, inShell|inProcess)
	case shell:
		j.reach(s, inShell)
		j.include(s)
	default:
		j.reach(s, inProcess)
		j.build(s, kind)
	}
}

func (j *judge) typeOf(s *section) job.Type {
	if len(s.all(keyType)) == 0 {
		j.fail(s.line, "[%s] has no TYPE; add TYPE = IMPORT, EXPORT, DELETE, MERGE or SHELL", s.name)
	}
	v, ok := j.only(s, keyType)
	if !ok {
		return ""
	}
	if !slices.Contains(typeNames, strings.ToUpper(v.text)) {
		j.refuse(v, "", fmt.Errorf("%.60q is not IMPORT, EXPORT, DELETE, MERGE or SHELL%s", v.text, suggest.Hint(v.text, typeNames)))
		return ""
	}
	return job.Type(strings.ToUpper(v.text))
}

func (j *judge) include(s *section) {
	entries := s.all(keyInclude)
	if len(entries) == 0 {
		j.fail(s.line, "the shell [%s] runs nothing; add INCLUDE = and a section's name", s.name)
	}
	for _, e := range entries {
		// A section's name may hold a $.
		inner := j.file.byName[sectionKey(unquote(e.value))]
		if inner == nil {
			if v, ok := j.value(e); ok {
				inner = j.section(v)
			}
		}
		switch at := slices.Index(j.chain, inner); {
		case inner == nil:
		case at >= 0:
			var cycle []string
			for _, link := range j.chain[at:] {
				cycle = append(cycle, "["+link.name+"]")
			}
			j.fail(e.line(), "INCLUDE makes a cycle: %s includes [%s]", strings.Join(cycle, " includes "), inner.name)
		case len(j.chain) > MaxShellDepth+1:
			j.stop("shells nest more than %d deep", MaxShellDepth)
		default:
			j.visit(inner)
		}
	}
}
