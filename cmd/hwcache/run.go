package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/progress"
	"github.com/hwcache/hwcache/internal/cli/replay"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func newRunCommand() *cobra.Command {
	var options replay.Options
	var rows rowFlags
	command := &cobra.Command{
		Use:   "run [STEP]...",
		Short: "Run scripts and automata over data files, with no server",
		Long: `Run takes its steps in order on an empty cache, whose clock the data drives.

  x.cql, x.sql, x.rc   runs the statements
  x.gapl               registers the automaton under the name x
  TABLE=FILE           inserts a CSV or JSON Lines file, and makes the table if it is missing
  any other file       replays a packet capture through the populators

A data file may be gzipped, and - is standard input. Rows are replayed in order of
time, whatever their order in a file, and adjacent data files are merged by time.`,
		Example: `  hwcache run home.pcapng -e 'select saddr, sum(nbytes) from Flows group by saddr'
  hwcache run --format jsonl tables.cql scans.gapl Trades=trades.csv`,
		RunE: func(command *cobra.Command, steps []string) error {
			if len(steps)+len(options.Queries) == 0 {
				return diag.Usagef("there is nothing to run: give a step or -e")
			}
			return runReplay(command, steps, &rows, options)
		},
	}
	addFormatFlag(command, &options.Format)
	command.Flags().StringArrayVarP(&options.Queries, "execute", "e", nil, "`CQL` to run after the last step; may be repeated")
	addNetFlowFlag(command, &options.NetFlow)
	rows.add(command)
	return command
}

func runReplay(command *cobra.Command, steps []string, rows *rowFlags, options replay.Options) error {
	r, err := replay.Open(command.Context(), steps)
	if err != nil {
		return err
	}
	defer r.Close()
	closeBadRows, err := rows.openBadRows(r.Files())
	if err != nil {
		return err
	}

	stdout, stderr := command.OutOrStdout(), command.ErrOrStderr()
	bar := &progress.Bar{Terminal: stderr, Measure: r.Progress}
	options.Rows, options.Results, options.Messages = rows.options, bar.Around(stdout), bar.Around(stderr)
	defer bar.Start(func() {
		if progress.IsTerminal(stdout) {
			r.Flush()
		}
	})()
	return cmp.Or(r.Run(command.Context(), options), closeBadRows())
}
