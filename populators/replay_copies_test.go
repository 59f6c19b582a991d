package populators_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/populators"
)

// A crossing is an Ethernet frame as one interface of a router saw it.
type crossing struct {
	microseconds int
	where        string // an interface, and then "in" or "out"
	frame        []byte
}

var routerInterfaces = []string{"port", "bridge", "wan", "port2"}

func (c crossing) place() (index int, packetType byte) {
	name, direction, _ := strings.Cut(c.where, " ")
	return slices.Index(routerInterfaces, name), map[string]byte{"out": 4}[direction]
}

func (c crossing) after() time.Duration { return time.Duration(c.microseconds) * time.Microsecond }

// captureOf returns a file in one of the formats that can hold several interfaces.
func captureOf(t *testing.T, format string, crossings []crossing) []byte {
	t.Helper()
	if format == "pcapng" {
		return pcapngOf(t, crossings)
	}
	file := craft.PcapHeader(map[string]int{"cooked1": 113, "cooked2": 276}[format], 1<<18)
	for _, c := range crossings {
		index, packetType := c.place()
		sender, etherType, body := c.frame[6:12], c.frame[12:14], c.frame[14:]
		record := slices.Concat([]byte{0, packetType, 0, 1, 0, 6}, sender, []byte{0, 0}, etherType, body)
		if format == "cooked2" {
			record = slices.Concat(etherType, []byte{0, 0, 0, 0, 0, byte(index + 1), 0, 1, packetType, 6}, sender, []byte{0, 0}, body)
		}
		file = craft.AppendRecord(file, noon.Add(c.after()), record, len(record))
	}
	return file
}

func pcapngOf(t *testing.T, crossings []crossing) []byte {
	t.Helper()
	var file bytes.Buffer
	r := newRig(t)
	w, err := pcapgo.NewNgWriter(&file, layers.LinkTypeEthernet)
	r.must(err)
	for range routerInterfaces[1:] {
		_, err := w.AddInterface(pcapgo.NgInterface{LinkType: layers.LinkTypeEthernet})
		r.must(err)
	}
	for _, c := range crossings {
		index, _ := c.place()
		info := gopacket.CaptureInfo{Timestamp: noon.Add(c.after()).UTC(), CaptureLength: len(c.frame), Length: len(c.frame), InterfaceIndex: index}
		r.must(w.WritePacket(info, c.frame))
	}
	r.must(w.Flush())
	return file.Bytes()
}

// forwarded returns the ends of a packet that the router has passed on.
func forwarded(src, dst string) craft.Ends {
	ends := between(src, dst)
	ends.SrcMAC, ends.Hops = gatewayMAC, 1
	return ends
}

