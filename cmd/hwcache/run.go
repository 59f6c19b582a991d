package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/replay"
)

func newRunCommand() *cobra.Command {
	format := output.Table
	var options replay.Options
	command := &cobra.Command{
		Use:   "run [flags] STEP...",
		Short: "Run scripts and automata over data files, with no server",
		Long: `Run takes its steps in order on an empty cache, whose clock the data drives.

  x.cql, x.sql, x.rc   runs the statements
  x.gapl               registers the automaton under the name x
  TABLE=FILE           inserts a CSV or JSON Lines file, and makes the table if it is missing
  any other file       replays a packet capture through the populators

A data file may be gzipped, and - is standard input. Adjacent data files are merged by time.`,
		Example: `  hwcache run home.pcapng -e 'select saddr, sum(nbytes) from Flows group by saddr'
  hwcache run --format jsonl tables.cql alerts.gapl Trades=trades.csv`,
		RunE: func(command *cobra.Command, steps []string) error {
			if len(steps)+len(options.Queries) == 0 {
				return usagef("there is nothing to run: give a step or -e")
			}
			return explainReplay(command, runReplay(command, steps, format, options))
		},
	}
	flags := command.Flags()
	flags.Var(&format, "format", "how to print results")
	flags.StringArrayVarP(&options.Queries, "execute", "e", nil, "`CQL` to run after the last step; repeatable")
	flags.BoolVar(&options.NetFlow, "netflow", false, "read UDP in captures as NetFlow or IPFIX exports")
	return command
}

func runReplay(command *cobra.Command, steps []string, format output.Format, options replay.Options) error {
	r, err := replay.Open(command.Context(), steps)
	if err != nil {
		return err
	}
	defer r.Close()

	stdout, stderr := command.OutOrStdout(), command.ErrOrStderr()
	bar := &progress{terminal: stderr, measure: r.Progress}
	options.Results, options.Messages = output.NewWriter(bar.around(stdout), format), bar.around(stderr)
	defer bar.start(func() {
		if isTerminal(stdout) {
			_ = options.Results.Flush() // the next result meets the same error
		}
	})()
	return r.Run(command.Context(), options)
}

func explainReplay(command *cobra.Command, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(replay.UsageError)):
		return usageError{err}
	case errors.Is(err, context.Canceled), command.Context().Err() != nil:
		return errors.New("interrupted")
	case !errors.Is(err, replay.ErrFailed):
		fmt.Fprintln(command.ErrOrStderr(), replay.Describe(err))
	}
	return errReported
}
