package populators_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/testing/testnet"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// A liveTape is the sink and the log of a source that runs in a host. Read its tape after stop, or in await.
type liveTape struct {
	*tape
	mu   sync.Mutex // holding it stalls the source
	log  strings.Builder
	stop func()
}

func (s *liveTape) Insert(table string, rows *tuple.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tape.Insert(table, rows)
}

func (s *liveTape) Advance(t tuple.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tape.Advance(t)
}

func (s *liveTape) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

func (s *liveTape) await(what string, done func() bool) {
	s.tb.Helper()
	testnet.Await(s.tb, what, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return done()
	})
}

// awaitLog waits for a message, and empties the log.
func (s *liveTape) awaitLog(text string) {
	s.tb.Helper()
	s.await("the message "+text, func() bool {
		found := strings.Contains(s.log.String(), text)
		if found {
			s.log.Reset()
		}
		return found
	})
}

type liveSource func(context.Context, populators.Sink, populators.Options) error

func startSource(t *testing.T, host *testnet.Host, source liveSource) *liveTape {
	t.Helper()
	s := &liveTape{tape: newTape(t)}
	options := populators.Options{Logger: slog.New(slog.NewTextHandler(s, nil))}
	s.stop = host.Go(func(ctx context.Context) error { return source(ctx, s, options) })
	s.await("the source to start", func() bool { return s.watermark != 0 })
	return s
}

func capturing(interfaces ...string) liveSource {
	return func(ctx context.Context, sink populators.Sink, options populators.Options) error {
		return populators.WatchInterfaces(ctx, sink, interfaces, options)
	}
}

// fetch gets 4 MB from the server by name, over the given version of IP.
func fetch(t *testing.T, n *testnet.Network, version, url string) {
	t.Helper()
	client := n.Clients[0]
	transport := &http.Transport{
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			host, port, _ := net.SplitHostPort(address)
			found, err := client.Resolver(n.Router.IPv4).LookupNetIP(ctx, version, host+".")
			if err != nil {
				return nil, err
			}
			return client.DialContext(ctx, network, net.JoinHostPort(found[0].Unmap().String(), port))
		},
	}
	response, err := (&http.Client{Transport: transport}).Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if size, err := io.Copy(io.Discard, response.Body); size != 4e6 || err != nil {
		t.Fatalf("%s: %d bytes, %v", url, size, err)
	}
}

func serveWeb(t *testing.T, server *testnet.Host) {
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 4e6)) })
	for port, start := range map[int]func(*httptest.Server){80: (*httptest.Server).Start, 443: (*httptest.Server).StartTLS} {
		s := &httptest.Server{Listener: server.Listen(port), Config: &http.Server{Handler: page}}
		start(s)
		t.Cleanup(s.Close)
	}
}

func TestHousehold(t *testing.T) { eachCapture(t, testHousehold) }

func testHousehold(t *testing.T, capturing capturer) {
	n := testnet.New(t, testnet.Options{NAT: true})
	n.Server.IP("link set " + testnet.Edge + " gso_max_segs 1") // so that the interface's counters are the wire's
	// A slow line, as a ring is not made for the speed of memory.
	n.Router.Run("tc", "qdisc", "add", "dev", testnet.LAN, "root", "tbf", "rate", "100mbit", "burst", "256k", "limit", "16m")
	leaseFile := n.StartDnsmasq()
	serveWeb(t, n.Server)
	capture := capturing(t, n.Router, testnet.LAN, testnet.LAN)
	conntrack := startSource(t, n.Router, populators.WatchConntrack)
	leases := startSource(t, n.Router, func(ctx context.Context, sink populators.Sink, options populators.Options) error {
		return populators.WatchLeases(ctx, sink, leaseFile, options)
	})

	before := n.Router.Counters(testnet.LAN)
	n.Clients[0].RequestLease("laptop")
	fetch(t, n, "ip4", "http://www.example.com/news?page=2")
	fetch(t, n, "ip6", "http://six.example.com/")
	fetch(t, n, "ip4", "https://bank.example.com/account")
	fetch(t, n, "ip6", "https://mail.example.com/inbox")
	leases.await("the lease", func() bool { return leases.tables["Leases"] != nil })
	after := n.Router.Counters(testnet.LAN)

	want := map[string]int64{"nbytes": after.Bytes - before.Bytes, "npkts": after.Packets - before.Packets}
	for name, source := range map[string]*liveTape{"capture": capture, "conntrack": conntrack} {
		source.stop()
		for column, want := range want {
			var got int64
			source.each("Flows", column, func(v []tuple.Value) { got += v[0].Int() })
			t.Logf("%s has %s %d, the interface %d", name, column, got, want)
			if math.Abs(float64(got-want)) > 0.01*float64(want) {
				t.Errorf("%s is out by over 1%%. Its log:\n%s", name, &source.log)
			}
		}
		var ends []string
		source.each("Flows", "proto saddr daddr", func(v []tuple.Value) {
			if v[0].Int() == unix.IPPROTO_TCP {
				ends = append(ends, joined(v[1:]))
			}
		})
		expectLines(t, name+"'s TCP flows", distinct(ends), "192.168.77.10 203.0.113.2",
			"2001:db8:1::10 2001:db8:2::2", "2001:db8:2::2 2001:db8:1::10", "203.0.113.2 192.168.77.10")
	}
	leases.stop()
	for name, source := range map[string]*liveTape{"the wire": capture, "the file": leases} {
		expectLines(t, "Leases from "+name, source.rows("Leases", "macaddr ipaddr hostname action"), "02:00:00:00:00:0a 192.168.77.10 laptop add")
	}
	expectLines(t, "Urls", capture.sums("Urls", "saddr dport host uri", "cnt"),
		"192.168.77.10 443 bank.example.com  1", "192.168.77.10 80 www.example.com /news?page=2 1",
		"2001:db8:1::10 443 mail.example.com  1", "2001:db8:1::10 80 six.example.com / 1")
	expectLines(t, "Dns", distinct(capture.rows("Dns", "name ipaddr")), "bank.example.com 203.0.113.2",
		"mail.example.com 2001:db8:2::2", "six.example.com 2001:db8:2::2", "www.example.com 203.0.113.2")
	if log := capture.log.String(); strings.Contains(log, "WARN") {
		t.Errorf("capture warned:\n%s", log)
	}
}

