package populators_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/household/demo/simulation"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

var (
	laptopMAC, gatewayMAC = craft.MAC{2, 0, 0, 0, 0, 0xaa}, craft.MAC{2, 0, 0, 0, 0, 1}

	toWeb  = between("192.168.1.2:40000", "203.0.113.9:8080")
	toWeb6 = between("[2001:db8::2]:40000", "[2001:db8:ff::9]:443")
)

func between(src, dst string) craft.Ends {
	return craft.Ends{SrcMAC: laptopMAC, DstMAC: gatewayMAC, Src: netip.MustParseAddrPort(src), Dst: netip.MustParseAddrPort(dst)}
}

// A rig is packet populators, a tape, and the time of the next frame.
type rig struct {
	*tape
	traffic *populators.Traffic
	now     tuple.Time
	link    int
}

func newRig(tb testing.TB, wanted ...string) *rig {
	sink := newTape(tb, wanted...)
	return &rig{sink, populators.NewTraffic(sink, populators.Options{}), noon, craft.LinkEthernet}
}

func (r *rig) must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

// at sets the time, counted from noon.
func (r *rig) at(d time.Duration) *rig {
	r.now = noon.Add(d)
	return r
}

func (r *rig) send(frames ...[]byte) *rig {
	for _, frame := range frames {
		r.must(r.traffic.Add(populators.Packet{Time: r.now, LinkType: r.link, Data: frame}))
	}
	return r
}

func (r *rig) flush() *rig {
	r.must(r.traffic.Flush())
	return r
}

func TestRowsSumOneSecond(t *testing.T) {
	r, frame := newRig(t), toWeb.UDP(nil, 72)
	r.send(frame, toWeb6.UDP(nil, 2)).at(time.Second - 1).send(frame).at(time.Second).send(frame)
	r.must(r.traffic.Tick(noon.Add(1999 * time.Millisecond)))
	r.must(r.traffic.Tick(noon.Add(5500 * time.Millisecond)))
	expectLines(t, "rows", r.rows("Flows", "time proto saddr sport daddr dport npkts nbytes"),
		"12:00:00.999999999 17 192.168.1.2 40000 203.0.113.9 8080 2 200",
		"12:00:00.999999999 17 2001:db8::2 40000 2001:db8:ff::9 443 1 50",
		"12:00:01.999999999 17 192.168.1.2 40000 203.0.113.9 8080 1 100")
	expectLines(t, "calls", r.calls, "advance 12:00:00", "Flows 2", "advance 12:00:01", "Flows 1", "advance 12:00:05")
}

func TestClockSetBack(t *testing.T) {
	r, frame := newRig(t), toWeb.UDP(nil, 0)
	r.send(frame)
	r.must(r.traffic.Tick(noon.Add(-2 * time.Second)))
	r.must(r.traffic.Tick(noon.Add(-time.Hour)))
	clear(r.tables)
	r.at(-time.Hour).send(frame).flush()
	expectLines(t, "calls", r.calls, "advance 12:00:00", "Flows 1", "advance 11:00:00", "Flows 1")
	expectLines(t, "rows", r.rows("Flows", "time"), "11:00:00.999999999")
	expectLines(t, "warnings", r.traffic.Stats().Warnings())
}

func TestUndecodedFramesAreCounted(t *testing.T) {
	r, frame := newRig(t), toWeb.UDP(nil, 0)
	r.send(frame[:30], frame[:5], craft.Ethernet(laptopMAC, gatewayMAC, 0x88cc, nil))
	for _, etherType := range []uint16{0x88e5, 0x22f3, 0x88e5} {
		r.send(craft.Ethernet(laptopMAC, gatewayMAC, etherType, frame))
	}
	r.link = 147
	r.send(frame)
	expectLines(t, "warnings", r.traffic.Stats().Warnings(),
		"packets skipped because their link type (147) is not supported: 1",
		"frames skipped because their protocol (EtherType 0x88e5, EtherType 0x22f3) is not decoded, though it may carry IP: 3",
		"packets skipped because their headers are damaged or cut short: 2")
}

func TestLinks(t *testing.T) {
	r, data := newRig(t), craft.WiFi(laptopMAC, gatewayMAC, false)
	garbled := craft.RadioTap(-10, data, true)
	garbled[20]++
	noSignal := append([]byte{0, 0, 8, 0, 0, 0, 0, 0}, craft.WiFi(gatewayMAC, laptopMAC, false)...)
	r.link = craft.LinkRadioTap
	r.send(craft.RadioTap(-70, data, true), craft.RadioTap(-75, craft.WiFi(laptopMAC, gatewayMAC, true), false), garbled, noSignal).flush()
	expectLines(t, "rows", r.rows("Links", "time macaddr rssi nretries npkts nbytes"),
		"12:00:00.999999999 02:00:00:00:00:aa -72.5 1 2 48", "12:00:00.999999999 02:00:00:00:00:01 0.0 0 1 24")
}

