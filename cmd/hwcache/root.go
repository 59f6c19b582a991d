package main

import (
	"iter"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "hwcache",
		Short: "A publish/subscribe cache for event streams",
		Long: `hwcache is a publish/subscribe cache for event streams. Every table is a topic, which
automata in GAPL react to and queries in CQL read. On a router it shows who is using
the line, and keeps allowances.

Results go to standard output, and all else to standard error. The exit status is 0,
1 if anything failed, or 2 for wrong usage.`,
		Example: `  hwcache demo
  hwcache run home.pcapng -e 'select saddr, sum(nbytes) from Flows group by saddr'
  hwcache serve --interface auto`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	section := func(title string, members ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, member := range members {
			member.GroupID = title
			root.AddCommand(member)
		}
	}
	help := newHelpCommand()
	section("Without a server", newDemoCommand(), newRunCommand(), newCheckCommand(), newBenchCommand())
	section("Running a server", newServeCommand(), newPopulateCommand(), newStatusCommand(), newGraphCommand(),
		newDoctorCommand(), newBackupCommand(), newRestoreCommand())
	section("Tables and automata", newQueryCommand(), newInsertCommand(), newWatchCommand(), newRegisterCommand(), newUnregisterCommand())
	section("A household", newSetupCommand(), newDeviceCommand(), newAllowanceCommand(), newScheduleCommand(), newHistoryCommand(),
		newSitesCommand(), newFirewallCommand(), newRequestCommand(), newAlertCommand(), newHouseholdCommand())
	section("About hwcache", help, newCompletionCommand(), newVersionCommand())

	root.SetHelpCommand(help)
	root.SetUsageFunc(printUsage)
	root.SetFlagErrorFunc(explainFlagError)
	showVersion := root.Flags().Bool("version", false, "the same as 'hwcache version'")
	root.RunE = func(command *cobra.Command, args []string) error {
		if *showVersion && len(args) == 0 {
			return newVersionCommand().RunE(command, nil)
		}
		return needsCommand(command, args)
	}
	for command := range commands(root) {
		command.Flags().SortFlags = false
		command.Flags().BoolP("help", "h", false, "show this help")
		explainArguments(command)
		addCompletions(command)
	}
	return root
}

// commands yields a command and all those under it.
func commands(root *cobra.Command) iter.Seq[*cobra.Command] {
	return func(yield func(*cobra.Command) bool) {
		for next := []*cobra.Command{root}; len(next) > 0 && yield(next[0]); {
			next = append(next[1:], next[0].Commands()...)
		}
	}
}

// commandGroup returns a command that only holds others.
func commandGroup(group *cobra.Command, members ...*cobra.Command) *cobra.Command {
	group.AddCommand(members...)
	group.RunE = needsCommand
	return group
}
