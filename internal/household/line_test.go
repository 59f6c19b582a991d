package household

import (
	"net"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/kernel/links"
)

func (h *home) carry(line string, down, up int) {
	h.exec("insert into LineTraffic values ('%s', %d, %d)", line, down, up)
}

func TestTheHouseholdsTotalIsItsLines(t *testing.T) {
	h := newHome(t, "2026-03-09T12:00:00Z")
	h.flow(site, tabletIP, 5000) // on a day when no line was metered
	h.jump(noon)
	h.flow(site, tabletIP, 900)
	h.carry("wan0", 700, 10)
	h.carry("wwan0", 300, 0)
	for range 2 { // before it is saved, and after
		h.expectUsed(1010, 6010)
		h.expectHistory(model.HistoryQuery{}, "2026-03-09 "+tablet+" 5000", "2026-03-10 "+tablet+" 900", "2026-03-10 Router and overhead 110")
		h.expectTotals("month", "2026-03-01 2026-03-31 6010")
		h.expectHistory(model.HistoryQuery{By: model.ByLine}, "2026-03-10 wan0 710", "2026-03-10 wwan0 300")
		h.save()
	}
	h.expectHistory(model.HistoryQuery{Who: []string{"line:wwan0"}}, "2026-03-10 wwan0 300")
	h.expect("select sum(down) from History where period = 'month'", "5900")

	h.set("reset_day = 10, zone = 'Europe/Paris'")
	h.expectUsed(1010, 1010)
}

// A wan is a line whose counters the test sets.
func wan(name string, index int, received int64) links.Line {
	return links.Line{Name: name, Meter: links.Link{Interface: net.Interface{Name: name, Index: index}, Received: links.Counters{Bytes: received}}}
}

func metersOf(lines []links.Line) (all links.Links) {
	for _, line := range lines {
		all = append(all, line.Meter)
	}
	return all
}

// startMeter starts as a server does on a machine that has been up for an hour, and returns a function that takes a reading.
func (h *home) startMeter(boot string, lines ...links.Line) (read func(lines ...links.Line)) {
	m := &lineMeter{cache: h.Cache, boot: boot}
	h.must(m.resume(h.Context(), metersOf(lines), h.Now().UTC().Add(-time.Hour)))
	read = func(lines ...links.Line) {
		h.must(m.count(h.Context(), metersOf(lines), lines))
		h.must(h.Drain(h.Context()))
	}
	read(lines...)
	return read
}

func (h *home) expectCarried(bytes string) {
	h.Helper()
	h.save()
	h.expect("select coalesce(sum(down), 0) from LineHistory where period = 'month'", bytes)
}

func TestALineIsCountedAcrossReconnectsRestartsAndReboots(t *testing.T) {
	h := newHome(t, noon)
	read := h.startMeter("first", wan("ppp0", 5, 9_000_000))
	h.expectCarried("0") // What it carried before it was first seen has no date.
	read(wan("ppp0", 5, 9_000_001))
	read()
	read(wan("ppp0", 6, 20)) // It has been made again.
	read(wan("ppp0", 6, 320))
	read(wan("ppp0", 6, 10)) // Its driver has zeroed the counters.
	h.expectCarried("331")

	h.restart("2026-03-10T13:00:00Z")
	h.startMeter("first", wan("ppp0", 6, 4010))
	h.expectCarried("4331")
	if rate := h.usage().Lines["ppp0"].Rate; rate.Total() != 0 {
		t.Errorf("what was missed shows as a rate of %v", rate)
	}

	h.restart("2026-03-10T14:00:00Z")
	h.startMeter("second", wan("ppp0", 6, 50000))
	h.expectCarried("54331")

	h.restart("1970-01-01T00:01:00Z")
	h.startMeter("third", wan("ppp0", 6, 600000))
	h.jump("2026-03-10T15:00:00Z")
	h.expectCarried("654331")
	h.expectUsed(654331, 654331)
}

