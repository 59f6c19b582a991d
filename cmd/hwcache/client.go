package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/home"
	"github.com/hwcache/hwcache/internal/cli/locate"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
)

// addServerFlags adds the flags that [targetOf] reads.
func addServerFlags(command *cobra.Command) {
	flagSection(command, "Finding the server (a local one needs none of these)", func(flags *pflag.FlagSet) {
		flags.String("server", "", "the `SERVER`: a socket, a data folder, or host:port, which tls:// or tcp:// may precede (default $HWCACHE_SERVER)")
		flags.String("config", "", "find the server that this config `FILE` sets up (default $HWCACHE_CONFIG)")
		flags.String("token-file", "", "the `FILE` with a token, for TCP (default $HWCACHE_TOKEN_FILE, or the token in $HWCACHE_TOKEN)")
		flags.String("tls-ca", "", "trust only the certificates in this PEM `FILE`, for tls:// (default $HWCACHE_TLS_CA)")
		completesAs(flags, "config", "FILE.toml")
	})
}

func targetOf(command *cobra.Command) locate.Target {
	flag := func(name string) string {
		value, _ := command.Flags().GetString(name) // a command that lacks the flag leaves it to the environment
		return value
	}
	return locate.Target{
		Machine: locate.ThisMachine(), Server: flag("server"), Config: flag("config"), TokenFile: flag("token-file"), Authority: flag("tls-ca"),
	}
}

// asClient adds the server flags to a command, and makes it run with a connection. The command should
// check its usage in PreRunE, so that mistakes are reported even when there is no server.
func asClient(command *cobra.Command, run func(ctx context.Context, client *clients.Client, args []string) error) *cobra.Command {
	addServerFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		client, err := targetOf(command).Dial(command.Context())
		if err != nil {
			return err
		}
		defer client.Close()
		return run(command.Context(), client, args)
	}
	return command
}

// asHomeClient is asClient for the commands that need the household.
func asHomeClient(command *cobra.Command, run func(ctx context.Context, h *home.Home, args []string) error) *cobra.Command {
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) error {
		return run(ctx, home.New(model.Remote(client), command.OutOrStdout(), command.ErrOrStderr()), args)
	})
}

// asHomeList is asHomeClient for a command that takes only --format.
func asHomeList(command *cobra.Command, list func(*home.Home, context.Context, output.Format) error) *cobra.Command {
	var format output.Format
	addFormatFlag(command, &format)
	command.Args = cobra.NoArgs
	return asHomeClient(command, func(ctx context.Context, h *home.Home, _ []string) error { return list(h, ctx, format) })
}
