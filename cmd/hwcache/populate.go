package main

import (
	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/server/live"
)

func newPopulateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "populate [CAPTURE]...",
		Short: "Feed a server elsewhere from traffic on this machine",
		Long: `Populate runs populators on this machine, and sends their rows to a server.

Live sources run until they get SIGTERM or an interrupt. They never wait: while
the server is away rows are queued, and what does not fit is counted and logged.

Captures are pcap or pcapng files, and "-" is standard input. They go as fast as
the server takes them, and rows older than its clock take its time.`,
		Example: `  hwcache populate --server nas:7987 --token-file admin.token --interface auto
  hwcache populate --netflow 2055
  hwcache populate home.pcapng
  tcpdump -U -w - | hwcache populate -`,
	}
	var sources live.Sources
	addSourceFlags(command, &sources)
	addServerFlags(command)
	newService := addLogFlags(command)
	command.RunE = func(command *cobra.Command, files []string) error {
		if err := inheritNoBrowsing(command); err != nil {
			return err
		}
		switch {
		case sources.Any() && len(files) > 0:
			return diag.Usagef("give captures or live sources, not both")
		case sources.Any():
			return sources.Populate(command.Context(), newService(), targetOf(command).Dial)
		case len(files) > 0:
			return sources.Replay(command.Context(), files, targetOf(command).Dial, command.ErrOrStderr())
		default:
			return diag.Usagef("name a capture, or one of --interface, --conntrack, --netflow and --leases")
		}
	}
	return command
}

// inheritNoBrowsing heeds the one setting of a server that speaks for the whole machine.
func inheritNoBrowsing(command *cobra.Command) error {
	const name = "no-browsing"
	if command.Flags().Changed(name) {
		return nil
	}
	value, err := targetOf(command).Setting(name)
	if err != nil || value == "" {
		return err
	}
	if err := command.Flags().Set(name, value); err != nil {
		return diag.Usagef("in the environment or the config file: %w", settings.Explain(err))
	}
	return nil
}
