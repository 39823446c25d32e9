package ifb

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
)

// Options is what the command line adds to a file. It beats the file.
type Options struct {
	// Params defines variables, whose names match in any case.
	Params map[string]string
	// Process is the section to run, in place of the header's PROCESS.
	Process string
	// Batch replaces the BATCH of every process.
	Batch []job.Range

	// These give CURRENT_USER, PASSWORD, ROOT_DIR, SIEBEL_FILE_DIR, LANGUAGE, TABLE_OWNER and
	// ODBC_DATA_SOURCE. An empty one is taken from the header or the model, or is the working
	// directory.
	User, Password, RootDir, FileDir, Language, TableOwner, DataSource string
	// Now gives CURRENT_DATETIME. Zero is the present.
	Now time.Time

	// ExtraColumns, when set, returns the columns that the catalogue has for an interface
	// table, so that SQL can name those that users added. It is asked at most once for each.
	ExtraColumns func(*model.Table) []store.ColumnInfo
}

// Header is what a file says of the database. Each may be empty.
type Header struct {
	Connect, TableOwner, UserName string
	password                      string
}

// Plan is a job that is ready to run.
type Plan struct {
	// Name is the section that the job starts from.
	Name string
	// Processes are in the order in which they run.
	Processes     []*job.Process
	Substitutions []Substitution
	// Secrets names, in upper case, the parameters that hold passwords.
	Secrets []string
	// TraceFlags is the extended parameter of that name.
	TraceFlags int
	Notes      []Finding
}

// Header reads CONNECT, TABLEOWNER and USER NAME. It judges nothing else.
func (f *File) Header(o Options) (Header, error) {
	j := newJudge(f, nil, o)
	if mistakes := j.found(Error); len(mistakes) > 0 {
		return Header{}, Mistakes(mistakes)
	}
	j.header.password = ""
	return j.header, nil
}

// Plan judges the sections that the job reaches, and flattens them into processes. Its error
// is Mistakes, with every one that it met.
func (f *File) Plan(m *model.Model, o Options) (*Plan, error) {
	j := newJudge(f, m, o)
	plan := &Plan{Name: j.run(), TraceFlags: j.countSetting("TraceFlags", math.MaxInt32), Secrets: j.secretParams()}
	j.noteUnusedParams()
	if mistakes := j.found(Error); len(mistakes) > 0 {
		return nil, Mistakes(mistakes)
	}
	plan.Processes, plan.Substitutions, plan.Notes = j.processes, j.substitutions.items, j.found(Note)
	return plan, nil
}

// Check judges every section, and returns its findings in the order of their lines. Without a
// model it leaves out the names of tables and columns.
func (f *File) Check(m *model.Model, o Options) []Finding {
	j := newJudge(f, m, o)
	j.run()
	j.countSetting("TraceFlags", math.MaxInt32)

	// Outer shells go first, since a section may rely on what it inherits from them.
	included := map[*section]bool{}
	for _, s := range f.sections {
		for _, e := range s.all(keyInclude) {
			included[f.byName[sectionKey(unquote(e.value))]] = true
		}
	}
	for _, inner := range []bool{false, true} {
		for _, s := range f.sections {
			if included[s] == inner && !j.reached[s] {
				j.visit(s)
			}
		}
	}
	j.noteUnusedParams()
	return j.found(Error, Note)
}

func newJudge(f *File, m *model.Model, o Options) *judge {
	j := &judge{
		file: f, model: m, options: o, chain: []*section{f.header}, nesting: defaultNestSubst,
		params: map[string]string{}, used: map[string]bool{}, secrets: map[string]bool{},
		reached: map[*section]bool{}, extra: map[*model.Table][]store.ColumnInfo{},
	}
	for _, name := range slices.Sorted(maps.Keys(o.Params)) {
		key := strings.ToUpper(strings.TrimPrefix(name, "$"))
		if value, taken := j.params[key]; taken && value != o.Params[name] {
			j.fail(0, "the parameter %s is given twice; names match in any case", name)
		}
		j.params[key] = o.Params[name]
	}
	j.readHeader()
	return j
}

func (j *judge) readHeader() {
	j.predefine(Header{})
	j.nesting = cmp.Or(j.countSetting("MAX_NEST_SUBST", MaxNestSubst), defaultNestSubst)
	password := ""
	for _, e := range j.file.header.all(keyPassword) {
		password = unquote(e.value)
		if reference.FindString(password) == password && password != "" {
			j.secrets[strings.ToUpper(password[1:])] = true
			password, _, _ = j.lookUp(password[1:])
		}
	}
	text := func(name string) string {
		v, _ := j.only(j.file.header, name)
		return v.text
	}
	for _, e := range j.file.header.all(keyConnect) {
		// An empty one must not lead to the default database.
		if v, ok := j.value(e); ok && v.text == "" && !strings.EqualFold(unquote(e.value), "$ODBC_DATA_SOURCE") {
			j.fail(e.line(), "CONNECT has no value; name a connection or remove the line")
		}
	}
	j.header = Header{text(keyConnect), text(keyTableOwner), text(keyUserName), password}
	j.predefine(j.header)
}

// run judges the header and what its PROCESS reaches, and returns that section's name.
func (j *judge) run() string {
	j.reach(j.file.header, inHeader)
	start := given{expansion: expansion{j.options.Process, j.options.Process}}
	if start.text == "" {
		if len(j.file.header.all(keyProcess)) == 0 {
			j.fail(j.file.header.line, "the header does not say what to run; add PROCESS = and a section's name, or pass --process")
		}
		var ok bool
		if start, ok = j.only(j.file.header, keyProcess); !ok {
			return ""
		}
	}
	s := j.section(start)
	if s == nil {
		return ""
	}
	j.visit(s)
	return s.name
}

// noteUnusedParams catches a misspelt --param, which would leave the file's own value in force.
func (j *judge) noteUnusedParams() {
	var defined []string
	for _, s := range append([]*section{j.file.header}, j.file.sections...) {
		for _, e := range s.variables {
			defined = append(defined, e.key[1:])
		}
	}
	slices.Sort(defined)
	for _, name := range slices.Sorted(maps.Keys(j.params)) {
		if _, predefined := j.predefined[name]; !predefined && !j.used[name] {
			others := slices.DeleteFunc(slices.Clone(defined), func(other string) bool { return strings.EqualFold(other, name) })
			j.note(0, "the job does not use the parameter %s%s", name, suggest.Hint(name, others))
		}
	}
	const cutoff = "NUM_IFTABLE_LOAD_CUTOFF"
	if _, final, _ := j.lookUp(cutoff); !final {
		j.note(0, "%s has no effect: the whole model is always at hand", cutoff)
	}
}
