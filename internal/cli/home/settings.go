package home

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// Settings changes the settings that are given, and prints them all.
func (h *Home) Settings(ctx context.Context, change model.SettingsChange, format output.Format) error {
	if err := h.model.ChangeSettings(ctx, change); err != nil {
		return err
	}
	settings, err := h.model.Settings(ctx)
	if err != nil {
		return err
	}
	var found []model.Settings
	if settings != nil {
		found = append(found, *settings)
	}
	if format != output.Table {
		return export(h, format, "zone,reset_day,week_start,warn_percent,save_seconds,keep_sites,zone_name", found, func(s model.Settings) []tuple.Value {
			integer := tuple.IntValue
			return []tuple.Value{
				tuple.StringValue(s.Zone), integer(s.ResetDay), integer(s.WeekStart), integer(s.WarnPercent), integer(s.SaveSeconds),
				tuple.BoolValue(s.KeepSites), tuple.StringValue(s.ZoneName),
			}
		})
	}
	return printTable(h, "time-zone,reset-day,week-start,warn-percent,save-every,keep-sites", found, func(s model.Settings) []string {
		return []string{
			cmp.Or(s.Zone, "the server's ("+s.ZoneName+")"), fmt.Sprint(s.ResetDay), model.Weekdays()[min(max(s.WeekStart, 0), 6)], fmt.Sprint(s.WarnPercent),
			fmt.Sprint(s.SaveSeconds, "s"), fmt.Sprint(s.KeepSites),
		}
	}, "The settings were deleted, so the defaults apply.")
}
