// Command hwcache is the cache's server, its clients and its tools.
//
// This package is only flags, help and wiring. root.go lists the commands, and each
// names the internal package that does its work.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/localzone"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/usage"
)

func main() {
	localzone.Adopt()
	os.Exit(execute(os.Args[1:]))
}

// execute runs a command line and returns its exit status: 0, 1 if anything failed, 2 for wrong usage.
func execute(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills

	root := newRootCommand()
	root.SetArgs(args)
	started := false
	for command := range commands(root) {
		noteStart(command, &started)
	}
	command, err := root.ExecuteContextC(ctx)
	if err != nil && errors.Is(err, context.Cause(ctx)) {
		err = context.Canceled // whichever signal it was
	}
	switch {
	case err == nil:
		return 0
	case !started || usage.Is(err):
		fmt.Fprintf(os.Stderr, "hwcache: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return 2
	default:
		output.Report(os.Stderr, err)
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
}
