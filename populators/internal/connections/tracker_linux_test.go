package connections

import (
	"fmt"
	"maps"
	"net/netip"
	"testing"
	"time"

	"github.com/ti-mo/conntrack"
	"github.com/ti-mo/netfilter"
	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/testing/testnet"
)

func openTracker(tb testing.TB, n *testnet.Network, count func(Flow, Counts)) (tracker *Tracker) {
	tb.Helper()
	n.Router.Sysctl("net.netfilter.nf_conntrack_acct", "1")
	var err error
	n.Router.Do(func() { tracker, err = Open(count) })
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(tracker.Close)
	return tracker
}

// spray sends a datagram of 100 bytes, headers included, to each of the server's first ports.
func spray(tb testing.TB, n *testnet.Network, ports int) (again func()) {
	tb.Helper()
	conn := n.Clients[0].ListenUDP(0)
	again = func() {
		for port := range ports {
			if _, err := conn.WriteToUDPAddrPort(make([]byte, 72), netip.AddrPortFrom(n.Server.IPv4, uint16(1+port))); err != nil {
				tb.Fatal(err)
			}
		}
	}
	again()
	return again
}

func TestNothingIsLostWhenReportsOverflow(t *testing.T) {
	const connections = 2000
	n := testnet.New(t, testnet.Options{NAT: true})
	var up Counts
	tracker := openTracker(t, n, func(f Flow, c Counts) {
		if f.Src.Addr() == n.Clients[0].IPv4 && f.Proto == unix.IPPROTO_UDP {
			up = Counts{up.Packets + c.Packets, up.Bytes + c.Bytes}
		}
	})
	if err := unix.SetsockoptInt(tracker.events, unix.SOL_SOCKET, unix.SO_RCVBUF, 64<<10); err != nil { // room for about a hundred
		t.Fatal(err)
	}
	again := spray(t, n, connections)
	if _, err := tracker.Poll(); err != nil {
		t.Fatal(err)
	}
	again()
	if err := dialLibrary(t, n).Flush(); err != nil {
		t.Fatal(err)
	}
	want := Counts{2 * connections, 200 * connections}
	testnet.Await(t, fmt.Sprint(want), func() bool {
		if err := tracker.Wait(time.Millisecond); err != nil {
			t.Fatal(err)
		}
		return up.Packets >= want.Packets
	})
	if _, err := tracker.Poll(); err != nil || up != want {
		t.Errorf("counted %+v, want %+v (%v)", up, want, err)
	}
}

func dialLibrary(tb testing.TB, n *testnet.Network) (conn *conntrack.Conn) {
	tb.Helper()
	var err error
	n.Router.Do(func() { conn, err = conntrack.Dial(nil) })
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { conn.Close() })
	return conn
}

// readingOf is the plain twin of decodeEntry.
func readingOf(f *conntrack.Flow) (r reading) {
	sender := func(t *conntrack.Tuple) netip.AddrPort {
		return netip.AddrPortFrom(t.IP.SourceAddress, t.Proto.SourcePort)
	}
	r.key = key{Flow{f.TupleOrig.Proto.Protocol, sender(&f.TupleOrig), sender(&f.TupleReply)}, f.ID}
	for i, counter := range [2]conntrack.Counter{f.CountersOrig, f.CountersReply} {
		r.totals[i] = Counts{int64(counter.Packets), int64(counter.Bytes)}
	}
	r.hasCounters = f.CountersOrig.Packets > 0 // each of these connections has sent one
	return r
}

func TestTableIsReadAsTheLibraryReadsIt(t *testing.T) {
	n := testnet.New(t, testnet.Options{NAT: true})
	tracker := openTracker(t, n, func(Flow, Counts) {})
	spray(t, n, 500)
	n.Clients[0].Connect(n.Server, n.Server.IPv4)
	n.Clients[0].Connect(n.Server, n.Server.IPv6)

	got, want := map[reading]bool{}, map[reading]bool{}
	flows, err := dialLibrary(t, n).Dump(nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := range flows {
		want[readingOf(&flows[i])] = flows[i].Status.Dying()
	}
	allocations := testing.AllocsPerRun(1, func() {
		err = dump(tracker.table, tracker.buffer, func(entry []byte) {
			r, dying := decodeEntry(entry)
			got[r] = dying
		})
	})
	if err != nil || len(got) < 502 || !maps.Equal(got, want) || allocations > 50 {
		t.Errorf("read %d connections with %v allocations (%v); the library read %d", len(got), allocations, err, len(want))
	}
}

func FuzzReadMessages(f *testing.F) {
	message, err := netfilter.MarshalNetlink(netfilter.Header{SubsystemID: netfilter.NFSubsysCTNetlink}, []netfilter.Attribute{
		{Type: attrOriginal, Nested: true, Children: []netfilter.Attribute{
			{Type: attrIP, Nested: true, Children: []netfilter.Attribute{{Type: attrSourceIPv4, Data: []byte{10, 0, 0, 1}}}},
		}},
		{Type: attrReplyCounts, Nested: true, Children: []netfilter.Attribute{{Type: attrBytes, Data: make([]byte, 8)}}},
	})
	if err != nil {
		f.Fatal(err)
	}
	message.Header.Length = uint32(unix.NLMSG_HDRLEN + len(message.Data))
	seed, err := message.MarshalBinary()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		visited := 0
		_, _ = readMessages(data, func(entry []byte) {
			visited += len(entry)
			decodeEntry(entry)
		})
		if visited > len(data) {
			t.Errorf("visited %d of %d bytes", visited, len(data))
		}
	})
}

// BenchmarkPoll sets a whole poll beside the library's reading of the table alone.
func BenchmarkPoll(b *testing.B) {
	for _, connections := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(connections), func(b *testing.B) {
			n := testnet.New(b, testnet.Options{NAT: true})
			tracker, library := openTracker(b, n, func(Flow, Counts) {}), dialLibrary(b, n)
			spray(b, n, connections)
			var ours, theirs time.Duration
			for b.Loop() {
				start := time.Now()
				if got, err := tracker.Poll(); got < connections || err != nil {
					b.Fatalf("%d connections, %v", got, err)
				}
				middle := time.Now()
				if flows, err := library.Dump(nil); len(flows) < connections || err != nil {
					b.Fatalf("%d connections, %v", len(flows), err)
				}
				ours, theirs = ours+middle.Sub(start), theirs+time.Since(middle)
			}
			b.ReportMetric(1000*ours.Seconds()/float64(b.N), "ms/poll")
			b.ReportMetric(1000*theirs.Seconds()/float64(b.N), "ms/library-dump")
		})
	}
}
