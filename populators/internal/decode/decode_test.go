package decode_test

import (
	"bytes"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"testing"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/household/demo/simulation"
	. "github.com/hwcache/hwcache/populators/internal/decode"
)

var (
	station = craft.MAC{2, 0, 0, 0, 0, 1}
	ends4   = craft.Ends{SrcMAC: station, Src: netip.MustParseAddrPort("10.0.0.1:1"), Dst: netip.MustParseAddrPort("10.0.0.2:2")}
	ends6   = craft.Ends{SrcMAC: station, Src: netip.MustParseAddrPort("[fd00::1]:1"), Dst: netip.MustParseAddrPort("[fd00::2]:2")}
	tcp4    = string(ends4.TCP(craft.Segment{Payload: []byte("data")})[14:])
	udp6    = string(ends6.UDP([]byte("data"), 0)[14:])
)

const (
	macs  = "\x02\x00\x00\x00\x00\x02\x02\x00\x00\x00\x00\x01"
	snap  = "\xaa\xaa\x03\x00\x00\x00\x08\x00"
	radio = "\x00\x00\x08\x00\x00\x00\x00\x00"
	wifi  = "\x00\x00" + macs + "\x02\x00\x00\x00\x00\x03\x00\x00" // after the frame's type and flags

	wantTCP4 = `6 10.0.0.1:1 10.0.0.2:2 44 "data"/4`
	wantUDP6 = `17 fd00::1:1 fd00::2:2 52 "data"/4`
)

func patch(s string, at int, with string) string { return s[:at] + with + s[at+len(with):] }

func zeros(n int) string { return string(make([]byte, n)) }

