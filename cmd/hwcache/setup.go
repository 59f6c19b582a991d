package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/firstrun"
	"github.com/hwcache/hwcache/internal/cli/locate"
	"github.com/hwcache/hwcache/internal/cli/progress"
)

func newSetupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "setup",
		Short: "Set this router up, and print the address of its dashboard",
		Long: `Setup finds the router's LANs, its WAN and its DHCP leases, asks a few questions,
writes the settings, and restarts the service. It is safe to run again: whatever
you do not change stays as it is.

A flag answers its question. With --yes, or with no terminal, nothing is asked.`,
		Example: `  sudo hwcache setup
  sudo hwcache setup --yes --no-browsing --cap 500GB --reset-day 15`,
		Args: cobra.NoArgs,
	}
	var options firstrun.Options
	var monthlyCap firstrun.Cap
	flags := command.Flags()
	enforce := flags.Bool("enforce", false, "block and throttle devices, as it does at first; --enforce=false only counts")
	noBrowsing := flags.Bool("no-browsing", false, "record no names of sites; --no-browsing=false records them, as it does at first")
	flags.Var(&monthlyCap, "cap", "warn as the household nears this `SIZE` in a month, or none")
	resetDay := flags.Int64("reset-day", 0, "the `DAY` on which the ISP's month begins")
	zone := flags.String("time-zone", "", "the household's time `ZONE`, such as Europe/London, if it is not the router's")
	flags.Var(&options.HTTP, "http", "the `ADDRESS` of the dashboard, in place of the router's on its main LAN")
	flags.StringVar(&options.Config, "config", "", "write this `FILE` in place of "+locate.SystemConfig+", and restart no service")
	askNothing := flags.BoolP("yes", "y", false, "ask nothing")
	flags.Lookup("cap").DefValue, flags.Lookup("http").DefValue = "", "" // the default is what is set already
	completesAs(flags, "config", "FILE.toml")

	command.PreRunE = func(*cobra.Command, []string) error {
		options.Answers = firstrun.Answers{
			Enforce: ifGiven(command, "enforce", *enforce), NoBrowsing: ifGiven(command, "no-browsing", *noBrowsing),
			Cap: ifGiven(command, "cap", monthlyCap), ResetDay: ifGiven(command, "reset-day", *resetDay), Zone: ifGiven(command, "time-zone", *zone),
		}
		return options.Check()
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		options.Stdout, options.Stderr = command.OutOrStdout(), command.ErrOrStderr()
		options.ShowToken = progress.IsTerminal(options.Stdout)
		if !*askNothing && progress.IsTerminal(os.Stdin) {
			options.Terminal = os.Stdin
		}
		return firstrun.Run(command.Context(), options)
	}
	return command
}
