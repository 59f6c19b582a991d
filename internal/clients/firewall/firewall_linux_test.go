package firewall

import (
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

	"github.com/hwcache/hwcache/internal/compat"
	"github.com/hwcache/hwcache/internal/testnet"
)

func open(t *testing.T, router *testnet.Host) *Firewall {
	t.Helper()
	var f *Firewall
	var err error
	router.Do(func() { f, err = Open(testnet.LAN, "guest0") })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func apply(t *testing.T, f *Firewall, rules ...Rule) {
	t.Helper()
	if err := f.Apply(rules); err != nil {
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
	}
	free := []*testnet.Transfer{
		parent.Download(n.Server, n.Server.IPv4), parent.Upload(n.Server, n.Server.IPv6),
		child.Download(parent, parent.IPv4), child.Download(n.Router, n.Router.IPv6),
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
		if _, err := from.WriteToUDPAddrPort(buffer, netip.AddrPortFrom(address, uint16(to.LocalAddr().(*net.UDPAddr).Port))); err != nil {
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
	near, far := client.ListenUDP(0), n.Server.ListenUDP(0)
	for _, c := range []struct {
		rule Rule
		want [4]int // IPv4 up and down, IPv6 up and down
	}{
		{Rule{Name: "nobody"}, [4]int{1, 1, 1, 1}},
		{Rule{Name: "everyone", Everyone: true}, [4]int{0, 0, 0, 0}},
		{Rule{Name: "MAC alone", Members: []Member{{MAC: client.MAC}}}, [4]int{0, 1, 0, 1}},
		{Rule{Name: "address of another MAC", Members: []Member{{n.Server.MAC, device(client).Addresses}}}, [4]int{1, 0, 1, 0}},
		{Rule{Name: "IPv4 address", Members: []Member{{Addresses: []netip.Addr{client.IPv4, client.IPv6.Next()}}}}, [4]int{0, 0, 1, 1}},
		{Rule{Name: "IPv6 address", Members: []Member{{Addresses: []netip.Addr{client.IPv4.Next(), client.IPv6}}}}, [4]int{1, 1, 0, 0}},
	} {
		apply(t, f, c.rule)
		got := [4]int{
			arrivals(t, near, far, n.Server.IPv4, 1), arrivals(t, far, near, client.IPv4, 1),
			arrivals(t, near, far, n.Server.IPv6, 1), arrivals(t, far, near, client.IPv6, 1),
		}
		if got != c.want {
			t.Errorf("%s: %v arrived, want %v", c.rule.Name, got, c.want)
		}
	}
}

func TestOutsideDNSPassesButIsNoTunnel(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{})
	apply(t, open(t, n.Router), Rule{Everyone: true})
	near, far := n.Clients[0].ListenUDP(0), n.Server.ListenUDP(53)
	up, down := arrivals(t, near, far, n.Server.IPv4, 60), arrivals(t, far, near, n.Clients[0].IPv6, 60)
	if min(up, down) < 7 || max(up, down) > 30 {
		t.Errorf("of 60 kB, %d went up and %d came down; want about %d", up, down, dnsRate/1000)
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
		if share < 0.65 || share > 1.3 {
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
	apply(t, f, Rule{Name: "a\" ; flush ruleset\n" + strings.Repeat("é", 300), Members: []Member{device(n.Clients[0])}, Rate: 1000})
	during := list()
	if !strings.HasPrefix(during, before) || !strings.Contains(during, `comment "a_ ; flush ruleset_`) {
		t.Errorf("the ruleset is:\n%s", during)
	}
	n.Router.Run("nft", "--check", n.Router.Run("nft", "list", "table", "inet", tableName))
	if names, err := f.Flowtables(); len(names) != 0 || err != nil {
		t.Errorf("flowtables: %v, %v", names, err)
	}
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
	f, rule := open(t, router), Rule{Everyone: true}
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
		if err := f.Apply(rules); err == nil || !strings.Contains(err.Error(), want) {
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
		_, openErr := Open(testnet.LAN)
		for _, err := range []error{openErr, f.Apply(nil)} {
			if err == nil || !strings.Contains(err.Error(), "setcap") {
				t.Errorf("got %v", err)
			}
		}
	})
	apply(t, f)
	f.Close()
	if err := f.Apply(nil); !errors.Is(err, os.ErrClosed) {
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
		if err := f.Apply(make([]Rule, 100)); err == nil || !strings.Contains(err.Error(), "net.core.wmem_max") {
			t.Errorf("got %v", err)
		}
		apply(t, f)
	}
}

// People's own rules and scripts may rely on the table, and on where it hooks in. Its other chains may change.
func TestReleasedNames(t *testing.T) {
	t.Parallel()
	f := open(t, testnet.NewHost(t))
	apply(t, f, Rule{Everyone: true})
	chains, err := f.conn.ListChainsOfTableFamily(nftables.TableFamilyINet)
	if err != nil {
		t.Fatal(err)
	}
	var facts []string
	for _, c := range chains {
		if c.Hooknum != nil {
			hook := map[nftables.ChainHook]string{*nftables.ChainHookForward: "forward"}[*c.Hooknum]
			facts = append(facts, "table inet "+c.Table.Name, fmt.Sprintf("chain %s type %s hook %s priority %d", c.Name, c.Type, hook, *c.Priority))
		}
	}
	compat.Hold(t, "testdata/released.txt", facts)
}