func TestLeases(t *testing.T) {
	r, ip := newRig(t), netip.MustParseAddr("192.168.1.2")
	ask := between("0.0.0.0:68", "255.255.255.255:67")
	send := func(kind byte, mac craft.MAC, ip netip.Addr, name string) {
		r.send(ask.UDP(craft.DHCP(kind, mac, ip, name), 0))
	}
	send(craft.Release, gatewayMAC, ip, "")
	send(craft.Discover, laptopMAC, ip, "first")
	send(craft.Request, laptopMAC, ip, "laptop\x00")
	send(craft.Request, laptopMAC, ip, "")
	send(craft.Offer, laptopMAC, ip.Next(), "")
	send(craft.Ack, laptopMAC, netip.IPv4Unspecified(), "")
	r.at(time.Millisecond)
	send(craft.Ack, laptopMAC, ip, "the server's idea")
	send(craft.Discover, laptopMAC, ip, "renamed")
	send(craft.Decline, laptopMAC, ip, "")

	overloaded := craft.DHCP(craft.Request, gatewayMAC, ip, "")
	copy(overloaded[108:], "\x0c\x06hidden\xff")
	r.send(ask.UDP(append(overloaded[:len(overloaded)-1], 52, 1, 1, 255), 0))
	send(craft.Ack, gatewayMAC, ip, "")
	expectLines(t, "rows", r.flush().rows("Leases", "time macaddr ipaddr hostname action"),
		"12:00:00.001 02:00:00:00:00:aa 192.168.1.2 laptop add",
		"12:00:00.001 02:00:00:00:00:aa 192.168.1.2 laptop del",
		"12:00:00.001 02:00:00:00:00:01 192.168.1.2 hidden add")
}

func TestNameInOption81(t *testing.T) {
	ask, ip := between("0.0.0.0:68", "255.255.255.255:67"), netip.MustParseAddr("192.168.1.2")
	for _, c := range []struct{ option12, option81, want string }{
		{"", "\x05\x00\x00\x06laptop\x03lan\x00", "laptop"},
		{"", "\x04\x00\x00\x06laptop", "laptop"},
		{"", "\x00\x00\x00LAPTOP.corp.example", "LAPTOP"},
		{"", "\x00\x00\x00laptop\x00", "laptop"},
		{"own", "\x05\x00\x00\x06laptop\x00", "own"},
		{"", "\x05\x00\x00\x07laptop", ""},
		{"", "\x05\x00\x00", ""},
		{"", "\x05", ""},
	} {
		r, request := newRig(t), craft.DHCP(craft.Request, laptopMAC, ip, c.option12)
		request = slices.Concat(request[:len(request)-1], []byte{81, byte(len(c.option81))}, []byte(c.option81), []byte{255})
		r.send(ask.UDP(request, 0), ask.UDP(craft.DHCP(craft.Ack, laptopMAC, ip, ""), 0))
		expectLines(t, fmt.Sprintf("%q", c.option81), r.flush().rows("Leases", "hostname"), c.want)
	}
}

func TestAHostOnTheInternetGrantsNoLease(t *testing.T) {
	r, ack := newRig(t), craft.DHCP(craft.Ack, laptopMAC, toWeb.Src.Addr(), "")
	for _, ends := range []craft.Ends{
		between("203.0.113.9:67", "192.168.1.2:40000"), between("203.0.113.9:40000", "192.168.1.2:67"), between("[2001:db8:ff::9]:67", "[2001:db8::2]:68"),
	} {
		r.send(ends.UDP(ack, 0))
	}
	expectLines(t, "from afar", r.flush().rows("Leases", "ipaddr"))
	r.send(between("192.168.9.1:67", "192.168.1.1:67").UDP(ack, 0))
	expectLines(t, "to a relay", r.flush().rows("Leases", "ipaddr"), "192.168.1.2")
}

