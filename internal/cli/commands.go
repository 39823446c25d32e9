package cli

import "github.com/spf13/cobra"

// The groups in which help lists the commands.
const (
	groupStart   = "start"
	groupData    = "data"
	groupStaging = "staging"
	groupHistory = "history"
	groupSystems = "systems"
)

var groups = []*cobra.Group{
	{ID: groupStart, Title: "Getting started:"},
	{ID: groupData, Title: "Moving data in one step:"},
	{ID: groupStaging, Title: "Interface tables and IFB jobs:"},
	{ID: groupHistory, Title: "History and upkeep:"},
	{ID: groupSystems, Title: "Feeds and servers:"},
}

//go:generate go test . -run Reference -update

// commands lists every command, in the order of the help. After a change to one, or to its
// flags, rewrite docs/commands.md with: go generate ./internal/cli
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.demoCommand(),
		a.initCommand(),
		a.describeCommand(),
		a.templateCommand(),
		a.adoptCommand(),

		a.importCommand(),
		a.deleteCommand(),
		a.mergeCommand(),
		a.exportCommand(),
		a.pipelineCommand(),
		a.copyCommand(),
		a.duplicatesCommand(),

		a.loadCommand(),
		a.checkCommand(),
		a.runCommand(),
		a.readCommand(),
		a.rebatchCommand(),
		a.srvrmgrCommand(),

		a.tasksCommand(),
		a.showCommand(),
		a.undoCommand(),
		a.purgeCommand(),
		a.verifyCommand(),
		a.sqlCommand(),
		a.prefCommand(),
		a.leaveCommand(),

		a.txnCommand(),
		a.remoteCommand(),

		a.feedCommand(),
		a.serveCommand(),
		a.workerCommand(),
		a.tokenCommand(),
	}
}