func TestAPacketOnSeveralInterfacesCountsOnce(t *testing.T) {
	const device, device2, outside, server = "192.168.1.2:40000", "192.168.1.3:40000", "198.51.100.1:61000", "203.0.113.9:443"
	const device6, other6, server6 = "[2001:db8::2]:1", "[2001:db8::3]:1", "[2001:db8:ff::9]:443"
	const up, down = "192.168.1.2 40000 203.0.113.9 443 ", "203.0.113.9 443 192.168.1.2 40000 "
	udp := func(ends craft.Ends) []byte { return ends.UDP(make([]byte, 72), 0) }
	tcp := func(ends craft.Ends, seq uint32, size int) []byte {
		return ends.TCP(craft.Segment{Seq: seq, Ack: 7, Flags: craft.ACK, Payload: make([]byte, size)})
	}
	sent, arrived, delivered := udp(between(device, server)), between(server, outside), forwarded(server, device)
	tagged := slices.Concat(sent[:12], []byte{0x81, 0, 0, 5}, sent[12:])
	renumbered := slices.Clone(sent)
	renumbered[14+5]++

	for _, c := range []struct {
		name      string
		crossings []crossing
		want      []string
		notIn     string // a format that cannot show the case
	}{
		{name: "port and bridge", crossings: []crossing{{0, "port in", sent}, {10, "bridge in", sent}}, want: []string{up + "1 100"}},
		{name: "VLAN and parent", crossings: []crossing{{0, "port in", tagged}, {0, "bridge in", sent}}, want: []string{up + "1 100"}},
		{
			name:      "up through NAT, after a queue",
			crossings: []crossing{{0, "port in", sent}, {0, "bridge in", sent}, {400_000, "wan out", udp(forwarded(outside, server))}},
			want:      []string{up + "1 100"},
		},
		{
			name:      "down through NAT",
			crossings: []crossing{{0, "wan in", udp(arrived)}, {20, "bridge out", udp(delivered)}, {9000, "port out", udp(delivered)}},
			want:      []string{down + "1 100"},
		},
		{
			name:      "written out of order",
			crossings: []crossing{{20, "wan out", udp(forwarded(outside, server))}, {0, "port in", sent}},
			want:      []string{up + "1 100"},
		},
		{
			name: "a hairpin",
			crossings: []crossing{
				{0, "bridge in", tcp(between(device, outside), 9, 60)}, {20, "bridge out", tcp(forwarded("192.168.1.1:5", device2), 9, 60)},
			},
			want: []string{"192.168.1.2 40000 192.168.1.3 40000 1 100"},
		},
		{
			name: "merged by GRO and cut up again",
			crossings: []crossing{
				{0, "wan in", tcp(arrived, 65000, 3000)}, {10, "bridge out", tcp(delivered, 65000, 3000)},
				{20, "port out", tcp(delivered, 65000, 1000)}, {21, "port out", tcp(delivered, 66000, 1000)}, {22, "port out", tcp(delivered, 67000, 1000)},
				{30, "wan in", tcp(arrived, 66000, 1000)}, {40, "bridge out", tcp(delivered, 66000, 1000)}, {50, "port out", tcp(delivered, 66000, 1000)},
			},
			want: []string{down + "2 4080"},
		},
		{
			name: "retransmitted",
			crossings: []crossing{
				{0, "wan in", tcp(arrived, 1, 60)}, {10, "bridge out", tcp(delivered, 1, 60)},
				{200_000, "wan in", tcp(arrived, 1, 60)}, {200_010, "bridge out", tcp(delivered, 1, 60)},
			},
			want: []string{down + "2 200"},
		},
		{name: "duplicated", crossings: []crossing{{0, "port in", sent}, {100, "port in", sent}}, want: []string{up + "2 200"}},
		{
			name:      "duplicated at once",
			crossings: []crossing{{0, "port in", sent}, {0, "port in", sent}, {1, "bridge in", sent}, {1, "bridge in", sent}},
			want:      []string{up + "2 200"}, notIn: "cooked1",
		},
		{name: "another IP id", crossings: []crossing{{0, "port in", sent}, {1, "bridge in", renumbered}}, want: []string{up + "2 200"}},
		{name: "too late for a copy", crossings: []crossing{{0, "port in", sent}, {500_001, "port2 in", sent}}, want: []string{up + "2 200"}},
		{
			name:      "two devices say the same",
			crossings: []crossing{{0, "port in", sent}, {1, "port2 in", udp(between(device2, server))}},
			want:      []string{up + "1 100", "192.168.1.3 40000 203.0.113.9 443 1 100"},
		},
		{
			name: "two devices are sent the same, and one packet is dropped",
			crossings: []crossing{
				{0, "wan in", udp(between(server6, device6))}, {1, "wan in", udp(between(server6, other6))}, {9, "bridge out", udp(forwarded(server6, device6))},
			},
			want: []string{"2001:db8:ff::9 443 2001:db8::2 1 1 120", "2001:db8:ff::9 443 2001:db8::3 1 1 120"},
		},
	} {
		for _, format := range []string{"cooked1", "cooked2", "pcapng"} {
			if format == c.notIn {
				continue
			}
			t.Run(c.name+"/"+format, func(t *testing.T) {
				sink := newTape(t)
				stats, err := replayFiles(t, sink, populators.Options{}, captureOf(t, format, c.crossings))
				if err != nil || stats.Packets != int64(len(c.crossings)) {
					t.Errorf("%+v, %v", stats, err)
				}
				expectLines(t, "Flows", sink.sums("Flows", "saddr sport daddr dport", "npkts nbytes"), c.want...)
				expectLines(t, "counted", sink.sums("Flows", "", "npkts"), fmt.Sprint(stats.Packets-stats.Copies))
			})
		}
	}
}

func TestCopiesThatAreGuessedAreReported(t *testing.T) {
	frame := toWeb.UDP(nil, 0)
	for format, want := range map[string]int{"cooked1": 1, "cooked2": 0} {
		stats, err := replayFiles(t, newTape(t), populators.Options{}, captureOf(t, format, []crossing{{0, "port in", frame}, {0, "bridge in", frame}}))
		if got := strings.Count(fmt.Sprint(stats.Warnings()), "taken for copies by their times alone"); err != nil || got != want {
			t.Errorf("%s: %q, %v", format, stats.Warnings(), err)
		}
	}
}

func TestPacketsHeldForCopiesAreBounded(t *testing.T) {
	for _, c := range []struct{ packets, size, overflowed int }{{65_535, 4, 0}, {65_536, 4, 1}, {1023, 32<<10 - 48, 0}, {1024, 32<<10 - 48, 1}} {
		crossings := make([]crossing, c.packets)
		for i := range crossings {
			payload := make([]byte, c.size)
			binary.BigEndian.PutUint32(payload, uint32(i))
			crossings[i] = crossing{0, "port in", toWeb.UDP(payload, 0)}
		}
		sink := newTape(t)
		stats, err := replayFiles(t, sink, populators.Options{}, captureOf(t, "cooked2", crossings))
		if err != nil || len(stats.Warnings()) != c.overflowed {
			t.Errorf("%+v: %q, %v", c, stats.Warnings(), err)
		}
		expectLines(t, "packets", sink.sums("Flows", "", "npkts"), fmt.Sprint(c.packets))
	}
}
