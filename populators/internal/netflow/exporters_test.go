package netflow

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"
)

// reverse marks an element of RFC 5103.
const reverse = 1 << 20

// elements holds the value of each element of a record. An int takes four bytes, and a string is an address.
type elements map[int]any

// with returns a record that has more elements.
func (e elements) with(more elements) elements {
	all := maps.Clone(e)
	maps.Copy(all, more)
	return all
}

// encode returns the field specifiers and the data of a record.
func (e elements) encode() (specifiers, data []byte) {
	for _, element := range slices.Sorted(maps.Keys(e)) {
		value := e[element]
		switch x := value.(type) {
		case int:
			value = uint32(x)
		case string:
			value = netip.MustParseAddr(x)
		}
		encoded := pack(value)
		if element&reverse != 0 {
			specifiers = pack(specifiers, element&^reverse|enterpriseBit, len(encoded), uint32(reverseEnterprise))
		} else {
			specifiers = pack(specifiers, element, len(encoded))
		}
		data = append(data, encoded...)
	}
	return specifiers, data
}

// export returns an IPFIX message for each record, with its template.
func export(records ...elements) (datagrams [][]byte) {
	for _, r := range records {
		specifiers, data := r.encode()
		template := set(2, 256, len(r), specifiers)
		if _, isFlow := r[4]; !isFlow {
			template = set(3, 256, len(r), 1, specifiers)
		}
		datagrams = append(datagrams, ipfix(uint32(len(datagrams)), template, set(256, data)))
	}
	return datagrams
}

func flow(src string, sport int, dst string, dport int) elements {
	if strings.Contains(src, ":") {
		return elements{4: 6, 27: src, 7: sport, 28: dst, 11: dport}
	}
	return elements{4: 6, 8: src, 7: sport, 12: dst, 11: dport}
}

const (
	device, server, public, private, zero = "192.168.88.20", "198.51.100.7", "203.0.113.5", "10.0.0.250", "0.0.0.0"

	// The start of a line that describe gives for each direction.
	up, down = "192.168.88.20:50000 198.51.100.7:443 ", "198.51.100.7:443 192.168.88.20:50000 "
)

var (
	upload, download = flow(device, 50000, server, 443), flow(server, 443, device, 50000)
	counted          = elements{1: 900, 2: 3}
	sent             = upload.with(counted)
)

// translation returns a counted record, with the given ends after NAT.
func translation(before elements, src string, sport int, dst string, dport int) elements {
	return before.with(counted).with(elements{225: src, 227: sport, 226: dst, 228: dport})
}

func total(bytes, packets int, more elements) elements {
	return upload.with(elements{85: uint32(bytes), 86: packets}).with(more)
}

func asaEvent(event int, sent, received uint32) elements {
	return upload.with(elements{148: 77, 233: event, 231: sent, 232: received})
}

func v9Rate(scopeType int, scope uint32, rate uint32) []byte {
	return slices.Concat(set(1, 300, 4, 4, scopeType, 4, 34, 4), set(300, scope, rate))
}

func v9Flow(e elements) []byte {
	specifiers, data := e.encode()
	return slices.Concat(set(0, 256, len(e), specifiers), set(256, data))
}

