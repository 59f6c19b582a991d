package home

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

// Weekdays lists the days, in the order of their numbers in the table Household.
func Weekdays() []string {
	return []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
}

// Settings are changes to the household's. A field that is zero is left as it was.
type Settings struct {
	TimeZone    *string // "" is the server's
	WeekStart   string  // one of [Weekdays]
	ResetDay    int64
	WarnPercent int64
	SaveEvery   time.Duration
}

// Change sets what is given.
func (h *Home) Change(ctx context.Context, s Settings) error {
	var columns []string
	var values []tuple.Value
	set := func(column string, value tuple.Value) {
		columns, values = append(columns, column), append(values, value)
	}
	if s.TimeZone != nil {
		set("zone", tuple.StringValue(*s.TimeZone))
	}
	if day := slices.Index(Weekdays(), s.WeekStart); day >= 0 {
		set("week_start", tuple.IntValue(int64(day)))
	}
	for column, n := range map[string]int64{"reset_day": s.ResetDay, "warn_percent": s.WarnPercent, "save_seconds": int64(s.SaveEvery / time.Second)} {
		if n != 0 {
			set(column, tuple.IntValue(n))
		}
	}
	if len(columns) == 0 {
		return nil
	}
	if err := h.setColumns(ctx, "Household", "id", "settings", columns, values); err != nil {
		return err
	}
	return h.settle(ctx)
}

// ShowSettings prints the household's settings.
func (h *Home) ShowSettings(ctx context.Context, format output.Format) error {
	rows, err := h.query(ctx, "select zone, reset_day, week_start, warn_percent, save_seconds from Household where id = 'settings'")
	if err != nil {
		return err
	}
	if format != output.Table {
		return output.Print(h.stdout, format, rows)
	}
	var lines [][]string
	for row := range rows.Len() {
		lines = append(lines, []string{cmp.Or(rows.Text(row, 0), "the server's"), rows.Value(row, 1).String(),
			Weekdays()[min(max(rows.Int(row, 2), 0), 6)], rows.Value(row, 3).String(), rows.Value(row, 4).String() + "s"})
	}
	return h.printTexts("time-zone,reset-day,week-start,warn-percent,save-every", lines, "The settings were deleted, so the defaults apply.")
}
