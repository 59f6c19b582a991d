package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/home"
	"github.com/hwcache/hwcache/internal/household/enforcer"
)

func newFirewallCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use: "firewall", Short: "Show or remove the household's blocks and throttles", Example: "  hwcache firewall list",
	},
		asHomeList(&cobra.Command{
			Use:     "list",
			Short:   "Show who is blocked or throttled, or would be with --enforce",
			Example: "  hwcache firewall list",
		}, (*home.Home).ListRestrictions),
		&cobra.Command{
			Use:   "remove",
			Short: "Delete hwcache's nftables table, which lifts every block",
			Long: `Blocks outlast the server, so that restarting it frees nobody. Remove deletes the
table "inet hwcache" on this machine, and touches no other. It needs no server, and
a server that still runs with --enforce puts the table back.`,
			Example: "  sudo hwcache firewall remove",
			Args:    cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error {
				if err := enforcer.Remove(); err != nil {
					return err
				}
				fmt.Fprintln(command.ErrOrStderr(), "The table is gone. A server that runs with --enforce will put it back.")
				return nil
			},
		})
}
