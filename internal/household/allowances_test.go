package household

import (
	"slices"
	"testing"
	"time"
)

func TestTwoDevicesOfOnePersonShareAnAllowance(t *testing.T) {
	h := newHome(t, noon)
	h.exec("update Devices set person = 'Alice'")
	h.allow("person:alice", 10*mb, "week")
	h.flow(site, tabletIP, 6*mb)
	h.expectRestricted()
	h.flow(phoneIP, site, 4*mb)
	h.expectRestricted("person:alice") // with no tick in between
	h.expect("select message from Alerts where kind = 'exceeded'", "Alice has used up the allowance for the week, but that is not enforced.")
}

func TestATwoColumnRowIsAnAllowance(t *testing.T) {
	h := newHome(t, noon)
	h.exec("create persistenttable Allowances (ipaddr varchar primary key, bytes integer)")
	h.exec("insert into Allowances values ('%s', 100)", tabletIP)
	h.exec("insert into BWUsage values ('%s', 60)", tabletIP)
	h.flow(site, tabletIP, 40)
	h.ticks(1)
	h.expect("select ipaddr, bytes, resets from BWUsage", tabletIP+" 100 2026-04-01T00:00:00Z")
	h.expectRestricted(tabletIP)
}

func TestWarningTopUpPauseAndRemoval(t *testing.T) {
	h := newHome(t, noon)
	h.allow(tablet, 100, "day")
	h.flow(site, tabletIP, 79)
	h.expectAlerts()
	h.flow(site, tabletIP, 1)
	h.expectAlerts("warning")
	h.flow(site, tabletIP, 20)
	h.expectRestricted(tablet)

	h.exec("update Allowances set extra += 10")
	h.expectStatus(tablet, 100, "warning")
	h.expectRestricted()
	h.flow(site, tabletIP, 10)

	h.exec("update Allowances set paused = now() + interval '1 hour', action = 'throttle'")
	h.flow(site, tabletIP, mb)
	h.expectStatus(tablet, 110, "paused")
	h.expectRestricted()
	h.jump("2026-03-10T13:00:01Z")
	h.expect("select action, rate from Restrictions", "throttle 125000")

	h.exec("delete from Allowances")
	h.ticks(1)
	h.expectRestricted()
	h.expect("select ipaddr from BWUsage")
	h.expectAlerts("warning", "exceeded", "cleared", "exceeded", "cleared", "exceeded", "cleared")
}

func TestDenialOutranksAnAllowance(t *testing.T) {
	h := newHome(t, noon)
	h.exec("insert into Allowances values ('%s', 0, 'day', 'throttle'), ('%s', 0, 'day', 'warn')", tablet, phone)
	h.exec("update Devices set status = 'deny' where macaddr = '%s'", tablet)
	h.ticks(1)
	h.expect("select who, action, reason from Restrictions", tablet+" block denied")
}

func TestWhatABlockedDeviceSendsCostsNothing(t *testing.T) {
	h := newHome(t, noon)
	h.allow("household", mb, "day")
	h.allow(tablet, 0, "day")
	h.flow(tabletIP, site, 5)
	h.exec("insert into Enforcer values ('firewall', 'enforcing', '')")
	h.ticks(1)
	h.flow(tabletIP, site, mb)
	h.expectStatus("household", 5, "ok")
}

func TestCopiesFollowTheDefault(t *testing.T) {
	h := newHome(t, noon)
	h.allow("default", 100, "day")
	h.meet("02:00:00:00:00:0c", "192.168.1.12")
	h.meet("02:00:00:00:00:0d", "192.168.1.13")
	h.exec("update Allowances set bytes = 7, inherited = false where ipaddr = '02:00:00:00:00:0d'")
	h.exec("update Allowances set bytes = 200 where ipaddr = 'default'")
	h.ticks(1)
	const all = "select ipaddr, bytes from Allowances order by 1"
	h.expect(all, "02:00:00:00:00:0c 200", "02:00:00:00:00:0d 7", "default 200")
	h.exec("delete from Allowances where ipaddr = 'default'")
	h.ticks(1)
	h.expect(all, "02:00:00:00:00:0d 7")
}

func TestForecast(t *testing.T) {
	h := newHome(t, "2026-03-10T00:00:00Z")
	h.allow(tablet, 100*mb, "day")
	h.allow(phone, 100*mb, "day")
	h.flow(site, tabletIP, 50*mb)
	h.flow(site, phoneIP, 10*mb)
	h.jump("2026-03-10T06:00:00Z")
	h.expect("select round(forecast / 1e6), hour(runs_out + interval '1 minute') from AllowanceStatus [rows 2] order by who", "200.0 12", "40.0 0")
}

// resets spends an allowance every hour, and returns the times at which it was granted again.
func resets(h *home, hours int) (times []string) {
	for range hours {
		h.flow(site, tabletIP, 100)
		h.clock.Add(time.Hour - time.Second)
		h.must(h.Drain(h.Context()))
		h.expectRestricted(tablet)
		if h.ticks(1); h.exec("select who from Restrictions").Len() == 0 {
			times = append(times, h.clock.Now().Format(time.RFC3339))
		}
	}
	return times
}

