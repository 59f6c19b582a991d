package firewall

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/nftables"
	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/testing/compat"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

func open(t *testing.T, router *testnet.Host) *Firewall {
	t.Helper()
	var f *Firewall
	var err error
	router.Do(func() { f, err = Open() })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

var lans = []string{testnet.LAN, testnet.Guests}

func try(f *Firewall, rules ...Rule) error {
	_, err := f.Apply(Policy{LANs: lans, KeptPorts: []uint16{22, 67}, Rules: rules})
	return err
}

func apply(t *testing.T, f *Firewall, rules ...Rule) {
	t.Helper()
	if err := try(f, rules...); err != nil {
		t.Fatal(err)
	}
}

func device(h *testnet.Host) Member {
	return Member{MAC: h.MAC, Addresses: []netip.Addr{h.IPv4, h.IPv6}}
}

func awaitProgress(t *testing.T, transfers ...*testnet.Transfer) {
	t.Helper()
	for i, transfer := range transfers {
		goal := transfer.Received() + 500_000
		testnet.Await(t, fmt.Sprintf("transfer %d to go on", i), func() bool { return transfer.Received() >= goal })
	}
}

func received(transfers []*testnet.Transfer) (sum int64) {
	for _, transfer := range transfers {
		sum += transfer.Received()
	}
	return sum
}

func TestBlockStopsRunningTransfers(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{Clients: 2, NAT: true})
	n.Router.FilterBridged(true)
	n.StartDnsmasq()
	f, child, parent := open(t, n.Router), n.Clients[0], n.Clients[1]
	blocked := []*testnet.Transfer{
		child.Download(n.Server, n.Server.IPv4), child.Download(n.Server, n.Server.IPv6),
		child.Upload(n.Server, n.Server.IPv4), child.Upload(n.Server, n.Server.IPv6),
		child.Download(n.Router, n.Router.IPv6), // as from a proxy
	}
	free := []*testnet.Transfer{
		parent.Download(n.Server, n.Server.IPv4), parent.Upload(n.Server, n.Server.IPv6),
		child.Download(parent, parent.IPv4),
	}
	awaitProgress(t, blocked...)

	apply(t, f, Rule{Name: "child", Members: []Member{device(child)}})
	awaitProgress(t, free...) // meanwhile the blocked ones read what had already arrived
	before := received(blocked)
	awaitProgress(t, free...)
	if after := received(blocked); after != before {
		t.Errorf("%d bytes got through the block", after-before)
	}
	if got := child.RequestLease("child"); got != child.IPv4 {
		t.Errorf("leased %v", got)
	}
	if _, err := child.Resolver(n.Router.IPv4).LookupHost(t.Context(), testnet.Domain+"."); err != nil {
		t.Error(err)
	}

	apply(t, f)
	awaitProgress(t, blocked...)
}

// arrivals sends datagrams of 1000 bytes, and returns how many arrived. A veth
// link delivers before the send returns, unless the kernel is busy.
func arrivals(t *testing.T, from, to *net.UDPConn, address netip.Addr, count int) (arrived int) {
	t.Helper()
	buffer := make([]byte, 1000)
	for range count {
		if _, err := from.WriteToUDPAddrPort(buffer, netip.AddrPortFrom(address, uint16(to.LocalAddr().(*net.UDPAddr).Port))); err != nil && !errors.Is(err, os.ErrPermission) { // which is how the router hears of its own drops
			t.Fatal(err)
		}
	}
	for ; arrived < count; arrived++ {
		if err := to.SetReadDeadline(time.Now().Add(200 * time.Millisecond)); err != nil {
			t.Fatal(err)
		}
		if _, err := to.Read(buffer); err != nil {
			break
		}
	}
	return arrived
}

