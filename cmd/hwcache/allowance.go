package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/home"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func newAllowanceCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:   "allowance",
		Short: "Limit how much of the line a device, a person or the household uses",
		Long: `An allowance is so much Internet traffic, download and upload together, for each
day, week or month, or so much active time a day. Anyone may have one of each. WHO is:

  a device's name or MAC   that device, with all its addresses
  a person                 their devices together; see 'hwcache device group'
  an IP address            whichever device holds it
  192.168.2.0/24           the devices of that network together
  household                all that crosses the line
  line:wwan0               all that crosses that one line
  default                  each device that is first seen from now on

A SIZE is such as 500MB, 1.5GB or 2GiB, or a time such as 2h or 90m. A GB is
1,000,000,000 bytes.`,
		Example: `  hwcache allowance set tablet 2GB --per day
  hwcache allowance set Alice 20GB --per week --action throttle --rate 2Mbit
  hwcache allowance set Alice 2h --per day
  hwcache allowance top-up tablet 500MB
  hwcache allowance list`,
	},
		newAllowanceSetCommand(), newAllowanceTopUpCommand(), newAllowancePauseCommand(), newAllowanceResumeCommand(), newAllowanceRemoveCommand(),
		asHomeList(&cobra.Command{
			Use: "list", Short: "Show each allowance, what it has used, and whether it will last", Example: "  hwcache allowance list --format csv",
		}, (*home.Home).ListAllowances))
}

func newAllowanceSetCommand() *cobra.Command {
	var period, action, used string
	var rate int64
	var change model.AllowanceChange
	command := &cobra.Command{
		Use:   "set WHO SIZE",
		Short: "Set or change an allowance",
		Long: `Set changes only the allowance of its --per. A new one counts all that has been used
in the present period. A changed one keeps its count and the settings that you do
not give, and is no longer paused.`,
		Example: `  hwcache allowance set tablet 2GB --per day --action block
  hwcache allowance set household 500GB --per month --used 120GB`,
		Args: cobra.RangeArgs(2, 3), // a size may have a space in it
	}
	command.Flags().Var(settings.OneOf(&period, model.Periods()...), "per", "how often it starts afresh; a time is always for the day (default month)")
	command.Flags().Var(settings.OneOf(&action, model.Actions()...), "action", "what happens once it is used up (default block)")
	command.Flags().Var((*settings.Rate)(&rate), "rate", "throttle to this `RATE`, such as 2Mbit or 250kB/s (default 1Mbit)")
	command.Flags().StringVar(&used, "used", "", "the `SIZE` used so far in this period (default what has been counted)")
	command.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		change = model.AllowanceChange{Period: ifGiven(command, "per", period), Action: ifGiven(command, "action", action), Rate: ifGiven(command, "rate", rate)}
		if change.Bytes, change.Seconds, err = amountArgument("SIZE", args[1:]); err != nil {
			return err
		}
		if command.Flags().Changed("used") {
			bytes, seconds, err := amountArgument("--used", []string{used})
			if err != nil {
				return err
			}
			if change.Used = cmp.Or(bytes, seconds); *change.Used != 0 && (seconds == nil) != (change.Seconds == nil) {
				return diag.Usagef("SIZE and --used must both be sizes, or both be times")
			}
		}
		return change.Check()
	}
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		return h.ChangeAllowance(ctx, args[0], change)
	})
}

// ifGiven returns the value of a flag, or nil if the user did not give it.
func ifGiven[T any](command *cobra.Command, flagName string, value T) *T {
	if !command.Flags().Changed(flagName) {
		return nil
	}
	return &value
}

// amountArgument reads a size or a length of time, and returns nil for the other.
func amountArgument(name string, words []string) (bytes, seconds *int64, err error) {
	text := strings.Join(words, " ")
	size, err := units.ParseSize(text)
	if err == nil {
		return &size, nil, nil
	}
	if span, ok := units.ParseActiveTime(text); ok {
		return nil, new(int64(span / time.Second)), nil
	}
	return nil, nil, diag.Usagef("%s cannot be %.80q: %w, or a time such as 2h or 90m", name, text, err)
}

// addPeriodFlag lets a command mean just one of the allowances of its WHO.
func addPeriodFlag(command *cobra.Command) (period *string) {
	period = new(string)
	command.Flags().Var(settings.OneOf(period, model.Periods()...), "per", "only the allowance of this period (default each that WHO has)")
	return period
}

// addPauseFlag returns a function that gives the pause which the flags ask for.
func addPauseFlag(command *cobra.Command) func() model.PauseChange {
	var span time.Duration
	command.Flags().Var((*settings.Duration)(&span), "for", "resume after so long, such as 30m, 2h or 7d (default until 'resume')")
	return func() model.PauseChange {
		return model.PauseChange{Paused: new(true), PauseSeconds: ifGiven(command, "for", span.Seconds())}
	}
}

func newAllowanceTopUpCommand() *cobra.Command {
	var change model.AllowanceChange
	command := &cobra.Command{
		Use:     "top-up WHO SIZE",
		Short:   "Add to an allowance until its next reset",
		Example: "  hwcache allowance top-up tablet 500MB\n  hwcache allowance top-up Alice 30m",
		Args:    cobra.RangeArgs(2, 3),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			change.TopUp, change.TopUpSeconds, err = amountArgument("SIZE", args[1:])
			return err
		},
	}
	period := addPeriodFlag(command)
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		change.Period = ifGiven(command, "per", *period)
		return h.ChangeAllowance(ctx, args[0], change)
	})
}

func newAllowancePauseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "pause WHO",
		Short:   "Neither count nor enforce an allowance for a while",
		Long:    "Pause lifts an allowance. To cut a device off, use 'hwcache device deny'.",
		Example: "  hwcache allowance pause tablet --for 2h",
		Args:    cobra.ExactArgs(1),
	}
	period, pause := addPeriodFlag(command), addPauseFlag(command)
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		return h.ChangeAllowance(ctx, args[0], model.AllowanceChange{Period: ifGiven(command, "per", *period), PauseChange: pause()})
	})
}

func newAllowanceResumeCommand() *cobra.Command {
	command := &cobra.Command{Use: "resume WHO", Short: "End a pause", Example: "  hwcache allowance resume tablet", Args: cobra.ExactArgs(1)}
	period := addPeriodFlag(command)
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		return h.ChangeAllowance(ctx, args[0], model.AllowanceChange{Period: ifGiven(command, "per", *period), PauseChange: model.PauseChange{Paused: new(false)}})
	})
}

func newAllowanceRemoveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "remove WHO", Short: "Remove allowances, and any block that they caused", Example: "  hwcache allowance remove tablet --per day", Args: cobra.ExactArgs(1),
	}
	var unit string
	period := addPeriodFlag(command)
	command.Flags().Var(settings.OneOf(&unit, model.UnitBytes, model.UnitSeconds), "unit", "only the allowances of data, or only that of active time")
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		return h.RemoveAllowance(ctx, args[0], model.AllowanceChoice{Period: *period, Unit: unit})
	})
}
