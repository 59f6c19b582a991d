package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/tuple"
)

func newHouseholdCommand() *cobra.Command {
	return commandGroup(&cobra.Command{Use: "household", Short: "Set the household's calendar, or read the programs that keep its accounts"},
		newHouseholdSettingsCommand(), newHouseholdSourceCommand())
}

func newHouseholdSettingsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "settings [flags]",
		Short:   "Show the settings, after changing those that are given",
		Example: "  hwcache household settings --zone Europe/London --reset-day 15",
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	zone := flags.String("zone", "", "the time `ZONE` whose midnight resets allowances, such as Europe/London; '' is the server's")
	weekdays := []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
	weekStart := choice{allowed: weekdays}
	flags.Var(&weekStart, "week-start", "the `WEEKDAY` on which a week begins")
	numbers := []struct {
		flag, column string
		most         int64
		value        *int64
	}{
		{"reset-day", "reset_day", 31, flags.Int64("reset-day", 0, "the `DAY` on which a month begins; a shorter month takes its last")},
		{"warn-percent", "warn_percent", 100, flags.Int64("warn-percent", 0, "warn when an allowance reaches this `PERCENT`")},
		{"save-seconds", "save_seconds", 3600, flags.Int64("save-seconds", 0, "write counts to disk every `N` seconds")},
	}
	return asHomeClient(command, func(ctx context.Context, h *home, _ []string) error {
		var columns []string
		var values []tuple.Value
		if flags.Changed("zone") {
			if _, err := time.LoadLocation(*zone); err != nil {
				return usagef("%q is not a time zone: give an area and a city, such as Europe/London or America/New_York", *zone)
			}
			columns, values = append(columns, "zone"), append(values, tuple.StringValue(*zone))
		}
		if day := slices.Index(weekdays, weekStart.value); day >= 0 {
			columns, values = append(columns, "week_start"), append(values, tuple.IntValue(int64(day)))
		}
		for _, n := range numbers {
			if !flags.Changed(n.flag) {
				continue
			}
			if *n.value < 1 || *n.value > n.most {
				return usagef("--%s is from 1 to %d, not %d", n.flag, n.most, *n.value)
			}
			columns, values = append(columns, n.column), append(values, tuple.IntValue(*n.value))
		}
		if len(columns) > 0 {
			if err := h.setColumns(ctx, "Household", "id", "settings", columns, values); err != nil {
				return err
			}
			if err := h.settle(ctx); err != nil {
				return err
			}
		}
		rows, err := h.query(ctx, `select zone, reset_day, least(greatest(week_start, 0), 6), warn_percent, save_seconds from Household where id = 'settings'`)
		if err != nil {
			return err
		}
		var lines [][]string
		for row := range rows.Len() {
			lines = append(lines, []string{cmp.Or(rows.Text(row, 0), "the server's"), rows.Value(row, 1).String(),
				weekdays[rows.Int(row, 2)], rows.Value(row, 3).String(), rows.Value(row, 4).String()})
		}
		return h.printTexts("zone,reset-day,week-start,warn-percent,save-seconds", lines, "The settings were deleted, so the defaults apply.")
	})
}

func newHouseholdSourceCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "source [FILE]",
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
					return usagef("there is no shipped program %q%s", args[0], diag.Suggest(args[0], household.Files()))
				}
			}
			_, err := fmt.Fprint(command.OutOrStdout(), text)
			return err
		},
	}
}
