package household

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// insertEach inserts a row for each number in a range. Its format is given a MAC and an IPv4 address.
func (h *home) insertEach(table, format string, from, to int) {
	var rows []string
	for n := from; n < to; n++ {
		rows = append(rows, fmt.Sprintf(format, fmt.Sprintf("06:00:00:00:%02x:%02x", n/256, n%256), fmt.Sprintf("10.0.%d.%d", n/256, n%256)))
	}
	h.exec("insert into %s values %s", table, strings.Join(rows, ","))
}

const pair = "('%s', '%s')"

func TestLimitOfDevices(t *testing.T) {
	const newcomers = "select count(*), sum(macaddr >= '06:00:00:00:02') from Devices"
	h := startHome(t, "", noon)
	h.insertEach("Neighbours", pair, 0, 510)
	h.expect("select count(*), sum(macaddr in ('"+tablet+"', '"+phone+"')) from Devices", "512 2")
	h.insertEach("Neighbours", pair, 512, 520)
	h.expect(newcomers, "512 8")
	h.insertEach("Neighbours", pair, 520, 521)
	h.expect(newcomers, "512 8")
	h.ticks(1)
	h.insertEach("Neighbours", pair, 520, 521)
	h.expect(newcomers, "512 9")
}

func TestLimitOfAddresses(t *testing.T) {
	const held = "select count(*), sum(ipaddr = '" + tabletIP + "') from Addresses where macaddr = '" + tablet + "'"
	h := startHome(t, "", noon)
	h.ticks(1)
	h.insertEach("Neighbours", "('"+tablet+"', '%[2]s')", 0, 15)
	h.expect(held, "16 1")
	h.insertEach("Neighbours", "('"+tablet+"', '%[2]s')", 15, 16)
	h.expect(held, "16 0")
}

func TestLimitOfTheWaitForAMAC(t *testing.T) {
	h := startHome(t, "", noon)
	// The wait ends on a whole second, so it is shortest for a flow that comes just before one.
	for i, c := range []struct {
		flowAt, wait time.Duration
		devices      string
	}{
		{0, 3*time.Second - time.Millisecond, "0"},
		{0, 3 * time.Second, "1"},
		{999 * time.Millisecond, 2 * time.Second, "0"},
		{999 * time.Millisecond, 2*time.Second + time.Millisecond, "1"},
	} {
		address := fmt.Sprint("192.168.1.", 20+i)
		h.clock.Set(instant(t, noon).Add(time.Duration(i)*10*time.Second + c.flowAt))
		h.must(h.Drain(h.Context()))
		h.flow(site, address, 5)
		h.ticks(2)
		h.clock.Add(c.wait - 2*time.Second)
		h.must(h.Drain(h.Context()))
		h.expect("select count(*) from Devices where macaddr = '"+address+"'", c.devices)
	}
}

func TestLimitOfAClockThatIsBehind(t *testing.T) {
	h := startHome(t, "", noon)
	h.allow(tablet, 100, "day")
	h.flow(site, tabletIP, 100)
	h.jump("2026-03-03T12:00:00Z") // which is the first tick
	h.ticks(10*60 - 2)
	h.save()
	h.expect("select resets from BWUsage", "2026-03-11T00:00:00Z")
	h.ticks(1)
	h.save()
	h.expect("select resets from BWUsage", "2026-03-04T00:00:00Z")
}

func TestLimitOfAlerts(t *testing.T) {
	h := startHome(t, "", noon)
	h.insertEach("Allowances", "('%[2]s', 0)", 0, 998) // each is used up at once, and two devices are new
	h.save()
	h.expect("select count(*), min(id) from Alerts", "1000 1")
	h.lease("02:00:00:00:00:0c", "192.168.1.12", "guest")
	h.expect("select count(*), min(id) from Alerts", "1000 2")
	h.allow(tablet, 0, "day")
	h.expect("select count(*), min(id) from Alerts", "1000 3")
}

func TestLimitOfDevicesInHistory(t *testing.T) {
	h := startHome(t, "", noon)
	h.busyPeriods(256, 1, time.Hour)
	h.busyPeriods(257, 1, time.Hour)
	h.expect("select count(*), sum(macaddr = '') from History where period = 'hour' group by start order by start", "256 0", "257 1")
}

func TestLimitOfHistory(t *testing.T) {
	for _, c := range []struct {
		period string
		rows   int
		step   time.Duration
	}{{"hour", 8000, time.Hour}, {"day", 8000, 24 * time.Hour}, {"month", 2000, 31 * 24 * time.Hour}} {
		h := startHome(t, "", noon)
		kept := "select count(*), min(start) <= timestamp '2026-03-10 12:00:00' from History where period = '" + c.period + "'"
		h.busyPeriods(250, c.rows/250, c.step)
		h.expect(kept, fmt.Sprint(c.rows, " true"))
		h.busyPeriods(1, 1, c.step)
		h.expect(kept, fmt.Sprint(c.rows-250+1, " false"))
	}
}

func TestForgedLeasesAreBounded(t *testing.T) {
	const lease, kept = "('%s', '%s', 'forged', 'add')", "select count(*), sum(hostname = 'real') from Leases"
	h := startHome(t, "", noon)
	h.exec("update Devices set name = 'Kitchen' where macaddr = '%s'", tablet)
	h.exec("insert into Leases values ('%s', '%s', 'real', 'add')", tablet, tabletIP)
	h.insertEach("Leases", lease, 0, 2047)
	h.expect(kept, "2048 1")
	h.insertEach("Leases", lease, 2047, 2048)
	h.expect("select count(*) <= 512, sum(hostname = 'real') from Leases", "true 1")
	for n := 2048; n < 8000; n += 500 {
		h.insertEach("Leases", lease, n, n+500)
		h.expect("select count(*) <= 2048 + 256, sum(hostname = 'real') from Leases", "true 1")
	}
}
