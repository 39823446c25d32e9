package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/job"
	"eim/internal/sample"
)

const demoDatabase = "demo.db"

// demoStep is an import, with the statuses that it must give.
type demoStep struct {
	story string
	args  []string
	want  map[eim.Status]int
}

func demoSteps() []demoStep {
	type counts = map[eim.Status]int
	accounts := []string{"import", "accounts", "accounts.csv", "--map", "Parent=PAR_ACCNT_NAME"}
	const mended = sample.Misspelled + sample.BadAmounts
	const sound = sample.Opportunities - mended - sample.Orphans
	return []demoStep{
		{
			"Each line of accounts.csv fills four tables, and names a parent that comes later in the file.",
			accounts, counts{job.Imported: sample.Accounts},
		},
		{"Products.", []string{"import", "products", "products.csv"}, counts{job.Imported: sample.Products}},
		{
			"Contacts find their accounts by name. No file holds an id.",
			[]string{"import", "contacts", "contacts.csv"}, counts{job.Imported: sample.Contacts},
		},
		{
			"Opportunities refer to all three. Some rows are flawed; each fails alone, and says why.",
			[]string{"import", "opportunities", "opportunities.csv"},
			counts{job.Imported: sound, job.PartiallyImported: sample.Misspelled, job.InvalidValue: sample.BadAmounts, job.ForeignKey: sample.Orphans},
		},
		{
			"Two flags mend most of that, with no editing. The rows that are in stay as they are.",
			[]string{
				"import", "opportunities", "opportunities.csv", "--replace", "PROD_NAME:" + sample.WrongProduct + "=" + sample.RightProduct,
				"--null", sample.NoAmount, "--rejects", "rejects.csv",
			},
			counts{job.Imported: mended, job.DupRecordExists: sound, job.ForeignKey: sample.Orphans},
		},
		{"Loading a file again doubles nothing, and writes nothing.", accounts, counts{job.DupRecordExists: sample.Accounts}},
	}
}

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		GroupID: groupStart,
		Short:   "Load a small CRM, to see how it works",
		Long: `Generate sample files and load them into a new SQLite database, in a temporary directory that
stays for you to try things in. No other database is touched, whatever --db and EIM_DB say.`,
		Args: usageArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "eim-demo-")
			if err != nil {
				return err
			}
			if err := sample.Write(dir); err != nil {
				return err
			}
			// The commands then work just as they are shown.
			if err := os.Chdir(dir); err != nil {
				return err
			}
			return a.demo(cmd.Context(), dir)
		},
	}
}

func (a *app) demo(ctx context.Context, dir string) error {
	story := a.stdout
	if a.json {
		story = a.stderr
	}
	if _, err := eim.Init(ctx, demoDatabase, eim.Options{}, eim.InitRequest{}); err != nil {
		return err
	}
	db, err := eim.Open(ctx, demoDatabase, eim.Options{})
	if err != nil {
		return err
	}
	defer db.Close()
	fmt.Fprintf(story, "The sample files and a new database, %s, are in %s\n", demoDatabase, dir)
	result := struct {
		Directory string          `json:"directory"`
		Tasks     []eim.TaskEntry `json:"tasks"`
	}{Directory: dir}
	for i, step := range demoSteps() {
		fmt.Fprintf(story, "\n%d. %s\n\n    $ eim %s\n", i+1, step.story, shellWords(step.args))
		entry, err := step.run(ctx, db, story)
		if err != nil {
			return fmt.Errorf("step %d of the demo did not go as planned: %w", i+1, err)
		}
		result.Tasks = append(result.Tasks, entry)
	}
	return a.print(result, func(w io.Writer) { fmt.Fprintf(w, demoNext, shellWords([]string{dir})) })
}

func (s demoStep) run(ctx context.Context, db *eim.DB, story io.Writer) (eim.TaskEntry, error) {
	var said bytes.Buffer
	status := Main(ctx, append([]string{"--db", demoDatabase}, s.args...), nil, &said, &said)
	for line := range strings.Lines(said.String()) {
		fmt.Fprintln(story, strings.TrimRight("    "+line, " \n"))
	}
	if status != exitOK && status != exitAttention {
		return eim.TaskEntry{}, fmt.Errorf("it exited with %d", status)
	}
	latest, err := db.Tasks(ctx, 1, 0)
	if err != nil {
		return eim.TaskEntry{}, err
	}
	if !maps.Equal(latest[0].Statuses, s.want) {
		return latest[0], fmt.Errorf("it should give %s", statusLine(s.want))
	}
	return latest[0], nil
}

const demoNext = `
That all went as planned. To try more, install eim (go install ./cmd/eim), and:

    cd %s
    eim --db demo.db describe accounts
    eim --db demo.db sql "SELECT STAGE_CD, COUNT(*) FROM S_OPTY GROUP BY STAGE_CD"
    eim --db demo.db export accounts -o accounts.xlsx
    eim --db demo.db import opportunities rejects.csv --create-missing accounts --dry-run
    eim --db demo.db undo 5

For a database of your own, start with "eim init", or "eim adopt" if it has its tables already.
`