var exporterCases = []struct {
	name      string
	datagrams [][]byte
	want      []string
	stats     Stats
}{
	{
		"RouterOS",
		export(translation(flow(server, 443, public, 61000), server, 443, device, 50000), translation(upload, public, 61000, server, 443)),
		[]string{down + "3 900", up + "3 900"}, Stats{},
	},
	{
		"RouterOS behind another router",
		export(translation(flow(server, 443, private, 61000), server, 443, device, 50000), translation(upload, private, 61000, server, 443)),
		[]string{down + "3 900", up + "3 900"}, Stats{},
	},
	{
		"RouterOS masquerades a visitor",
		export(translation(flow(server, 443, public, 80), "192.168.88.1", 443, device, 50000)),
		[]string{down + "3 900"}, Stats{},
	},
	{"FortiGate", export(translation(download, zero, 0, public, 61000), translation(upload, public, 61000, zero, 0)), []string{down + "3 900", up + "3 900"}, Stats{}},
	{
		"FortiGate behind another router",
		export(translation(download, zero, 0, private, 61000), translation(upload, private, 61000, zero, 0)),
		[]string{down + "3 900", up + "3 900"}, Stats{},
	},
	{
		"a forwarded port, with the ends swapped for the reply",
		export(translation(flow(server, 443, public, 80), zero, 0, device, 50000), translation(flow(public, 80, server, 443), device, 50000, zero, 0)),
		[]string{down + "3 900", up + "3 900"}, Stats{},
	},
	{
		"an address that sources are translated to is no device",
		export(translation(upload, private, 61000, server, 443), translation(download, server, 443, private, 61000)),
		[]string{up + "3 900", down + "3 900"}, Stats{},
	},
	{"nor is a carrier's", export(translation(download, server, 443, "100.64.0.9", 61000)), []string{down + "3 900"}, Stats{}},
	{"no translated ports", export(flow(server, 443, public, 50000).with(counted).with(elements{226: device})), []string{down + "3 900"}, Stats{}},
	{
		"NAT of IPv6",
		export(flow("2001:db8::7", 443, "2001:db8:1::1", 9).with(counted).with(elements{225: zero, 226: zero, 281: "2001:db8::7", 282: "2001:db8:2::20"})),
		[]string{"[2001:db8::7]:443 [2001:db8:2::20]:9 3 900"}, Stats{},
	},

	{"RFC 5103", export(sent.with(elements{reverse | 1: 5000, reverse | 2: 4})), []string{up + "3 900", down + "4 5000"}, Stats{}},
	{"RFC 5103 with only replies", export(upload.with(elements{1: 0, 2: 0, reverse | 1: 5000, reverse | 2: 4})), []string{down + "4 5000"}, Stats{}},
	{"23 and 24 are the replies", export(sent.with(elements{23: 5000, 24: 4})), []string{up + "3 900", down + "4 5000"}, Stats{}},
	{"23 and 24 are a copy", export(sent.with(elements{23: 900, 24: 3})), []string{up + "3 900"}, Stats{}},
	{"23 and 24 alone", export(upload.with(elements{23: 900, 24: 3})), []string{up + "3 900"}, Stats{}},

	{"totals", export(total(900, 3, nil), total(900, 3, nil), total(1000, 4, nil)), []string{up + "3 900", up + "1 100"}, Stats{}},
	{"totals beside deltas", export(total(900, 3, counted), total(1800, 6, counted)), []string{up + "3 900", up + "3 900"}, Stats{}},
	{
		"totals both ways",
		export(total(900, 3, elements{reverse | 85: 50, reverse | 86: 1}), total(900, 3, elements{reverse | 85: 70, reverse | 86: 2})),
		[]string{up + "3 900", down + "1 50", down + "1 20"}, Stats{},
	},
	{"totals that fall are a new flow", export(total(900, 3, nil), total(100, 1, nil), total(150, 2, nil)), []string{up + "3 900", up + "1 100", up + "1 50"}, Stats{}},
	{"even with more packets", export(total(900, 3, nil), total(300, 5, nil)), []string{up + "3 900", up + "5 300"}, Stats{}},
	{
		"an idle flow that goes on",
		export(total(900, 3, elements{150: 5, 136: 1}), total(1000, 4, elements{150: 5, 136: 1})),
		[]string{up + "3 900", up + "1 100"}, Stats{},
	},
	{"totals after an end are a new flow", export(total(900, 3, elements{136: 3}), total(1000, 4, elements{136: 3})), []string{up + "3 900", up + "4 1000"}, Stats{}},
	{"so are totals with a new start", export(total(900, 3, elements{150: 5}), total(1000, 4, elements{150: 6})), []string{up + "3 900", up + "4 1000"}, Stats{}},
	{"an active timeout is no end", export(total(900, 3, elements{136: 2}), total(1000, 4, elements{136: 1})), []string{up + "3 900", up + "1 100"}, Stats{}},
	{
		"a total that was overtaken",
		export(total(900, 3, elements{150: 5}), total(100, 1, elements{150: 5}), total(1000, 4, elements{150: 5})),
		[]string{up + "3 900", up + "1 100"}, Stats{},
	},
	{
		"a total that wraps",
		export(total(-100, 3, nil), total(50, 4, nil), total(50, 4, nil), total(60, 5, nil)),
		[]string{up + "3 4294967196", up + "1 150", up + "1 10"}, Stats{},
	},
	{
		"a forged total spoils no later one",
		export(total(900, 3, nil), upload.with(elements{85: uint64(1 << 62), 86: 4}), total(1000, 4, nil)),
		[]string{up + "3 900", up + "1 100"}, Stats{Impossible: 1},
	},

	{
		"231 and 232 with no events",
		export(upload.with(elements{231: 9, 232: 50, 298: 1, 299: 2}), upload.with(elements{231: 9, 232: 0})),
		[]string{up + "1 9", down + "2 50", up + "0 9"}, Stats{},
	},
	{
		"an ASA's totals repeat its updates",
		export(upload.with(elements{148: 77, 233: 1}), asaEvent(5, 80, 600), asaEvent(5, 1, 0), asaEvent(2, 81, 600)),
		[]string{up + "0 80", down + "0 600", up + "0 1"}, Stats{},
	},
	{"and make up for a lost one", export(asaEvent(5, 80, 0), asaEvent(2, 81, 600)), []string{up + "0 80", up + "0 1", down + "0 600"}, Stats{}},
	{"and may overtake one", export(asaEvent(2, 81, 0), asaEvent(5, 81, 0)), []string{up + "0 81"}, Stats{}},
	{
		"and wrap at 4 GiB",
		export(asaEvent(5, 0, 3<<30), asaEvent(5, 0, 3<<30), asaEvent(2, 0, 2<<30+7)),
		[]string{down + "0 3221225472", down + "0 3221225472", down + "0 7"}, Stats{},
	},

	{"a rate in a record", export(sent.with(elements{34: 10}), sent.with(elements{34: 0})), []string{up + "30 9000", up + "3 900"}, Stats{}},
	{
		"each way to state a rate",
		export(sent.with(elements{305: 2, 306: 3}), sent.with(elements{307: 10, 308: 90}), sent.with(elements{309: 2, 310: 200}),
			sent.with(elements{311: 0.25}), sent.with(elements{311: float32(0.5)}), sent.with(elements{311: math.NaN()})),
		[]string{up + "8 2250", up + "30 9000", up + "300 90000", up + "12 3600", up + "6 1800", up + "3 900"}, Stats{},
	},
	{
		"a rate in options, which changes",
		export(elements{143: 1, 305: 1, 306: 9}, sent, elements{143: 1, 34: 0}, sent),
		[]string{up + "30 9000", up + "3 900"}, Stats{},
	},
	{
		"a rate for each sampler",
		export(elements{48: 1, 50: 10}, elements{302: 2, 309: 1, 310: 100}, sent.with(elements{48: 1}), sent.with(elements{302: 2}), sent.with(elements{48: 3})),
		[]string{up + "30 9000", up + "300 90000", up + "3 900"}, Stats{Unscaled: 1},
	},
	{
		"a rate for one interface",
		[][]byte{v9(0, v9Rate(2, 7, 10), v9Flow(sent.with(elements{10: 7})), v9Flow(sent.with(elements{10: 8})))},
		[]string{up + "30 9000", up + "3 900"}, Stats{},
	},
	{"a rate for the system", [][]byte{v9(0, v9Rate(1, 7, 10), v9Flow(sent))}, []string{up + "30 9000"}, Stats{}},

	{
		"the largest count, and one more",
		export(upload.with(elements{1: uint64(1 << 48)}), upload.with(elements{1: uint64(1<<48 + 1)}), sent.with(elements{2: uint64(1 << 62)})),
		[]string{up + "0 281474976710656"}, Stats{Impossible: 2},
	},
	{"a rate that would wrap the count", export(sent.with(elements{1: uint64(1 << 40), 34: uint64(1 << 24)})), nil, Stats{Impossible: 1}},
}

