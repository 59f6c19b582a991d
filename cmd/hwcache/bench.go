package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/bench"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func measurementNames() (names []string) {
	for _, m := range bench.Measurements() {
		names = append(names, m.Name)
	}
	return names
}

func newBenchCommand() *cobra.Command {
	var list strings.Builder
	for _, m := range bench.Measurements() {
		fmt.Fprintf(&list, "\n  %-10s %s", m.Name, m.Title)
	}
	command := &cobra.Command{
		Use:   "bench [MEASUREMENT]...",
		Short: "Measure what this machine can keep up with",
		Long: `Bench measures this machine with caches of its own, and touches no server. It keeps the
processors busy for about half a minute. It takes the measurements named, or else all:
` + list.String(),
		Example: `  hwcache bench
  hwcache bench --duration 5s --format csv replay allowance`,
	}
	var format output.Format
	period := time.Second
	addFormatFlag(command, &format)
	command.Flags().Var((*settings.Duration)(&period), "duration", "how long to spend on each main figure")
	command.RunE = func(command *cobra.Command, chosen []string) error {
		for _, name := range chosen {
			if names := measurementNames(); !slices.Contains(names, name) {
				return diag.Usagef("there is no measurement %q; there are %s", name, strings.Join(names, ", "))
			}
		}
		prose := command.OutOrStdout()
		if format != output.Table {
			prose = command.ErrOrStderr()
		}
		fmt.Fprintf(prose, "hwcache %s on %s/%s with %s\n\n", version(), runtime.GOOS, runtime.GOARCH, diag.Count(runtime.GOMAXPROCS(0), "core"))
		verdict, err := bench.Run(command.Context(), chosen, period, command.OutOrStdout(), format)
		if verdict != "" {
			fmt.Fprintf(prose, "\n%s\n", verdict)
		}
		return err
	}
	return command
}
