package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/clients/home"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/settings"
)

func newHistoryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "history [DEVICE]...",
		Short: "Show what each device has used, by hour, day or month",
		Long:  "History shows download and upload for the devices named, or else for all. A person stands for all of theirs.",
		Example: `  hwcache history Alice --per hour
  hwcache history --per month --format csv > usage.csv`,
	}
	var format output.Format
	period := "day"
	command.Flags().Var(settings.OneOf(&period, "hour", "day", "month"), "per", "the length of a row")
	addFormatFlag(command, &format)
	return asHomeClient(command, func(ctx context.Context, h *home.Home, devices []string) error {
		return h.History(ctx, format, period, devices)
	})
}
