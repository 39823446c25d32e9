package srvrmgr

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"eim"
	"eim/internal/ifb"
	"eim/internal/suggest"
)

const componentAlias = "EIM"

func (c command) checkComponent() error {
	known := []string{suggest.Fold(componentAlias), suggest.Fold("Enterprise Integration Mgr"), suggest.Fold("Enterprise Integration Manager")}
	switch {
	case c.component == "" && c.takes == parameters:
		return fmt.Errorf("the component is missing; the form is: %s", c.usage)
	case c.component != "" && !slices.Contains(known, suggest.Fold(strings.Trim(c.component, "%"))):
		return errors.New("there is no such component; EIM is the only one")
	}
	return nil
}

// order is what "run task" and "start task" ask for.
type order struct {
	job     eim.RunRequest
	options eim.TaskOptions
	logDir  string
}

// parameter is a component parameter, by its alias and its full name.
type parameter struct {
	alias, name string
	set         func(value string) error
}

func (o *order) parameters() []parameter {
	return []parameter{
		{"Config", "Configuration File", text(&o.job.File)},
		{"ExtendedParams", "Extended Parameters", o.extend},
		{"ErrorFlags", "Error Flags", bits(&o.options.ErrorFlags)},
		{"SQLFlags", "SQL Trace Flags", bits(&o.options.SQLFlags)},
		{"TraceFlags", "Trace Flags", bits(&o.options.TraceFlags)},
		{"LogDir", "Log Directory", text(&o.logDir)},
		{"Process", "Process", text(&o.job.Process)},
		{"Batch", "Batch Number", text(&o.job.Batch)},
		{"UserName", "User Name", text(&o.options.User)},
		{"Password", "Password", text(new(string))},
	}
}

func text(into *string) func(string) error {
	return func(value string) error {
		*into = unquote(value)
		return nil
	}
}

func bits(into *int) func(string) error {
	return func(value string) (err error) {
		if *into, err = strconv.Atoi(unquote(value)); err != nil || *into < 0 {
			return errors.New("it must be a whole number from 0")
		}
		return nil
	}
}

func (o *order) extend(value string) error {
	params, err := ifb.ParseExtendedParams(value)
	for _, name := range slices.Sorted(maps.Keys(params)) {
		o.job.Param = append(o.job.Param, name+"="+params[name])
	}
	return err
}

func orderOf(settings []setting) (o order, err error) {
	known := o.parameters()
	var given []int
	for _, s := range settings {
		name := suggest.Fold(s.name)
		at := slices.IndexFunc(known, func(p parameter) bool { return name == suggest.Fold(p.alias) || name == suggest.Fold(p.name) })
		if at < 0 {
			return o, unknownParameter(s.name, known)
		}
		if slices.Contains(given, at) {
			return o, fmt.Errorf("%s is given twice", known[at].alias)
		}
		given = append(given, at)
		if err := known[at].set(s.value); err != nil {
			return o, fmt.Errorf("%s: %w", known[at].alias, err)
		}
	}
	return o, nil
}

func unknownParameter(name string, known []parameter) error {
	var aliases []string
	for _, p := range known {
		aliases = append(aliases, p.alias)
	}
	hint := cmp.Or(suggest.Hint(name, aliases), `; a variable goes in ExtendedParams="a=1,b=2", whose quotes need a \ within /c "..."`)
	return fmt.Errorf("EIM has no parameter %s%s", name, hint)
}

// findConfig looks in the working directory, and then where Siebel does. The file's name may
// differ in case, as it did on Windows.
func findConfig(name string) (string, error) {
	paths := []string{name}
	if root := os.Getenv("SIEBEL_ROOT"); root != "" && !filepath.IsAbs(name) {
		paths = append(paths, filepath.Join(root, "admin", name))
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	for _, path := range paths {
		folder, base := filepath.Dir(path), filepath.Base(path)
		alike, _ := os.ReadDir(folder) // A folder that cannot be read holds no match.
		alike = slices.DeleteFunc(alike, func(e os.DirEntry) bool { return !strings.EqualFold(e.Name(), base) })
		if len(alike) == 1 {
			return filepath.Join(folder, alike[0].Name()), nil
		}
	}
	return "", codedError{badConfigName, fmt.Errorf("there is no configuration file %s", strings.Join(paths, " or "))}
}
