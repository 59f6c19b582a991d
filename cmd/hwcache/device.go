package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/clients/home"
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
			return h.NameDevice(ctx, args[0], args[1])
		}),
		asHomeClient(&cobra.Command{
			Use: "group PERSON DEVICE...", Short: "Give devices to a person, to share an allowance",
			Example: "  hwcache device group Alice tablet phone", Args: cobra.MinimumNArgs(2),
		}, func(ctx context.Context, h *home.Home, args []string) error { return h.Group(ctx, args[0], args[1:]) }),
		newDevicesCommand("ungroup", "Take devices away from their person", "", (*home.Home).Ungroup),
		newDevicesCommand("deny", "Cut devices off from the Internet", "", (*home.Home).Deny),
		newDevicesCommand("permit", "Undo deny", "", (*home.Home).Permit),
		newDevicesCommand("forget", "Take devices off the list",
			"A forgotten device is new if it comes back. Its history stays, and so does an allowance that was set for it.", (*home.Home).Forget))
}

// newDevicesCommand returns a command that does one thing to each of some devices.
func newDevicesCommand(name, short, long string, do func(*home.Home, context.Context, []string) error) *cobra.Command {
	return asHomeClient(&cobra.Command{
		Use: name + " DEVICE...", Short: short, Long: long, Example: "  hwcache device " + name + " phone", Args: cobra.MinimumNArgs(1),
	}, func(ctx context.Context, h *home.Home, devices []string) error { return do(h, ctx, devices) })
}
