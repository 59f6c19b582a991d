package household

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household/imports"
	"github.com/hwcache/hwcache/internal/household/model"
)

func (h *home) history(q model.HistoryQuery) *model.History {
	h.Helper()
	history, err := model.Local(h.Cache).History(h.Context(), q)
	h.must(err)
	return history
}

// expectHistory compares a history's rows, each written as its date, label, person and bytes.
func (h *home) expectHistory(q model.HistoryQuery, want ...string) {
	h.Helper()
	history := h.history(q)
	var got []string
	for _, r := range history.Rows {
		slot := history.Slots[r.Slot]
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(slot.Date, slot.LastDate, r.Label, r.Person, r.Total())), " "))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		h.Errorf("%+v\n got %q\nwant %q", q, got, want)
	}
}

func (h *home) expectTotals(per string, want ...string) {
	h.Helper()
	for i := range want {
		last := strings.LastIndex(want[i], " ")
		want[i] = want[i][:last] + " Total" + want[i][last:]
	}
	h.expectHistory(model.HistoryQuery{Per: per, By: model.ByTotal}, want...)
}

func (h *home) usage() *model.Usage {
	h.Helper()
	usage, err := model.Local(h.Cache).Usage(h.Context())
	h.must(err)
	return usage
}

func (h *home) expectUsed(today, month int64) {
	h.Helper()
	if all := h.usage().Household; all.Today.Total() != today || all.Month.Total() != month {
		h.Errorf("today and this month are %d and %d, want %d and %d", all.Today.Total(), all.Month.Total(), today, month)
	}
}

// downloadAt moves the clock, and has the tablet download.
func (h *home) downloadAt(at string, bytes int) {
	h.jump(at)
	h.flow(site, tabletIP, bytes)
}

func (h *home) set(assignments string) {
	h.exec("update Household set %s", assignments)
	h.ticks(1)
}

func TestANewResetDayKeepsThisMonthAndTheDatesOfPastOnes(t *testing.T) {
	h := newHome(t, "2026-01-10T12:00:00Z")
	h.flow(site, tabletIP, 1)
	h.downloadAt("2026-02-10T12:00:00Z", 20)
	h.downloadAt("2026-02-20T12:00:00Z", 300)
	h.downloadAt("2026-03-05T12:00:00Z", 4000)
	h.downloadAt("2026-03-10T12:00:00Z", 50000)

	h.set("reset_day = 15")
	h.flow(site, tabletIP, 600000)
	h.expectUsed(650000, 654300)
	h.expectTotals("month", "2026-01-01 2026-01-31 1", "2026-02-01 2026-02-14 20", "2026-02-15 2026-03-14 654300")

	h.set("reset_day = 8")
	h.expectUsed(650000, 650000)
	h.set("reset_day = 1")
	h.restart("2026-03-10T13:00:00Z")
	h.expectUsed(650000, 654000)
	h.expectTotals("month", "2026-01-01 2026-01-31 1", "2026-02-01 2026-02-14 20", "2026-02-15 2026-02-28 300", "2026-03-01 2026-03-31 654000")
}

func TestANewZoneKeepsOneRowForEachDate(t *testing.T) {
	for zone, want := range map[string][]string{
		"America/New_York": {"2026-02-28 3", "2026-03-01 28"},
		"Asia/Kolkata":     {"2026-03-01 7", "2026-03-02 24"},
		"Pacific/Auckland": {"2026-03-01 3", "2026-03-02 28"},
	} {
		h := newHome(t, "2026-02-28T23:00:00Z")
		h.flow(site, tabletIP, 1)
		h.downloadAt("2026-03-01T02:00:00Z", 2)
		h.downloadAt("2026-03-01T15:00:00Z", 4)
		h.downloadAt("2026-03-01T20:00:00Z", 8)
		h.set("zone = '" + zone + "'")
		h.flow(site, tabletIP, 16)
		h.save()
		if today := fmt.Sprint(h.usage().Today.Date, " ", h.usage().Household.Today.Total()); today != want[1] {
			t.Errorf("today in %s is %s, want %s", zone, today, want[1])
		}
		h.expectTotals("day", want...)
		h.expect("select period, count(*), sum(down) from History where period <> 'hour' group by 1 order by 1",
			"day 2 31", map[bool]string{true: "month 2 31", false: "month 1 31"}[zone == "America/New_York"])
	}
}

func TestDaysThatHaveNoHoursLeftKeepTheirDatesInANewZone(t *testing.T) {
	h := newHome(t, "2026-01-10T01:00:00Z")
	h.flow(site, tabletIP, 5)
	h.jump(noon)
	h.exec("delete from History where period = 'hour'")
	for _, zone := range []string{"America/Los_Angeles", "Pacific/Auckland", "Pacific/Honolulu", "UTC"} {
		h.set("zone = '" + zone + "'")
		h.expectTotals("day", "2026-01-10 5")
		h.expectTotals("month", "2026-01-01 2026-01-31 5")
	}
}

