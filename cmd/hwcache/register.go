package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/wire"
)

// maxRenames is how often register tries another name when others take the free ones first.
const maxRenames = 100

func newRegisterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "register [flags] FILE.gapl",
		Short: "Run an automaton in the server",
		Long: `Register starts an automaton, and prints its sends until it is interrupted, which
stops the automaton. A FILE of - is standard input.

With --save it returns at once, and the server keeps the automaton, also across
restarts. It replaces a saved one of the same name, and no event is lost between them.`,
		Example: `  hwcache register alerts.gapl
  hwcache register --save allowance.gapl && hwcache watch allowance`,
		Args: cobra.ExactArgs(1),
	}
	var sends follower
	var automaton clients.AutomatonSpec
	var save bool
	sends.addFlags(command)
	command.Flags().BoolVar(&save, "save", false, "leave it running in the server")
	command.Flags().StringVar(&automaton.Name, "name", "", "its `NAME` (default the file's, without .gapl)")
	command.Flags().BoolVar(&automaton.FromOldest, "from-oldest", false, "start from the rows that its topics still hold")
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) (err error) {
		automaton.File = args[0]
		if automaton.Source, err = readProgram(command, args[0]); err != nil {
			return err
		}
		renamable := automaton.Name == ""
		if args[0] != "-" {
			automaton.Name = cmp.Or(automaton.Name, strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])))
		}
		if save {
			name, err := client.Save(ctx, automaton)
			if err == nil {
				fmt.Fprintln(command.ErrOrStderr(), "saved", name)
			}
			return err
		}
		subscription, err := client.Register(ctx, automaton)
		// Several people may run one file at once: they get x, x-2, x-3 and so on.
		for stem, n := automaton.Name, 2; err != nil && renamable && n <= maxRenames && isRunning(ctx, client, automaton.Name); n++ {
			automaton.Name = fmt.Sprint(stem, "-", n)
			subscription, err = client.Register(ctx, automaton)
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(command.ErrOrStderr(), "registered", subscription.Name())
		return sends.follow(ctx, subscription, output.NewWriter(command.OutOrStdout(), sends.format), command.ErrOrStderr())
	})
}

func isRunning(ctx context.Context, client *clients.Client, name string) bool {
	status, _ := client.Status(ctx) // if this fails, the registration's own error is the one to show
	return slices.ContainsFunc(status.Automata, func(a clients.WorkerStatus) bool { return a.Name == name && !a.Stopped })
}

func readProgram(command *cobra.Command, name string) (string, error) {
	file, err := openInput(command, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, wire.MaxRequest)) // which is more than the server takes
	return string(source), err
}

// openInput opens a file, or standard input for "-".
func openInput(command *cobra.Command, name string) (io.ReadCloser, error) {
	if name != "-" {
		return os.Open(name)
	}
	if file, ok := command.InOrStdin().(*os.File); ok {
		return file, nil
	}
	return io.NopCloser(command.InOrStdin()), nil
}

func newUnregisterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "unregister [flags] NAME...",
		Short:   "Stop automata, and forget them if they were saved",
		Example: "  hwcache unregister allowance",
		Args:    cobra.MinimumNArgs(1),
	}
	return asClient(command, func(ctx context.Context, client *clients.Client, names []string) (outcome error) {
		for _, name := range names {
			if err := client.Unregister(ctx, name); err != nil {
				report(command.ErrOrStderr(), err)
				outcome = errReported
			}
		}
		return outcome
	})
}
