package household

import (
	"testing"

	"github.com/hwcache/hwcache/internal/household/model"
)

func TestAllowancesOfSeveralPeriodsHoldAtOnce(t *testing.T) {
	h := newFamily(newHome(t, noon))
	h.setAllowance("tablet", `{"bytes": 150, "period": "month"}`)
	h.flow(site, tabletIP, 60)
	h.setAllowance("tablet", `{"bytes": 100, "period": "day"}`)
	h.refuses(h.tryAllowance("tablet", `{"bytes": 5}`), "has 2 allowances")
	h.flow(site, tabletIP, 40)
	h.expectAllowances("tablet day 100/100 used_up", "tablet month 100/150 blocked")
	h.expectVerdict(tablet, "Blocked until Wed 11 Mar 00:00: tablet's allowance for the day is used up.")
	h.expect("select who, message from Alerts where kind = 'exceeded'", tablet+" tablet has used up the allowance for the day, but that is not enforced.")

	h.restart("2026-03-11T09:00:00Z")
	h.expectVerdict(tablet, unrestricted)
	h.flow(site, tabletIP, 100)
	h.expectVerdict(tablet, "Blocked until Wed 1 Apr 00:00: tablet's allowance for the month is used up.")
	h.setAllowance("tablet", `{"top_up": 60}`)
	h.expectVerdict(tablet, unrestricted)

	_, err := model.Local(h.Cache).RemoveAllowance(t.Context(), "tablet", model.AllowanceChoice{Period: "month"})
	h.must(err)
	h.expectAllowances("tablet day 100/160 runs_out")
}

func TestANewAllowanceCountsTheWholePeriod(t *testing.T) {
	h := newFamily(startHome(t, "", "2026-02-28T12:00:00Z"))
	for _, day := range []string{"2026-03-02", "2026-03-09", "2026-03-10", ""} {
		h.flow(site, tabletIP, 100)
		h.flow(phoneIP, site, 1)
		if day != "" {
			h.jump(day + "T12:00:00Z")
		}
	}
	h.setAllowance("Alice", `{"bytes": 1000, "period": "week"}`)
	h.setAllowance("household", `{"bytes": 500}`)
	h.setAllowance("192.168.1.0/24", `{"bytes": 1000, "period": "day"}`)
	h.setAllowance("phone", `{"bytes": 1000, "used": 542}`)
	h.flow(phoneIP, site, 1)
	h.expectAllowances("192.168.1.0/24 day 102/1000 lasts", "Alice week 200/1000 lasts", "household month 304/500 runs_out", "phone month 543/1000 runs_out")

	h.setAllowance("Alice", `{"id": "person:Alice", "period": "month"}`)
	h.setAllowance("phone", `{"used": 7}`)
	h.expect("select ipaddr, bytes from BWUsage where ipaddr in ('person:Alice', '"+phone+"') order by 1", phone+" 7", "person:Alice 300")
	h.expect("select id from OpeningCounts")
}

func TestANewAllowanceLeavesOutPastFreeHours(t *testing.T) {
	h := newFamily(startHome(t, "", "2026-03-09T12:00:00Z"))
	h.setSchedule("night", `{"who": "household", "from": "23:00", "to": "06:30", "days": ["mon"], "action": "free"}`)
	h.setSchedule("backups", `{"who": "phone", "from": "12:00", "to": "13:00", "action": "free"}`)
	for _, at := range []string{"09T12:10", "09T23:10", "10T05:10", "10T06:10", "10T23:10"} {
		h.downloadAt("2026-03-"+at+":00Z", 100)
		h.flow(site, phoneIP, 10)
		h.carry("wan0", 112, 0)
	}
	for who, used := range map[string]int{"person:Alice": 250, phone: 15, "household": 270, "line:wan0": 560} {
		h.setAllowance(who, `{"bytes": 1000}`)
		h.expectStatus(who, used, "ok")
	}
}