func TestAFolderFromAnotherMachineDoesNotCountThisOnesPast(t *testing.T) {
	h := newHome(t, noon)
	h.startMeter("old router", wan("wan0", 2, 5))
	h.restart("2026-03-10T12:10:00Z")
	m := &lineMeter{cache: h.Cache, boot: "new router"}
	lines := []links.Line{wan("wan0", 2, 9_000_000)}
	h.must(m.resume(h.Context(), metersOf(lines), instant(t, "2026-01-01T00:00:00Z")))
	h.must(m.count(h.Context(), metersOf(lines), lines))
	h.expectCarried("0")
}

func TestALineWithNoRouteCatchesUpUnlessATunnelStoodInForIt(t *testing.T) {
	h := newHome(t, noon)
	m, tunnel := &lineMeter{cache: h.Cache}, wan("wg0", 3, 0)
	tunnel.IsTunnel = true
	read := func(wanBytes, tunnelBytes int64, routed ...int) {
		tunnel.Meter.Received.Bytes = tunnelBytes
		all, lines := []links.Line{wan("wan0", 2, wanBytes), tunnel}, []links.Line(nil)
		for _, i := range routed {
			lines = append(lines, all[i])
		}
		h.must(m.count(h.Context(), metersOf(all), lines))
	}
	h.must(m.resume(h.Context(), nil, time.Time{}))
	read(1, 0, 0)
	read(5, 0)
	read(10, 0, 0)
	h.expectCarried("10")
	read(120, 100, 1)
	read(121, 100, 0)
	h.expectCarried("111")
}

func TestWhatPassedWhileTheServerWasDownIsSpreadOverThatTime(t *testing.T) {
	h := newFamily(newHome(t, "2026-03-29T12:00:00Z"))
	h.setAllowance("household", `{"bytes": 100000}`)
	h.setAllowance("line:wan0", `{"bytes": 100000, "period": "week"}`)
	h.startMeter("boot", wan("wan0", 2, 0))
	h.restart("2026-04-01T12:00:00Z")
	h.startMeter("boot", wan("wan0", 2, 72*100))
	near := func(query string, want int64) { // Each share is rounded down.
		t.Helper()
		if got := h.exec("%s", query).Int(0, 0); got < want-5 || got > want+5 {
			t.Errorf("%s gives %d, want %d", query, got, want)
		}
	}
	h.expectCarried("7200")
	near("select bytes from BWUsage where ipaddr = 'household'", 1200)
	near("select bytes from BWUsage where ipaddr = 'line:wan0'", 6000)
	near("select down from LineHistory where period = 'month' order by start desc", 1200)
	near("select down from LineHistory where period = 'day' order by start", 1200)
	near("select max(down) from LineHistory where period = 'hour'", 100)
	h.expect("select sum(down) from LineHistory where period = 'day'", "7200")
}

func TestALinesBlockIsTheDevicesWhileTheyUseThatLine(t *testing.T) {
	const usedUp = " until Wed 1 Apr 00:00: line:wan0's allowance for the month is used up."
	h := newFamily(startHome(t, "", noon))
	main, backup := wan("wan0", 2, 0), wan("wwan0", 3, 0)
	read := h.startMeter("boot", main, backup)
	h.setAllowance("line:wan0", `{"bytes": 100, "used": 100}`)
	h.expectVerdict(tablet, "Restricted only on wan0"+usedUp)

	backup.Standby = true
	read(main, backup)
	h.expectVerdict(tablet, "Blocked"+usedUp)
	h.ticks(4)
	backup.Standby = false
	read(backup)
	h.expectVerdict(tablet, unrestricted)

	read(main, backup)
	h.setAllowance("line:wwan0", `{"bytes": 100, "used": 100, "period": "day"}`)
	h.expectVerdict("person:Alice", "Blocked until Wed 11 Mar 00:00: line:wwan0's allowance for the day is used up.")
}
