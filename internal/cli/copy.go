package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"eim"
)

func (a *app) copyCommand() *cobra.Command {
	var r eim.CopyRequest
	var o eim.TaskOptions
	cmd := &cobra.Command{
		Use:     "copy [TABLE...]",
		GroupID: groupData,
		Short:   "Copy records, with their parents, to another database",
		Long: `Copy records between two databases whose ids differ, with the parents that they need. Without
a TABLE it copies everything. The target must have the tables; their names and those of their
columns match whatever their case, spaces and underscores.

Records are matched by the target's business keys, so a second run doubles nothing. The source
is only read. A target that is not set up yet is adopted, with the keys of --key. The copy is
one task on the target, which "eim undo" takes back.`,
		Example: `  eim copy --from shop.db --to postgres://localhost/shop --key customer=email
  eim copy --from live.db --to test.db invoice --where "total > 100" --dry-run`,
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Tables = args
			r.FromOptions.Schema, r.ToOptions.Schema = cmp.Or(r.FromOptions.Schema, a.options.Schema), cmp.Or(r.ToOptions.Schema, a.options.Schema)
			// Advice is about the target.
			a.db, a.options = r.To, r.ToOptions
			progress := a.startProgress()
			o.Events = progress.event
			report, err := eim.Copy(cmd.Context(), r, o)
			progress.stop()
			return a.finishTask(report, err)
		},
	}
	f := cmd.Flags()
	f.StringVar(&r.From, "from", "", "the `DB` to read: a postgres:// URL or a SQLite path")
	f.StringVar(&r.To, "to", "", "the `DB` to write")
	f.StringVar(&r.FromOptions.Schema, "from-schema", "", "the source's PostgreSQL schema `NAME` (default --schema)")
	f.StringVar(&r.ToOptions.Schema, "to-schema", "", "the target's PostgreSQL schema `NAME` (default --schema)")
	f.StringVar(&r.Where, "where", "", "take only the records of TABLE for which this `SQL` condition holds")
	f.StringArrayVar(&r.Keys, "key", nil, "the user key of a table in the target, as `TABLE=COLUMN,COLUMN`")
	f.StringArrayVar(&r.Ignore, "ignore", nil, "leave out the source's `TABLE` or TABLE.COLUMN")
	taskFlags(cmd, &o)
	return cmd
}