func TestActiveTime(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setDevice("phone", `{"person": "Alice"}`)
	use := func(seconds, bytes int) {
		for range seconds / 20 {
			h.flow(site, tabletIP, bytes)
			h.flow(site, phoneIP, bytes)
			h.ticks(20)
		}
	}
	use(120, 10_000) // An idle device chatters.
	h.expect("select count(*) from DeviceActivity", "0")
	use(20, mb)
	h.ticks(80)
	h.setAllowance("Alice", `{"seconds": 180}`)
	h.setAllowance("Alice", `{"bytes": 1000000000, "period": "day"}`)
	h.expectAllowances("Alice day 2120000/1000000000 lasts", "Alice day 60/180 runs_out")

	use(100, mb)
	h.expectRestricted()
	use(40, mb)
	h.expectVerdict(phone, "Blocked until Wed 11 Mar 00:00: Alice's time for the day is used up.")
	h.setAllowance("Alice", `{"top_up_seconds": 1800}`)
	h.expectRestricted()
	h.expect("select extra from Allowances order by unit", "0", "1800")
	h.setAllowance("phone", `{"bytes": 1000000000}`)
	h.refuses(h.tryAllowance("phone", `{"top_up_seconds": 60}`), "phone has no allowance of time; did you mean that of Alice?")
	h.exec("delete from Allowances where ipaddr = '%s'", phone)
	h.refuses(h.tryAllowance("Alice", `{"seconds": 180, "period": "week"}`), "by the day")

	h.ticks(60)
	h.jump("2026-03-11T00:00:00Z")
	h.expectAllowances("Alice day 0/1000000000 lasts", "Alice day 0/180 lasts")
}

func TestAGuestNetworkSharesAPool(t *testing.T) {
	const guest, other, pool = "02:00:00:00:00:0c", "02:00:00:00:00:0d", "192.168.2.0/24"
	h := newFamily(startHome(t, "", noon))
	h.exec("insert into Networks values ('192.168.1.0/24', 'lan', 'lan0'), ('%s', 'lan', 'guests'), ('2001:db8:9::/64', 'lan', 'guests')", pool)
	h.setAllowance("192.168.2.1/24", `{"bytes": 100, "period": "day"}`)
	h.expectAllowances(pool + " day 0/100 no_devices")
	h.meet(guest, "192.168.2.5")
	h.meet(other, "2001:db8:9::6")
	h.flow(site, tabletIP, 1000)
	h.flow(site, "192.168.2.5", 60)
	h.expectRestricted()
	h.flow("2001:db8:9::6", site6, 40)
	h.expectRestricted(pool)
	h.expectVerdict(other, "Blocked until Wed 11 Mar 00:00: 192.168.2.0/24's allowance for the day is used up.")
	h.expectVerdict(tablet, unrestricted)

	h.exec("delete from Allowances")
	h.ticks(3)
	h.expect("select id from HouseholdMembers where kind = 'network' union all select id from NetworkPrefixes")
}

func TestTheHouseholdPaysForItsLines(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setAllowance("household", `{"bytes": 10000}`)
	h.setAllowance("line:wwan0", `{"bytes": 100}`)
	h.setSchedule("backups", `{"who": "phone", "from": "00:00", "to": "24:00", "action": "free"}`)
	h.exec("insert into LineTraffic (line, down, up) values ('wan0', 0, 0)")
	h.flow(site, tabletIP, 900)
	h.flow(site, phoneIP, 5000)
	h.exec("insert into LineTraffic (line, down, up) values ('wan0', 5900, 100), ('wwan0', 90, 10)")
	h.expectRestricted("line:wwan0")
	h.expectStatus("household", 1100, "ok")

	h.ticks(6) // With no word from a line, the devices' sum is the best there is.
	h.flow(site, tabletIP, 1)
	h.expectStatus("household", 1101, "ok")
	h.flow(site, tabletIP, 500)
	h.ticks(3)
	h.exec("insert into LineTraffic (line, down, up) values ('wan0', 511, 0)") // which has the same bytes, and ten more
	h.expectStatus("household", 1611, "ok")
}

func TestTheCapOfTheOnlyLineBlocksItsDevices(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.exec("insert into LineCounters values ('wan0', 'wan0', '', 0, 0)")
	h.setAllowance("line:wan1", `{"bytes": 100}`)
	h.setAllowance("line:wan0", `{"bytes": 100, "used": 100}`)
	h.expectAllowances("line:wan0 month 100/100 used_up", "line:wan1 month 0/100 no_devices")
	h.expectVerdict(tablet, "Blocked until Wed 1 Apr 00:00: line:wan0's allowance for the month is used up.")

	h.setAllowance("tablet", `{"bytes": 1000}`)
	h.exec("insert into Enforcer values ('firewall', 'enforcing', '')")
	h.ticks(1)
	h.flow(tabletIP, site, mb) // which the firewall drops
	h.expectStatus(tablet, 0, "ok")
}

