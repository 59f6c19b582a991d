package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/home"
)

func newAlertCommand() *cobra.Command {
	return commandGroup(&cobra.Command{Use: "alert", Short: "Check that alerts reach your phone", Example: "  hwcache alert test"},
		asHomeClient(&cobra.Command{
			Use: "test", Short: "Send a test message everywhere that the server sends alerts", Example: "  hwcache alert test", Args: cobra.NoArgs,
		}, func(ctx context.Context, h *home.Home, _ []string) error { return h.TestAlerts(ctx) }))
}