func TestNeighbours(t *testing.T) {
	r, forwarded, usurper := newRig(t, "Neighbours"), toWeb.Reverse(), toWeb
	forwarded.Hops, usurper.SrcMAC = 1, craft.MAC{2, 0, 0, 0, 0, 0xbb}
	target := netip.MustParseAddr("2001:db8::77")
	r.send(toWeb.UDP(nil, 0), forwarded.UDP(nil, 0), craft.ARP(laptopMAC, netip.IPv4Unspecified()))
	r.send(craft.ARP(gatewayMAC, netip.MustParseAddr("192.168.1.1")), toWeb6.NDP(136, append(make([]byte, 4), target.AsSlice()...)))
	r.at(59 * time.Second).send(toWeb.UDP(nil, 0)).at(60 * time.Second).send(toWeb.UDP(nil, 0))
	r.at(61 * time.Second).send(usurper.UDP(nil, 0)).flush()
	expectLines(t, "rows", r.rows("Neighbours", "time macaddr ipaddr"),
		"12:00:00 02:00:00:00:00:aa 192.168.1.2", "12:00:00 02:00:00:00:00:01 192.168.1.1",
		"12:00:00 02:00:00:00:00:aa 2001:db8::77", "12:00:00 02:00:00:00:00:aa 2001:db8::2",
		"12:01:00 02:00:00:00:00:aa 192.168.1.2", "12:01:01 02:00:00:00:00:bb 192.168.1.2")
	expectLines(t, "order", r.calls[:3], "advance 12:00:00", "Neighbours 4", "Flows 3")
}

func TestPacketsOnlyWhileWanted(t *testing.T) {
	r := newRig(t)
	frame := toWeb.TCP(craft.Segment{Seq: 1 << 31, Ack: 7, Flags: craft.PSH | craft.ACK, Payload: []byte("\x13BitTorrent"), Omitted: 57})
	r.send(frame)
	r.wanted = []string{"Packets"}
	r.at(1500 * time.Millisecond).send(frame)
	r.wanted = nil
	r.at(2 * time.Second).send(frame).flush()
	expectLines(t, "rows", r.rows("Packets", "time proto saddr sport daddr dport len payload syn ack fin seq acknum rst psh urg ttl window version tos fragoffset head"),
		"12:00:01.5 6 192.168.1.2 40000 203.0.113.9 8080 108 68 0 1 0 2147483648 7 0 1 0 64 64240 4 0 0 \x13BitTorrent")
	if r.tables["FlowStarts"] != nil || r.tables["Neighbours"] != nil {
		t.Errorf("filled a table that nothing reads: %v", r.calls)
	}
}

func TestFlowStarts(t *testing.T) {
	r := newRig(t, "FlowStarts")
	r.send(toWeb6.UDP(nil, 0))
	for i := range 25 {
		r.at(time.Duration(i*i) * time.Millisecond).send(toWeb.UDP(nil, i))
	}
	r.must(r.traffic.Tick(noon.Add(31 * time.Second)))
	expectLines(t, "rows", r.flush().rows("FlowStarts", "time saddr npkts size1 size2 size10 gap2 gap10"),
		"12:00:00.081 192.168.1.2 10 28 29 37 1000000 17000000", "12:00:31 2001:db8::2 1 48 0 0 0 0")
}

func TestNoBrowsing(t *testing.T) {
	sink := newTape(t, "Packets")
	traffic := populators.NewTraffic(sink, populators.Options{NoBrowsing: true})
	for p := range simulation.Packets(simulation.Sample()) {
		if err := traffic.Add(p); err != nil {
			t.Fatal(err)
		}
	}
	if sink.tables["Urls"] != nil || sink.tables["Dns"] != nil || sink.tables["Leases"] == nil || sink.tables["Flows"] == nil {
		t.Errorf("filled %v", sink.tables)
	}
	expectLines(t, "heads", sink.sums("Packets", "head", ""), "")
}

// A tally is a sink that keeps only the totals of Flows.
type tally struct {
	wantsAll             bool
	rows, packets, bytes int64
	err                  error
}

func (s *tally) Insert(table string, rows *tuple.Batch) error {
	for row := 0; table == "Flows" && row < rows.Len(); row++ {
		s.rows, s.packets, s.bytes = s.rows+1, s.packets+rows.Int(row, 5), s.bytes+rows.Int(row, 6)
	}
	return s.err
}

func (s *tally) Advance(tuple.Time) error { return nil }
func (s *tally) Wants(string) bool        { return s.wantsAll }