// A column called who in Allowances would make this ambiguous.
func TestAllowancesCanStillBeJoinedToTheirStatus(t *testing.T) {
	h := startHome(t, "", noon)
	h.allow(tablet, 0, "day")
	h.expect("select distinct who, state from AllowanceStatus join Allowances on ipaddr = who", tablet+" exceeded")
}

func TestAFurtherAllowanceThatTheReleasedProgramCannotCountSaysSo(t *testing.T) {
	h := newFamily(newHome(t, noon))
	h.replace("household_allowances", h.read("testdata/release/household_allowances.gapl"))
	h.setAllowance("tablet", `{"bytes": 100}`)
	h.setAllowance("tablet", `{"bytes": 50, "period": "day"}`)
	h.expectAllowances("tablet day 0/50 invalid", "tablet month 0/100 lasts")
}

func TestAnExemptDeviceIsOutsideTheHouseholdsBlock(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.exec("insert into Enforcer values ('firewall', 'enforcing', '')")
	h.setDevice("phone", `{"exempt": true}`)
	h.setAllowance("household", `{"bytes": 0}`)
	h.expectVerdict(tablet, "Blocked: the household's allowance for the month is used up.")
	h.expectVerdict(phone, unrestricted)
	h.flow(phoneIP, site, 5)
	h.flow(tabletIP, site, 100)
	h.expectStatus("household", 5, "exceeded")
	h.setDevice("phone", `{"speed_limit": 250000}`)
	h.expectVerdict(phone, "Slowed to 2 Mbit/s: phone's speed limit.")
	h.setDevice("phone", `{"speed_limit": 0, "exempt": false}`)
	h.expectVerdict(phone, "Blocked: the household's allowance for the month is used up.")
	h.expect("select who from HouseholdRules")
}

func TestEachDefaultIsCopied(t *testing.T) {
	const guest = "02:00:00:00:00:0c"
	h := startHome(t, "", noon)
	h.setAllowance("default", `{"bytes": 1000}`)
	h.setAllowance("default", `{"bytes": 0, "period": "day"}`)
	h.meet(guest, "192.168.1.12")
	h.setAllowance("default", `{"bytes": 2000, "period": "month"}`)
	h.expectAllowances(guest+" day 0/0 used_up", guest+" month 0/2000 blocked")
	h.expectRestricted(guest, "default")
	h.setAllowance(guest, `{"bytes": 500, "period": "week"}`)
	h.expectAllowances(guest+" week 0/500 lasts", guest+" month 0/2000 lasts")
}

func TestAnAllowanceThatIsSetAgainIsNoLongerPaused(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setAllowance("tablet", `{"bytes": 100, "paused": true}`)
	h.expectAllowances("tablet month 0/100 paused")
	h.setAllowance("tablet", `{"bytes": 0}`)
	h.expectRestricted(tablet)
}

func TestTheOutlookIsNotThatItWillLastWhenItCannotBeUsed(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setAllowance("Alice", `{"bytes": 100}`)
	h.expectAllowances("Alice month 0/100 lasts")
	h.setAllowance("tablet", `{"bytes": 0}`)
	h.expectAllowances("Alice month 0/100 blocked", "tablet month 0/0 used_up")
	h.setDevice("tablet", `{"person": ""}`)
	h.expectAllowances("Alice month 0/100 no_devices", "tablet month 0/0 used_up")
}

func TestErasingAPersonTakesAllTheirLimits(t *testing.T) {
	h := newFamily(newHome(t, noon))
	h.setAllowance("Alice", `{"bytes": 0}`)
	h.setAllowance("Alice", `{"seconds": 0}`)
	h.setAllowance("tablet", `{"seconds": 60}`)
	h.setSchedule("bedtime", `{"who": "Alice", "from": "21:00", "to": "07:00"}`)
	h.setDevice("Alice", `{"denied": true, "speed_limit": 1000}`)
	_, err := model.Local(h.Cache).Erase(t.Context(), []string{"Alice"})
	h.must(err)
	for _, table := range []string{"Allowances", "BWUsage", "Ledger", "Schedules", "ScheduleWindows", "HouseholdRules", "Restrictions", "Alerts where kind <> 'new-device'"} {
		h.expect("select count(*) from "+table, "0")
	}
}
