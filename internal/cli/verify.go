package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "verify",
		GroupID: groupHistory,
		Short:   "Check that references, parties, primaries and hierarchies are whole",
		Long: `Look for dangling references, orphan parties, primaries that are not among their parent's
children, and records that are their own ancestors. It changes nothing, and exits with 3 if it
finds any.`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
			verified, err := db.Verify(ctx)
			if err == nil {
				err = a.print(verified, func(w io.Writer) { printVerified(w, verified) })
			}
			if err == nil && len(verified.Findings) > 0 {
				return exitStatus(exitAttention)
			}
			return err
		}),
	}
}

func printVerified(w io.Writer, v *eim.Verified) {
	for _, f := range v.Findings {
		fmt.Fprintf(w, "%s, %s: %s\n", oneLine(f.Table), plural(f.Rows, "row"), oneLine(f.Problem))
		for _, e := range f.Examples {
			fmt.Fprintf(w, "  %q", e.Record)
			if e.ID != e.Record {
				fmt.Fprintf(w, " (id %s)", oneLine(e.ID))
			}
			if e.Value != "" {
				fmt.Fprintf(w, " holds %q", e.Value)
			}
			fmt.Fprintln(w)
		}
		if left := f.Rows - len(f.Examples); left > 0 {
			fmt.Fprintf(w, "  and %s more\n", number(left))
		}
		fmt.Fprintln(w)
	}
	verdict := "no faults"
	if len(v.Findings) > 0 {
		verdict = number(len(v.Findings)) + " found faults"
	}
	fmt.Fprintf(w, "%s of %s: %s.\n", plural(v.Checks, "check"), plural(v.Tables, "table"), verdict)
}