func TestWhoIsMatched(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{})
	f, client := open(t, n.Router), n.Clients[0]
	for _, c := range []struct {
		rule Rule
		want [4]int // IPv4 up and down, IPv6 up and down
	}{
		{Rule{Name: "nobody"}, [4]int{1, 1, 1, 1}},
		{Rule{Name: "everyone", AllOn: lans}, [4]int{0, 0, 0, 0}},
		{Rule{Name: "everyone else", AllOn: lans, Except: []Member{device(client)}}, [4]int{1, 1, 1, 1}},
		{Rule{Name: "everyone on another LAN", AllOn: []string{testnet.Guests}}, [4]int{1, 1, 1, 1}},
		{Rule{Name: "everyone but another MAC", AllOn: lans, Except: []Member{{MAC: n.Server.MAC}}}, [4]int{0, 0, 0, 0}},
		{Rule{Name: "MAC alone", Members: []Member{{MAC: client.MAC}}}, [4]int{0, 1, 0, 1}},
		{Rule{Name: "address of another MAC", Members: []Member{{n.Server.MAC, device(client).Addresses}}}, [4]int{1, 0, 1, 0}},
		{Rule{Name: "IPv4 address", Members: []Member{{Addresses: []netip.Addr{client.IPv4, client.IPv6.Next()}}}}, [4]int{0, 0, 1, 1}},
		{Rule{Name: "IPv6 address", Members: []Member{{Addresses: []netip.Addr{client.IPv4.Next(), client.IPv6}}}}, [4]int{1, 1, 0, 0}},
	} {
		apply(t, f, c.rule)
		near, far := client.ListenUDP(0), n.Server.ListenUDP(0)
		got := [4]int{
			arrivals(t, near, far, n.Server.IPv4, 1), arrivals(t, far, near, client.IPv4, 1),
			arrivals(t, near, far, n.Server.IPv6, 1), arrivals(t, far, near, client.IPv6, 1),
		}
		if got != c.want {
			t.Errorf("%s: %v arrived, want %v", c.rule.Name, got, c.want)
		}
	}
}

func TestPort53IsNoTunnel(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{Clients: 2})
	apply(t, open(t, n.Router), Rule{AllOn: lans})
	near, outside, resolver := n.Clients[0].ListenUDP(0), n.Server.ListenUDP(53), n.Router.ListenUDP(53)
	if up, down := arrivals(t, near, outside, n.Server.IPv4, 5), arrivals(t, outside, near, n.Clients[0].IPv6, 5); up+down > 0 {
		t.Errorf("%d datagrams went up and %d came down", up, down)
	}
	const burst = blockedDNSBurst / 1028
	var queries, answers int
	for range 5 {
		queries += arrivals(t, near, resolver, n.Router.IPv4, 50)
		answers += arrivals(t, resolver, near, n.Clients[0].IPv4, 50)
	}
	if min(queries, answers) < burst || max(queries, answers) > burst+10 {
		t.Errorf("of 250 kB to and from the router's DNS, %d and %d passed; want about %d", queries, answers, burst)
	}
	if again := arrivals(t, near, resolver, n.Router.IPv6, 10); again > 3 {
		t.Errorf("%d of 10 more passed from the device's other address", again)
	}
	if others := arrivals(t, n.Clients[1].ListenUDP(0), resolver, n.Router.IPv4, 5); others != 5 {
		t.Errorf("%d of another device's 5 queries passed", others)
	}
}

func TestABlockedDeviceKeepsOnlyTheRoutersOwnServices(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{NAT: true})
	f, child := open(t, n.Router), n.Clients[0]
	// Two transparent proxies listen on a kept port, and take what is sent to the server's ports 80 and 81.
	n.Router.IP("rule add fwmark 1 table 100", "route add local default dev lo table 100")
	n.Router.Run("nft", `table ip proxies {
		chain rewriting { type nat hook prerouting priority dstnat; tcp dport 80 redirect to :22; }
		chain diverting { type filter hook prerouting priority mangle; tcp dport 81 tproxy to :22 meta mark set 1; }
	}`)
	n.Router.Listen(3128)
	kept, err := n.Router.Listen(22).SyscallConn()
	if err == nil {
		err = kept.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_IP, unix.IP_TRANSPARENT, 1) })
	}
	if err != nil {
		t.Fatal(err)
	}
	connects := func(address netip.Addr, port uint16, wait time.Duration) bool {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		defer cancel()
		conn, err := child.DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String())
		if err == nil {
			conn.Close()
		}
		return err == nil
	}
	for _, blocked := range []bool{false, true} {
		if blocked {
			apply(t, f, Rule{Members: []Member{device(child)}})
		}
		for name, proxy := range map[string]netip.AddrPort{
			"explicit": netip.AddrPortFrom(n.Router.IPv4, 3128), "explicit, on IPv6": netip.AddrPortFrom(n.Router.IPv6, 3128),
			"redirecting": netip.AddrPortFrom(n.Server.IPv4, 80), "diverting": netip.AddrPortFrom(n.Server.IPv4, 81),
		} {
			wait := map[bool]time.Duration{false: time.Minute, true: 200 * time.Millisecond}[blocked]
			if connects(proxy.Addr(), proxy.Port(), wait) == blocked {
				t.Errorf("blocked: %v; the %s proxy answered: %[1]v", blocked, name)
			}
		}
		if !connects(n.Router.IPv4, 22, time.Minute) || !connects(n.Router.IPv6, 22, time.Minute) {
			t.Errorf("blocked: %v; SSH did not answer", blocked)
		}
		n.Router.Fetch(child, child.IPv4, 100_000)
	}
}

