package home

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/units"
	"github.com/hwcache/hwcache/tuple"
)

// History prints what some devices, or else all, have used in each hour, day or month.
func (h *Home) History(ctx context.Context, format output.Format, period string, typed []string) error {
	if containsFold(typed, wholeHousehold) {
		typed = nil
	}
	devices, err := h.findDevices(typed...)
	if err != nil {
		return err
	}
	filter, params := "", []tuple.Value{tuple.StringValue(period)}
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
			select start, '' as date, coalesce(nullif(d.name, ''), nullif(h.macaddr, ''), 'other devices') as name,
			    coalesce(person, '') as person, h.macaddr as macaddr, down, up
			from History h left join Devices d on d.macaddr = h.macaddr
			where period = ? `+filter+` order by start, down + up desc, h.macaddr`, params...)
	if err != nil {
		return err
	}
	layout := "2006-01-02"
	if period == "hour" {
		layout += " 15:04"
	}
	var lines [][]string
	for row := range rows.Len() {
		local := rows.Tstamp(row, start).UTC().In(h.zone).Format(layout)
		rows.SetText(row, date, local)
		lines = append(lines, []string{local, rows.Text(row, name), rows.Text(row, person), units.FormatSize(rows.Int(row, down)), units.FormatSize(rows.Int(row, up))})
	}
	if format != output.Table {
		return output.Print(h.stdout, format, rows)
	}
	return h.printTexts(period+",device,person,down,up", lines, "No traffic has been counted yet.")
}
