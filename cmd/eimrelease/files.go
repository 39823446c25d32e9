package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"eim/internal/cli"
)

// commonFiles are those of every archive: the documents, and a completion script for each shell.
func commonFiles(ctx context.Context, repository fs.FS) (files []file, err error) {
	for _, top := range []string{"LICENSE", "README.md", "CHANGELOG.md", "docs"} {
		err := fs.WalkDir(repository, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(repository, name)
			files = append(files, file{name, 0o644, content})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for _, script := range []struct{ shell, name string }{
		{"bash", "eim.bash"}, {"zsh", "_eim"}, {"fish", "eim.fish"}, {"powershell", "eim.ps1"},
	} {
		var content bytes.Buffer
		if cli.Main(ctx, []string{"completion", script.shell}, nil, &content, os.Stderr) != 0 {
			return nil, fmt.Errorf("there is no completion for %s", script.shell)
		}
		files = append(files, file{"completions/" + script.name, 0o644, content.Bytes()})
	}
	return files, nil
}

var licenceName = regexp.MustCompile(`(?i)^(\w+-)?(licen[cs]e|unlicense|copying|notice)`)

// notices gathers the licences of Go and of the modules in the binary, which most of them require.
func (t target) notices(ctx context.Context) (file, error) {
	const format = `{{if .Standard}}Go {{context.GOROOT}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}`
	list, err := t.goTool(ctx, "list", "-deps", "-f", format, program)
	if err != nil {
		return file{}, err
	}
	var text bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(list, "\n"))) {
		module, folder, _ := strings.Cut(line, " ")
		entries, err := os.ReadDir(folder)
		if err != nil {
			return file{}, err
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !licenceName.MatchString(e.Name()) })
		if len(entries) == 0 {
			return file{}, fmt.Errorf("%s has no licence file", module)
		}
		for _, entry := range entries {
			licence, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return file{}, err
			}
			fmt.Fprintf(&text, "==== %s: %s ====\n\n%s\n\n", module, entry.Name(), licence)
		}
	}
	return file{"THIRD-PARTY-LICENSES.txt", 0o644, text.Bytes()}, nil
}