func TestSinkErrorStays(t *testing.T) {
	sink := &tally{err: errors.New("closed")}
	r := &rig{tape: newTape(t), traffic: populators.NewTraffic(sink, populators.Options{}), now: noon, link: craft.LinkEthernet}
	r.send(toWeb.UDP(nil, 0))
	for i, err := range []error{r.traffic.Tick(noon.Add(time.Second)), r.traffic.Add(populators.Packet{}), r.traffic.Flush()} {
		if !errors.Is(err, sink.err) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// flood sends frames in turn, each from a new address and all in one second, and checks totals and memory.
func flood(t *testing.T, sink *tally, flows int, mostBytes int64, frames ...[]byte) {
	const sourceAt = 14 + 12
	before, bytes := liveHeap(), int64(0)
	traffic := populators.NewTraffic(sink, populators.Options{})
	for i := range flows {
		frame := frames[i%len(frames)]
		binary.BigEndian.PutUint32(frame[sourceAt:], 10<<24+uint32(i))
		bytes += int64(len(frame) - 14)
		if err := traffic.Add(populators.Packet{Time: noon, LinkType: craft.LinkEthernet, Data: frame}); err != nil {
			t.Fatal(err)
		}
	}
	held := liveHeap() - before
	t.Logf("%d flows left %.1f MiB in use", flows, float64(held)/(1<<20))
	if held > mostBytes {
		t.Errorf("that is over %d MiB", mostBytes>>20)
	}
	if err := traffic.Flush(); err != nil || sink.rows != int64(flows) || sink.packets != int64(flows) || sink.bytes != bytes {
		t.Errorf("got %+v and %v, want %d rows and packets, and %d bytes", sink, err, flows, bytes)
	}
}

func TestFloodOfTenMillionFlows(t *testing.T) {
	udp, ack := toWeb.UDP([]byte("x"), 0), toWeb.TCP(craft.Segment{Flags: craft.ACK})
	flood(t, &tally{}, 10_000_000, 24<<20, append(slices.Repeat([][]byte{udp, ack}, 10), toWeb.TCP(craft.Segment{Flags: craft.SYN}))...)
}

func TestFloodOfUnfinishedMessages(t *testing.T) {
	hello := craft.HandshakeRecord(craft.ClientHello("example.org", [32]byte{}, 9000))
	flood(t, &tally{wantsAll: true}, 140_000, 48<<20,
		toWeb.TCP(craft.Segment{Flags: craft.ACK, Payload: hello[:4000]}),
		toWeb.TCP(craft.Segment{Flags: craft.ACK, Payload: fmt.Appendf(nil, "GET /%04000d", 0)}),
		toWeb.TCP(craft.Segment{Flags: craft.ACK, Payload: craft.HTTPRequest("example.org", "/")}),
		toWeb.TCP(craft.Segment{Flags: craft.SYN}),
		toWeb.Fragments(toWeb.UDP(make([]byte, 9000), 0), 1, 4000)[1],
		toWeb.UDP(craft.DHCP(craft.Request, laptopMAC, netip.Addr{}, "flood"), 0))
}

func TestKnownFlowsAllocateNothing(t *testing.T) {
	const seqAt = 14 + 20 + 4
	_, answer := craft.DNS(1, "example.org", 60, netip.MustParseAddr("192.0.2.1"))
	request, bulk := craft.HTTPRequest("example.org", "/index.html"), craft.Segment{Flags: craft.ACK, Payload: []byte("\x17\x03\x03"), Omitted: 1400}
	keepAlive := toWeb.TCP(craft.Segment{Flags: craft.ACK, Payload: request})
	packets := []populators.Packet{
		{LinkType: craft.LinkEthernet, Data: keepAlive},
		{LinkType: craft.LinkEthernet, Data: toWeb.Reverse().TCP(bulk)},
		{LinkType: craft.LinkEthernet, Data: toWeb6.TCP(bulk)},
		{LinkType: craft.LinkEthernet, Data: toWeb6.UDP([]byte("\xc0 not quite QUIC"), 0)},
		{LinkType: craft.LinkEthernet, Data: between("192.168.1.1:53", "192.168.1.2:5000").UDP(answer, 0)},
		{LinkType: 101, Data: toWeb.Reverse().TCP(bulk)[14:]},
		{LinkType: craft.LinkRadioTap, Data: craft.RadioTap(-50, craft.WiFi(laptopMAC, gatewayMAC, false), true)},
	}
	traffic, seq := populators.NewTraffic(&tally{}, populators.Options{}), uint32(0)
	allocations := testing.AllocsPerRun(10_000, func() {
		binary.BigEndian.PutUint32(keepAlive[seqAt:], seq)
		seq += uint32(len(request))
		for _, p := range packets {
			p.Time = noon
			if err := traffic.Add(p); err != nil {
				t.Fatal(err)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations for %d packets", allocations, len(packets))
	}
}
