package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

func newHistoryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "history [flags] [DEVICE|PERSON]...",
		Short: "Show what each device has used, by hour, day or month",
		Example: `  hwcache history Alice --per hour
  hwcache history --per month --format csv > usage.csv`,
	}
	period := choice{"day", []string{"hour", "day", "month"}}
	command.Flags().Var(&period, "per", "the length of a row")
	format := addFormatFlag(command)
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		if containsFold(args, wholeHousehold) {
			args = nil
		}
		devices, err := h.findDevices(args...)
		if err != nil {
			return err
		}
		filter, params := "", []tuple.Value{tuple.StringValue(period.value)}
		if len(devices) > 0 {
			filter = "and h.macaddr in (?" + strings.Repeat(", ?", len(devices)-1) + ")"
		}
		for _, d := range devices {
			params = append(params, tuple.StringValue(d.mac))
		}
		if err := h.settle(ctx); err != nil {
			return err
		}
		const start, date, name, person, down, up = 0, 1, 2, 3, 5, 6
		rows, err := h.query(ctx, `
			select start, '' as date, coalesce(nullif(name, ''), nullif(h.macaddr, ''), 'other devices') as device,
			    coalesce(person, '') as person, h.macaddr as macaddr, down, up
			from History h left join Devices d on d.macaddr = h.macaddr
			where period = ? `+filter+` order by start, down + up desc, h.macaddr`, params...)
		if err != nil {
			return err
		}
		layout := "2006-01-02"
		if period.value == "hour" {
			layout += " 15:04"
		}
		var lines [][]string
		for row := range rows.Len() {
			local := rows.Tstamp(row, start).UTC().In(h.zone).Format(layout)
			rows.SetText(row, date, local)
			lines = append(lines, []string{local, rows.Text(row, name), rows.Text(row, person), formatSize(rows.Int(row, down)), formatSize(rows.Int(row, up))})
		}
		if *format != output.Table {
			return h.print(*format, rows)
		}
		return h.printTexts(period.value+",device,person,down,up", lines, "No traffic has been counted yet.")
	})
}
