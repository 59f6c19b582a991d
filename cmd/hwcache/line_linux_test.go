package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// plugAsOnAWire keeps both ends of a veth from merging packets, so that its counters are a wire's.
func plugAsOnAWire(ends map[*testnet.Host]string) {
	for host, device := range ends {
		host.Run("ethtool", "-K", device, "tso", "off", "gso", "off", "tx-udp-segmentation", "off")
	}
}

// newMeteredRouter also returns a function that gives what the ISP has counted at its end of the line since the server started.
func newMeteredRouter(r *router) (billed func() int64) {
	plugAsOnAWire(map[*testnet.Host]string{r.Router: testnet.WAN, r.Server: testnet.Edge})
	r.start()
	before := r.Server.Counters(testnet.Edge).Bytes
	return func() int64 { return r.Server.Counters(testnet.Edge).Bytes - before }
}

// used returns the bytes in all of history, by each row's kind, or by its line.
func (r *router) used(by string) map[string]int64 {
	sums := map[string]int64{}
	for line := range strings.Lines(r.hwcache("history", "--per", "month", "--by", by, "--format", "jsonl")) {
		var row struct {
			Kind, Name string
			model.Volume
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			r.Fatal(err)
		}
		if row.Kind == model.ByLine {
			row.Kind = row.Name
		}
		sums[row.Kind] += row.Total()
	}
	return sums
}

// awaitBilled waits until the household's total is within 0.5% of the ISP's.
func (r *router) awaitBilled(billed func() int64) {
	r.Helper()
	var total, want int64
	defer func() { r.Logf("the household's total is %d, beside the ISP's %d", total, want) }()
	testnet.Await(r.T, "the ISP's total", func() bool {
		total, want = r.used("total")["total"], billed()
		return math.Abs(float64(total-want)) <= 0.005*float64(want)
	})
}

// fetchThroughProxy has the child download from the server by way of a port of the router.
func (r *router) fetchThroughProxy(bytes int64) {
	child, proxyIn := r.child.Connect(r.Router, r.Router.IPv4)
	proxyOut, server := r.Router.Connect(r.Server, r.Server.IPv4)
	relay := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from) // A failure shows as too few bytes at the child.
		to.Close()
	}
	go relay(server, strings.NewReader(strings.Repeat("x", int(bytes))))
	go relay(proxyIn, proxyOut)
	if got, err := io.Copy(io.Discard, child); got != bytes {
		r.Fatal(got, err)
	}
}

func TestTheHouseholdsTotalIsTheISPs(t *testing.T) {
	t.Parallel()
	r := newIdleRouter(t, "--interface", "auto")
	billed := newMeteredRouter(r)
	r.child.Fetch(r.Server, r.Server.IPv4, 4_000_000)
	r.fetchThroughProxy(6_000_000)
	r.awaitBilled(billed)
	testnet.Await(t, "the proxy's traffic to be the rest", func() bool {
		used := r.used("device")
		return used["device"] > 4_000_000 && used["unaccounted"] > 6_000_000 && used["unaccounted"] < 8_000_000
	})

	r.stop()
	r.child.Fetch(r.Server, r.Server.IPv6, 3_000_000)
	r.start()
	r.awaitBilled(billed)

	r.child.Fetch(r.Server, r.Server.IPv4, 2_000_000)
	r.awaitBilled(billed)
	r.child.Fetch(r.Server, r.Server.IPv4, 2_000_000)
	r.process.Kill()
	r.start()
	r.awaitBilled(billed)
}

