package ifb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"eim/internal/fragment"
	"eim/internal/suggest"
)

// Substitution is one variable put into a value. Passwords are masked.
type Substitution struct {
	Line  int
	Name  string
	Value string
}

const (
	mask             = "***"
	defaultNestSubst = 10
)

var (
	reference   = regexp.MustCompile(`\$(\$|\w+)`)
	secretName  = regexp.MustCompile(`(?i)PAS+W|PWD|SECRET|TOKEN|(^|[$_]|DB)(PASS|PW)$`)
	secretValue = regexp.MustCompile(`(?i)://[^/\s]*:.*@|(password|pwd)\s*=`)
)

// predefine gives the predefined variables their values. The command line beats the header.
func (j *judge) predefine(h Header) {
	o := j.options
	now := o.Now
	if now.IsZero() {
		now = time.Now()
	}
	j.predefined = map[string]string{
		"CURRENT_USER":            cmp.Or(o.User, h.UserName),
		"PASSWORD":                cmp.Or(o.Password, h.password),
		"CURRENT_DATETIME":        now.UTC().Format(time.DateTime),
		"ROOT_DIR":                cmp.Or(o.RootDir, "."),
		"SIEBEL_FILE_DIR":         cmp.Or(o.FileDir, o.RootDir, "."),
		"LANGUAGE":                cmp.Or(o.Language, "ENU"),
		"TABLE_OWNER":             cmp.Or(o.TableOwner, h.TableOwner),
		"ODBC_DATA_SOURCE":        cmp.Or(o.DataSource, h.Connect),
		"MAX_NEST_SUBST":          fmt.Sprint(defaultNestSubst),
		"NUM_IFTABLE_LOAD_CUTOFF": "-1",
		"IFBFILENAME":             j.file.name,
		"TRACEFLAGS":              "0",
	}
	if j.model != nil && j.model.Lists != nil {
		j.predefined["LANGUAGE"] = cmp.Or(o.Language, j.model.Lists.DefaultLanguage)
	}
}

// lookUp finds a variable on the command line, or else in the innermost section that has it.
// A predefined one is final: it holds no variables itself.
func (j *judge) lookUp(name string) (value string, final, found bool) {
	name = strings.ToUpper(name)
	if value, found = j.params[name]; found {
		j.used[name] = true
		return value, false, true
	}
	for _, s := range slices.Backward(j.chain) {
		if e, found := s.variables["$"+name]; found {
			return e.value, false, true
		}
	}
	value, found = j.predefined[name]
	return value, true, found
}

func (j *judge) variableNames() []string {
	var names []string
	for _, s := range j.chain {
		for _, e := range s.variables {
			names = append(names, e.key)
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(j.params)), slices.Collect(maps.Keys(j.predefined))) {
		names = append(names, "$"+name)
	}
	j.spend(16 * len(names))
	slices.Sort(names)
	return names
}

// expansion is a text with its variables put in.
type expansion struct {
	text string
	// shown has passwords masked.
	shown string
}

func (x expansion) secret() bool { return x.text != x.shown }

// expand puts in the variables of a text on a line. Lines are split before this, so a value
// cannot add one. In SQL it cannot leave its place either.
func (j *judge) expand(text string, line int, sql bool, depth int) (expansion, error) {
	var plain, shown strings.Builder
	write := func(x expansion) {
		plain.WriteString(x.text)
		shown.WriteString(x.shown)
	}
	for j.spend(len(text)); !j.stopped; {
		at := reference.FindStringIndex(text)
		if at == nil {
			write(expansion{text, text})
			return expansion{plain.String(), shown.String()}, nil
		}
		write(expansion{text[:at[0]], text[:at[0]]})
		name := text[at[0]+1 : at[1]]
		x, err := j.variable(name, line, sql && !fragment.InQuotes(plain.String()), depth)
		if err == nil && sql {
			x, err = j.embed(plain.String(), name, x)
		}
		if err != nil {
			return x, err
		}
		if write(x); plain.Len() > MaxValueBytes {
			return x, fmt.Errorf("the value is longer than %d KB once its variables are put in", MaxValueBytes>>10)
		}
		text = text[at[1]:]
	}
	return expansion{}, errors.New("the job is too large")
}

func (j *judge) embed(before, name string, x expansion) (expansion, error) {
	j.spend(2 * len(before))
	text, err := fragment.Embed(before, x.text)
	if err != nil {
		return x, fmt.Errorf("at $%s: %w", name, err)
	}
	if x.secret() {
		return expansion{text, x.shown}, nil
	}
	return expansion{text, text}, nil
}

func (j *judge) secret(name, value string) bool {
	return secretName.MatchString(name) || j.secrets[strings.ToUpper(name)] || secretValue.MatchString(value)
}

// secretParams lists, in upper case, the parameters that hold passwords.
func (j *judge) secretParams() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(j.params)), func(name string) bool { return !j.secret(name, j.params[name]) })
}

func (j *judge) variable(name string, line int, sql bool, depth int) (x expansion, err error) {
	value, final, found := j.lookUp(name)
	secret := j.secret(name, value)
	j.spend(len(value))
	switch {
	case name == "$":
		return expansion{"$", "$"}, nil
	case !found && name[0] <= '9': // a price
		return expansion{"$" + name, "$" + name}, nil
	case !found:
		hint := cmp.Or(suggest.Hint("$"+name, j.variableNames()), fmt.Sprintf("; pass --param %s=VALUE, or write $$ for a dollar sign", name))
		return x, fmt.Errorf("$%s is not defined%s", name, hint)
	case depth >= j.nesting:
		return x, fmt.Errorf("$%s refers to itself, or variables nest deeper than MAX_NEST_SUBST (%d)", name, j.nesting)
	case final, secret && reference.FindString(value) != value: // a password may hold a $
		x = expansion{value, value}
	default:
		if x, err = j.expand(value, line, sql, depth+1); err != nil && secret {
			return x, fmt.Errorf("$%s names a variable that has no value; write $$ for a dollar sign", name)
		} else if err != nil {
			return x, err
		}
	}
	if secret {
		x.shown = mask
	}
	j.substitutions.add(Substitution{line, name, x.shown})
	return x, nil
}

// setting reads a predefined variable, which the file or the command line may have changed.
func (j *judge) setting(name string) string {
	value, final, _ := j.lookUp(name)
	if final {
		return value
	}
	x, err := j.expand(value, 0, false, 0)
	if err != nil {
		j.fail(0, "%s: %v", name, err)
	}
	return unquote(x.text)
}

func (j *judge) countSetting(name string, most int) int {
	n, err := parseCount(j.setting(name), most)
	if err != nil {
		j.fail(0, "%s must be a whole number from 0 to %d", name, most)
	}
	return n
}
