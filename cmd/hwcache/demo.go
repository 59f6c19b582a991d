package main

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/household/demo"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

func newDemoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Look around a simulated home",
		Long: `Demo runs a server on the traffic of a simulated household, and prints the address
of its dashboard. It needs no root, listens only on loopback, touches neither the
network nor the firewall, and leaves nothing behind.`,
		Example: "  hwcache demo",
		Args:    cobra.NoArgs,
	}
	address := endpoint.Address{HostPort: endpoint.DefaultHTTP}
	command.Flags().Var(&address, "http", "the loopback `ADDRESS` or port of the dashboard")
	command.RunE = func(command *cobra.Command, _ []string) error {
		signal.Ignore(syscall.SIGPIPE) // the demo's folder must go even when the terminal is closed
		return demo.Serve(command.Context(), address, command.OutOrStdout(), command.ErrOrStderr())
	}
	return command
}
