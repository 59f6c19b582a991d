package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/home"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/household/model"
)

func newScheduleCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:   "schedule",
		Short: "Set bedtimes, slow hours and free hours",
		Long: `A schedule holds between two times of day, in the household's time zone. WHO is a device,
a person, a network such as 192.168.2.0/24, or household. Several may have a schedule
of the same NAME.`,
		Example: `  hwcache schedule set bedtime Alice --from 21:00 --to 07:00 --days sun-thu
  hwcache schedule set homework Alice --from 16:00 --to 18:00 --rate 500kbit
  hwcache schedule set off-peak household --from 00:00 --to 06:00 --action free
  hwcache schedule list`,
	},
		newScheduleSetCommand(), newSchedulePauseCommand(),
		asHomeList(&cobra.Command{
			Use: "list", Short: "Show each schedule, and when it next begins or ends", Example: "  hwcache schedule list --format csv",
		}, (*home.Home).ListSchedules),
		asHomeClient(&cobra.Command{
			Use: "resume NAME [WHO]", Short: "End a pause", Example: "  hwcache schedule resume bedtime", Args: cobra.RangeArgs(1, 2),
		}, func(ctx context.Context, h *home.Home, args []string) error {
			return h.ChangeSchedule(ctx, args[0], model.ScheduleChange{Who: secondArgument(args), PauseChange: model.PauseChange{Paused: new(false)}})
		}),
		asHomeClient(&cobra.Command{
			Use: "remove NAME [WHO]", Short: "Remove the schedules of a name, or only that of WHO", Example: "  hwcache schedule remove bedtime", Args: cobra.RangeArgs(1, 2),
		}, func(ctx context.Context, h *home.Home, args []string) error {
			return h.RemoveSchedule(ctx, args[0], model.ScheduleChoice{Who: secondArgument(args)})
		}))
}

// secondArgument returns nil if there is none.
func secondArgument(args []string) *string {
	if len(args) < 2 {
		return nil
	}
	return &args[1]
}

func newScheduleSetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "set NAME WHO",
		Short: "Set or change a schedule",
		Long: `If --to is not later than --from, it is on the next day, and --days are those on which
the schedule starts. Under the action free, traffic is charged to no allowance.
Changing a schedule keeps the settings that you do not give.`,
		Example: "  hwcache schedule set bedtime Alice --from 21:00 --to 07:00 --days sun-thu",
		Args:    cobra.ExactArgs(2),
	}
	var action string
	var rate int64
	var change model.ScheduleChange
	flags := command.Flags()
	from := flags.String("from", "", "the `TIME` of day at which it starts, such as 21:00 or 9pm")
	to := flags.String("to", "", "the `TIME` of day at which it ends")
	flags.StringArrayVar(&change.Days, "days", nil, "the `DAYS` on which it starts, such as mon-fri or sat,sun (default every day)")
	flags.Var(settings.OneOf(&action, model.ScheduleActions()...), "action", "what it does (default block)")
	flags.Var((*settings.Rate)(&rate), "rate", "throttle to this `RATE`, such as 2Mbit or 250kB/s (default 1Mbit)")
	command.PreRunE = func(_ *cobra.Command, args []string) error {
		change.Who, change.From, change.To = &args[1], ifGiven(command, "from", *from), ifGiven(command, "to", *to)
		change.Action, change.Rate = ifGiven(command, "action", action), ifGiven(command, "rate", rate)
		return change.Check()
	}
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		return h.ChangeSchedule(ctx, args[0], change)
	})
}

func newSchedulePauseCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "pause NAME [WHO]", Short: "Set a schedule aside for a while", Example: "  hwcache schedule pause bedtime Alice --for 1h", Args: cobra.RangeArgs(1, 2),
	}
	pause := addPauseFlag(command)
	return asHomeClient(command, func(ctx context.Context, h *home.Home, args []string) error {
		return h.ChangeSchedule(ctx, args[0], model.ScheduleChange{Who: secondArgument(args), PauseChange: pause()})
	})
}
