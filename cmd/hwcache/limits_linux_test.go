package main

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// expectInternet checks both versions of IP.
func (r *router) expectInternet(host *testnet.Host, want bool) {
	r.Helper()
	for _, address := range []netip.Addr{r.Server.IPv4, r.Server.IPv6} {
		r.expectReach(host, address, 81, want)
	}
}

// awaitRule waits until the firewall has a text, or no longer has it.
func (r *router) awaitRule(text string, want bool) {
	r.Helper()
	testnet.Await(r.T, fmt.Sprintf("%s in the firewall to be %v", text, want), func() bool {
		return strings.Contains(r.Router.Run("nft", "list", "ruleset"), text) == want
	})
}

// meet makes the server learn the addresses of some hosts.
func (r *router) meet(hosts ...*testnet.Host) {
	r.Helper()
	r.Server.Listen(81)
	for _, host := range hosts {
		r.expectInternet(host, true)
		r.await(fmt.Sprintf("select count(*) from Addresses where macaddr = '%s'", host.MAC), "2")
	}
}

func TestABedtimeBlocksAPersonsDevicesAndNoOthers(t *testing.T) {
	r := newEnforcingRouter(t)
	other := r.Clients[1]
	r.meet(r.child, other)
	r.hwcache("household", "settings", "--time-zone", "UTC")
	r.hwcache("device", "group", "Alice", r.mac)
	at := func(offset time.Duration) string { return time.Now().UTC().Add(offset).Format("15:04") }
	r.hwcache("schedule", "set", "bedtime", "Alice", "--from", at(time.Hour), "--to", at(-time.Hour))
	r.expectInternet(r.child, true)

	r.hwcache("schedule", "set", "bedtime", "Alice", "--from", at(-time.Hour), "--to", at(time.Hour))
	r.awaitBlocked(true)
	r.expectInternet(r.child, false)
	r.expectInternet(other, true)
	if list := r.hwcache("device", "list"); strings.Count(list, "permit") != 1 || !strings.Contains(list, "bedtime, until") {
		t.Errorf("device list:\n%s", list)
	}

	r.hwcache("schedule", "pause", "bedtime")
	r.expectInternet(r.child, true)
	r.hwcache("schedule", "pause", "bedtime", "--for", "1s")
	r.awaitBlocked(true)
	r.hwcache("schedule", "remove", "bedtime")
	r.expectInternet(r.child, true)
}

func TestADenialCoversAPersonsLaterDevicesAndEndsByItself(t *testing.T) {
	r := newEnforcingRouter(t)
	later := r.Clients[1]
	r.meet(r.child, later)
	r.hwcache("device", "group", "Alice", r.mac)
	r.hwcache("device", "deny", "Alice", "--for", "1h")
	r.hwcache("device", "group", "Alice", later.MAC.String())
	r.awaitRule(later.MAC.String(), true)
	r.expectInternet(later, false)
	r.hwcache("device", "deny", "Alice", "--for", "1s")
	r.expectInternet(later, true)
}

func TestGuestsShareAPool(t *testing.T) {
	r := newRouter(t, "--interface", "auto", "--enforce")
	guest := r.AddGuest()
	awaitOutput(t, r.process, "capturing interface="+testnet.Guests)
	r.meet(guest, r.child)
	pool := netip.PrefixFrom(guest.IPv4, 24).Masked().String()
	r.hwcache("allowance", "set", pool, "1MB", "--per", "day")
	r.child.Fetch(r.Server, r.Server.IPv4, 2_000_000)
	guest.Fetch(r.Server, r.Server.IPv4, 500_000)
	r.await("select max(used) between 5e5 and 9e5 from AllowanceStatus", "true")

	download := guest.Download(r.Server, r.Server.IPv6)
	r.awaitRule(pool, true)
	download.Stop()
	r.expectInternet(guest, false)
	r.expectInternet(r.child, true)
	r.await("select mode, detail = '' from Enforcer", "enforcing true")
}