// decodeAll describes each record that datagrams give.
func decodeAll(d *Decoder, datagrams ...[]byte) (lines []string) {
	for _, datagram := range datagrams {
		for _, r := range d.Decode(nil, exporter, datagram) {
			lines = append(lines, fmt.Sprint(netip.AddrPortFrom(r.Src, r.SrcPort), netip.AddrPortFrom(r.Dst, r.DstPort), r.Packets, r.Bytes))
		}
	}
	return lines
}

func TestExporters(t *testing.T) {
	for _, c := range exporterCases {
		d := NewDecoder()
		if got := decodeAll(d, c.datagrams...); !slices.Equal(got, c.want) || d.Stats != c.stats {
			t.Errorf("%s:\n got %q, %+v\nwant %q, %+v", c.name, got, d.Stats, c.want, c.stats)
		}
	}
}

func TestEqualRepliesCountFromAnExporterThatSendsReplies(t *testing.T) {
	d, ping := NewDecoder(), sent.with(elements{23: 900, 24: 3})
	decodeAll(d, export(slices.Repeat([]elements{sent.with(elements{23: 5000, 24: 4})}, 20)...)...)
	if got := decodeAll(d, export(ping)...); !slices.Equal(got, []string{up + "3 900", down + "3 900"}) {
		t.Errorf("got %q", got)
	}
}

