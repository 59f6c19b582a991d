package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/home"
	"github.com/hwcache/hwcache/internal/household/model"
)

func newDeviceCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:   "device",
		Short: "List, name, group and deny the household's devices",
		Long:  "A DEVICE is given by its name, its MAC, or an address that it holds. A person stands for all of theirs.",
		Example: `  hwcache device list
  hwcache device name 192.168.1.20 tablet
  hwcache device group Alice tablet phone
  hwcache device deny 02:00:5e:10:00:07`,
	},
		asHomeList(&cobra.Command{
			Use: "list", Short: "Show each device, with its rates over the last 5 seconds", Example: "  hwcache device list --format jsonl",
		}, (*home.Home).ListDevices),
		asHomeClient(&cobra.Command{
			Use: "name DEVICE NAME", Short: "Name a device", Example: "  hwcache device name 192.168.1.20 tablet", Args: cobra.ExactArgs(2),
		}, func(ctx context.Context, h *home.Home, args []string) error {
			return h.ChangeDevices(ctx, args[:1], model.DeviceChange{Name: &args[1]})
		}),
		newGroupCommand(),
		newDevicesCommand("ungroup", "Take devices away from their person", "", changeDevices(model.DeviceChange{Person: new("")})),
		newDenyCommand(),
		newDevicesCommand("permit", "Undo deny", "", changeDevices(model.DeviceChange{Denied: new(false)})),
		newSpeedLimitCommand(),
		newDevicesCommand("unlimit", "Remove a speed limit", "", changeDevices(model.DeviceChange{SpeedLimit: new(int64(0))})),
		newDevicesCommand("exempt", "Keep devices online when the household is blocked or throttled",
			"Their traffic still counts, and their own and their person's limits still hold.", changeDevices(model.DeviceChange{Exempt: new(true)})),
		newDevicesCommand("unexempt", "Undo exempt", "", changeDevices(model.DeviceChange{Exempt: new(false)})),
		asHomeClient(&cobra.Command{
			Use: "merge DEVICE OLDER-DEVICE", Short: "Say that a device is an older one, with a new MAC",
			Long:    "The older device gains the MAC. Its name, person, allowances, restrictions and history then cover both.",
			Example: "  hwcache device merge 6a:1f:00:9c:22:e4 phone", Args: cobra.ExactArgs(2),
		}, func(ctx context.Context, h *home.Home, args []string) error { return h.Merge(ctx, args[0], args[1]) }),
		asHomeClient(&cobra.Command{
			Use: "unmerge MAC", Short: "Undo merge", Example: "  hwcache device unmerge 6a:1f:00:9c:22:e4", Args: cobra.ExactArgs(1),
		}, func(ctx context.Context, h *home.Home, args []string) error { return h.Unmerge(ctx, args[0]) }),
		newDevicesCommand("forget", "Take devices off the list",
			"A forgotten device is new if it comes back. Its history stays, and so does an allowance that was set for it.", (*home.Home).Forget),
		newDevicesCommand("erase", "Delete all that is recorded about devices or people",
			`Erase deletes a device's row, addresses, lease, history, alerts and allowances, and
each row of your own persistent tables that holds its MAC or one of its addresses.
A person is erased with all their devices. It cannot be undone.

A device that is still on the LAN is learnt again, as a new one.`, (*home.Home).Erase))
}

func changeDevices(change model.DeviceChange) func(*home.Home, context.Context, []string) error {
	return func(h *home.Home, ctx context.Context, devices []string) error {
		return h.ChangeDevices(ctx, devices, change)
	}
}

// newDevicesCommand returns a command that does one thing to each of some devices.
func newDevicesCommand(name, short, long string, do func(*home.Home, context.Context, []string) error) *cobra.Command {
	return asHomeClient(&cobra.Command{
		Use: name + " DEVICE...", Short: short, Long: long, Example: "  hwcache device " + name + " phone", Args: cobra.MinimumNArgs(1),
	}, func(ctx context.Context, h *home.Home, devices []string) error { return do(h, ctx, devices) })
}
