package main

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// These tests are of routers as people set them up. Those that need Debian's kernel are in router_kernel_linux_test.go.

// number returns the one value that a query gives.
func (r *router) number(query string) int64 {
	r.Helper()
	lines := strings.Fields(r.hwcache("query", "--format", "csv", query))
	n, err := strconv.ParseInt(lines[len(lines)-1], 10, 64)
	if err != nil {
		r.Fatal(err)
	}
	return n
}

// longestOverrun is how long a download may run on past its allowance. It takes about a second, unless the machine stalls.
const longestOverrun = 10 * time.Second

// withRetransmissions is the tolerance where the line's own count is not known. A busy machine makes TCP send some data twice.
const withRetransmissions = 0.25

// awaitCounted waits for all traffic so far to be charged, and checks a sum over Traffic.
func (r *router) awaitCounted(sum string, want int64, tolerance float64) {
	r.Helper()
	const rowsAreLate = 2 * time.Second
	r.await(fmt.Sprintf("select max(tstamp) > timestamp '%s' from LineRate", time.Now().Add(rowsAreLate).UTC().Format(time.RFC3339Nano)), "true")
	r.hwcache("history") // which releases the flows that wait for their device
	got := r.number("select coalesce(sum(" + sum + "), 0) from Traffic")
	r.Logf("counted %d bytes of %s, beside %d: %.2f%%", got, sum, want, 100*float64(got)/float64(want))
	if math.Abs(float64(got-want)) > tolerance*float64(want) {
		r.Errorf("that is out by over %g%%", 100*tolerance)
	}
}

// reaches reports whether a host can open a connection to a port. If none is expected, it does not wait long.
func reaches(host *testnet.Host, address netip.Addr, port uint16, expected bool) bool {
	wait := 500 * time.Millisecond
	if expected {
		wait = 30 * time.Second
	}
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	conn, err := host.DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String())
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (r *router) expectReach(host *testnet.Host, address netip.Addr, port uint16, want bool) {
	r.Helper()
	if reaches(host, address, port, want) != want {
		r.Errorf("%s reaches port %d of %s: %v", host.MAC, port, address, !want)
	}
}

func TestADeviceIsDeniedOnAGuestBridge(t *testing.T) {
	for _, name := range []string{"auto", testnet.LAN, "port0"} {
		t.Run(name, func(t *testing.T) {
			r := newRouter(t, "--interface", name, "--enforce")
			guest := r.AddGuest()
			r.Server.Listen(81)
			if name == "auto" {
				awaitOutput(t, r.process, "capturing interface="+testnet.Guests)
				guest.Fetch(r.Server, r.Server.IPv4, 2_000_000)
				r.await("select macaddr, sum(down) / 1000000 from Traffic group by macaddr", guest.MAC.String()+" 2")
			}
			r.hwcache("device", "deny", r.mac, guest.MAC.String())
			r.mac = guest.MAC.String()
			r.awaitBlocked(true)
			for _, denied := range []*testnet.Host{guest, r.child} {
				r.expectReach(denied, r.Server.IPv4, 81, false)
				r.expectReach(denied, r.Server.IPv6, 81, false)
			}
			r.expectReach(r.Clients[1], r.Server.IPv4, 81, true)
			r.await("select mode, detail = '' from Enforcer", "enforcing true")
		})
	}
}

func TestAPrivateWANWithNoDefaultRouteIsNotTakenForALAN(t *testing.T) {
	t.Parallel()
	r, beyond := newIdleRouter(t, "--interface", testnet.LAN, "--enforce"), netip.MustParseAddr("10.0.0.2")
	r.Router.IP("route delete 0.0.0.0/0", "route delete ::/0", "address add 10.0.0.1/24 dev wan0")
	r.Server.IP("address add 10.0.0.2/24 dev eth0")
	r.Server.Listen(81)
	r.start()
	r.hwcache("device", "deny", r.mac)
	r.awaitBlocked(true)
	r.expectReach(r.Clients[1], beyond, 81, true)
	r.expectReach(r.child, beyond, 81, false)
}