func TestAnExemptDeviceOutlastsTheHouseholdsAllowanceAndALinesCap(t *testing.T) {
	for _, who := range []string{"household", "line:" + testnet.WAN} {
		t.Run(who, func(t *testing.T) {
			r := newEnforcingRouter(t)
			exempt := r.Clients[1]
			r.meet(r.child, exempt)
			r.hwcache("device", "exempt", exempt.MAC.String())
			r.hwcache("allowance", "set", who, "1MB")
			r.Router.Fetch(r.Server, r.Server.IPv4, 1_000_000) // which only the line counts
			r.awaitRule(`"`+who+`"`, true)
			r.expectInternet(r.child, false)
			r.expectInternet(exempt, true)
			r.hwcache("allowance", "top-up", who, "1GB")
			r.expectInternet(r.child, true)
		})
	}
}

func TestASpeedLimitHolds(t *testing.T) {
	const limit = 250_000
	r := newEnforcingRouter(t)
	r.meet(r.child)
	r.hwcache("device", "limit", r.mac, "2Mbit")
	r.awaitBlocked(true)
	began := time.Now()
	r.child.Fetch(r.Server, r.Server.IPv4, 4*limit)
	if took := time.Since(began); took < 2500*time.Millisecond { // The first second's worth is a burst.
		t.Errorf("four seconds' worth came in %v", took)
	}
	r.hwcache("device", "unlimit", r.mac)
	r.awaitBlocked(false)
}

func TestActiveTimeRunsOutDuringADownload(t *testing.T) {
	r := newEnforcingRouter(t)
	r.meet(r.child)
	r.hwcache("allowance", "set", r.mac, "2s", "--per", "day")
	r.child.Fetch(r.Server, r.Server.IPv4, 200_000)
	r.awaitBlocked(true)
	r.expectInternet(r.child, false)
}

// This sets the real clock, which only a guest machine of its own can allow.
func TestKernelStepsOfTheClockFreeNobodyAndSkipNoReset(t *testing.T) {
	r := newKernelRouter(t, "--interface", testnet.LAN, "--enforce")
	setClock := func(to time.Time) {
		now := unix.NsecToTimespec(to.UnixNano())
		if err := unix.ClockSettime(unix.CLOCK_REALTIME, &now); err != nil {
			t.Fatal(err)
		}
	}
	began := time.Now()
	defer func() { setClock(began.Add(time.Since(began))) }() // by the monotonic clock
	noon := time.Date(2027, 3, 10, 12, 0, 0, 0, time.UTC)
	expectState := func(state, resets string) {
		t.Helper()
		r.await("select last(state), last(resets) = timestamp '"+resets+"T00:00:00Z' from AllowanceStatus", state+" true")
		r.awaitBlocked(state == "exceeded")
	}

	setClock(time.Unix(3600, 0))
	r.start()
	r.meet(r.child)
	r.hwcache("household", "settings", "--time-zone", "UTC")
	r.hwcache("allowance", "set", r.mac, "100kB", "--per", "day")
	r.child.Fetch(r.Server, r.Server.IPv4, 100_000)
	expectState("exceeded", "1970-01-02")
	setClock(noon)
	expectState("exceeded", "2027-03-11")
	setClock(noon.Add(24 * time.Hour))
	expectState("ok", "2027-03-12")
	setClock(noon.Add(time.Hour))
	expectState("exceeded", "2027-03-11")
	r.expectInternet(r.child, false)
	setClock(noon.Add(12*time.Hour - 2*time.Second))
	expectState("ok", "2027-03-12")

	r.hwcache("schedule", "set", "bedtime", r.mac, "--from", "21:00", "--to", "07:00")
	r.awaitBlocked(true)
	setClock(noon.Add(19*time.Hour - 2*time.Second))
	r.awaitBlocked(false)
	setClock(noon.Add(13 * time.Hour))
	r.awaitBlocked(true)
}
