package populators_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/populators/internal/afpacket"
	"github.com/hwcache/hwcache/tuple"
)

// A capturer starts a capture in one of the two ways that there are.
type capturer func(t *testing.T, host *testnet.Host, interfaces ...string) *liveTape

const refusal = "every packet is copied"

// within runs a source under fewer capabilities.
func within(reduce func(func()), source liveSource) liveSource {
	return func(ctx context.Context, sink populators.Sink, options populators.Options) (err error) {
		reduce(func() { err = source(ctx, sink, options) })
		return err
	}
}

// eachCapture runs a test with the kernel's accumulator, and with its plain twin, the ring.
func eachCapture(t *testing.T, test func(*testing.T, capturer)) {
	t.Parallel()
	for name, refused := range map[string]bool{"accumulator": false, "ring": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(t *testing.T, host *testnet.Host, interfaces ...string) *liveTape {
				t.Helper()
				reduce := host.WithOnlyBPF
				if refused {
					reduce = host.WithoutBPF
				}
				s := startSource(t, host, within(reduce, capturing(interfaces...)))
				s.mu.Lock()
				defer s.mu.Unlock()
				if strings.Contains(s.log.String(), refusal) != refused {
					t.Fatalf("not the %s:\n%s", name, &s.log)
				}
				return s
			})
		})
	}
}

// newCable returns a host with the two ends of a silent link, near and far.
func newCable(t *testing.T) *testnet.Host {
	host := testnet.NewHost(t)
	host.Sysctl("net.ipv6.conf.default.disable_ipv6", "1")
	host.IP("link add near up mtu 65535 type veth peer name far mtu 65535", "link set far up")
	return host
}

// The sample capture has DHCP, DNS, HTTP, TLS and QUIC, split in every way, on both versions of IP.
func TestLiveCaptureGivesTheRowsOfAReplay(t *testing.T) {
	eachCapture(t, func(t *testing.T, capturing capturer) {
		host, replayed := newCable(t), newTape(t)
		live := capturing(t, host, "far")
		file := sure(os.Open("../examples/household.pcapng.gz"))
		defer file.Close()
		capture, traffic := sure(populators.OpenCapture(file)), populators.NewTraffic(replayed, populators.Options{})
		var frames [][]byte
		var seen, bytes int64
		send := func() { // a part at a time, which the ring has room for
			host.SendFrames("near", frames...)
			frames, bytes = nil, 0
			sent := wallTime()
			live.await("the packets to be read", func() bool { return live.watermark > sent })
		}
		for {
			p, err := capture.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			if p.LinkType != 1 {
				continue
			}
			// The sample cuts bulk packets short. Here they are filled out, and most are left out to save time.
			seen++
			if len(p.Data) < p.Length && seen%16 != 0 {
				continue
			}
			frame := append(slices.Clone(p.Data), make([]byte, max(p.Length-len(p.Data), 0))...)
			if err := traffic.Add(populators.Packet{Time: p.Time, LinkType: 1, Data: frame}); err != nil {
				t.Fatal(err)
			}
			frames, bytes = append(frames, frame), bytes+int64(len(frame))
			if bytes > 4<<20 {
				send()
			}
		}
		send()
		live.stop()
		if err := traffic.Flush(); err != nil {
			t.Fatal(err)
		}
		for table, columns := range map[string][2]string{"Flows": {"proto saddr sport daddr dport", "npkts nbytes"}, "Urls": {"proto saddr sport host uri", "cnt"}, "Dns": {"client name ipaddr", "ttl"}} {
			want := replayed.sums(table, columns[0], columns[1])
			if len(want) < 10 {
				t.Fatalf("the sample has only %d rows of %s", len(want), table)
			}
			expectLines(t, table, live.sums(table, columns[0], columns[1]), want...)
		}
		expectLines(t, "Leases", live.rows("Leases", "macaddr ipaddr hostname"), replayed.rows("Leases", "macaddr ipaddr hostname")...)
	})
}

func TestRequestsAreReadPastLongBodies(t *testing.T) {
	eachCapture(t, func(t *testing.T, capturing capturer) {
		n := testnet.New(t, testnet.Options{})
		s := capturing(t, n.Router, testnet.LAN)
		near, far := n.Clients[0].Connect(n.Server, n.Server.IPv4)
		chunk := "8000\r\n" + strings.Repeat("x", 0x8000) + "\r\n"
		for _, request := range []string{
			"PUT /sized HTTP/1.1\r\nHost: h\r\nContent-Length: 300000\r\n\r\n" + strings.Repeat("x", 300_000),
			"PUT /chunked HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n" + strings.Repeat(chunk, 10) + "0\r\n\r\n",
			"GET /last HTTP/1.1\r\nHost: h\r\n\r\n",
		} {
			go func() { _, _ = io.WriteString(near, request) }() // a failure shows at the other end
			sure(io.CopyN(io.Discard, far, int64(len(request))))
		}
		s.stop()
		expectLines(t, "Urls", s.sums("Urls", "uri", "cnt"), "/chunked 1", "/last 1", "/sized 1")
		if strings.Contains(s.log.String(), "WARN") {
			t.Errorf("capture warned:\n%s", &s.log)
		}
	})
}

