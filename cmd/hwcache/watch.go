package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/remote"
	"github.com/hwcache/hwcache/internal/data/output"
)

func newWatchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "watch TABLE|AUTOMATON",
		Short: "Print the events of a table, a named stream or a saved automaton",
		Long: `Watch prints events until it is interrupted. If the connection breaks it goes on
where it was, and it warns of any events that it missed.`,
		Example: `  hwcache watch Flows
  hwcache watch --from-oldest --format jsonl Leases
  hwcache watch --changes Allowances`,
		Args: cobra.ExactArgs(1),
	}
	events := remote.Follower{Timed: true}
	addFollowFlags(command, &events)
	var options clients.SubscribeOptions
	command.Flags().BoolVar(&options.Snapshot, "from-oldest", false, "start from the rows or sends that the server still holds")
	command.Flags().BoolVar(&options.Changes, "changes", false, "print a persistent table's updates and deletes too, and which each row is")
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) error {
		subscription, err := client.Subscribe(ctx, args[0], options)
		if err != nil {
			return err
		}
		fmt.Fprintln(command.ErrOrStderr(), "watching", args[0])
		return events.Print(ctx, subscription, output.NewWriter(command.OutOrStdout(), events.Format), command.ErrOrStderr())
	})
}
