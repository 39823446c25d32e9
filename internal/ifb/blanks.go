package ifb

import (
	"slices"
	"strings"
)

// Variable is one that a file uses, and that a parameter can set.
type Variable struct {
	Name string
	// Defined is set when some section gives it a value.
	Defined bool
	// Secret is set when its name is that of a password.
	Secret bool
}

// Variables lists those that are not predefined, in the order of their first use.
func (f *File) Variables() (variables []Variable) {
	j := judge{file: f}
	j.predefine(Header{})
	seen, defined := map[string]bool{}, map[string]bool{}
	for _, s := range f.sections {
		for _, e := range s.entries {
			if e.parameter == nil {
				defined[strings.ToUpper(strings.TrimPrefix(e.key, "$"))] = true
			}
		}
	}
	for _, s := range f.sections {
		// A password may hold a $, and what follows it is then no name to show.
		for _, e := range slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool {
			return secretName.MatchString(e.key) && reference.FindString(e.value) != e.value
		}) {
			for _, use := range reference.FindAllString(e.value, -1) {
				name := strings.ToUpper(use[1:])
				if _, predefined := j.predefined[name]; !predefined && !seen[name] && name[0] > '9' {
					seen[name], variables = true, append(variables, Variable{use[1:], defined[name], secretName.MatchString(name)})
				}
			}
		}
	}
	return variables
}

// Sections lists the names of the sections after the header.
func (f *File) Sections() (names []string) {
	for _, s := range f.sections {
		if s != f.header {
			names = append(names, s.name)
		}
	}
	return names
}