func wallTime() tuple.Time { return tuple.TimeOf(time.Now()) }

// udpFrame returns a frame with a datagram of 500 bytes from 10.0.0.1 to a port of 10.0.0.2, after any tags.
func udpFrame(port int, tags ...byte) []byte {
	return slices.Concat(make([]byte, 12), tags, []byte{8, 0}, []byte{0x45, 0, 1, 244, 0, 0, 0, 0, 64, 17, 0, 0, 10, 0, 0, 1, 10, 0, 0, 2},
		[]byte{1, 187, byte(port >> 8), byte(port), 1, 224, 0, 0}, make([]byte, 472))
}

func TestATaggedFrameThatTwoInterfacesShowCountsOnce(t *testing.T) {
	eachCapture(t, func(t *testing.T, capturing capturer) {
		host := newCable(t)
		both, sender := capturing(t, host, "near", "far"), capturing(t, host, "near")
		host.SendFrames("near", udpFrame(9, 0x81, 0, 0, 7), udpFrame(9, 0x81, 0, 0, 7)) // the kernel takes the tag off on arrival
		for _, s := range []*liveTape{both, sender} {
			s.stop()
			expectLines(t, "Flows", s.udpSums(), "10.0.0.2 2 1000")
		}
	})
}

func TestAFullMapLosesNoByte(t *testing.T) {
	t.Parallel()
	const flows = afpacket.MaxSums + 2000
	host := newCable(t)
	var frames [][]byte
	for port := range flows {
		frames = append(frames, udpFrame(1000+port))
	}
	s := startSource(t, host, capturing("far"))
	s.mu.Lock() // so that there is at most one harvest meanwhile, and the map must fill
	host.SendFrames("near", frames...)
	s.mu.Unlock()
	s.stop()
	expectLines(t, "Flows", s.udpSums(), fmt.Sprint("10.0.0.2 ", flows, " ", 500*flows))
}

func TestTheKernelCountsWhileTheReaderStalls(t *testing.T) {
	t.Parallel()
	host := testnet.NewHost(t)
	conn, s := host.ListenUDP(9), startSource(t, host, capturing("lo"))
	s.mu.Lock()
	sendUDP(t, conn, "127.0.0.1", 5000, 20_000) // 50 times what the ring holds
	s.mu.Unlock()
	s.stop()
	expectLines(t, "Flows", s.udpSums(), "127.0.0.1 5000 100000000")
}

func TestPacketsAreCopiedWhileTheyAreWanted(t *testing.T) {
	t.Parallel()
	host := testnet.NewHost(t)
	conn, sink := host.ListenUDP(9), &fickleSink{}
	s := startSource(t, host, func(ctx context.Context, tape populators.Sink, options populators.Options) error {
		sink.Sink = tape
		return capturing("lo")(ctx, sink, options)
	})
	sent := 0
	sink.wanted.Store(true)
	s.await("a row of Packets", func() bool {
		sendUDP(t, conn, "127.0.0.1", 1, 1000)
		sent++
		return s.tables["Packets"] != nil
	})
	s.stop()
	expectLines(t, "Packets", distinct(s.rows("Packets", "dport len payload")), "9 1000 972")
	expectLines(t, "Flows", s.udpSums(), fmt.Sprint("127.0.0.1 ", sent, " ", 1000*sent))
}

// total returns a sum over the TCP or UDP flows.
func (s *liveTape) total() (sum testnet.Counters) {
	s.each("Flows", "proto npkts nbytes", func(v []tuple.Value) {
		if v[0].Int() == unix.IPPROTO_TCP || v[0].Int() == unix.IPPROTO_UDP {
			sum.Packets, sum.Bytes = sum.Packets+v[1].Int(), sum.Bytes+v[2].Int()
		}
	})
	return sum
}

func expectNear(t *testing.T, what string, got, want int64, tolerance float64) {
	t.Helper()
	t.Logf("%s: %d, beside %d", what, got, want)
	if math.Abs(float64(got-want)) > tolerance*float64(want) {
		t.Errorf("%s is out by over %g%%", what, 100*tolerance)
	}
}

func TestMergedPacketsCountAsOnTheWire(t *testing.T) {
	eachCapture(t, testMergedPackets)
}

// Debian's kernel is one of those that cannot tell a ring the size of segments.
func TestKernelMergedPacketsCountAsOnTheWire(t *testing.T) {
	testenv.Kernel(t)
	eachCapture(t, testMergedPackets)
}