func TestARestartDoesNotCountTotalsAgain(t *testing.T) {
	const now, ntpEpoch = 1_800_000_000, 2_208_988_800
	for _, age := range []uint64{30, 3600} {
		for _, start := range []elements{{150: uint32(now - age)}, {152: (now - age) * 1000}, {154: (now + ntpEpoch - age) << 32}} {
			d, datagrams := NewDecoder(), export(total(900, 3, start), total(1000, 4, start))
			d.Age = time.Minute
			for _, datagram := range datagrams {
				copy(datagram[4:], pack(uint32(now)))
			}
			want, stats := []string{up + "3 900", up + "1 100"}, Stats{}
			if age > 60 {
				want, stats = want[1:], Stats{OlderFlows: 1}
			}
			if got := decodeAll(d, datagrams...); !slices.Equal(got, want) || d.Stats != stats {
				t.Errorf("%v, %d seconds ago: got %q, %+v", start, age, got, d.Stats)
			}
		}
	}
}

func TestRunningTotalsAreBounded(t *testing.T) {
	d := NewDecoder()
	d.Decode(nil, exporter, ipfix(0, set(2, 256, 2, 8, 4, 85, 4)))
	for n := range uint32(65537) {
		if d.Stats != (Stats{}) {
			t.Fatalf("with %d flows: %+v", n, d.Stats)
		}
		d.Decode(nil, exporter, ipfix(n, set(256, n, uint32(100))))
	}
	if d.Stats != (Stats{LostTotals: 1}) || d.openFlows.Len() != 65536 {
		t.Errorf("%d flows, %+v", d.openFlows.Len(), d.Stats)
	}
}

func TestARateBelongsToItsExporter(t *testing.T) {
	otherPort, otherHost := netip.AddrPortFrom(exporter.Addr(), 1), netip.AddrPortFrom(exporter.Addr().Next(), 4000)
	d := NewDecoder()
	decodeAll(d, export(elements{143: 1, 34: 10}, elements{48: 1, 10: 7, 50: 100})...)
	for _, c := range []struct {
		from   netip.AddrPort
		record elements
		want   int64
	}{{exporter, sent, 9000}, {otherPort, sent, 900}, {otherPort, sent.with(elements{48: 1}), 90000}, {otherHost, sent.with(elements{48: 1}), 900}} {
		if got := d.Decode(nil, c.from, export(c.record)[0]); len(got) != 1 || got[0].Bytes != c.want {
			t.Errorf("%v from %v gave %v, want %d bytes", c.record, c.from, got, c.want)
		}
	}
}
