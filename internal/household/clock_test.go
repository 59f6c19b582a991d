package household

import "testing"

func TestAClockThatJumpsOnePeriodAheadAndBackChangesNothing(t *testing.T) {
	for period, c := range map[string]struct{ ahead, reset string }{
		"day":   {"2026-03-11T12:00:00Z", "2026-03-11T00:00:00Z"},
		"week":  {"2026-03-17T12:00:00Z", "2026-03-16T00:00:00Z"},
		"month": {"2026-04-10T12:00:00Z", "2026-04-01T00:00:00Z"},
	} {
		for name, comeBack := range map[string]func(*home, string){"step": (*home).jump, "restart": (*home).restart} {
			t.Run(period+" "+name, func(t *testing.T) {
				h := newHome(t, noon)
				h.allow(tablet, 100, period)
				h.exec("update Allowances set extra = 50")
				h.setDevice(phone, `{"deny_seconds": 3600}`)
				h.flow(site, tabletIP, 150)
				h.jump(c.ahead)
				h.flow(site, tabletIP, 100)
				comeBack(h, "2026-03-10T12:01:00Z")
				h.ticks(1)
				h.expectStatus(tablet, 250, "exceeded")
				h.expect("select extra from Allowances", "50")
				h.expectRestricted(tablet, phone)

				h.jump(c.reset)
				h.expectStatus(tablet, 0, "ok")
				h.expectRestricted()
			})
		}
	}
}

func TestASmallStepBackOverMidnightDoesNotUndoTheReset(t *testing.T) {
	h := newHome(t, "2026-03-10T23:59:55Z")
	h.allow(tablet, 100, "day")
	h.flow(site, tabletIP, 100)
	h.ticks(10)
	h.flow(site, tabletIP, 30)
	h.jump("2026-03-10T23:59:50Z")
	h.expectStatus(tablet, 30, "ok")
	h.ticks(20)
	h.expectStatus(tablet, 30, "ok")
}

func TestSettingTheClockAtAFirstBootKeepsWhatWasUsed(t *testing.T) {
	h := newHome(t, "1970-01-01T00:01:00Z")
	h.setAllowance(tablet, `{"bytes": 100, "period": "day", "top_up": 20}`)
	h.flow(site, tabletIP, 120)
	h.jump(noon)
	h.expectStatus(tablet, 120, "exceeded")
	h.expectAlerts("exceeded")
	h.jump("2026-03-11T00:00:00Z")
	h.expectStatus(tablet, 0, "ok")
}

func TestSwitchingTheRouterOffAndOnEndsNoBedtimeAndNoDenial(t *testing.T) {
	h := newFamily(newHome(t, "2026-03-10T22:00:00Z"))
	h.setSchedule("bedtime", `{"who": "tablet", "from": "21:00", "to": "07:00"}`)
	h.setDevice(phone, `{"deny_seconds": 3600}`)
	h.restart("1970-01-01T12:00:00Z")
	h.ticks(3)
	h.expectRestricted(tablet, phone)
	h.jump("2026-03-11T07:00:00Z")
	h.expectRestricted()
}

func TestWhatIsGivenForAnHourBeforeTheClockIsSetLastsAnHour(t *testing.T) {
	for _, boot := range []string{"1970-01-01T00:01:00Z", "2024-06-01T00:00:00Z"} {
		h := newFamily(newHome(t, "2026-03-10T22:00:00Z"))
		h.setSchedule("bedtime", `{"who": "Alice", "from": "21:00", "to": "07:00"}`)
		h.setAllowance("tablet", `{"bytes": 0}`)
		h.restart(boot)
		h.setSchedule("bedtime", `{"paused": true}`)
		h.expectRestricted(tablet)
		h.setSchedule("bedtime", `{"paused": false}`)
		h.expectRestricted(tablet, "person:alice")
		h.setSchedule("bedtime", `{"pause_seconds": 3600}`)
		h.setAllowance("tablet", `{"pause_seconds": 3600}`)
		h.setDevice(phone, `{"deny_seconds": 3600}`)
		h.expectRestricted(phone)

		h.jump("2026-03-10T23:00:00Z")
		h.expectRestricted(phone)
		h.jump("2026-03-10T23:59:58Z")
		h.expectRestricted(phone)
		h.ticks(3)
		h.expectRestricted(tablet, "person:alice")
	}
}
