package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"eim"
	"eim/internal/srvrmgr"
)

const srvrmgrName = "srvrmgr"

// Arguments returns the command line of a program whose own name comes first. Under the name
// srvrmgr, the program is that command.
func Arguments(program []string) []string {
	if strings.TrimSuffix(strings.ToLower(filepath.Base(program[0])), ".exe") == srvrmgrName {
		return append([]string{srvrmgrName}, program[1:]...)
	}
	return program[1:]
}

func (a *app) srvrmgrCommand() *cobra.Command {
	return &cobra.Command{
		Use:     srvrmgrName,
		GroupID: groupStaging,
		Short:   "Start and watch tasks with Siebel's Server Manager commands",
		Long: `Take the commands of Siebel's Server Manager, from /c, from /i or at a prompt. It needs no login
and no server. A link to eim, or a copy of it, that is named srvrmgr is this command.

` + srvrmgr.Usage + "\n\n" + srvrmgr.Commands(),
		Example:            `  eim srvrmgr /c 'run task for comp eim with config=nightly.ifb, ExtendedParams="Batches=200"'`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			flags, err := srvrmgr.ParseFlags(args)
			if err != nil {
				return usageError("%w", err)
			} else if flags.Help {
				return cmd.Help()
			}
			a.db, a.options.Schema = flags.Location, flags.Schema
			return a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error {
				err := srvrmgr.Run(ctx, srvrmgr.Host{
					DB: db, DefaultDB: a.namedLocation() == "", Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr,
					Escape:      func(text string) string { return escape(text, "\n\t") },
					PrintReport: printReport, Worker: a.workerProcess,
				}, flags)
				if errors.Is(err, srvrmgr.ErrFailed) {
					return exitStatus(exitFailed)
				}
				return err
			})(cmd, args)
		},
	}
}

// workerProcess is `eim worker --until-idle` on this command's database.
func (a *app) workerProcess() (*exec.Cmd, error) {
	program, err := os.Executable()
	return &exec.Cmd{
		Path: program,
		// The first argument keeps a program named srvrmgr from being that command again.
		Args: []string{"eim", "worker", "--until-idle", "--schema=" + a.options.Schema},
		// Other users can read a process's arguments, and the location may hold a password.
		Env: append(os.Environ(), "EIM_DB="+a.location()),
	}, err
}
