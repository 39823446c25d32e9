package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	// A block marked "csv NAME" is a file, and one marked "console" has commands and their output.
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```$")
	prompt      = regexp.MustCompile(`(?m)^\$ `)
	duration    = regexp.MustCompile(`in [\d.]+ s`)
)

func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	reader, commands := terminal{dir: t.TempDir()}, 0
	for _, block := range fencedBlock.FindAllStringSubmatch(string(page), -1) {
		if kind, name := block[1], block[2]; kind != "console" {
			if err := os.WriteFile(filepath.Join(reader.dir, name), []byte(block[3]), 0o600); err != nil {
				t.Fatal(err)
			}
			continue
		}
		for _, step := range prompt.Split(block[3], -1)[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			if printed := reader.enter(t, command); !abridges(shown, printed) {
				t.Fatalf("%s printed:\n%s\nbut the page shows:\n%s", command, printed, shown)
			}
			commands++
		}
	}
	if want := len(prompt.FindAll(page, -1)); commands == 0 || commands != want {
		t.Errorf("ran %d of the page's %d commands", commands, want)
	}
}

// terminal runs commands in one folder, and carries each one's exit status to the next.
type terminal struct {
	dir    string
	status int
}

func (term *terminal) enter(t *testing.T, command string) (printed string) {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf("(exit %d); %s", term.status, command))
	shell.Dir = term.dir
	shell.Env = slices.DeleteFunc(shell.Environ(), func(v string) bool { return strings.HasPrefix(v, "EIM_") })
	output, err := shell.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	term.status = shell.ProcessState.ExitCode()
	return string(output)
}

// abridges reports whether shown is printed, but for durations and the lines that "..." stands for.
func abridges(shown, printed string) bool {
	pattern := regexp.QuoteMeta(duration.ReplaceAllString(shown, ""))
	pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta("...\n"), `(?:.*\n)+`)
	return regexp.MustCompile("^" + pattern + "$").MatchString(duration.ReplaceAllString(printed, ""))
}
