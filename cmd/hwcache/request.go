package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/home"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func newRequestCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:   "request",
		Short: "Grant or decline requests for more",
		Long:  "Each device can ask for more on its own page, which is /me at the dashboard's address.",
		Example: `  hwcache request list
  hwcache request grant Alice 1GB`,
	},
		asHomeList(&cobra.Command{
			Use: "list", Short: "Show the requests of the last 12 hours", Example: "  hwcache request list",
		}, (*home.Home).ListRequests),
		newGrantCommand(),
		asHomeClient(&cobra.Command{
			Use: "decline WHO", Short: "Say no to a request", Example: "  hwcache request decline Alice", Args: cobra.ExactArgs(1),
		}, func(ctx context.Context, h *home.Home, args []string) error { return h.DeclineRequest(ctx, args[0]) }))
}

func newGrantCommand() *cobra.Command {
	var grant model.Grant
	return asHomeClient(&cobra.Command{
		Use:   "grant WHO [SIZE] [TIME]",
		Short: "Give what a request needs",
		Long: `An allowance of bytes gets SIZE, by default 500MB. One of active time gets TIME, by default 30m,
and a schedule or a denial is lifted for that long. Granting a request again changes nothing.`,
		Example: "  hwcache request grant Alice\n  hwcache request grant tablet 1GB 1h",
		Args:    cobra.RangeArgs(1, 3),
		PreRunE: func(_ *cobra.Command, args []string) error {
			for _, amount := range args[1:] {
				bytes, seconds, err := amountArgument("SIZE", []string{amount})
				if err != nil || bytes != nil && grant.Bytes != nil || seconds != nil && grant.Seconds != nil {
					return diag.Usagef("give one size, such as 500MB, or one time, such as 30m, or both; not %.40q", amount)
				}
				grant.Bytes, grant.Seconds = cmp.Or(bytes, grant.Bytes), cmp.Or(seconds, grant.Seconds)
			}
			return grant.Check()
		},
	}, func(ctx context.Context, h *home.Home, args []string) error {
		return h.GrantRequest(ctx, args[0], grant)
	})
}
