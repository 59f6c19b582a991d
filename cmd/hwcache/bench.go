package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/bench"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
)

func newBenchCommand() *cobra.Command {
	var names []string
	var list strings.Builder
	for _, m := range bench.Measurements() {
		names = append(names, m.Name)
		fmt.Fprintf(&list, "\n  %-10s %s", m.Name, m.Title)
	}
	format, period := output.Table, time.Second
	command := &cobra.Command{
		Use:   "bench [flags] [MEASUREMENT...]",
		Short: "Measure what this machine can keep up with",
		Long: `Bench measures this machine with caches of its own, and touches no server. It keeps the
processors busy for about half a minute. It takes the measurements named, or else all:
` + list.String(),
		Example: `  hwcache bench
  hwcache bench --time 5s --format csv replay allowance`,
		ValidArgs: names,
		RunE: func(command *cobra.Command, chosen []string) error {
			if period <= 0 {
				return usagef("--time must be more than 0")
			}
			for _, name := range chosen {
				if !slices.Contains(names, name) {
					return usagef("there is no measurement %q; there are %s", name, strings.Join(names, ", "))
				}
			}
			return runBench(command, chosen, format, period)
		},
	}
	command.Flags().Var(&format, "format", "how to print results")
	command.Flags().DurationVar(&period, "time", period, "how long to spend on each main figure")
	return command
}

func runBench(command *cobra.Command, chosen []string, format output.Format, period time.Duration) error {
	prose := command.OutOrStdout()
	if format != output.Table {
		prose = command.ErrOrStderr()
	}
	fmt.Fprintf(prose, "hwcache %s on %s/%s with %s\n\n", version(), runtime.GOOS, runtime.GOARCH, diag.Count(runtime.GOMAXPROCS(0), "core"))
	report := bench.NewReport(command.OutOrStdout(), format)
	for _, m := range bench.Measurements() {
		if len(chosen) > 0 && !slices.Contains(chosen, m.Name) {
			continue
		}
		var results []bench.Result
		err := m.Take(command.Context(), period, func(result bench.Result) { results = append(results, result) })
		if command.Context().Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			return fmt.Errorf("measuring %s: %w", m.Name, err)
		}
		if err := report.Add(m, results); err != nil {
			return err
		}
	}
	if verdict := report.Verdict(); verdict != "" {
		fmt.Fprintf(prose, "\n%s\n", verdict)
	}
	return nil
}
