package demo

import (
	"cmp"
	"context"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household/model"
)

// addLimits gives the household one of each further kind of limit. None gets in the way of the first minute's alerts.
func addLimits(ctx context.Context, c *cache.Cache) error {
	const minute, hour, megabit = 60, 3600, 125_000
	m := model.Local(c)
	allow := func(who string, change model.AllowanceChange) error {
		_, err := m.ChangeAllowance(ctx, who, change)
		return err
	}
	schedule := func(name, who, from, to, days, action string) error {
		_, err := m.ChangeSchedule(ctx, name, model.ScheduleChange{Who: &who, From: &from, To: &to, Days: []string{days}, Action: &action})
		return err
	}
	device := func(name string, change model.DeviceChange) error {
		_, err := m.ChangeDevices(ctx, []string{name}, change)
		return err
	}
	return cmp.Or(
		allow("Child", model.AllowanceChange{Seconds: new(int64(2 * hour)), Used: new(int64(50 * minute))}),
		allow("Teenager", model.AllowanceChange{Bytes: new(int64(200 * gb)), Period: new("month")}),
		allow("192.168.2.0/24", model.AllowanceChange{Bytes: new(int64(10 * gb)), Period: new("week")}),
		allow("line:"+backupLine, model.AllowanceChange{Bytes: new(int64(50 * gb))}),
		schedule("Bedtime", "Games console", "22:00", "07:00", "sun-thu", model.ActionBlock),
		schedule("Homework", "Games console", "16:00", "18:00", "mon-fri", model.ActionThrottle),
		schedule("Off-peak backups", "Storage", "01:00", "06:00", "daily", model.ActionFree),
		device("Storage", model.DeviceChange{SpeedLimit: new(int64(50 * megabit))}),
		device("Work laptop", model.DeviceChange{Exempt: new(true)}))
}
