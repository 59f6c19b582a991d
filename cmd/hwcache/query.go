package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/progress"
	"github.com/hwcache/hwcache/internal/cli/remote"
	"github.com/hwcache/hwcache/internal/cli/shell"
)

func newQueryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "query [CQL]...",
		Short: "Run statements in the server, or open a shell",
		Long: `Query runs statements and prints their rows. It goes on after one that fails. A
continuous select prints its rows as they come, until it is interrupted.

With no CQL it reads standard input. On a terminal that is a shell, with
history and completion.`,
		Example: `  hwcache query 'select daddr, sum(nbytes) from Flows [range 5 minutes] group by daddr'
  hwcache query --format jsonl -n 2 'select sum(nbytes) from Flows [range 10 seconds slide 1 second]'
  hwcache query < tables.cql`,
	}
	var events remote.Follower
	addFollowFlags(command, &events)
	return asClient(command, func(ctx context.Context, client *clients.Client, texts []string) error {
		session := shell.NewSession(client, events, command.OutOrStdout(), command.ErrOrStderr())
		switch {
		case len(texts) > 0:
			return session.RunTexts(ctx, texts)
		case progress.IsTerminal(os.Stdin) && progress.IsTerminal(command.ErrOrStderr()):
			return shell.Interact(ctx, session, os.Stdin)
		default:
			return session.RunInput(ctx, os.Stdin)
		}
	})
}
