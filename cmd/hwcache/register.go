package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/remote"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/data/wire"
)

func newRegisterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "register FILE.gapl",
		Short: "Run an automaton in the server",
		Long: `Register starts an automaton, and prints its sends until it is interrupted, which
stops the automaton. A FILE of - is standard input.

With --save it returns at once, and the server keeps the automaton, also across
restarts. It replaces a saved one of the same name, and no event is lost between them.`,
		Example: `  hwcache register scans.gapl
  hwcache register --save scans.gapl && hwcache watch scans`,
		Args: cobra.ExactArgs(1),
	}
	var sends remote.Follower
	var automaton clients.AutomatonSpec
	var save bool
	addFollowFlags(command, &sends)
	command.Flags().BoolVar(&save, "save", false, "leave it running in the server")
	command.Flags().StringVar(&automaton.Name, "name", "", "its `NAME` (default the file's, without .gapl)")
	command.Flags().BoolVar(&automaton.FromOldest, "from-oldest", false, "start from the rows that its topics still hold")
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) error {
		name, file, err := openInput(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		automaton.File = name
		if automaton.Source, err = textfile.ReadFrom(name, file, wire.MaxRequest); err != nil {
			return err
		}
		renamable := automaton.Name == "" && file != os.Stdin
		if renamable {
			automaton.Name = textfile.AutomatonName(name)
		}
		if save {
			name, err := client.Save(ctx, automaton)
			if err == nil {
				fmt.Fprintln(command.ErrOrStderr(), "saved", name)
			}
			return err
		}
		subscription, err := remote.Register(ctx, client, automaton, renamable)
		if err != nil {
			return err
		}
		fmt.Fprintln(command.ErrOrStderr(), "registered", subscription.Name())
		return sends.Print(ctx, subscription, output.NewWriter(command.OutOrStdout(), sends.Format), command.ErrOrStderr())
	})
}

func newUnregisterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "unregister AUTOMATON...",
		Short:   "Stop automata, and forget them if they were saved",
		Example: "  hwcache unregister scans",
		Args:    cobra.MinimumNArgs(1),
	}
	return asClient(command, func(ctx context.Context, client *clients.Client, names []string) (outcome error) {
		for _, name := range names {
			if err := client.Unregister(ctx, name); err != nil {
				output.Report(command.ErrOrStderr(), err)
				outcome = output.ErrReported
			}
		}
		return outcome
	})
}