func TestABackupLineHasItsOwnCountAcrossAReconnect(t *testing.T) {
	t.Parallel()
	r, beyond := newIdleRouter(t, "--interface", "auto"), netip.MustParseAddr("198.51.100.1")
	newMeteredRouter(r)
	var billed int64
	for range 2 {
		mobile := testnet.NewHost(t)
		r.Router.Plug("wwan0", mobile, testnet.Edge)
		mobile.IP("link set eth0 up", "address add 198.51.100.1/24 dev eth0", "route add default via 198.51.100.2")
		plugAsOnAWire(map[*testnet.Host]string{r.Router: "wwan0", mobile: testnet.Edge})
		r.Router.IP("address add 198.51.100.2/24 dev wwan0", "route add default via 198.51.100.1 metric 50")
		r.await("select count(*) > 0 from LineTraffic [range 1 second] where line = 'wwan0'", "true")
		r.await("select line from LineTraffic [range 1 second] where standby group by line", "wwan0")
		r.child.Fetch(mobile, beyond, 3_000_000)
		billed += mobile.Counters(testnet.Edge).Bytes
		testnet.Await(t, "the backup line's count", func() bool { return math.Abs(float64(r.used("line")["wwan0"]-billed)) < 0.005*float64(billed) })
		r.Router.IP("link delete wwan0")
	}
	if main := r.used("line")[testnet.WAN]; main > 100_000 {
		t.Errorf("the idle line has carried %d bytes", main)
	}
}

func TestBehindAMirrorPortNoLineIsMetered(t *testing.T) {
	t.Parallel()
	r := newIdleRouter(t, "--interface", "mirror0")
	r.Router.Plug("mirror0", testnet.NewHost(t), testnet.Edge)
	r.start()
	r.Router.Fetch(r.Server, r.Server.IPv4, 100_000)
	r.await("select count(*) > 2 from LineRate", "true")
	r.await("select count(*) from LineTraffic", "0")
}

// The router sends the devices' traffic through a VPN, whose headers the ISP counts too.
func TestKernelTheTotalIsTheISPsWithAProxyAndAVPN(t *testing.T) {
	r, beyond := newKernelRouter(t, "--interface", "auto"), netip.MustParseAddr("198.51.100.7")
	routerKey, routerPublic := wireGuardKey(t, "r")
	serverKey, serverPublic := wireGuardKey(t, "s")
	r.Server.IP("link add wg0 up type wireguard", "address add 198.51.100.7/32 dev wg0", "route replace "+r.child.IPv4.String()+" dev wg0")
	r.Server.Run("wg", "set", "wg0", "listen-port", "51820", "private-key", serverKey, "peer", routerPublic, "allowed-ips", "0.0.0.0/0")
	r.Router.IP("link add wg0 up type wireguard", "route add 0.0.0.0/1 dev wg0", "route add 128.0.0.0/1 dev wg0")
	r.Router.Run("wg", "set", "wg0", "private-key", routerKey, "peer", serverPublic, "allowed-ips", "0.0.0.0/0", "endpoint", r.Server.IPv4.String()+":51820")
	billed := newMeteredRouter(r)

	r.child.Fetch(r.Server, beyond, 3_000_000)
	r.fetchThroughProxy(2_000_000)
	r.awaitBilled(billed)
	if lines, used := r.used("line"), r.used("device"); len(lines) != 1 || used["device"] < 3_000_000 || used["unaccounted"] < 2_150_000 {
		t.Errorf("the lines have carried %v, of which %v", lines, used)
	}
}

