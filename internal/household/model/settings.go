package model

import (
	"cmp"
	"context"
	"time"
	_ "time/tzdata" // routers have no zone files

	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Weekdays lists the days, in the order of their numbers in [Settings].
func Weekdays() []string {
	return []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
}

// Settings are the household's calendar and thresholds.
type Settings struct {
	Zone        string `json:"zone"` // an IANA time zone; "" is the server's
	ResetDay    int64  `json:"reset_day"`
	WeekStart   int64  `json:"week_start"` // 0 is Sunday
	WarnPercent int64  `json:"warn_percent"`
	SaveSeconds int64  `json:"save_seconds"`
	KeepSites   bool   `json:"keep_sites"` // daily totals by site, on disk

	// These cannot be changed.
	ZoneName string `json:"zone_name"` // as in [Calendar]
	SiteDays int64  `json:"site_days"`
	Version  string `json:"version"`
}

// A SettingsChange is what to change in [Settings]. A nil field is left as it is.
type SettingsChange struct {
	Guard
	Zone        *string `json:"zone"`
	ResetDay    *int64  `json:"reset_day"`
	WeekStart   *int64  `json:"week_start"`
	WarnPercent *int64  `json:"warn_percent"`
	SaveSeconds *int64  `json:"save_seconds"`
	KeepSites   *bool   `json:"keep_sites"`
}

// Check refuses a change that no household would take.
func (c SettingsChange) Check() error {
	if c.Zone != nil {
		if _, err := time.LoadLocation(*c.Zone); err != nil {
			return diag.Usagef("%.80q is not a time zone: give an area and a city, such as Europe/London or America/New_York", *c.Zone)
		}
	}
	return cmp.Or(
		checkRange("the reset day", c.ResetDay, 1, 31),
		checkRange("the first day of the week", c.WeekStart, 0, 6),
		checkRange("the percentage to warn at", c.WarnPercent, 1, 100),
		checkRange("the time between saves, in seconds,", c.SaveSeconds, 1, 3600))
}

// Settings returns the settings, or nil if their row has been deleted.
func (m *Model) Settings(ctx context.Context) (*Settings, error) {
	if err := m.requireHousehold(ctx); err != nil {
		return nil, err
	}
	var v View
	if err := v.readCalendar(ctx, m); err != nil {
		return nil, err
	}
	found, err := selectRows(ctx, m, func(r row) *Settings {
		s := &Settings{
			Zone: r.text("zone"), ResetDay: r.integer("reset_day"), WeekStart: r.integer("week_start"), WarnPercent: r.integer("warn_percent"),
			SaveSeconds: r.integer("save_seconds"), KeepSites: r.value("keep_sites").Bool(), ZoneName: v.Calendar.ZoneName, SiteDays: siteDays,
		}
		s.Version = versionOf(s.Zone, s.ResetDay, s.WeekStart, s.WarnPercent, s.SaveSeconds, s.KeepSites)
		return s
	}, "select * from Household where id = 'settings'")
	return cmp.Or(found...), err
}

// ChangeSettings sets what is given, in one write.
func (m *Model) ChangeSettings(ctx context.Context, c SettingsChange) error {
	if err := c.Check(); err != nil || c == (SettingsChange{Guard: c.Guard}) {
		return err
	}
	var u update
	u.setText("zone", c.Zone)
	u.setInteger("reset_day", c.ResetDay)
	u.setInteger("week_start", c.WeekStart)
	u.setInteger("warn_percent", c.WarnPercent)
	u.setInteger("save_seconds", c.SaveSeconds)
	if c.KeepSites != nil {
		u.set("keep_sites", tuple.BoolValue(*c.KeepSites))
	}
	err := m.commit(ctx, c.Guard, func(_ *View, e *edit) error {
		e.put(rowKey{"Household", "id", "settings"}, u)
		now, err := m.Settings(ctx)
		return cmp.Or(err, c.expect("a setting", cmp.Or(now, &Settings{}).Version))
	})
	if err == nil && c.KeepSites != nil && !*c.KeepSites {
		return m.scrub(ctx) // household_sites has deleted the rows, and this removes their bytes.
	}
	return err
}
