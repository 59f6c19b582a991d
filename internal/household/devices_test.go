package household

import (
	"fmt"
	"strings"
	"testing"
)

const (
	noon   = "2026-03-10T12:00:00Z"
	totals = "select macaddr, down, up from History where period = 'day' order by macaddr"
)

func TestThreeAddressesAreOneDevice(t *testing.T) {
	h := newHome(t, noon)
	h.meet(tablet, "2001:db8:1::a")
	h.meet(tablet, "2001:db8:1::beef")
	h.flow(site, tabletIP, 10*mb)
	h.flow(site6, "2001:db8:1::a", 10*mb)
	h.flow(site6, "2001:db8:1::beef", 10*mb)
	h.flow(tabletIP, site, 7)
	h.ticks(1)
	h.expect("select macaddr, down, up from DeviceRates", tablet+" 30000000 7")
	h.ticks(1)
	h.expect("select down, up from LineRate [rows 2]", "30000000 7", "0 0")
	h.save()
	h.expect(totals, tablet+" 30000000 7")
}

func TestTakingOverAnAddress(t *testing.T) {
	const guest = "02:00:00:00:00:0c"
	for name, takeover := range map[string]string{
		"neighbour": "insert into Neighbours values ('%s', '%s')",
		"lease":     "insert into Leases values ('%s', '%s', 'guest', 'add')",
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, noon)
			h.allow(tablet, 10*mb, "day")
			h.allow("default", 10*mb, "day")
			h.flow(site, tabletIP, 10*mb)
			h.exec(takeover, guest, tabletIP)
			h.expectStatus(guest, 0, "ok")
			h.flow(site, tabletIP, mb)
			h.meet(tablet, "192.168.1.99")
			h.expectStatus(guest, mb, "ok")
			h.expectStatus(tablet, 10*mb, "exceeded")
			h.expectRestricted(tablet)
			h.expect("select ipaddr from Addresses where macaddr = '"+tablet+"'", "192.168.1.99")
		})
	}
}

func TestARepeatedLeaseTakesNothingBack(t *testing.T) {
	h := newHome(t, noon)
	const lease = "insert into Leases values ('%s', '%s', 'pad', 'add') on duplicate key update"
	h.exec(lease, tablet, tabletIP)
	h.meet(phone, tabletIP)
	h.restart(noon)
	h.exec(lease, tablet, tabletIP)
	h.expect("select macaddr from Addresses where ipaddr = '"+tabletIP+"'", phone)
}

func TestOnlyTheInternetCounts(t *testing.T) {
	h := newHome(t, noon)
	h.allow("household", mb, "day")
	h.exec("insert into Networks values ('192.168.1.0/24', 'lan'), ('198.51.100.0/24', 'local')")
	h.exec("insert into Router values ('192.168.1.1'), ('02:00:00:00:00:01')")
	h.meet("02:00:00:00:00:01", "192.168.1.1")
	const nas = "192.168.1.50"
	for _, to := range []string{nas, "198.51.100.2", "192.168.1.1", "192.168.1.255", "255.255.255.255", "239.255.255.250", "169.254.0.9"} {
		h.flow(tabletIP, to, 500*mb)
		h.flow(to, tabletIP, 500*mb)
	}
	h.flow("192.168.1.1", site, 500*mb)
	h.expectStatus("household", 0, "ok")
	h.expect("select macaddr from Devices order by 1", tablet, phone)

	h.meet(tablet, "2001:db8:1::a")
	h.exec("insert into Networks values ('2001:db8:1::/64')")
	h.flow("2001:db8:1::a", "ff02::fb", 500*mb)
	h.flow("2001:db8:1::a", "2001:db8:1::50", 500*mb)
	h.flow("2001:db8:1::a", site6, 20)
	h.flow("10.0.0.1", tabletIP, 3) // beyond a second NAT
	h.expectStatus("household", 23, "ok")
}

func TestNames(t *testing.T) {
	h := newHome(t, noon)
	const names = "select name, hostname from Devices where macaddr = '" + tablet + "'"
	rename := func(hostname string) {
		h.exec("insert into Leases values ('%s', '%s', '%s', 'add') on duplicate key update", tablet, tabletIP, hostname)
	}
	rename("a")
	rename("b")
	h.expect(names, "b b")
	h.exec("update Devices set name = 'Kitchen' where macaddr = '%s'", tablet)
	rename("c")
	h.restart(noon)
	h.meet(tablet, tabletIP)
	h.expect(names, "Kitchen c")
	h.expect("select id, who from Alerts order by id", "1 "+tablet, "2 "+phone)
}

func TestFlowsWaitForTheirDevice(t *testing.T) {
	h := newHome(t, noon)
	h.flow(site, "192.168.1.12", 5)
	h.flow(site, "192.168.1.13", 6)
	h.ticks(1)
	h.meet(phone, "192.168.1.12")
	h.ticks(3)
	h.flow(site, "192.168.1.14", 7)
	h.save()
	h.expect(totals, phone+" 5 0", "192.168.1.13 6 0", "192.168.1.14 7 0")
	h.meet(phone, "192.168.1.13")
	h.expect("select macaddr from Devices order by 1", tablet, phone, "192.168.1.14")
}

func TestAMalformedRowIsReportedOnce(t *testing.T) {
	h := newHome(t, noon)
	h.exec("insert into Networks values ('lan'), ('192.168.1.0/24')")
	h.exec("update Household set zone = 'Mars/Olympus', reset_day = 99, save_seconds = 0")
	h.exec("insert into Allowances values ('household', 5, 'year')")
	h.ticks(2)
	h.allow(tablet, mb, "month")
	h.flow(site, tabletIP, 9)
	h.expectStatus(tablet, 9, "ok")
	h.expectStatus("household", 0, "invalid")
	h.expect(totals, tablet+" 9 0")
	h.jump("2026-03-20T12:00:00Z")
	h.expectProblems(`The row "lan" of Networks is ignored. Give a prefix such as 192.168.1.0/24.`,
		`The time zone "Mars/Olympus" is unknown, and is ignored. Give one such as Europe/London.`)
}

func TestDevicesAndAddressesAreBounded(t *testing.T) {
	h := newHome(t, noon)
	h.allow("default", mb, "day")
	h.exec("update Devices set name = 'Kitchen' where macaddr = '%s'", tablet)
	for n := range 40 {
		h.meet(tablet, fmt.Sprintf("2001:db8:1::%x", n+1))
		h.ticks(1)
		h.flow(site, tabletIP, 1)
	}
	h.expect("select count(*), sum(ipaddr = '"+tabletIP+"') from Addresses where macaddr = '"+tablet+"'", "16 1")
	h.save()

	var rows []string
	for n := range 1500 {
		rows = append(rows, fmt.Sprintf("('06:00:00:00:%02x:%02x', '10.0.%[1]d.%[2]d')", n/256, n%256))
		if len(rows) == 100 {
			h.exec("insert into Neighbours values %s", strings.Join(rows, ","))
			h.ticks(1)
			rows = nil
		}
	}
	h.expect("select count(*), sum(name = 'Kitchen'), sum(macaddr = '"+phone+"') from Devices", "512 1 0")
	h.expect("select count(*) from Addresses", "527")
	h.ticks(1) // A forgotten device loses its copy of the default at one tick, and its account by the next.
	h.expect("select (select count(*) from Allowances), (select count(*) from Ledger), (select count(*) from BWUsage)", "512 511 511")
}