func TestAThrottleCountsItsDrops(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{})
	f, client := open(t, n.Router), n.Clients[0]
	near, far := client.ListenUDP(0), n.Server.ListenUDP(0)
	var want, got [2]int64       // bytes up and down
	for rate := range int64(2) { // the counts of a table that is replaced are not lost
		apply(t, f, Rule{Members: []Member{device(client)}, Rate: 1 + rate})
		want[0] += 1028 * int64(90-arrivals(t, near, far, n.Server.IPv4, 90))
		want[1] += 1048 * int64(80-arrivals(t, far, near, client.IPv6, 80))
	}
	for range 2 {
		drops, err := f.Drops()
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range drops {
			switch (Drop{Upload: d.Upload, Proto: d.Proto, Src: d.Src, Dst: d.Dst}) {
			case Drop{Upload: true, Proto: unix.IPPROTO_UDP, Src: client.IPv4, Dst: n.Server.IPv4}:
				got[0] += d.Bytes
			case Drop{Proto: unix.IPPROTO_UDP, Src: n.Server.IPv6, Dst: client.IPv6}:
				got[1] += d.Bytes
			default:
				t.Errorf("unexpected %+v", d)
			}
		}
	}
	if got != want || min(want[0], want[1]) == 0 {
		t.Errorf("counted %v, want %v", got, want)
	}
}

func TestThrottleIsSharedAndHoldsItsRate(t *testing.T) {
	t.Parallel()
	const rate = 500_000
	n := testnet.New(t, testnet.Options{Clients: 2, NAT: true})
	a, b := n.Clients[0], n.Clients[1]
	// This covers both devices again, which must not charge their packets twice.
	again := Member{Addresses: []netip.Addr{a.IPv4, a.IPv6, b.IPv4, b.IPv6}}
	apply(t, open(t, n.Router), Rule{Members: []Member{device(a), device(b), again}, Rate: rate})
	down := []*testnet.Transfer{a.Download(n.Server, n.Server.IPv4), b.Download(n.Server, n.Server.IPv6)}
	up := []*testnet.Transfer{a.Upload(n.Server, n.Server.IPv6), b.Upload(n.Server, n.Server.IPv4)}
	testnet.Await(t, "the first burst", func() bool { return min(received(down), received(up)) > 3*rate/2 })

	start, downBefore, upBefore := time.Now(), received(down), received(up)
	time.Sleep(4 * time.Second) // a rate takes time to measure
	for name, bytes := range map[string]int64{"down": received(down) - downBefore, "up": received(up) - upBefore} {
		share := float64(bytes) / time.Since(start).Seconds() / rate
		t.Logf("%s: %.2f of the rate", name, share)
		if share < 0.25 || share > 1.3 { // A busy machine can only lower it.
			t.Errorf("%s ran at %.2f times the rate", name, share)
		}
	}
}

func TestOtherTablesAreUntouched(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{NAT: true})
	n.Router.Run("nft", "add table ip "+tableName)
	list := func() string { return n.Router.Run("nft", "--handle", "list", "ruleset") }
	before, f := list(), open(t, n.Router)
	apply(t, f, Rule{Name: "a\" ; flush ruleset\n" + strings.Repeat("é", 300), Members: []Member{device(n.Clients[0])}, Rate: 1000},
		Rule{AllOn: lans, Except: []Member{device(n.Clients[0])}})
	during := list()
	if !strings.HasPrefix(during, before) || !strings.Contains(during, `comment "a_ ; flush ruleset_`) {
		t.Errorf("the ruleset is:\n%s", during)
	}
	n.Router.Run("nft", "--check", n.Router.Run("nft", "list", "table", "inet", tableName))
	for range 2 {
		if err := f.Remove(); err != nil || list() != before {
			t.Errorf("%v, and the ruleset is:\n%s", err, list())
		}
	}
}

