package household

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// turns steps the clock to the second before each quarter of an hour and then to that, and returns the local times at which the tablet's restriction came or went.
func turns(h *home, zone string, hours int) (times []string) {
	location, err := time.LoadLocation(zone)
	h.must(err)
	isRestricted := func() bool { return h.exec("select who from Restrictions").Len() > 0 }
	was := isRestricted()
	for range 4 * hours {
		for _, step := range []time.Duration{15*time.Minute - time.Second, time.Second} {
			h.clock.Add(step)
			h.must(h.Drain(h.Context()))
			if is := isRestricted(); is != was {
				times, was = append(times, h.clock.Now().In(location).Format("Mon 15:04:05 MST")), is
			}
		}
	}
	return times
}

func TestASchedulesTimesAreThoseOfTheHouseholdsClocks(t *testing.T) {
	for _, c := range []struct {
		name, zone, start, from, to, days string
		hours                             int
		want                              []string
	}{
		{"school nights", "Asia/Kolkata", "2026-03-12T06:00:00Z", "21:00", "07:00", "sun-thu", 96,
			[]string{"Thu 21:00:00 IST", "Fri 07:00:00 IST", "Sun 21:00:00 IST", "Mon 07:00:00 IST"}},
		{"a short night", "Europe/London", "2026-03-28T12:00:00Z", "21:00", "07:00", "daily", 36,
			[]string{"Sat 21:00:00 GMT", "Sun 07:00:00 BST", "Sun 21:00:00 BST"}},
		{"a long night", "America/New_York", "2026-10-31T18:00:00Z", "9pm", "7am", "sat", 36, []string{"Sat 21:00:00 EDT", "Sun 07:00:00 EST"}},
		{"a start that is skipped", "Europe/London", "2026-03-28T12:00:00Z", "01:30", "03:00", "sun", 24, []string{"Sun 02:00:00 BST", "Sun 03:00:00 BST"}},
		{"all of it is skipped", "Europe/London", "2026-03-28T12:00:00Z", "01:15", "01:45", "sun,mon", 48, []string{"Mon 01:15:00 BST", "Mon 01:45:00 BST"}},
		{"an end that comes twice", "Europe/London", "2026-10-24T12:00:00Z", "23:00", "01:30", "sat", 24, []string{"Sat 23:00:00 BST", "Sun 01:30:00 BST"}},
		{"no midnight", "America/Santiago", "2026-09-05T12:00:00Z", "00:00", "06:00", "sun", 30, []string{"Sun 01:00:00 -03", "Sun 06:00:00 -03"}},
		{"whole days", "Pacific/Auckland", "2026-04-03T00:00:00Z", "00:00", "00:00", "weekends", 72, []string{"Sat 00:00:00 NZDT", "Mon 00:00:00 NZST"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := startHome(t, "", c.start)
			h.exec("update Household set zone = '%s'", c.zone)
			h.setSchedule("bedtime", fmt.Sprintf(`{"who": %q, "from": %q, "to": %q, "days": [%q]}`, tablet, c.from, c.to, c.days))
			if got := turns(h, c.zone, c.hours); !slices.Equal(got, c.want) {
				t.Errorf("it turned at %q, want %q", got, c.want)
			}
		})
	}
}

func TestAVerdictSaysWhenTheDeviceIsReallyFree(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setSchedule("bedtime", `{"who": "Alice", "from": "21:00", "to": "07:00"}`)
	h.setSchedule("homework", `{"who": "household", "from": "11:00", "to": "13:00", "rate": 125000}`)
	h.expectVerdict(tablet, "Slowed to 1 Mbit/s until Tue 10 Mar 13:00: homework.")
	h.setAllowance("tablet", `{"bytes": 1, "period": "day", "used": 1}`)
	h.expectVerdict("person:Alice", "Blocked until Wed 11 Mar 07:00: tablet's allowance for the day is used up.")
	h.jump("2026-03-10T22:00:00Z")
	h.expectVerdict(tablet, "Blocked until Wed 11 Mar 07:00: bedtime.")
	if lines := h.fullView().Restrictions; len(lines) != 2 {
		t.Errorf("in force: %v", lines)
	}
	h.setSchedule("bedtime", `{"pause_seconds": 1800}`)
	h.setAllowance("tablet", `{"top_up": 100}`)
	h.expectVerdict(tablet, unrestricted)
	h.jump("2026-03-10T22:30:00Z")
	h.expectVerdict(tablet, "Blocked until Wed 11 Mar 07:00: bedtime.")
	h.setSchedule("bedtime", `{"who": "Alice", "to": "21:00"}`)
	h.expectVerdict(tablet, "Blocked: bedtime.")
}

