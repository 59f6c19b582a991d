package main

import (
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// A router is hwcache serve between real clients and a server. The first client is the
// one that gets limited.
type router struct {
	*testing.T
	*testnet.Network
	data    string
	flags   []string
	process *testnet.Process
	child   *testnet.Host
	mac     string
}

func newRouter(t *testing.T, flags ...string) *router {
	t.Parallel()
	r := newIdleRouter(t, flags...)
	r.start()
	return r
}

// newIdleRouter returns one whose server has yet to be started.
func newIdleRouter(t *testing.T, flags ...string) *router {
	n := testnet.New(t, testnet.Options{Clients: 2, NAT: true})
	n.RouteToServer()
	return &router{T: t, Network: n, data: t.TempDir(), flags: flags, child: n.Clients[0], mac: n.Clients[0].MAC.String()}
}

func newEnforcingRouter(t *testing.T, flags ...string) *router {
	return newRouter(t, append(flags, "--interface", testnet.LAN, "--enforce")...)
}

func (r *router) start() {
	r.process = startInHost(r.T, r.Router, append([]string{"serve", "--data", r.data, "--http", "0.0.0.0:8987"}, r.flags...)...)
}

func (r *router) stop() {
	if err := r.process.Stop(); err != nil {
		r.Fatal(err)
	}
}

func (r *router) hwcache(args ...string) string {
	return r.Router.Run("hwcache", append(args, "--server", r.data)...)
}

func (r *router) await(query string, want ...string) {
	r.Helper()
	awaitAnswer(r.T, r.data, query, want...)
}

func (r *router) blocked() bool {
	return strings.Contains(r.Router.Run("nft", "list", "ruleset"), r.mac)
}

func (r *router) awaitBlocked(want bool) {
	r.Helper()
	testnet.Await(r.T, fmt.Sprint("blocked to be ", want), func() bool { return r.blocked() == want })
}

// overrun watches a transfer pass a size and then stand still, and returns how long it ran on.
func (r *router) overrun(transfer *testnet.Transfer, size int64) time.Duration {
	r.Helper()
	testnet.Await(r.T, "the allowance to be passed", func() bool { return transfer.Received() >= size })
	crossed, moved, received := time.Now(), time.Now(), transfer.Received()
	testnet.Await(r.T, "the download to stop", func() bool {
		if now := transfer.Received(); now != received {
			moved, received = time.Now(), now
		}
		return time.Since(moved) > time.Second && r.blocked()
	})
	return moved.Sub(crossed)
}

func TestADownloadStopsAtItsAllowance(t *testing.T) {
	for name, c := range map[string]struct {
		ipv6  bool
		flags []string
	}{"IPv4": {}, "IPv6": {ipv6: true}, "conntrack": {flags: []string{"--conntrack"}}} {
		t.Run(name, func(t *testing.T) {
			r := newEnforcingRouter(t, c.flags...)
			r.StartDnsmasq()
			address := r.Server.IPv4
			if c.ipv6 {
				address = r.Server.IPv6
			}
			r.child.RequestLease("tablet")
			r.await("select name from Devices where name <> ''", "tablet")
			r.hwcache("allowance", "set", "tablet", "3MB", "--per", "week")

			// Headers count, so the allowance is used up a little before the payload reaches it.
			overrun := r.overrun(r.child.Download(r.Server, address), 2_800_000)
			if t.Log("ran on for", overrun); overrun > longestOverrun {
				t.Errorf("the download ran on for %v", overrun)
			}

			r.Clients[1].Fetch(r.Server, address, 100_000)
			r.child.Fetch(r.Clients[1], r.Clients[1].IPv4, 100_000)
			r.child.RequestLease("tablet")
			if _, err := r.child.Resolver(r.Router.IPv4).LookupHost(t.Context(), "www."+testnet.Domain+"."); err != nil {
				t.Error(err)
			}
			response, err := browserOn(t, r.child, r.data).Get(fmt.Sprintf("http://%s:8987/", r.Router.IPv4))
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()

			r.hwcache("allowance", "top-up", "tablet", "10GB")
			r.awaitBlocked(false)
			r.child.Fetch(r.Server, address, 100_000)
		})
	}
}

func TestAThrottleHoldsNearItsRate(t *testing.T) {
	const rate = 500_000
	r := newEnforcingRouter(t)
	r.hwcache("allowance", "set", r.mac, "100kB", "--rate", "4Mbit")
	download := r.child.Download(r.Server, r.Server.IPv4)
	r.awaitBlocked(true)
	pass := func(bytes int64) time.Duration {
		began, goal := time.Now(), download.Received()+bytes
		testnet.Await(t, "the download to go on", func() bool { return download.Received() >= goal })
		return time.Since(began)
	}
	pass(2 * rate) // the first burst
	got := 5 * rate / pass(5*rate).Seconds()
	if t.Logf("%.0f bytes a second", got); got < 0.25*rate || got > 1.3*rate { // A busy machine can only lower it.
		t.Errorf("%.0f bytes a second, want about %d", got, rate)
	}
}

func TestTheFirewallMatchesThroughARestart(t *testing.T) {
	r := newEnforcingRouter(t)
	r.Router.Run("nft", "add table inet theirs")
	r.hwcache("allowance", "set", r.mac, "100kB")
	r.child.Fetch(r.Server, r.Server.IPv4, 100_000)
	r.awaitBlocked(true)

	// Each transaction that the kernel commits shows here whole, so even a moment's gap would.
	monitor := r.Router.Start(exec.Command("stdbuf", "-oL", "nft", "monitor"))
	testnet.Await(t, "the monitor", func() bool {
		r.Router.Run("nft", "add table inet probe; delete table inet probe")
		return strings.Contains(monitor.Output(), "probe")
	})
	r.stop()
	if !r.blocked() {
		t.Error("stopping the server lifted the block")
	}
	r.start()
	r.await("select count(*) >= 3 from LineRate", "true")
	awaitOutput(t, monitor, "hwcache")
	for transaction := range strings.SplitSeq(monitor.Output(), "# new generation") {
		if strings.Contains(transaction, "table inet hwcache") && !strings.Contains(transaction, r.mac) {
			t.Errorf("the block was lifted by:\n%s", transaction)
		}
	}
	r.Router.Run("nft", "list table inet theirs")

	r.Router.Run("nft", "flush ruleset")
	r.awaitBlocked(true)
	r.hwcache("allowance", "set", r.mac, "1GB")
	r.awaitBlocked(false)
	r.await("select kind from Alerts where kind in ('exceeded', 'cleared') order by id", "exceeded", "cleared")

	r.hwcache("device", "deny", r.mac)
	r.awaitBlocked(true)
	r.stop()
	r.Router.Run("hwcache", "firewall", "remove")
	if tables := r.Router.Run("nft", "list", "tables"); tables != "" {
		t.Errorf("left %s", tables)
	}
}

func TestTurningEnforcementOffLiftsTheBlocks(t *testing.T) {
	r := newEnforcingRouter(t)
	r.meet(r.child)
	r.hwcache("device", "deny", r.mac)
	r.awaitBlocked(true)
	r.await("select mode from Enforcer", "enforcing")
	r.stop()
	r.flags = []string{"--interface", testnet.LAN}
	r.start()
	r.expectInternet(r.child, true)
}

func TestARouterBootsOnAFullDisk(t *testing.T) {
	r := newEnforcingRouter(t)
	r.stop()
	r.data = smallDisk(t)
	r.start()
	r.hwcache("device", "deny", r.mac)
	r.stop()
	r.Router.Run("nft", "delete table inet hwcache")
	r.Router.IP("address add 192.168.78.1/24 dev " + testnet.LAN)

	makeRoom := fillDisk(t, r.data)
	r.start()
	r.awaitBlocked(true)
	makeRoom()
	r.await("select kind from Networks where prefix = '192.168.78.0/24'", "lan")
}

func TestABlockFollowsTheDeviceAndNotItsAddress(t *testing.T) {
	r := newEnforcingRouter(t)
	r.hwcache("allowance", "set", r.mac, "100kB")
	r.child.Fetch(r.Server, r.Server.IPv4, 100_000)
	r.awaitBlocked(true)

	guest := r.Clients[1]
	move := func(h *testnet.Host, to string) {
		h.Run("ip", "-4", "address", "flush", "dev", testnet.Edge)
		h.IP("address add "+to+"/24 dev eth0", "route add default via "+r.Router.IPv4.String())
	}
	move(r.child, "192.168.77.99")
	move(guest, r.child.IPv4.String())
	guest.Fetch(r.Server, r.Server.IPv4, 20_000)
	r.await("select macaddr, sum(down) / 10000 from Traffic group by macaddr order by 2", guest.MAC.String()+" 2", r.mac+" 10")

	// The child's datagram goes first, so it would be the first to arrive.
	listener := r.Server.ListenUDP(9)
	for _, h := range []*testnet.Host{r.child, guest} {
		if _, err := h.ListenUDP(0).WriteToUDPAddrPort(h.MAC, netip.AddrPortFrom(r.Server.IPv4, 9)); err != nil {
			t.Fatal(err)
		}
	}
	sender := make(net.HardwareAddr, 6)
	_ = listener.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := listener.Read(sender); err != nil || sender.String() != guest.MAC.String() {
		t.Errorf("the server heard from %s: %v", sender, err)
	}
}

func TestTheRouterFindsItsSubnetsAndDevices(t *testing.T) {
	for name, flags := range map[string][]string{"capture": {"--interface", testnet.LAN}, "conntrack": {"--conntrack"}} {
		t.Run(name, func(t *testing.T) {
			r := newRouter(t, flags...)
			r.hwcache("allowance", "set", r.mac, "1MB")
			r.child.Fetch(r.Clients[1], r.Clients[1].IPv4, 5_000_000)
			r.child.Fetch(r.Router, r.Router.IPv4, 5_000_000)
			r.Router.Fetch(r.Server, r.Server.IPv4, 5_000_000)
			r.child.Fetch(r.Server, r.Server.IPv4, 10_000_000)
			r.child.Fetch(r.Server, r.Server.IPv6, 10_000_000)

			r.Router.IP("address add 2001:db8:7::1/64 dev lan0 nodad")
			r.Server.IP("route replace 2001:db8:7::/64 via 2001:db8:2::1")
			r.child.IP("address add 2001:db8:7::10/64 dev eth0 nodad", "route add 2001:db8:2::/64 via 2001:db8:7::1 src 2001:db8:7::10")
			r.child.Fetch(r.Server, r.Server.IPv6, 10_000_000)

			r.await("select count(distinct ipaddr), sum(down) between 30e6 and 33e6 from Traffic where macaddr = '"+r.mac+"'", "3 true")
			r.await("select count(distinct macaddr) from Traffic", "1")
			r.await("select count(*) from Devices where macaddr not in ('"+r.mac+"', '"+r.Clients[1].MAC.String()+"')", "0")
			if history := r.hwcache("history", "--per", "month"); strings.Count(history, r.mac) != 1 {
				t.Errorf("history:\n%s", history)
			}
			awaitOutput(t, r.process, "would restrict")
			if shown := r.hwcache("firewall", "list"); !strings.Contains(shown, r.mac) || r.blocked() {
				t.Errorf("blocked: %v, and shown:\n%s", r.blocked(), shown)
			}
		})
	}
}