func TestDisturbanceIsToldAndMended(t *testing.T) {
	t.Parallel()
	router := testnet.NewHost(t)
	list := func(flags string) string { return router.Run("nft", flags, "list", "table", "inet", tableName) }
	f, rule := open(t, router), Rule{AllOn: lans}
	apply(t, f, rule)
	want, handles := list("-s"), list("-a")

	router.Run("nft", "add table inet other; add table ip "+tableName)
	apply(t, f, rule)
	if len(f.Disturbed()) > 0 || list("-a") != handles {
		t.Fatal("our own change, or one to another table, was taken for a disturbance")
	}
	for _, change := range []string{
		"flush ruleset", "flush chain inet hwcache upload", "insert rule inet hwcache forward accept", "add table inet hwcache { flags dormant; }",
	} {
		router.Run("nft", change)
		testnet.Await(t, "word of: "+change, func() bool { return len(f.Disturbed()) > 0 })
		<-f.Disturbed()
		apply(t, f, rule)
		if got := list("-s"); got != want {
			t.Errorf("after %q the table is:\n%s", change, got)
		}
	}
}

func TestLimitsAndBadRules(t *testing.T) {
	t.Parallel()
	router := testnet.NewHost(t)
	f := open(t, router)
	most := make([]Rule, MaxMatches/2)
	for i := range most {
		most[i] = Rule{Members: []Member{{MAC: net.HardwareAddr{2, 0, 0, 0, byte(i >> 8), byte(i)}}}, Rate: MaxRate}
	}
	apply(t, f, most...)
	for want, rules := range map[string][]Rule{
		"given 4097 rules":        append(most, Rule{}),
		"the rate is 10000000001": {{Rate: MaxRate + 1}},
		"the rate is -1":          {{Rate: -1}},
		"not an Ethernet address": {{Members: []Member{{MAC: net.HardwareAddr{1}}}}},
		"IPv6 addresses":          {{Members: []Member{{Addresses: []netip.Addr{{}}}}}},
	} {
		if err := try(f, rules...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got := strings.Count(router.Run("nft", "list", "chain", "inet", tableName, "upload"), "jump"); got != len(most) || len(f.Disturbed()) > 0 {
		t.Errorf("%d of %d rules stand, and there are %d disturbances", got, len(most), len(f.Disturbed()))
	}
}

func TestWithoutThePrivilege(t *testing.T) {
	t.Parallel()
	router := testnet.NewHost(t)
	f := open(t, router)
	router.DoUnprivileged(func() {
		_, openErr := Open()
		for _, err := range []error{openErr, try(f)} {
			if err == nil || !strings.Contains(err.Error(), "setcap") {
				t.Errorf("got %v", err)
			}
		}
	})
	apply(t, f)
	f.Close()
	if err := try(f); !errors.Is(err, os.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestSmallSocketBuffersAreExplained(t *testing.T) {
	t.Parallel()
	router := testnet.NewHost(t)
	for _, option := range []int{unix.SO_SNDBUF, unix.SO_RCVBUF} {
		f := open(t, router)
		raw, err := f.socket.SyscallConn()
		if err == nil {
			err = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, option, 32<<10) })
		}
		if err != nil {
			t.Fatal(err)
		}
		if err := try(f, make([]Rule, 100)...); err == nil || !strings.Contains(err.Error(), "net.core.wmem_max") {
			t.Errorf("got %v", err)
		}
		apply(t, f)
	}
}

// People's own rules and scripts may rely on the table, and on where it hooks in. Its other chains may change.
func TestReleasedNames(t *testing.T) {
	t.Parallel()
	f := open(t, testnet.NewHost(t))
	apply(t, f, Rule{AllOn: lans})
	chains, err := f.conn.ListChainsOfTableFamily(nftables.TableFamilyINet)
	if err != nil {
		t.Fatal(err)
	}
	var facts []string
	for _, c := range chains {
		if c.Name == "forward" {
			hook := map[nftables.ChainHook]string{*nftables.ChainHookForward: "forward"}[*c.Hooknum]
			facts = append(facts, "table inet "+c.Table.Name, fmt.Sprintf("chain %s type %s hook %s priority %d", c.Name, c.Type, hook, *c.Priority))
		}
	}
	compat.Hold(t, "testdata/released.txt", facts)
}