func TestResetsFallAtLocalMidnight(t *testing.T) {
	for _, c := range []struct {
		name, zone, period, from string
		hours                    int
		want                     []string
	}{
		{"day 31", "Europe/Berlin", "month", "2026-02-26T00:00:00Z", 34 * 24, []string{"2026-02-27T23:00:00Z", "2026-03-30T22:00:00Z"}},
		{"23 hours", "Europe/London", "day", "2026-03-28T12:00:00Z", 48, []string{"2026-03-29T00:00:00Z", "2026-03-29T23:00:00Z"}},
		{"25 hours", "Europe/London", "day", "2026-10-24T12:00:00Z", 48, []string{"2026-10-24T23:00:00Z", "2026-10-26T00:00:00Z"}},
		{"no midnight", "America/Santiago", "day", "2026-09-05T12:00:00Z", 48, []string{"2026-09-06T04:00:00Z", "2026-09-07T03:00:00Z"}},
		{"two midnights", "America/Havana", "day", "2026-10-31T12:00:00Z", 48, []string{"2026-11-01T04:00:00Z", "2026-11-02T05:00:00Z"}},
		{"Monday", "Asia/Tokyo", "week", "2026-03-07T00:00:00Z", 72, []string{"2026-03-08T15:00:00Z"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := startHome(t, "", c.from)
			h.exec("update Household set zone = '%s', reset_day = 31", c.zone)
			h.allow(tablet, 100, c.period)
			if got := resets(h, c.hours); !slices.Equal(got, c.want) {
				t.Errorf("reset at %v, want %v", got, c.want)
			}
		})
	}
}

func TestChangingTheCalendarGrantsNothing(t *testing.T) {
	h := newHome(t, noon)
	h.allow(tablet, 100, "month")
	h.flow(site, tabletIP, 100)
	h.exec("update Household set zone = 'Asia/Tokyo', reset_day = 20")
	h.expectStatus(tablet, 100, "exceeded")
	h.expect("select resets from BWUsage", "2026-03-19T15:00:00Z")
}

func TestOffOverMidnight(t *testing.T) {
	h := newHome(t, "2026-03-10T23:50:00Z")
	h.allow(tablet, 100, "day")
	h.exec("update Allowances set extra = 50")
	h.flow(site, tabletIP, 150)
	h.expectRestricted(tablet)
	h.restart("2026-03-11T00:10:00Z")
	h.expectRestricted()
	h.expect("select u.bytes, extra from BWUsage u, Allowances", "0 0")
	h.expectAlerts("exceeded", "cleared")
}

func TestAWrongClockGrantsNothingTwice(t *testing.T) {
	const later = "2026-03-10T12:30:00Z"
	for name, mishap := range map[string]func(*home){
		"boots in 1970": func(h *home) {
			h.restart("1970-01-01T23:59:58Z")
			h.ticks(700)
			h.expectRestricted(tablet)
		},
		"boots a week behind": func(h *home) {
			h.restart("2026-03-03T23:59:58Z")
			h.ticks(5)
			h.expectRestricted(tablet)
		},
		"runs a week behind": func(h *home) {
			h.jump("2026-03-03T12:00:00Z")
			h.ticks(700)
			h.expectRestricted(tablet)
			h.jump("2026-03-04T12:00:00Z")
		},
		"steps back over midnight": func(h *home) {
			h.jump("2026-03-09T23:59:58Z")
			h.ticks(5)
			h.expectRestricted(tablet)
		},
		"visits the future": func(h *home) { h.jump("2031-01-01T12:00:00Z") },
		"is stopped in the future": func(h *home) {
			h.jump("2031-01-01T12:00:00Z")
			h.restart(noon)
			h.ticks(700)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, noon)
			h.allow(tablet, 100, "day")
			h.flow(site, tabletIP, 100)
			h.exec("update Allowances set paused = now() + interval '1 second'")
			h.ticks(2)
			mishap(h)
			h.jump(later)
			h.ticks(1)
			h.expectStatus(tablet, 100, "exceeded")
			h.jump("2026-03-11T00:00:00Z")
			h.expectStatus(tablet, 0, "ok")
		})
	}
}

func TestOneAlertAndOneAllClear(t *testing.T) {
	h := newHome(t, noon)
	h.allow(tablet, 100, "day")
	h.flow(site, tabletIP, 150)
	h.restart("2026-03-10T12:01:00Z")
	h.expectRestricted(tablet)
	h.ticks(3)
	h.exec("update Allowances set bytes = 160")
	h.ticks(3)
	h.restart("2026-03-10T12:02:00Z")
	h.expectRestricted()
	h.expectAlerts("exceeded", "cleared")
}

func TestAlertsAreBounded(t *testing.T) {
	h := startHome(t, "", noon)
	h.allow(tablet, 1, "day")
	for n := range 1100 {
		h.exec("update Allowances set bytes = %d", n%2)
		h.ticks(1)
	}
	h.expect("select count(*), min(id), max(id) from Alerts", "1000 103 1102")
}

func TestAnAlertSaysWhatTheEnforcerDoes(t *testing.T) {
	h := newHome(t, noon)
	h.exec("insert into Enforcer values ('firewall', 'enforcing', '')")
	h.allow("household", 0, "day")
	h.ticks(1)
	h.expect("select message from Alerts where kind = 'exceeded'", "The household has used up the allowance for the day, and is blocked.")
}
