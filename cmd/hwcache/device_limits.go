package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/home"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func newGroupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "group PERSON DEVICE...",
		Short:   "Give devices to a person, to share an allowance",
		Example: "  hwcache device group Alice tablet phone",
		Args:    cobra.MinimumNArgs(2),
	}
	isNew := command.Flags().Bool("new", false, "PERSON is a new person, even if that takes a device out of its present person's limits")
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		if args[0] == "" {
			return diag.Usagef("PERSON is empty; to take devices away from their person, use 'hwcache device ungroup'")
		}
		return h.ChangeDevices(ctx, args[1:], model.DeviceChange{Person: &args[0], NewPerson: *isNew})
	})
}

func newDenyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "deny DEVICE...",
		Short:   "Cut devices off from the Internet",
		Long:    "Denying a person, a network such as 192.168.2.0/24, or household also covers the devices that join it later.",
		Example: "  hwcache device deny phone\n  hwcache device deny Alice --for 1h",
		Args:    cobra.MinimumNArgs(1),
	}
	var span time.Duration
	command.Flags().Var((*settings.Duration)(&span), "for", "permit again after so long, such as 30m, 2h or 7d (default until 'device permit')")
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		return h.ChangeDevices(ctx, args, model.DeviceChange{Denied: new(true), DenySeconds: ifGiven(command, "for", span.Seconds())})
	})
}

func newSpeedLimitCommand() *cobra.Command {
	var rate int64
	return asHomeClient(&cobra.Command{
		Use:     "limit DEVICE RATE",
		Short:   "Limit a device's speed, in each direction",
		Long:    "The devices of a person, of a network such as 192.168.2.0/24, or of household share the rate.",
		Example: "  hwcache device limit tablet 5Mbit",
		Args:    cobra.ExactArgs(2),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			if rate, err = units.ParseRate(args[1]); err != nil {
				return diag.Usagef("RATE cannot be %.80q: %w", args[1], err)
			}
			return nil
		},
	}, func(ctx context.Context, h *home.Home, args []string) error {
		return h.ChangeDevices(ctx, args[:1], model.DeviceChange{SpeedLimit: &rate})
	})
}
