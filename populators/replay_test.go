package populators_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/household/demo/simulation"
	"github.com/hwcache/hwcache/internal/household/demo/simulation/pcapng"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

const noTime = -1

// captureAt returns a file with one packet at each of some seconds after noon.
func captureAt(ends craft.Ends, seconds ...int64) []byte {
	file, frame := craft.PcapHeader(craft.LinkEthernet, 1<<16), ends.UDP(nil, 0)
	for _, second := range seconds {
		t := noon.Add(time.Duration(second) * time.Second)
		if second == noTime {
			t = 0
		}
		file = craft.AppendRecord(file, t, frame, len(frame))
	}
	return file
}

func TestOddTimes(t *testing.T) {
	const year = 365 * 86400
	for _, test := range []struct {
		name          string
		seconds, want []int64
		late, untimed int64
	}{
		{"older than the clock", []int64{5, 3, 4, 6}, []int64{5, 5, 5, 6}, 2, 0},
		{"alone in the future", []int64{1, year, 2}, []int64{1, 1, 2}, 0, 1},
		{"the first alone in the future", []int64{year, 1, 2}, []int64{1, 1, 2}, 0, 1},
		{"real gaps", []int64{1, year, year + 1, 2 * year}, []int64{1, year, year + 1, 2 * year}, 0, 0},
		{"none at first", []int64{noTime, noTime, 7, noTime, 8}, []int64{7, 7, 7, 7, 8}, 0, 3},
	} {
		sink, file := newTape(t, "Packets"), captureAt(toWeb, test.seconds...)
		stats, err := replayFiles(t, sink, populators.Options{}, file)
		var got []int64
		for row := range sink.tables["Packets"].Len() {
			got = append(got, int64(sink.tables["Packets"].Time(row)-noon)/1e9)
		}
		if err != nil || !slices.Equal(got, test.want) || stats.Late != test.late || stats.Untimed != test.untimed {
			t.Errorf("%s: got %v, %+v, %v", test.name, got, stats, err)
		}
		if first := sure(populators.OpenCapture(bytes.NewReader(file))).FirstTime(); first != sink.tables["Packets"].Time(0) {
			t.Errorf("%s: the first time is %s", test.name, first)
		}
	}
}

func TestCaptureWithoutTimesLeavesThemToTheSink(t *testing.T) {
	sink := newTape(t)
	sure(replayFiles(t, sink, populators.Options{}, captureAt(toWeb, slices.Repeat([]int64{noTime}, 100)...)))
	expectLines(t, "calls", sink.calls, "Flows 1")
	expectLines(t, "rows", sink.rows("Flows", "time npkts"), "00:00:00 100")
}

func TestCapturesMergeByTime(t *testing.T) {
	sink := newTape(t, "Packets")
	sure(replayFiles(t, sink, populators.Options{}, captureAt(toWeb, 2, 3, 9), captureAt(toWeb), captureAt(toWeb6, 1, 2, 2, 4)))
	expectLines(t, "rows", sink.rows("Packets", "time version"),
		"12:00:01 6", "12:00:02 4", "12:00:02 6", "12:00:02 6", "12:00:03 4", "12:00:04 6", "12:00:09 4")
}

func TestBrokenCapturesGiveWhatTheyHold(t *testing.T) {
	file := captureAt(toWeb, 1, 2, 3)
	sink := newTape(t)
	stats := sure(replayFiles(t, sink, populators.Options{}, file[:len(file)-1]))
	expectLines(t, "cut", sink.sums("Flows", "", "npkts"), "2")
	expectLines(t, "warnings", stats.Warnings(), "the capture is cut off in the record that starts at byte 140; the packets before it were read")

	damaged := sure(populators.OpenCapture(bytes.NewReader(append(file, bytes.Repeat([]byte{0x7f}, 50)...))))
	damaged.Name, sink = "a.pcap", newTape(t)
	_, err := populators.Replay(t.Context(), sink, []*populators.Capture{damaged}, populators.Options{})
	expectLines(t, "damaged", sink.sums("Flows", "", "npkts"), "3")
	expectLines(t, "error", []string{fmt.Sprint(err)}, "a.pcap: the capture is damaged at byte 198: a packet of 2139062143 bytes, and the limit is 16777216")
}

func TestReplayStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	capture := sure(populators.OpenCapture(bytes.NewReader(captureAt(toWeb, 1))))
	if _, err := populators.Replay(ctx, newTape(t), []*populators.Capture{capture}, populators.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestNetFlowInFragments(t *testing.T) {
	header := slices.Concat([]byte{0, 5, 0, 1}, make([]byte, 20))
	record := slices.Concat([]byte{10, 0, 0, 1, 10, 0, 0, 2}, make([]byte, 8), []byte{0, 0, 0, 3, 0, 0, 1, 0}, make([]byte, 24))
	file := craft.PcapHeader(craft.LinkEthernet, 1<<16)
	for i, frame := range append(toWeb.Fragments(toWeb.UDP(append(header, record...), 0), 1, 40), toWeb.TCP(craft.Segment{})) {
		file = craft.AppendRecord(file, noon.Add(time.Duration(i)*time.Second), frame, len(frame))
	}
	sink := newTape(t)
	sure(replayFiles(t, sink, populators.Options{NetFlow: true}, file))
	expectLines(t, "rows", sink.rows("Flows", "time saddr npkts nbytes"), "12:00:01.999999999 10.0.0.1 3 256", "12:00:02.999999999 192.168.1.2 1 40")
}

func TestReplaysAreIdentical(t *testing.T) {
	var file bytes.Buffer
	if err := pcapng.Write(&file, simulation.Sample()); err != nil {
		t.Fatal(err)
	}
	var runs [2][]string
	for i := range runs {
		sink := newTape(t, "FlowStarts", "Neighbours")
		sure(replayFiles(t, sink, populators.Options{}, file.Bytes()))
		runs[i] = slices.Concat(sink.calls, sink.rows("Flows", "time saddr sport nbytes"), sink.rows("FlowStarts", "time saddr sport"),
			sink.rows("Links", "time macaddr"), sink.rows("Urls", "time host uri"))
	}
	expectLines(t, "the second run", runs[1], runs[0]...)
}

// FuzzReplay checks that no file upsets the populators, that each frame is counted
// exactly once, and that reading names changes no count.
func FuzzReplay(f *testing.F) {
	client, message := quicTwo, craft.ClientHello("quic.example", [32]byte{1}, 0)
	_, response := craft.DNS(1, "example.org", 60, netip.MustParseAddr("192.0.2.1"))
	resolver, server := between("192.168.1.1:53", "192.168.1.2:5000"), between("192.168.1.1:67", "192.168.1.2:68")
	resolver6 := between("[2001:db8::1]:53", "[2001:db8::2]:5000")
	for _, frames := range [][][]byte{
		segments(toWeb, get("/a"), "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n", hello("a.example")),
		behindAHole(toWeb6, "ET / HTTP/1.1\r\n\r\n", get("/b")),
		segments(resolver, string([]byte{0, byte(len(response))}), string(response)),
		resolver.Fragments(resolver.UDP(response, 0), 1, 16),
		resolver6.Fragments(resolver6.UDP(response, 0), 1, 32),
		toWeb.Fragments(toWeb.TCP(craft.Segment{Flags: craft.ACK, Payload: []byte(get("/c"))}), 1, 48),
		{toWeb6.UDP(client.initial("original", cryptoFrame(message, 0, len(message))), 0), toWeb6.NDP(136, make([]byte, 28))},
		{server.UDP(craft.DHCP(craft.Ack, laptopMAC, toWeb.Src.Addr(), "x"), 0), craft.ARP(laptopMAC, toWeb.Src.Addr())},
		{toWeb.UDP(exportV5(0, 6, 7), 0)},
		{craft.RadioTap(-50, craft.WiFi(laptopMAC, gatewayMAC, false), true)},
	} {
		link := craft.LinkEthernet
		if frames[0][0] == 0 { // no MAC here starts so
			link = craft.LinkRadioTap
		}
		file := craft.PcapHeader(link, 1<<16)
		for i, frame := range frames {
			file = craft.AppendRecord(file, noon.Add(time.Duration(i)*6*time.Second), frame, len(frame))
		}
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := populators.OpenCapture(bytes.NewReader(file)); err != nil {
			return
		}
		all, private := newTape(t, "Packets", "FlowStarts", "Neighbours"), newTape(t)
		s, _ := replayFiles(t, all, populators.Options{}, file)
		counted := s.NotIP + s.Malformed + s.BadChecksum + s.UnknownLink + s.UnknownProtocol + s.Copies
		all.each("Flows", "npkts", func(row []tuple.Value) { counted += row[0].Int() })
		if counted != s.Packets {
			t.Errorf("counted %d of %d frames: %+v", counted, s.Packets, s)
		}
		const flows = "time proto saddr sport daddr dport npkts nbytes"
		_, _ = replayFiles(t, private, populators.Options{NoBrowsing: true}, file)
		expectLines(t, "Flows without names", private.rows("Flows", flows), all.rows("Flows", flows)...)
		_, _ = replayFiles(t, newTape(t), populators.Options{NetFlow: true}, file)
	})
}

// BenchmarkReplay is for profiles. internal/testing/peers measures the whole command beside nfpcapd.
func BenchmarkReplay(b *testing.B) {
	w := craft.NewWorkload(2_000_000, 5000)
	for b.Loop() {
		sink := &tally{}
		if sure(replayFiles(b, sink, populators.Options{}, w.File)); sink.packets != w.Packets || sink.bytes != w.Bytes {
			b.Fatalf("counted %+v", sink)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(w.Packets), "ns/packet")
}
