package main

import (
	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/progress"
	"github.com/hwcache/hwcache/internal/replay"
	"github.com/hwcache/hwcache/internal/usage"
)

func newRunCommand() *cobra.Command {
	var format output.Format
	var options replay.Options
	command := &cobra.Command{
		Use:   "run [STEP]...",
		Short: "Run scripts and automata over data files, with no server",
		Long: `Run takes its steps in order on an empty cache, whose clock the data drives.

  x.cql, x.sql, x.rc   runs the statements
  x.gapl               registers the automaton under the name x
  TABLE=FILE           inserts a CSV or JSON Lines file, and makes the table if it is missing
  any other file       replays a packet capture through the populators

A data file may be gzipped, and - is standard input. Adjacent data files are merged by time.`,
		Example: `  hwcache run home.pcapng -e 'select saddr, sum(nbytes) from Flows group by saddr'
  hwcache run --format jsonl tables.cql scans.gapl Trades=trades.csv`,
		RunE: func(command *cobra.Command, steps []string) error {
			if len(steps)+len(options.Queries) == 0 {
				return usage.Errorf("there is nothing to run: give a step or -e")
			}
			return runReplay(command, steps, format, options)
		},
	}
	addFormatFlag(command, &format)
	command.Flags().StringArrayVarP(&options.Queries, "execute", "e", nil, "`CQL` to run after the last step; may be repeated")
	addNetFlowFlag(command, &options.NetFlow)
	return command
}

func runReplay(command *cobra.Command, steps []string, format output.Format, options replay.Options) error {
	r, err := replay.Open(command.Context(), steps)
	if err != nil {
		return err
	}
	defer r.Close()

	stdout, stderr := command.OutOrStdout(), command.ErrOrStderr()
	bar := &progress.Bar{Terminal: stderr, Measure: r.Progress}
	options.Results, options.Messages = output.NewWriter(bar.Around(stdout), format), bar.Around(stderr)
	defer bar.Start(func() {
		if progress.IsTerminal(stdout) {
			_ = options.Results.Flush() // the next result meets the same error
		}
	})()
	return r.Run(command.Context(), options)
}