// Whatever the changes of calendar, no byte is lost, and today and this month are the sums of their hours.
func TestAnyChangesOfCalendarKeepTheSums(t *testing.T) {
	zones := []string{"UTC", "Europe/London", "America/Los_Angeles", "Asia/Tokyo", "Australia/Sydney", "America/Santiago"}
	random := rand.New(rand.NewPCG(1, 2))
	h := startHome(t, "", "2026-02-20T12:00:00Z")
	used := map[time.Time]int64{}
	for range 150 {
		h.clock.Add(time.Duration(random.IntN(20)) * time.Hour)
		bytes := 1 + random.IntN(1000)
		h.flow(site, tabletIP, bytes)
		used[h.Now().UTC()] += int64(bytes)
		switch random.IntN(6) {
		case 0:
			h.set("zone = '" + zones[random.IntN(len(zones))] + "'")
		case 1:
			h.set(fmt.Sprint("reset_day = ", 1+random.IntN(31)))
		}
		h.save()
		usage := h.usage()
		var today, month, all int64
		for at, bytes := range used {
			all += bytes
			if !at.Before(usage.Today.Start) {
				today += bytes
			}
			if !at.Before(usage.Month.Start) {
				month += bytes
			}
		}
		h.expectUsed(today, month)
		h.expect("select distinct sum(down) from History group by period", fmt.Sprint(all))
		if t.Failed() {
			t.Fatal("at", h.Now())
		}
	}
}

func TestTodayIsEmptyJustAfterMidnight(t *testing.T) {
	h := newHome(t, "2026-03-31T23:59:58Z")
	h.flow(site, tabletIP, 7)
	h.expectUsed(7, 7)
	h.ticks(3)
	h.expectUsed(0, 0)
	h.flow(site, tabletIP, 1)
	h.expectUsed(1, 1)
}

func TestUsageIsUpToTheSecondAndWritesNothing(t *testing.T) {
	h := newHome(t, noon)
	for n := range int64(5) {
		h.flow(site, tabletIP, 10)
		h.expectUsed(10*(n+1), 10*(n+1))
		h.expect("select coalesce(sum(down), 0) from History where period = 'day'", fmt.Sprint(10*n))
		h.ticks(60)
	}
}

func TestHistoryTakesDatesInTheHouseholdsZone(t *testing.T) {
	h := newHome(t, "2026-02-13T12:00:00Z")
	h.set("zone = 'Asia/Tokyo', reset_day = 15")
	h.downloadAt("2026-02-14T14:59:00Z", 1)
	h.downloadAt("2026-02-14T15:00:00Z", 2)
	h.downloadAt("2026-03-09T12:00:00Z", 4)
	h.downloadAt(noon, 8)
	for _, c := range []struct {
		per, since, until string
		last, slots       int
		bytes             int64
	}{
		{"day", "", "", 0, 25, 15}, {"day", "2026-02-15", "2026/2/15", 0, 1, 2}, {"hour", "2026-02-14", "2026-02-14", 0, 24, 1},
		{"day", "2026-02", "2026-02", 0, 28, 14}, {"month", "2026-01", "2026-01", 0, 1, 1}, {"month", "", "", 12, 12, 15},
		{"day", "Yesterday", "", 0, 2, 12}, {"day", "today", "", 0, 1, 8}, {"hour", "2h", "", 0, 3, 8},
		{"hour", "2026-02-15 00:00", "2026-02-15T00:30", 0, 1, 2}, {"day", "", "2026-02-15", 3, 3, 3}, {"day", "2027-01-01", "", 0, 0, 0},
		{"hour", "1900-01-01", "", 0, 10000, 15}, {"month", "0001-02", "9999-12", 0, 10002, 15},
	} {
		got := h.history(model.HistoryQuery{Per: c.per, Range: model.Range{Since: c.since, Until: c.until}, Last: c.last})
		if len(got.Slots) != c.slots || got.Total() != c.bytes || got.Zone != "Asia/Tokyo" {
			t.Errorf("%+v: %d slots, %d bytes, in %s", c, len(got.Slots), got.Total(), got.Zone)
		}
	}
	for _, wrong := range []model.Range{{Since: "03/04/2026"}, {Until: "2026-02-30"}, {Since: "today", Until: "yesterday"}} {
		if _, err := model.Local(h.Cache).History(h.Context(), model.HistoryQuery{Range: wrong}); err == nil {
			t.Errorf("%+v was accepted", wrong)
		}
	}
}

