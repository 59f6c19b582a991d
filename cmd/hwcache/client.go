package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/clients/home"
	"github.com/hwcache/hwcache/internal/locate"
	"github.com/hwcache/hwcache/internal/output"
)

// addServerFlags adds the flags that [targetOf] reads.
func addServerFlags(command *cobra.Command) {
	flagSection(command, "Finding the server (a local one needs none of these)", func(flags *pflag.FlagSet) {
		flags.String("server", "", "the `SERVER`: a socket, a data folder, host:port or tls://host:port (default $HWCACHE_SERVER)")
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

// asClient gives a command the server flags, and has it run with a connection.
// Mistakes of usage are for its PreRunE to find, so that they are told even when there is no server.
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
		h, err := home.Open(ctx, client, command.OutOrStdout(), command.ErrOrStderr())
		if err != nil {
			return err
		}
		return run(ctx, h, args)
	})
}

// asHomeList is asHomeClient for a command that takes only --format.
func asHomeList(command *cobra.Command, list func(*home.Home, context.Context, output.Format) error) *cobra.Command {
	var format output.Format
	addFormatFlag(command, &format)
	command.Args = cobra.NoArgs
	return asHomeClient(command, func(ctx context.Context, h *home.Home, _ []string) error { return list(h, ctx, format) })
}
