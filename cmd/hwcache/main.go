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
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func main() {
	// A crash ends with SIGABRT. Go's own status for it is 2, which scripts and systemd would take for wrong usage.
	debug.SetTraceback("crash")
	if err := settings.AdoptLocalZone(); err != nil {
		output.Warn(os.Stderr, err.Error())
	}
	os.Exit(execute(os.Args[1:]))
}

// execute runs a command line and returns its exit status: 0, 1 if anything failed, 2 for wrong usage.
func execute(args []string) int {
	ctx, stop := untilSignaled()
	defer stop()

	root := newRootCommand()
	root.SetArgs(args)
	started := false
	for command := range commands(root) {
		noteStart(command, &started)
	}
	command, err := root.ExecuteContextC(ctx)
	if err != nil && errors.Is(err, context.Cause(ctx)) {
		err = context.Canceled // report every signal in the same words
	}
	switch {
	case err == nil:
		return 0
	case !started || diag.IsUsage(err):
		fmt.Fprintf(os.Stderr, "hwcache: %v\nRun '%s --help' for usage.\n", output.PrintableLines(err.Error()), command.CommandPath())
		return 2
	default:
		output.Report(os.Stderr, err)
		return 1
	}
}

// untilSignaled returns a context that ends at the first signal to stop. A second interrupt or SIGTERM kills
// the process. A second hang-up does not, because closing a terminal may send two.
func untilSignaled() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return ctx, stop
	}
	ctx, stopHangUps := signal.NotifyContext(ctx, syscall.SIGHUP)
	return ctx, func() {
		stopHangUps()
		stop()
	}
}

// noteStart sets *started when a command begins its work. Any error before then is a usage error.
func noteStart(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			*started = true
			return run(command, args)
		}
	}
}
