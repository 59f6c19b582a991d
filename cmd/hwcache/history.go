package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/home"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/imports"
	"github.com/hwcache/hwcache/internal/household/model"
)

const aboutDates = `Dates are the household's: a day (2026-03-14), a month (2026-03), an hour
('2026-03-14 21:00'), today, yesterday, or so long ago (7d).`

func addRangeFlags(command *cobra.Command, dates *model.Range) {
	command.Flags().StringVar(&dates.Since, "since", "", "the first `DATE` to show")
	command.Flags().StringVar(&dates.Until, "until", "", "the last `DATE` to show")
}

func newHistoryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "history [DEVICE]...",
		Short: "Show who has used what, by hour, day or month",
		Long: `History shows download and upload for the devices or people named, or else for the
household. A person has what their devices used while they were theirs.

` + aboutDates,
		Example: `  hwcache history Alice --per hour --since yesterday
  hwcache history --by person --since 2026-03 --until 2026-03
  hwcache history --per month --format csv > usage.csv`,
	}
	var format output.Format
	q := model.HistoryQuery{Per: "day", By: model.ByDevice}
	command.Flags().Var(settings.OneOf(&q.Per, model.HistoryPeriods()...), "per", "the length of a row")
	command.Flags().Var(settings.OneOf(&q.By, model.Groupings()...), "by", "what a row is for")
	addRangeFlags(command, &q.Range)
	addFormatFlag(command, &format)
	command.PreRunE = func(*cobra.Command, []string) error { return q.Check() }
	return asHomeClient(command, func(ctx context.Context, h *home.Home, who []string) error {
		q.Who = who
		return h.History(ctx, format, q)
	})
}

func newSitesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sites [DEVICE]...",
		Short: "Show which sites and services the traffic went to",
		Long: `Sites ranks them for the devices or people named, or else for the household. With no
dates it shows today.

` + aboutDates,
		Example: `  hwcache sites Alice --since 2h
  hwcache sites --since yesterday --until yesterday`,
	}
	var format output.Format
	var q model.SitesQuery
	addRangeFlags(command, &q.Range)
	command.Flags().IntVar(&q.Limit, "limit", 20, "name this `NUMBER` of sites, and add up the rest")
	addFormatFlag(command, &format)
	command.PreRunE = func(*cobra.Command, []string) error { return q.Check() }
	return asHomeClient(command, func(ctx context.Context, h *home.Home, who []string) error {
		q.Who = who
		return h.Sites(ctx, format, q)
	})
}

func newHouseholdImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import FILE...",
		Short: "Add the history of nlbwmon, vnStat or another hwcache",
		Long: `A file is one of nlbwmon's databases, a backup of them or the CSV or JSON of nlbw; the
output of 'vnstat --json'; or that of 'hwcache history' as CSV or JSON. - is standard input.
Where history has the same hour, day or month already, the larger count stands, so
importing twice changes nothing.`,
		Example: `  sudo hwcache household import /var/lib/nlbwmon/*.db.gz
  vnstat --json | hwcache household import -`,
		Args: cobra.MinimumNArgs(1),
	}
	var hints imports.Hints
	flags := command.Flags()
	flags.StringVar(&hints.Date, "date", "", "the `DATE` on which the period of nlbw's CSV or JSON starts, unless the file's name has it")
	flags.Var(settings.OneOf(&hints.Per, model.HistoryPeriods()...), "per", "the length of a row, where the file does not tell")
	flags.StringVar(&hints.Line, "line", "", "which `INTERFACE` of vnStat's leads to the Internet")
	return asHomeClient(command, func(ctx context.Context, h *home.Home, paths []string) error {
		return h.Import(ctx, paths, hints, command.InOrStdin())
	})
}
