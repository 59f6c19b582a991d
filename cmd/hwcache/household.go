package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/home"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func newHouseholdCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:     "household",
		Short:   "Set the household's calendar, import its history, or read its programs",
		Example: "  hwcache household settings",
	}, newHouseholdSettingsCommand(), newHouseholdImportCommand(), newHouseholdSourceCommand())
}

func newHouseholdSettingsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "settings",
		Short:   "Show the settings, after changing those that are given",
		Example: "  hwcache household settings --time-zone Europe/London --reset-day 15",
		Args:    cobra.NoArgs,
	}
	var change model.SettingsChange
	var weekStart string
	var saveEvery time.Duration
	var format output.Format
	flags := command.Flags()
	zone := flags.String("time-zone", "", "the `ZONE` whose midnight resets allowances, such as Europe/London; '' is the server's")
	flags.Var(settings.OneOf(&weekStart, model.Weekdays()...), "week-start", "the `WEEKDAY` on which a week begins")
	resetDay := flags.Int64("reset-day", 0, "the `DAY` on which a month begins; a shorter month takes its last")
	warnPercent := flags.Int64("warn-percent", 0, "warn when an allowance reaches this `PERCENT`")
	flags.Var((*settings.Duration)(&saveEvery), "save-every", "how often counts are written to disk, from 1s to 1h")
	keepSites := flags.Bool("keep-sites", false, "keep daily totals by site on disk for 30 days; --keep-sites=false deletes them")
	addFormatFlag(command, &format)
	command.PreRunE = func(*cobra.Command, []string) error {
		if saveEvery%time.Second != 0 {
			return diag.Usagef("--save-every is whole seconds, not %v", saveEvery)
		}
		change = model.SettingsChange{
			Zone:        ifGiven(command, "time-zone", *zone),
			ResetDay:    ifGiven(command, "reset-day", *resetDay),
			WeekStart:   ifGiven(command, "week-start", int64(slices.Index(model.Weekdays(), weekStart))),
			WarnPercent: ifGiven(command, "warn-percent", *warnPercent),
			SaveSeconds: ifGiven(command, "save-every", int64(saveEvery/time.Second)),
			KeepSites:   ifGiven(command, "keep-sites", *keepSites),
		}
		return change.Check()
	}
	return asHomeClient(command, func(ctx context.Context, h *home.Home, _ []string) error { return h.Settings(ctx, change, format) })
}

func newHouseholdSourceCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "source [PROGRAM]",
		Short: "Print one of the shipped programs, or list them",
		Long: `An automaton that you save under the name of a shipped one runs in its place, also
after a restart or an upgrade. To go back, unregister it and restart the server.`,
		Example: `  hwcache household source household_allowances.gapl > household_allowances.gapl
  hwcache register --save household_allowances.gapl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			text := strings.Join(household.Files(), "\n") + "\n"
			if len(args) > 0 {
				var ok bool
				if text, ok = household.Source(args[0]); !ok {
					return diag.Usagef("there is no shipped program %q%s", args[0], diag.Suggest(args[0], household.Files()))
				}
			}
			_, err := fmt.Fprint(command.OutOrStdout(), text)
			return err
		},
	}
}