func distinct(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

// sendUDP sends datagrams of the given size, IPv4 and UDP headers included, to port 9.
func sendUDP(t *testing.T, from *net.UDPConn, to string, count, size int) {
	t.Helper()
	payload := make([]byte, size-28)
	for range count {
		if _, err := from.WriteToUDPAddrPort(payload, netip.AddrPortFrom(netip.MustParseAddr(to), 9)); err != nil {
			t.Fatal(err)
		}
	}
}

func (s *liveTape) udpSums() (lines []string) {
	for _, line := range s.sums("Flows", "proto daddr", "npkts nbytes") {
		if rest, ok := strings.CutPrefix(line, "17 "); ok {
			lines = append(lines, rest)
		}
	}
	return lines
}

// addTunnel makes an interface with no link header, which lasts until the file is closed.
func addTunnel(t *testing.T, host *testnet.Host, name string) (tunnel *os.File) {
	t.Helper()
	request, err := unix.NewIfreq(name)
	if err != nil {
		t.Fatal(err)
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	host.Do(func() {
		if tunnel, err = os.OpenFile("/dev/net/tun", os.O_RDWR, 0); err == nil {
			t.Cleanup(func() { tunnel.Close() })
			err = unix.IoctlIfreq(int(tunnel.Fd()), unix.TUNSETIFF, request)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	host.IP("address add 10.9.0.1/24 dev "+name, "link set "+name+" up")
	return tunnel
}

func TestCaptureFollowsAnInterfaceThatComesAndGoes(t *testing.T) {
	t.Parallel()
	host := testnet.NewHost(t)
	conn := host.ListenUDP(9)
	s := startSource(t, host, capturing("ppp0", "lo"))
	s.awaitLog(`no such interface; waiting for it" interface=ppp0`)
	sendUDP(t, conn, "127.0.0.1", 5, 100)

	tunnel := addTunnel(t, host, "ppp0")
	s.awaitLog("capturing interface=ppp0")
	sendUDP(t, conn, "10.9.0.2", 1, 100)
	host.IP("link set ppp0 down")
	s.awaitLog("is down")
	host.IP("link set ppp0 up")
	s.awaitLog("capturing")
	sendUDP(t, conn, "10.9.0.3", 2, 100)
	tunnel.Close()
	s.awaitLog("no such interface")
	addTunnel(t, host, "ppp0")
	s.awaitLog("capturing")
	sendUDP(t, conn, "10.9.0.4", 3, 100)

	s.stop()
	expectLines(t, "Flows", s.udpSums(), "10.9.0.2 1 100", "10.9.0.3 2 200", "10.9.0.4 3 300", "127.0.0.1 5 500")
}

func TestCaptureFollowsAnInterfaceMadeAgainUnderItsIndex(t *testing.T) {
	t.Parallel()
	host := testnet.NewHost(t)
	build := []string{"link add near index 50 up type veth peer name far", "link set far up", "address add 10.9.0.1/24 dev near",
		"neighbour add 10.9.0.2 lladdr 02:00:00:00:00:02 dev near"}
	host.IP(build...)
	conn, s := host.ListenUDP(9), startSource(t, host, capturing("near"))
	host.IP(append([]string{"link delete near"}, build...)...) // mostly between two of the source's looks
	s.await("a packet on the new interface", func() bool {
		sendUDP(t, conn, "10.9.0.2", 1, 100)
		return len(s.udpSums()) > 0
	})
}

// A fullSink refuses leases.
type fullSink struct{ populators.Sink }

func (s fullSink) Insert(table string, rows *tuple.Batch) error {
	if table == "Leases" {
		return errors.New("Leases is full")
	}
	return s.Sink.Insert(table, rows)
}

func TestCaptureOutlastsAFullTableOfLeases(t *testing.T) {
	t.Parallel()
	host := testnet.NewHost(t)
	s := startSource(t, host, func(ctx context.Context, sink populators.Sink, options populators.Options) error {
		return populators.WatchInterfaces(ctx, fullSink{sink}, []string{"lo"}, options)
	})
	ack := craft.DHCP(craft.Ack, laptopMAC, toWeb.Src.Addr(), "")
	sure(host.ListenUDP(67).WriteToUDPAddrPort(ack, netip.MustParseAddrPort("127.0.0.1:68")))
	s.awaitLog("leases not recorded (Leases is full): 1")
	sendUDP(t, host.ListenUDP(9), "127.0.0.2", 1, 100)
	s.stop()
	expectLines(t, "Flows", s.udpSums()[1:], "127.0.0.2 1 100")
}

func TestDropsByAFullRingAreCounted(t *testing.T) {
	t.Parallel()
	const sent = 1000
	host := testnet.NewHost(t)
	conn := host.ListenUDP(9)
	stalled, resume := make(chan struct{}), make(chan struct{})
	s, reported := &liveTape{tape: newTape(t)}, map[string]int64{}
	options := populators.Options{Logger: slog.New(slog.NewTextHandler(s, nil)), OnLoss: func(kind string, count int64, _ string) { reported[kind] = count }}
	s.stop = host.Go(func(ctx context.Context) error {
		return within(host.WithoutBPF, capturing("lo"))(ctx, stallingSink{s, sync.OnceFunc(func() {
			close(stalled)
			<-resume
		})}, options)
	})
	<-stalled
	sendUDP(t, conn, "127.0.0.1", sent, 20_000)
	close(resume)
	s.stop()

	var counted int64
	s.each("Flows", "npkts", func(v []tuple.Value) { counted += v[0].Int() })
	match := regexp.MustCompile(`fell behind on lo: (\d+)`).FindStringSubmatch(s.log.String())
	if match == nil {
		t.Fatalf("counted %d of %d, and logged:\n%s", counted, sent, &s.log)
	}
	if dropped, _ := strconv.ParseInt(match[1], 10, 64); counted == 0 || counted+dropped != sent || reported["capture_kernel_drops"] != dropped {
		t.Errorf("counted %d and dropped %d of %d", counted, dropped, sent)
	}
}

type stallingSink struct {
	populators.Sink
	stall func()
}

func (s stallingSink) Advance(t tuple.Time) error {
	s.stall()
	return s.Sink.Advance(t)
}

func TestConntrackCountsFromItsStartAndThroughAForwardedPort(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{NAT: true})
	n.Router.Run("nft", "table ip ports { chain in { type nat hook prerouting priority dstnat; iifname wan0 udp dport 9 dnat to 192.168.77.10; }; }")
	server, client := n.Server.ListenUDP(0), n.Clients[0].ListenUDP(9)
	send := func(count int) {
		sendUDP(t, server, "203.0.113.1", count, 100)
		for range count {
			if _, err := client.Read(make([]byte, 100)); err != nil {
				t.Fatal(err)
			}
		}
	}
	send(7)
	first := startSource(t, n.Router, populators.WatchConntrack)
	send(3)
	second := startSource(t, n.Router, populators.WatchConntrack) // sees the same counters only if neither zeroes them
	first.await("a poll", func() bool { return first.tables["Flows"] != nil })
	send(2)
	first.stop()
	second.stop()
	expectLines(t, "the first", first.udpSums(), "192.168.77.10 5 500")
	expectLines(t, "the second", second.udpSums(), "192.168.77.10 2 200")
}

func TestLiveSourcesSayWhatTheyLack(t *testing.T) {
	t.Parallel()
	host := testnet.NewHost(t)
	expect := func(source liveSource, want string) {
		t.Helper()
		if err := source(t.Context(), newTape(t), populators.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	host.DoUnprivileged(func() {
		expect(capturing("later0"), "sudo setcap cap_net_raw+ep /")
		expect(populators.WatchConntrack, "AmbientCapabilities=CAP_NET_ADMIN")
	})
	host.Sysctl("net.netfilter.nf_conntrack_acct", "0")
	host.Do(func() {
		expect(capturing("a-name-that-is-too-long"), "at most 15 bytes")
	})
	startSource(t, host, populators.WatchConntrack).awaitLog("a NAT rule or a ct rule")
	if accounting := host.Run("sysctl", "-n", "net.netfilter.nf_conntrack_acct"); accounting != "1\n" {
		t.Errorf("accounting is %q", accounting)
	}
}
