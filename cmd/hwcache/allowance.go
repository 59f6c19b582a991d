package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/clients/home"
	"github.com/hwcache/hwcache/internal/settings"
	"github.com/hwcache/hwcache/internal/units"
	"github.com/hwcache/hwcache/internal/usage"
)

func newAllowanceCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:   "allowance",
		Short: "Limit how much of the line a device, a person or the household uses",
		Long: `An allowance is so much Internet traffic, download and upload together, for each
day, week or month. WHO is one of:

  a device's name or MAC   that device, with all its addresses
  a person                 their devices together; see 'hwcache device group'
  an IP address            whichever device holds it
  household                all devices together
  default                  each device that is first seen from now on

A SIZE is such as 500MB, 1.5GB or 2GiB. A GB is 1,000,000,000 bytes.`,
		Example: `  hwcache allowance set tablet 2GB --per day
  hwcache allowance set Alice 20GB --per week --action throttle --rate 2Mbit
  hwcache allowance top-up tablet 500MB
  hwcache allowance list`,
	},
		newAllowanceSetCommand(), newAllowanceTopUpCommand(), newAllowancePauseCommand(),
		asHomeList(&cobra.Command{
			Use: "list", Short: "Show each allowance, what it has used, and whether it will last", Example: "  hwcache allowance list --format csv",
		}, (*home.Home).ListAllowances),
		asHomeClient(&cobra.Command{
			Use: "resume WHO", Short: "End a pause", Example: "  hwcache allowance resume tablet", Args: cobra.ExactArgs(1),
		}, func(ctx context.Context, h *home.Home, args []string) error { return h.Resume(ctx, args[0]) }),
		asHomeClient(&cobra.Command{
			Use: "remove WHO", Short: "Remove an allowance, and any block that it caused", Example: "  hwcache allowance remove tablet", Args: cobra.ExactArgs(1),
		}, func(ctx context.Context, h *home.Home, args []string) error { return h.RemoveAllowance(ctx, args[0]) }))
}

func newAllowanceSetCommand() *cobra.Command {
	var allowance home.Allowance
	command := &cobra.Command{
		Use:   "set WHO SIZE",
		Short: "Set or change an allowance",
		Long: `A new allowance counts from now. Changing one keeps what it has used, unless --per
changes, and keeps the settings that you do not give.`,
		Example: "  hwcache allowance set tablet 2GB --per day --action block",
		Args:    cobra.RangeArgs(2, 3), // a size may have a space in it
	}
	command.Flags().Var(settings.OneOf(&allowance.Period, "day", "week", "month"), "per", "how often it starts afresh (default month)")
	command.Flags().Var(settings.OneOf(&allowance.Action, "warn", "throttle", "block"), "action", "what happens once it is used up (default block)")
	command.Flags().Var((*settings.Rate)(&allowance.Rate), "rate", "throttle to this `RATE`, such as 2Mbit or 250kB/s (default 1Mbit)")
	command.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		if allowance.Rate != 0 {
			if allowance.Action = cmp.Or(allowance.Action, "throttle"); allowance.Action != "throttle" {
				return usage.Errorf("--rate goes with --action throttle, not %s", allowance.Action)
			}
		}
		allowance.Bytes, err = sizeArgument(args[1:])
		return err
	}
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		return h.SetAllowance(ctx, args[0], allowance)
	})
}

func sizeArgument(words []string) (int64, error) {
	text := strings.Join(words, " ")
	bytes, err := units.ParseSize(text)
	if err != nil {
		return 0, usage.Errorf("SIZE cannot be %.80q: %w", text, err)
	}
	return bytes, nil
}

func newAllowanceTopUpCommand() *cobra.Command {
	var bytes int64
	return asHomeClient(&cobra.Command{
		Use:     "top-up WHO SIZE",
		Short:   "Add to an allowance until its next reset",
		Example: "  hwcache allowance top-up tablet 500MB",
		Args:    cobra.RangeArgs(2, 3),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			bytes, err = sizeArgument(args[1:])
			return err
		},
	}, func(ctx context.Context, h *home.Home, args []string) error { return h.TopUp(ctx, args[0], bytes) })
}

func newAllowancePauseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "pause WHO",
		Short:   "Neither count nor enforce an allowance for a while",
		Long:    "Pause lifts an allowance. To cut a device off, use 'hwcache device deny'.",
		Example: "  hwcache allowance pause tablet --for 2h",
		Args:    cobra.ExactArgs(1),
	}
	var span time.Duration
	command.Flags().Var((*settings.Duration)(&span), "for", "resume after so long, such as 30m, 2h or 7d (default until 'allowance resume')")
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error { return h.Pause(ctx, args[0], span) })
}
