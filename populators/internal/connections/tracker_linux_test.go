package connections

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/testnet"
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
	if err := tracker.table.Flush(); err != nil {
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

func BenchmarkPoll(b *testing.B) {
	for _, connections := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(connections), func(b *testing.B) {
			n := testnet.New(b, testnet.Options{NAT: true})
			tracker := openTracker(b, n, func(Flow, Counts) {})
			spray(b, n, connections)
			b.ReportAllocs()
			for b.Loop() {
				if got, err := tracker.Poll(); got < connections || err != nil {
					b.Fatalf("%d connections, %v", got, err)
				}
			}
		})
	}
}