func TestFreeHoursAreChargedToNoAllowance(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setAllowance("household", `{"bytes": 10000000}`)
	h.setAllowance("tablet", `{"bytes": 100, "period": "day"}`)
	h.setAllowance("Alice", `{"seconds": 30}`)
	h.setSchedule("off-peak", `{"who": "Alice", "from": "13:00", "to": "14:00", "action": "free"}`)
	h.flow(site, tabletIP, 100)
	h.expectVerdict(tablet, "Blocked until Tue 10 Mar 13:00: tablet's allowance for the day is used up.")

	h.jump("2026-03-10T13:00:00Z")
	h.expectRestricted()
	h.flow(site, tabletIP, mb)
	h.flow(site, phoneIP, 7)
	h.ticks(70)
	h.expectAllowances("Alice day 0/30 free", "household month 107/10000000 lasts", "tablet day 100/100 free")
	h.expect("select sum(down) from History where period = 'day'", "1000107")

	h.jump("2026-03-10T14:00:00Z")
	h.expectRestricted(tablet)
}

func TestEachWhoHasItsOwnScheduleOfAName(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setSchedule("bedtime", `{"who": "Alice", "from": "21:00", "to": "07:00"}`)
	h.setSchedule("Bedtime", `{"who": "phone", "from": "22:00", "to": "07:00"}`)
	h.setSchedule("bedtime", `{"who": "alice", "from": "20:00"}`)
	h.expect("select who, from_time, to_time from Schedules order by who", phone+" 22:00 07:00", "person:Alice 20:00 07:00")
	h.refuses(h.trySchedule("nap", `{"who": "Alice", "from": "13:00"}`), "needs a who, and the times")
	h.refuses(h.trySchedule("bedtme", `{"paused": true}`), "did you mean")
}

func TestAScheduleWithAMistakeIsReported(t *testing.T) {
	h := startHome(t, "", noon)
	h.exec("insert into Schedules (id, name, who, from_time, to_time) values ('a', 'a', 'household', '25:00', '07:00')")
	h.ticks(3)
	h.expectProblems(`The schedule "a" is not in force: its times must be such as 21:00.`)
}

func TestADenialEndsByItself(t *testing.T) {
	h := newFamily(newHome(t, noon))
	h.setDevice("tablet", `{"denied": true}`)
	h.expectVerdict(tablet, "Blocked: tablet is denied the Internet.")
	h.setDevice("tablet", `{"deny_seconds": 5400}`)
	h.restart("2026-03-10T13:29:58Z")
	h.expectVerdict(tablet, "Blocked until Tue 10 Mar 13:30: tablet is denied the Internet.")
	h.ticks(2)
	h.expectRestricted()
}

func TestADevicesOwnDenialOutlastsItsPersons(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setDevice("tablet", `{"denied": true}`)
	h.setDevice("Alice", `{"denied": true}`)
	h.setDevice("Alice", `{"deny_seconds": 2}`)
	h.ticks(3)
	h.expectRestricted(tablet)
	h.setDevice("Alice", `{"denied": false}`)
	h.expectRestricted()
}

func TestANewDenialOfTheHouseholdEndsGrantsButNoExemption(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setDevice("phone", `{"exempt": true}`)
	h.exec("insert into HouseholdRules (who, exempt) values ('%s', now() + interval 1 hour)", tablet)
	h.setDevice("household", `{"denied": true}`)
	h.expect("select who from HouseholdRules where exempt <> 0", phone)
}

func TestAnAddressThatIsDeniedStaysListedOnceItsMACIsKnown(t *testing.T) {
	h := newHome(t, noon)
	h.flow(site, newIP, 5)
	h.ticks(5)
	h.setDevice(newIP, `{"deny_seconds": 600}`)
	h.meet(newMAC, newIP)
	h.setDevice(newIP, `{"denied": false}`)
	h.expectRestricted()
}

func TestADeviceLeavesItsPersonsDenialBehind(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setDevice("Alice", `{"denied": true}`)
	h.expectRestricted(tablet)
	h.setDevice("tablet", `{"person": "Zoe", "new_person": true}`)
	h.expectRestricted()
}

func TestDenyingAPersonCoversDevicesThatJoinLater(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setDevice("Alice", `{"denied": true}`)
	h.setDevice("phone", `{"person": "alice"}`)
	h.expectRestricted(tablet, phone)
	h.expectVerdict("person:Alice", "Blocked: Alice is denied the Internet.")
	h.setDevice("phone", `{"denied": false}`)
	h.expectRestricted(tablet)
	h.expectVerdict("person:Alice", unrestricted)
	h.setDevice("Alice", `{"deny_seconds": 60}`)
	h.expectVerdict(phone, "Blocked until Tue 10 Mar 12:01: Alice is denied the Internet.")
	h.ticks(60)
	h.expectRestricted()
}
