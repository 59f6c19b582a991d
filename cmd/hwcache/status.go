package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/remote"
	"github.com/hwcache/hwcache/internal/data/output"
)

func newStatusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show the server's tables, automata, queries and clients",
		Long: `Status shows each table's rows, bytes and rate; each automaton's and continuous
query's lag, losses, faults and time per event; any trouble with storage; and the
clients, with those that were cut off.`,
		Example: `  hwcache status
  hwcache status --format jsonl | jq 'select(.kind == "automaton" and .lost > 0)'`,
		Args: cobra.NoArgs,
	}
	var format output.Format
	addFormatFlag(command, &format, output.Table, output.JSONL)
	return asClient(command, func(ctx context.Context, client *clients.Client, _ []string) error {
		status, err := client.Status(ctx)
		if err != nil {
			return err
		}
		return remote.PrintStatus(command.OutOrStdout(), format, status)
	})
}
