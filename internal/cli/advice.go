package cli

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"eim"
	"eim/internal/batch"
	"eim/internal/store/connect"
)

// printAdvice says what to do next.
func (a *app) printAdvice(w io.Writer, r *eim.Report) {
	var advice []string
	if slices.ContainsFunc(r.Steps, func(s *eim.StepReport) bool { return s.RolledBack }) {
		advice = append(advice, "A failed row rolls its whole batch back, so that batch changed nothing.")
	}
	failed := slices.IndexFunc(r.Steps, func(s *eim.StepReport) bool { return s.Attention() > 0 })
	switch {
	case r.DryRun:
		advice = append(advice, "This was a dry run, and nothing was kept. Run it without --dry-run to keep it.")
	case failed >= 0 && r.Error == "":
		advice = append(advice, a.retryAdvice(r.Steps[failed])...)
	}
	if len(advice) > 0 {
		fmt.Fprintf(w, "\n%s\n", strings.Join(advice, "\n"))
	}
}

func (a *app) retryAdvice(s *eim.StepReport) []string {
	number := fmt.Sprint(s.Batch)
	if rejects := a.running.Flags().Lookup("rejects"); rejects != nil && rejects.Changed && rejects.Value.String() != eim.Stdio {
		return []string{fmt.Sprintf("Those rows are in %s, with their reasons. Once corrected, that file runs as it is.", rejects.Value)}
	}
	if a.running.Name() == "copy" {
		return []string{
			"Correct the source or the target, and copy again. To see the failed rows, with their reasons:",
			"  " + a.commandLine("read", s.Table, "--batch", number, "--status", "errors"),
		}
	}
	if flags := a.running.Flags(); a.running.Name() == "delete" && (flags.Changed("where") || flags.Changed("all")) {
		return []string{
			"To see the records that stay, with their reasons:",
			"  " + a.commandLine("read", s.Table, "--batch", number, "--status", "errors"),
		}
	}
	if s.Batch > batch.MaxNumber {
		return []string{
			"Correct the file, or shape it with --replace, --null or --set, and run the command again;",
			"nothing will be doubled. To get just the failed rows, with their reasons:",
			"  " + a.commandLine("read", s.Table, "--batch", number, "--status", "errors", "-o", "rejects.csv"),
		}
	}
	return []string{
		"To see the failed rows with their reasons, and to move them to a new batch for another try:",
		"  " + a.commandLine("read", s.Table, "--batch", number, "--status", "errors"),
		"  " + a.commandLine("rebatch", s.Table, "--batch", number, "--to", "N"),
	}
}

// commandLine spells a command for the user to run on the same database.
func (a *app) commandLine(args ...string) string {
	if a.db != "" {
		args = append(args, "--db", connect.Mask(a.db))
	}
	if a.options.Schema != "" {
		args = append(args, "--schema", a.options.Schema)
	}
	return "eim " + shellWords(args)
}

var plainWord = regexp.MustCompile(`^[\pL\d_@%+=:,./-]+$`)

// shellWords joins arguments so that a shell takes them as they are.
func shellWords(args []string) string {
	words := slices.Clone(args)
	for i, arg := range args {
		if !plainWord.MatchString(arg) {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
