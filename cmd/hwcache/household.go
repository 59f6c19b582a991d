package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/clients/home"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/settings"
	"github.com/hwcache/hwcache/internal/usage"
)

func newHouseholdCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:     "household",
		Short:   "Set the household's calendar, or read the programs that keep its accounts",
		Example: "  hwcache household settings",
	}, newHouseholdSettingsCommand(), newHouseholdSourceCommand())
}

func newHouseholdSettingsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "settings",
		Short:   "Show the settings, after changing those that are given",
		Example: "  hwcache household settings --time-zone Europe/London --reset-day 15",
		Args:    cobra.NoArgs,
	}
	var changes home.Settings
	var format output.Format
	flags := command.Flags()
	zone := flags.String("time-zone", "", "the `ZONE` whose midnight resets allowances, such as Europe/London; '' is the server's")
	flags.Var(settings.OneOf(&changes.WeekStart, home.Weekdays()...), "week-start", "the `WEEKDAY` on which a week begins")
	flags.Int64Var(&changes.ResetDay, "reset-day", 0, "the `DAY` on which a month begins; a shorter month takes its last")
	flags.Int64Var(&changes.WarnPercent, "warn-percent", 0, "warn when an allowance reaches this `PERCENT`")
	flags.Var((*settings.Duration)(&changes.SaveEvery), "save-every", "how often counts are written to disk, from 1s to 1h")
	addFormatFlag(command, &format)
	command.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("time-zone") {
			changes.TimeZone = zone
		}
		switch _, badZone := time.LoadLocation(*zone); {
		case badZone != nil:
			return usage.Errorf("%q is not a time zone: give an area and a city, such as Europe/London or America/New_York", *zone)
		case flags.Changed("reset-day") && (changes.ResetDay < 1 || changes.ResetDay > 31):
			return usage.Errorf("--reset-day is from 1 to 31, not %d", changes.ResetDay)
		case flags.Changed("warn-percent") && (changes.WarnPercent < 1 || changes.WarnPercent > 100):
			return usage.Errorf("--warn-percent is from 1 to 100, not %d", changes.WarnPercent)
		case changes.SaveEvery%time.Second != 0 || changes.SaveEvery > time.Hour:
			return usage.Errorf("--save-every is whole seconds from 1s to 1h, not %v", changes.SaveEvery)
		}
		return nil
	}
	return asHomeClient(command, func(ctx context.Context, h *home.Home, _ []string) error {
		if err := h.Change(ctx, changes); err != nil {
			return err
		}
		return h.ShowSettings(ctx, format)
	})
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
					return usage.Errorf("there is no shipped program %q%s", args[0], diag.Suggest(args[0], household.Files()))
				}
			}
			_, err := fmt.Fprint(command.OutOrStdout(), text)
			return err
		},
	}
}
