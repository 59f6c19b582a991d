package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/replay"
	"github.com/hwcache/hwcache/internal/data/output"
)

func newCheckCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check SCRIPT...",
		Short: "Compile automata without running them",
		Long: `Check compiles each .gapl automaton, and reports all its mistakes. It prints nothing
if all is well.

The standard tables are known. For others, name the .cql scripts that create them first:
their create and drop statements run on an empty cache, and the rest are only parsed.`,
		Example: `  hwcache check scans.gapl
  hwcache check --bytecode tables.cql scans.gapl`,
		Args: cobra.MinimumNArgs(1),
	}
	listing := command.Flags().Bool("bytecode", false, "list each automaton's instructions, whose form may change between releases")
	command.RunE = func(command *cobra.Command, files []string) (outcome error) {
		listings := io.Discard
		if *listing {
			listings = command.OutOrStdout()
		}
		for _, mistake := range replay.Check(command.Context(), files, listings) {
			output.Report(command.ErrOrStderr(), mistake)
			outcome = output.ErrReported
		}
		return outcome
	}
	return command
}