func TestARestrictionThatCannotHoldIsShownAsNotInForce(t *testing.T) {
	r := newEnforcingRouter(t)
	r.hwcache("allowance", "set", "10.1.2.3", "0")
	r.await("select mode, detail contains '10.1.2.3 is not in force' from Enforcer", "enforcing true")

	r.Router.Sysctl("net.ipv4.ip_forward", "0")
	r.Router.Sysctl("net.ipv6.conf.all.forwarding", "0")
	r.hwcache("device", "deny", r.mac)
	r.await("select mode from Enforcer", "failed")
	list := r.Router.Start(exec.Command("hwcache", "firewall", "list", "--server", r.data))
	awaitOutput(t, list, "no restriction is in force")
}

// flood sends datagrams at about 1 MB a second for two seconds, and returns the IP bytes that were sent and that arrived.
func flood(t *testing.T, from *net.UDPConn, to *net.UDPConn, address netip.AddrPort) (sent, arrived int64) {
	const count, size = 2000, 1000
	var received atomic.Int64
	done := make(chan struct{})
	go func() {
		defer close(done)
		for buffer := make([]byte, size); to.SetReadDeadline(time.Now().Add(time.Second)) == nil; received.Add(size) {
			if _, err := to.Read(buffer); err != nil {
				return
			}
		}
	}()
	pace := time.NewTicker(10 * time.Millisecond)
	defer pace.Stop()
	for i := range count {
		if i%10 == 0 {
			<-pace.C
		}
		if _, err := from.WriteToUDPAddrPort(make([]byte, size-28), address); err != nil {
			t.Fatal(err)
		}
	}
	<-done
	return count * size, received.Load()
}

func TestAThrottleChargesWhatCrossedTheLine(t *testing.T) {
	for name, flags := range map[string][]string{"capture": nil, "conntrack": {"--conntrack"}} {
		t.Run(name, func(t *testing.T) {
			r := newEnforcingRouter(t, flags...)
			r.child.Fetch(r.Server, r.Server.IPv4, 1)
			r.hwcache("allowance", "set", r.mac, "0", "--rate", "1Mbit")
			testnet.Await(t, "the throttle", func() bool { return strings.Contains(r.Router.Run("nft", "list ruleset"), r.child.IPv4.String()) })
			near, far := r.child.ListenUDP(5000), r.Server.ListenUDP(5000)
			sent, up := flood(t, near, far, netip.AddrPortFrom(r.Server.IPv4, 5000))
			down, delivered := flood(t, far, near, netip.MustParseAddrPort("203.0.113.1:5000"))
			if up > sent/2 || delivered > down/2 {
				t.Fatalf("of %d bytes, %d went up and %d came down", sent, up, delivered)
			}
			r.awaitCounted("up", up, 0.02)
			r.awaitCounted("down", down, 0.005)
		})
	}
}

func TestUnderADefaultOfNothingANewDeviceSendsNoPacket(t *testing.T) {
	for name, known := range map[string]int{"with room": 0, "with the table of devices full": 511} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newIdleRouter(t, "--interface", "auto", "--enforce")
			r.start()
			r.await("select count(*) from Devices", "2")
			r.hwcache("device", "name", r.mac, "known")
			for _, first := range []int{0, 256} {
				var rows []string
				for i := first; i < min(first+256, known-1); i++ {
					rows = append(rows, fmt.Sprintf("('02:00:00:01:%02x:%02x', 'permit', 'device%d')", i>>8, i&255, i))
				}
				if len(rows) > 0 {
					r.hwcache("query", "insert into Devices values "+strings.Join(rows, ", "))
				}
			}
			r.hwcache("device", "name", r.Clients[1].MAC.String(), "other")
			r.hwcache("allowance", "set", "default", "0")
			testnet.Await(t, "the rule", func() bool { return strings.Contains(r.Router.Run("nft", "list ruleset"), `"default"`) })

			newcomer := r.Clients[1]
			newcomer.MAC = net.HardwareAddr{2, 0, 0, 0, 0x99, 0x99}
			newcomer.IP("link set eth0 address " + newcomer.MAC.String())
			r.Server.Listen(81)
			listener := r.Server.ListenUDP(9)
			for _, h := range []*testnet.Host{newcomer, r.child} { // so the newcomer's would be the first to arrive
				if _, err := h.ListenUDP(0).WriteToUDPAddrPort(h.MAC, netip.AddrPortFrom(r.Server.IPv4, 9)); err != nil {
					t.Fatal(err)
				}
				r.expectReach(h, r.Router.IPv4, 8987, true)
			}
			sender := make(net.HardwareAddr, 6)
			_ = listener.SetReadDeadline(time.Now().Add(time.Minute))
			if _, err := listener.Read(sender); err != nil || sender.String() != r.mac {
				t.Errorf("the server heard from %s: %v", sender, err)
			}
			r.expectReach(newcomer, r.Server.IPv6, 81, false)

			r.hwcache("allowance", "set", newcomer.MAC.String(), "1GB")
			r.expectReach(newcomer, r.Server.IPv4, 81, true)
		})
	}
}

