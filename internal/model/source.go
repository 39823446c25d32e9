package model

import (
	"bytes"
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// Source is the text of one model file.
type Source struct {
	Name string
	Text []byte
}

//go:embed crm/*.yaml
var crmFiles embed.FS

// builtInPrefix keeps the names of the built-in files apart from the paths of users' files.
const builtInPrefix = "built-in:"

// BuiltIn returns the files of the CRM model.
func BuiltIn() []Source {
	names, _ := fs.Glob(crmFiles, "crm/*.yaml") // Neither call can fail on embedded files.
	sources := make([]Source, len(names))
	for i, name := range names {
		text, _ := crmFiles.ReadFile(name)
		sources[i] = Source{Name: builtInPrefix + name, Text: text}
	}
	return sources
}

// Sources returns what to compile for a user's files: the CRM model when there are none, the
// CRM model and then the files when one of them extends it, and otherwise the files alone.
func Sources(user ...Source) (sources []Source, err error) {
	defer catch(&err)
	if len(user) == 0 || slices.ContainsFunc(readFiles(user), func(f *file) bool { return f.Extends.given() }) {
		return append(BuiltIn(), user...), nil
	}
	return user, nil
}

// CRM returns the built-in model. Its callers share it.
var CRM = sync.OnceValue(func() *Model {
	m, err := Compile(BuiltIn()...)
	if err != nil {
		panic(err)
	}
	return m
})

// Shared is Compile, but returns CRM for just the built-in files.
func Shared(sources []Source) (*Model, error) {
	if slices.EqualFunc(sources, BuiltIn(), func(a, b Source) bool { return a.Name == b.Name && bytes.Equal(a.Text, b.Text) }) {
		return CRM(), nil
	}
	return Compile(sources...)
}

// hasBuiltIn goes by names, so that it knows the files that another version of eim stored.
func hasBuiltIn(sources []Source) bool {
	return slices.ContainsFunc(sources, func(s Source) bool { return strings.HasPrefix(s.Name, builtInPrefix) })
}

func readFiles(sources []Source) []*file {
	files := make([]*file, len(sources))
	for i, source := range sources {
		files[i] = readFile(source)
		if base := files[i].Extends; base.given() && base.text != "crm" {
			base.fail("a model file can extend only crm, not %s", base)
		}
	}
	return files
}
