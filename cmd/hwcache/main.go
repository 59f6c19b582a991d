// Command hwcache is the cache's server, its clients and its tools.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() { os.Exit(execute(os.Args[1:])) }

// errReported ends a command that has already said what failed.
var errReported = errors.New("failed")

// A usageError is a mistake on the command line that a command finds for itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// execute runs a command line and returns its exit status: 0, 1 if anything failed, 2 for wrong usage.
func execute(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills

	root := newRootCommand()
	root.SetArgs(args)
	started := false
	noteStart(root, &started)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return 1
	case !started || errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "hwcache: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return 2
	default:
		fmt.Fprintln(os.Stderr, "hwcache:", err)
		return 1
	}
}

// noteStart sets *started when a command begins its work: any error before that is one of usage.
func noteStart(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			*started = true
			return run(command, args)
		}
	}
	for _, child := range command.Commands() {
		noteStart(child, started)
	}
}