func TestABlockedDeviceGetsNothingThroughTheRouter(t *testing.T) {
	r := newEnforcingRouter(t, "--keep-port", "8096")
	for _, port := range []int{22, 443, 3128, 8096} {
		r.Router.Listen(port)
	}
	r.Server.Listen(53)
	r.hwcache("device", "deny", r.mac)
	r.awaitBlocked(true)
	for port, kept := range map[uint16]bool{22: true, 443: true, 8987: true, 8096: true, 3128: false} {
		r.expectReach(r.child, r.Router.IPv4, port, kept)
	}
	r.expectReach(r.child, r.Server.IPv4, 53, false)
	r.expectReach(r.Clients[1], r.Router.IPv4, 3128, true)
}

func TestLocalIPv6IsFreeUnderConntrack(t *testing.T) {
	t.Parallel()
	r := newIdleRouter(t, "--conntrack")
	guest := r.AddGuest()
	r.start()
	r.child.Fetch(guest, guest.IPv6, 3_000_000)
	r.child.Fetch(r.Server, r.Server.IPv6, 1_000_000)
	r.awaitCounted("down", 1_050_000, withRetransmissions)
}

func TestCaptureStandsInWhereAccountingCannotBeTurnedOn(t *testing.T) {
	t.Parallel()
	r := newIdleRouter(t)
	r.Router.Sysctl("net.netfilter.nf_conntrack_acct", "0")
	r.process = r.Router.Start(exec.Command(testenv.Program(t, "unshare"), "--mount", "sh", "-c", // as under systemd's ProtectKernelTunables
		`mount --bind -o ro /proc/sys /proc/sys && exec hwcache serve --conntrack --data "$0"`, r.data))
	awaitOutput(t, r.process, "\nready\n")
	awaitOutput(t, r.process, "sysctl -w net.netfilter.nf_conntrack_acct=1")
	r.child.Fetch(r.Server, r.Server.IPv4, 1_000_000)
	r.awaitCounted("down", 1_036_000, withRetransmissions)
}

func TestCountersThatAnotherProgramZeroesAreReported(t *testing.T) {
	r := newRouter(t, "--conntrack")
	r.child.Download(r.Server, r.Server.IPv4)
	r.await("select sum(down) > 10e6 from Traffic", "true")
	r.Router.Run("conntrack", "--dump", "--zero")
	r.await("select kind from Alerts where message contains 'zeroed'", "problem")
	examine(t, r.Router, doctorOf(r.data), "problem conntrack .*another program zeroed")
}

func TestTrafficThatCannotBeCountedIsReported(t *testing.T) {
	r := newRouter(t, "--interface", testnet.LAN)
	r.Router.Fetch(r.Server, r.Server.IPv4, 40_000_000) // the router's own is no device's
	r.child.Fetch(r.Server, r.Server.IPv4, 10_000_000)
	r.await("select count(*) > 10 from LineRate", "true")
	r.await("select count(*) from MeterProblems", "0")

	// As a network chip does, this takes packets from the WAN straight to a device, by a way that nothing watches.
	r.Router.Plug("chip", r.child, "eth1")
	r.child.IP("link set eth1 up address " + r.mac)
	r.Router.Run("nft", fmt.Sprintf(`add table netdev fast; add chain netdev fast path { type filter hook ingress device %s priority 0; };
		add rule netdev fast path ip6 daddr %s ether daddr set %s fwd to chip`, testnet.WAN, r.child.IPv6, r.mac))
	download := r.child.Download(r.Server, r.Server.IPv6)
	r.await("select kind, message contains 'came down wan0' from Alerts where kind <> 'new-device'", "problem true")
	examine(t, r.Router, doctorOf(r.data), `problem totals .* came down wan0 .*\n .*hardware offloading`, "problem totals counted .* while wan0 carried")

	download.Stop()
	r.child.Fetch(r.Server, r.Server.IPv4, 8*download.Received())
	r.await("select count(*) from MeterProblems", "0")
}