var frames = []struct {
	name    string
	link    int
	data    string
	missing int
	want    string
}{
	{"padding", LinkEthernet, macs + "\x08\x00" + tcp4 + "pad", 0, wantTCP4},
	{"one tag", LinkEthernet, macs + "\x81\x00\x00\x01\x86\xdd" + udp6, 0, wantUDP6},
	{"PPPoE under two tags", LinkEthernet, macs + "\x88\xa8\x00\x01\x91\x00\x00\x02\x88\x64\x11\x00\x00\x01\xff\xff\x00\x57" + udp6, 0, wantUDP6},
	{"PPP control", LinkPPPoE, "\x11\x00\x00\x01\x00\x04\xc0\x21\x09\x00", 0, "other"},
	{"compressed PPP", LinkPPP, "\xff\x03\x21" + tcp4, 0, wantTCP4},
	{"Cisco HDLC", LinkPPPSerial, "\x0f\x00\x08\x00" + tcp4, 0, wantTCP4},
	{"802.3", LinkEthernet, macs + "\x00\x34" + snap + tcp4, 0, wantTCP4},
	{"spanning tree", LinkEthernet, macs + "\x00\x26\x42\x42\x03" + zeros(35), 0, "other"},
	{"MPLS", LinkEthernet, macs + "\x88\x47\x00\x01\x00\x40\x00\x01\x01\x40" + tcp4, 0, wantTCP4},
	{"a pseudowire", LinkEthernet, macs + "\x88\x47\x00\x01\x01\x40" + zeros(4) + macs + "\x08\x00" + tcp4, 0, "protocol 8847"},
	{"PBB", LinkEthernet, zeros(12) + "\x88\xa8\x00\x01\x88\xe7\x00\x00\x00\x07" + macs + "\x81\x00\x00\x02\x08\x00" + tcp4, 0, wantTCP4},
	{"VN-Tag", LinkEthernet, macs + "\x89\x26\x80\x01\x00\x02\x81\x00\x00\x02\x86\xdd" + udp6, 0, wantUDP6},
	{"FabricPath", LinkEthernet, zeros(12) + "\x89\x03\x00\x60" + macs + "\x08\x00" + tcp4, 0, wantTCP4},
	{"cut in a PBB header", LinkEthernet, zeros(12) + "\x88\xe7\x00\x00\x00\x07" + macs, 46, "malformed"},
	{"MACsec", LinkEthernet, macs + "\x88\xe5" + zeros(46), 0, "protocol 88e5"},
	{"LLDP", LinkEthernet, macs + "\x88\xcc" + zeros(46), 0, "other"},
	{"EAPOL under a tag", LinkEthernet, macs + "\x81\x00\x00\x01\x88\x8e" + zeros(46), 0, "other"},
	{"multilink PPP", LinkPPP, "\xff\x03\x00\x3d\xc0\x00\x00\x01\x21" + tcp4, 0, "protocol 0"},
	{"encrypted PPP", LinkPPP, "\xfd" + zeros(20), 0, "protocol 0"},
	{"cooked with a long address", LinkCooked, "\x00\x00\x03\x01\xff\xff" + zeros(8) + "\x08\x00" + tcp4, 0, wantTCP4},
	{"cooked v2", LinkCooked2, "\x86\xdd" + zeros(18) + udp6, 0, wantUDP6},
	{"loopback", LinkNull, "\x1e\x00\x00\x00" + udp6, 0, wantUDP6},
	{"OpenBSD loopback", LinkLoop, "\x00\x00\x00\x02" + tcp4, 0, wantTCP4},
	{"an option that gopacket refuses", LinkRaw, patch(tcp4[:20], 0, "\x46\x00\x00\x30") + "\x07\x02\x00\x00" + tcp4[20:], 0, `6 10.0.0.1:1 10.0.0.2:2 48 "data"/4`},
	{"cut in the TCP header", LinkRaw, tcp4[:24], 20, `6 10.0.0.1:1 10.0.0.2:2 44 ""/0`},
	{"cut in the TCP options", LinkEthernet, macs + "\x08\x00" + patch(tcp4, 32, "\x60")[:42], 2, `6 10.0.0.1:1 10.0.0.2:2 44 ""/0`},
	{"cut in the IP header", LinkRaw, tcp4[:19], 25, "malformed"},
	{"shorter than its header", LinkRaw, patch(tcp4, 2, "\x00\x13"), 0, "malformed"},
	{"big TSO", LinkEthernet, macs + "\x08\x00" + patch(tcp4, 2, "\x00\x00"), 80008, `6 10.0.0.1:1 10.0.0.2:2 80052 "data"/80012`},
	{"big IPv6", LinkIPv6, patch(udp6[:40], 4, "\x00\x00\x06") + tcp4[20:], 80000, `6 fd00::1:1 fd00::2:2 80064 "data"/80004`},
	{"empty IPv6", LinkEthernet, macs + "\x86\xdd" + patch(udp6[:40], 4, "\x00\x00\x3b") + zeros(6), 0, `59 fd00::1:0 fd00::2:0 40 ""/0`},
	{"extension headers", LinkRaw, patch(udp6[:40], 4, "\x00\x24\x00") + "\x3c" + zeros(7) + "\x2c" + zeros(7) + "\x11" + zeros(7) + udp6[40:], 0,
		`17 fd00::1:1 fd00::2:2 76 "data"/4`},
	{"a later fragment", LinkRaw, string(ends6.Fragments(ends6.UDP([]byte("data"), 0), 1, 8)[1][14:]), 0, `17 fd00::1:0 fd00::2:0 52 "data"/4`},
	{"a tunnel", LinkRaw, patch(tcp4[:20], 9, "\x04") + "in", 22, `4 10.0.0.1:0 10.0.0.2:0 44 "in"/24`},
	{"open Wi-Fi", LinkWiFi, "\x08\x01" + wifi + snap + tcp4, 0, wantTCP4},
	{"padded QoS", LinkRadioTap, "\x00\x00\x09\x00\x02\x00\x00\x00\x20" + "\x88\x01" + wifi + zeros(4) + snap + tcp4, 0, wantTCP4 + " from 1"},
	{"aggregated, between access points", LinkRadioTap, radio + "\x88\x03" + wifi + zeros(6) + "\x80\x00" + zeros(14) + snap + tcp4, 0, wantTCP4 + " from 1"},
	{"encrypted", LinkRadioTap, radio + "\x08\x41" + wifi + snap + tcp4, 0, "other from 1"},
	{"block acknowledgement", LinkRadioTap, radio + "\x94\x00" + wifi, 0, "other from 1"},
	{"clear to send", LinkRadioTap, radio + "\xc4\x00" + wifi, 0, "other"},
	{"flagged as garbled", LinkRadioTap, "\x00\x00\x09\x00\x02\x00\x00\x00\x40\x08\x41" + wifi, 0, "garbled"},
	{"checksum not captured", LinkRadioTap, "\x00\x00\x09\x00\x02\x00\x00\x00\x10\x08\x41" + wifi, 100, "other from 1"},
	{"signals of two antennas", LinkRadioTap, "\x00\x00\x1a\x00\x21\x00\x00\xa0\x20\x00\x00\x00" + zeros(12) + "\xd8\xc4\x80\x00" + wifi, 0, "other from 1 at -40"},
	{"a signal after vendor data", LinkRadioTap,
		"\x00\x00\x1c\x00\x02\x00\x00\xc0\x20\x00\x00\xa0\x20\x00\x00\x00" + "\x00\x00" + "oui\x00\x03\x00" + "xyz" + "\xc4\x80\x00" + wifi, 0, "other from 1 at -60"},
}