func TestTrafficBeforeTheClockIsSetMovesToThePresent(t *testing.T) {
	const boot = "1970-01-01T00:00:30Z"
	for name, start := range map[string]func() *home{
		"first boot": func() *home { return newHome(t, boot) },
		"later boot": func() *home {
			h := newHome(t, "2026-03-01T12:00:00Z")
			h.set("zone = 'Europe/Berlin', reset_day = 5")
			h.restart(boot)
			return h
		},
	} {
		for _, restarts := range []bool{false, true} {
			h := start()
			h.flow(site, tabletIP, 5)
			h.ticks(61)
			h.flow(site, tabletIP, 2)
			if restarts {
				h.restart(noon)
			} else {
				h.jump(noon)
			}
			h.flow(site, tabletIP, 1)
			h.save()
			t.Log(name, restarts)
			h.expect("select count(*), min(year(start)), min(down) from History", "3 2026 8")
			h.expectUsed(8, 8)
		}
	}
}

func TestTrafficUnderAClockThatIsBehindMovesWhenItIsPutRight(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		h := newHome(t, "2026-02-03T12:00:00Z")
		h.flow(site, tabletIP, 100)
		h.restart(noon)
		h.flow(site, tabletIP, 10)
		if restarts { // OpenWrt starts with the time of its newest file.
			h.restart("2026-02-03T12:10:00Z")
		} else {
			h.jump("2026-02-03T12:10:00Z")
		}
		h.flow(site, tabletIP, 1)
		h.ticks(61)
		h.jump("2026-03-10T12:30:00Z")
		h.expectTotals("day", "2026-02-03 100", "2026-03-10 11")
		h.expectTotals("month", "2026-02-01 2026-02-28 100", "2026-03-01 2026-03-31 11")
	}
}

func TestAJumpAheadAndBackLeavesNothingInTheFuture(t *testing.T) {
	for _, ahead := range [][]string{{"2026-03-11T12:00:00Z"}, {"2026-04-10T12:00:00Z", "2037-01-01T00:00:00Z"}} {
		h := newHome(t, noon)
		h.flow(site, tabletIP, 100)
		for _, at := range ahead {
			h.downloadAt(at, 10/len(ahead))
			h.ticks(61)
		}
		h.downloadAt("2026-03-10T12:05:00Z", 1)
		h.expectUsed(111, 111)
		h.downloadAt("2026-03-11T12:00:00Z", 7)
		h.expectTotals("hour", "2026-03-10 12:00 111", "2026-03-11 12:00 7")
		h.expectTotals("month", "2026-03-01 2026-03-31 118")
	}
}

func TestAClockThatStartsAheadIsPutRight(t *testing.T) {
	h := newHome(t, "2026-03-09T12:00:00Z")
	h.flow(site, tabletIP, 100)
	h.restart("2037-01-01T00:00:00Z")
	h.flow(site, tabletIP, 10)
	h.jump(noon)
	h.expectTotals("day", "2026-03-09 100", "2026-03-10 10")
}

func TestAFullHistoryFollowsTheCalendarInTheLeastMemory(t *testing.T) {
	const rows = 7750
	for devices, step := range map[int]time.Duration{250: 24 * time.Hour, 1: time.Hour} {
		now := instant(t, "2026-02-01T00:00:00Z")
		h := &home{TB: t, clock: cache.NewManualClock(now)}
		var err error
		h.Cache, err = cache.Open(cache.Options{Clock: h.clock, Location: time.UTC, AutomatonBytes: 4 << 20})
		h.must(err)
		h.must(Install(h.Context(), h.Cache))
		file := []string{"start,macaddr,down,up"}
		for n := range rows {
			start := now.Add(-time.Duration(n/devices) * step)
			file = append(file, fmt.Sprintf("%s,06:00:00:00:00:%02x,1,0", start.Format(time.RFC3339), n%devices))
		}
		_, err = model.Local(h.Cache).Import(h.Context(), "hours", []byte(strings.Join(file, "\n")), imports.Hints{Per: "hour"})
		h.must(err)
		for _, change := range []string{"zone = 'America/New_York'", "reset_day = 2"} {
			h.set(change)
			h.expect("select distinct sum(down) from History group by period", fmt.Sprint(rows))
		}
		h.expect("select max(start) from History where period <> 'hour' group by period order by 1", "2026-01-02T05:00:00Z", "2026-01-31T05:00:00Z")
		h.stop() // which reports any fault
	}
}

func TestARestartBetweenAJumpAheadAndTheWayBackLeavesNothingInTheFuture(t *testing.T) {
	const back = "2026-03-10T12:05:00Z"
	for _, restartAt := range []string{back, "2026-04-01T12:02:00Z", "1970-01-01T00:01:00Z"} {
		h := newHome(t, noon)
		h.set("keep_sites = true")
		h.flow(site, tabletIP, 100)
		h.downloadAt("2026-04-01T12:00:00Z", 10)
		h.carry("wan0", 10, 0)
		h.restart(restartAt)
		h.flow(site, tabletIP, 1)
		h.jump(back)
		h.save()
		t.Log("restarted at", restartAt)
		h.expect("select count(*), min(down) from History", "3 111")
		h.expect("select max(start) from LineHistory", "2026-03-10T12:00:00Z")
		h.expect("select max(start), sum(down) from SiteHistory", "2026-03-10T00:00:00Z 111")
		h.expect("select id from ClockJumps")
	}
}