func testMergedPackets(t *testing.T, capturing capturer) {
	n := testnet.New(t, testnet.Options{NAT: true})
	line := n.UseRealPacketSizes()
	capture, conntrack := capturing(t, n.Router, testnet.LAN), startSource(t, n.Router, populators.WatchConntrack)
	lanBefore := n.Router.Counters("port0")
	for _, address := range []netip.Addr{n.Server.IPv4, n.Server.IPv6} {
		n.Clients[0].Fetch(n.Server, address, 1_500_000)
		n.Server.Fetch(n.Clients[0], n.Clients[0].IPv6, 500_000)
	}
	capture.stop()
	conntrack.stop()
	wan, lan := line(), n.Router.Counters("port0")
	if merged, wire := lan.Packets-lanBefore.Packets, wan.Packets; merged > wire*2/3 {
		t.Fatalf("the kernel made %d packets of the wire's %d, which is too few merged to tell", merged, wire)
	}
	expectNear(t, "capture's bytes", capture.total().Bytes, wan.Bytes, 0.001)
	expectNear(t, "capture's packets", capture.total().Packets, wan.Packets, 0.01)
	expectNear(t, "conntrack's bytes", conntrack.total().Bytes, wan.Bytes, 0.005)
}

func TestMergedPacketsWithShortSegments(t *testing.T) {
	eachCapture(t, func(t *testing.T, capturing capturer) {
		host := testnet.NewHost(t)
		conn, s := host.ListenUDP(9), capturing(t, host, "lo")
		err := sure(conn.SyscallConn()).Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_UDP, unix.UDP_SEGMENT, 100) })
		if err != nil {
			t.Fatal(err)
		}
		sure(conn.WriteToUDP(make([]byte, 1050), &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 9}))
		s.stop()
		expectLines(t, "Flows", s.udpSums(), fmt.Sprint("127.0.0.1 11 ", 1050+11*28))
	})
}

func TestAPacketCountsOnceHoweverManyInterfacesShowIt(t *testing.T) {
	eachCapture(t, func(t *testing.T, capturing capturer) {
		n := testnet.New(t, testnet.Options{Clients: 2, NAT: true})
		n.RouteToServer()
		guest, client := n.AddGuest(), n.Clients[0]
		const internet, bridged, routed, broadcast = "203.0.113.2 3 300", "192.168.77.11 3 300", "192.168.88.80 3 300", "192.168.77.255 6 600"
		cases := map[string][]string{
			"auto":             {broadcast, routed, internet},
			"lan0 guest0":      {broadcast, routed, internet},
			"lan0 port0":       {bridged, broadcast, routed, internet},
			"lan0 port0 port1": {bridged, broadcast, routed, internet},
			"lan0 guest0 wan0": {broadcast, routed, internet},
			"guestport guest0": {routed},
		}
		tapes := map[string]*liveTape{}
		for names := range cases {
			tapes[names] = capturing(t, n.Router, strings.Fields(names)...)
		}
		for _, host := range []*testnet.Host{n.Server, guest, n.Clients[1]} {
			host.ListenUDP(9)
			client.Fetch(host, host.IPv4, 1) // so that no datagram waits for ARP
		}
		conn := client.ListenUDP(0)
		for _, to := range []string{"203.0.113.2", "192.168.77.11", "192.168.88.80"} {
			sendUDP(t, conn, to, 3, 100)
		}
		sendUDP(t, n.Router.ListenUDP(0), "192.168.77.255", 6, 100)
		for names, want := range cases {
			tapes[names].stop()
			expectLines(t, names, tapes[names].udpSums(), want...)
		}
	})
}

func TestAutoFollowsLANsAsTheyComeAndGo(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{NAT: true})
	n.RouteToServer()
	n.Server.ListenUDP(9)
	s := startSource(t, n.Router, capturing("auto"))
	guest := n.AddGuest()
	s.awaitLog("capturing interface=guest0")
	guest.Fetch(n.Server, n.Server.IPv4, 1)
	sendUDP(t, guest.ListenUDP(0), "203.0.113.2", 2, 100)
	n.Router.IP("link delete guestport", "link delete "+testnet.Guests)

	addTunnel(t, n.Router, "vpn0")
	s.awaitLog("capturing interface=vpn0")
	sendUDP(t, n.Router.ListenUDP(0), "10.9.0.2", 3, 100)
	sendUDP(t, n.Router.ListenUDP(0), "203.0.113.2", 4, 100) // the router's own, on the WAN
	s.stop()
	// AddGuest tries the new link with a datagram to the router, which capture may already see.
	sums := slices.DeleteFunc(s.udpSums(), func(sum string) bool { return strings.HasPrefix(sum, "192.168.88.1 ") })
	expectLines(t, "Flows", sums, "10.9.0.2 3 300", "203.0.113.2 2 200")
}

// A fickleSink wants Packets when it is told to.
type fickleSink struct {
	populators.Sink
	wanted atomic.Bool
}

func (s *fickleSink) Wants(table string) bool { return table == "Packets" && s.wanted.Load() }
