package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite the command reference")

const referencePath = "../../docs/commands.md"

func TestReference(t *testing.T) {
	want := reference(new(app).rootCommand())
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(referencePath)
	if err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Error("docs/commands.md is stale; run: go generate ./internal/cli")
	}
}

func reference(root *cobra.Command) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Commands\n\n<!-- Made by `go generate ./internal/cli`. -->\n\n%s\n\nEvery command takes these flags.\n", root.Long)
	writeFlags(&b, root.PersistentFlags())
	for _, group := range groups {
		fmt.Fprintf(&b, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				writeCommand(&b, cmd)
			}
		}
	}
	return b.String()
}

func writeCommand(w io.Writer, cmd *cobra.Command) {
	fmt.Fprintf(w, "\n### %s\n\n%s.\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short)
	for _, text := range []string{cmd.Long, cmd.Example} {
		if text != "" {
			// What help indents by two spaces is a code block with four.
			fmt.Fprintf(w, "%s\n", strings.ReplaceAll("\n"+text, "\n  ", "\n    "))
		}
	}
	writeFlags(w, cmd.LocalFlags())
	for _, sub := range cmd.Commands() {
		writeCommand(w, sub)
	}
}

func writeFlags(w io.Writer, flags *pflag.FlagSet) {
	if flags.HasAvailableFlags() {
		fmt.Fprint(w, "\n| Flag | Meaning |\n|---|---|\n")
	}
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		argument, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + argument)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		switch f.DefValue {
		case "", "0", "0s", "false", "[]":
		default:
			usage += " (default " + f.DefValue + ")"
		}
		cell := strings.NewReplacer("|", `\|`, "\n", " ")
		fmt.Fprintf(w, "| `%s` | %s |\n", cell.Replace(name), cell.Replace(usage))
	})
}

func TestEveryCommandIsInAGroup(t *testing.T) {
	for _, cmd := range new(app).commands() {
		if cmd.GroupID == "" && !cmd.Hidden {
			t.Errorf("%s has no group, so the reference leaves it out", cmd.Name())
		}
	}
}