func describe(f *Frame) string {
	text := [...]string{
		Malformed: "malformed", ARP: "ARP", Other: "other", BadChecksum: "garbled", UnknownLink: "unknown",
		UnknownProtocol: fmt.Sprintf("protocol %x", f.EtherType),
	}[f.Kind]
	if f.Kind == IP {
		text = fmt.Sprintf("%d %s:%d %s:%d %d %q/%d", f.Proto, f.Src.IP(f.Version), f.Sport, f.Dst.IP(f.Version), f.Dport, f.Length, f.Payload, f.PayloadLength)
	}
	if f.Radio.HasTransmitter {
		text += fmt.Sprint(" from ", f.Radio.Transmitter[5])
		if f.Radio.HasSignal {
			text += fmt.Sprint(" at ", f.Radio.Signal)
		}
	}
	return text
}

func TestFrames(t *testing.T) {
	var d Decoder
	for _, test := range frames {
		var f Frame
		data := []byte(test.data)
		decode := func() { d.General(test.link, data, len(data)+test.missing, &f) }
		if allocations := testing.AllocsPerRun(10, decode); allocations != 0 || describe(&f) != test.want {
			t.Errorf("%s: got %s with %v allocations, want %s", test.name, describe(&f), allocations, test.want)
		}
		if test.link == LinkEthernet && f.Kind == IP && f.Sender != MAC(station) {
			t.Errorf("%s: the sender is %x", test.name, f.Sender)
		}
		for n := range data {
			check(t, test.link, data[:n], len(data))
		}
	}
}

// check holds the decoders to their promises and to each other, and reports whether Direct took the frame.
func check(t *testing.T, link int, data []byte, length int) (direct bool) {
	var d Decoder
	var general, fast Frame
	before := slices.Clone(data)
	d.General(link, data, length, &general)
	if general.Kind == IP && (len(general.Payload) > general.PayloadLength || general.PayloadLength > general.Length) {
		t.Errorf("%x has impossible lengths: %+v", data, general)
	}
	if direct = Direct(link, data, &fast); direct && !reflect.DeepEqual(fast, general) {
		t.Errorf("%x:\n direct %+v\ngeneral %+v", data, fast, general)
	}
	if link == LinkEthernet && length == len(data) {
		compareWithGopacket(t, data, &general)
	}
	if !bytes.Equal(before, data) {
		t.Errorf("%x was changed", before)
	}
	return direct
}

func TestDirectTakesOrdinaryTraffic(t *testing.T) {
	var d Decoder
	for p := range simulation.Packets(simulation.Sample()) {
		var f Frame
		d.General(p.LinkType, p.Data, p.Length, &f)
		if ordinary := f.Proto == TCP || f.Proto == UDP; check(t, p.LinkType, p.Data, p.Length) != ordinary {
			t.Fatalf("Direct is wrong about whether to take %s", describe(&f))
		}
	}
}

func TestTwinsAgreeWhenAnyByteChanges(t *testing.T) {
	for _, frame := range []string{macs + "\x08\x00" + tcp4, macs + "\x81\x00\x00\x01\x86\xdd" + udp6, string(ends4.UDP(nil, 9))} {
		for at := range len(frame) {
			for value := range 256 {
				check(t, LinkEthernet, []byte(patch(frame, at, string([]byte{byte(value)}))), len(frame))
			}
		}
	}
}

func FuzzDecoders(f *testing.F) {
	for _, test := range frames {
		f.Add(uint16(test.link), []byte(test.data), uint16(test.missing))
	}
	f.Fuzz(func(t *testing.T, link uint16, data []byte, missing uint16) {
		check(t, int(link), data, len(data)+int(missing))
	})
}