// startPPPoE gives a host the interface ppp0, as pppd does once it has found its peer. The interface goes when hangUp is called.
func startPPPoE(t *testing.T, host *testnet.Host, device string, peer net.HardwareAddr) (hangUp func()) {
	var files []int
	must := func(n int, err error) int {
		if err != nil {
			t.Error("cannot start a PPPoE session:", err)
		}
		return n
	}
	host.Do(func() {
		socket := must(unix.Socket(unix.AF_PPPOX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
		channel, unit := must(unix.Open("/dev/ppp", unix.O_RDWR|unix.O_CLOEXEC, 0)), must(unix.Open("/dev/ppp", unix.O_RDWR|unix.O_CLOEXEC, 0))
		files = []int{unit, channel, socket}
		must(0, unix.Connect(socket, &unix.SockaddrPPPoE{SID: 1, Remote: peer, Dev: device}))
		must(0, unix.IoctlSetPointerInt(channel, unix.PPPIOCATTCHAN, must(unix.IoctlGetInt(socket, unix.PPPIOCGCHAN))))
		must(0, unix.IoctlSetPointerInt(unit, unix.PPPIOCNEWUNIT, 0))
		must(0, unix.IoctlSetPointerInt(channel, unix.PPPIOCCONNECT, 0))
	})
	hangUp = sync.OnceFunc(func() {
		for _, file := range files {
			unix.Close(file)
		}
	})
	t.Cleanup(hangUp)
	return hangUp
}

// Each session has an interface of its own, whose counters go with it.
func TestKernelAPPPoELineIsCountedAcrossReconnects(t *testing.T) {
	r, isp := newKernelRouter(t, "--interface", "auto"), netip.MustParseAddr("198.51.100.1")
	wanMAC := net.HardwareAddr{2, 0, 0, 0, 9, 9}
	r.Router.Run("modprobe", "pppoe")
	r.Router.IP("route delete 0.0.0.0/0", "route delete ::/0", "address flush dev "+testnet.WAN, "link set "+testnet.WAN+" address "+wanMAC.String())
	r.Router.Run("nft", "table ip ppp { chain out { type nat hook postrouting priority srcnat; oifname ppp0 masquerade; }; }")
	startPPPoE(t, r.Server, testnet.Edge, wanMAC)
	r.Server.IP("link set ppp0 up mtu 1492", "address add 198.51.100.1 peer 198.51.100.2 dev ppp0")
	dial := func() (hangUp func()) {
		hangUp = startPPPoE(t, r.Router, testnet.WAN, r.Server.MAC)
		r.Router.IP("link set ppp0 up mtu 1492", "address add 198.51.100.2 peer 198.51.100.1 dev ppp0", "route add default dev ppp0")
		r.await("select count(*) > 0 from LineTraffic [range 1 second] where line = 'ppp0'", "true")
		return hangUp
	}
	newMeteredRouter(r)

	hangUp := dial()
	r.child.Fetch(r.Server, isp, 2_000_000)
	hangUp()
	hangUp = dial()
	r.stop() // so that this session's traffic passes unwatched, and its interface is gone before the next start
	r.child.Fetch(r.Server, isp, 2_000_000)
	hangUp()
	r.start()
	dial()
	r.awaitBilled(func() int64 {
		counters := r.Server.Counters("ppp0")
		return counters.Bytes + 14*counters.Packets // PPP has no Ethernet headers to leave out.
	})
}

// The emulated machine's clock is the test's own to set.
func TestKernelHistoryFollowsStepsOfTheClock(t *testing.T) {
	r := newKernelRouter(t, "--interface", "auto")
	began := time.Now()
	setClock := func(to time.Time) { r.Router.Run("date", "-s", fmt.Sprint("@", to.Unix())) }
	putRight := func() { setClock(began.Add(time.Since(began))) }
	t.Cleanup(putRight)
	fetchIn := func(year int) {
		r.child.Fetch(r.Server, r.Server.IPv4, 500_000)
		testnet.Await(t, fmt.Sprint("traffic in ", year), func() bool {
			r.hwcache("history")
			return r.number(fmt.Sprint("select coalesce(sum(down), 0) from History where period = 'day' and year(start) = ", year)) >= 500_000
		})
	}
	setClock(time.Date(1970, 1, 2, 0, 0, 0, 0, time.UTC))
	billed := newMeteredRouter(r)
	for _, wrongYear := range []int{1970, 2037} {
		setClock(time.Date(wrongYear, 1, 2, 0, 1, 0, 0, time.UTC))
		fetchIn(wrongYear)
		putRight()
		r.await("select max(abs(start - now())) < interval '32 days' from (select start from History union all select start from LineHistory)", "true")
	}
	r.awaitBilled(billed)
	if used := r.used("device"); used["device"] < 1_000_000 {
		t.Errorf("the devices have used %v", used)
	}
}
