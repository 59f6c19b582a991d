package netflow

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"
)

var (
	exporter = netip.MustParseAddrPort("192.0.2.1:4000")
	web      = Record{6, netip.MustParseAddr("10.0.0.2"), netip.MustParseAddr("198.51.100.7"), 50000, 443, 3, 1500}
	web6     = Record{17, netip.MustParseAddr("2001:db8::2"), netip.MustParseAddr("2001:db8:1::7"), 50001, 443, 9, 1 << 40}
)

// pack lays out values in network order. A plain int takes two bytes.
func pack(values ...any) (b []byte) {
	for _, v := range values {
		switch x := v.(type) {
		case int:
			v = uint16(x)
		case netip.Addr:
			v = x.AsSlice()
		}
		var err error
		if b, err = binary.Append(b, binary.BigEndian, v); err != nil {
			panic(err)
		}
	}
	return b
}

func set(id int, values ...any) []byte {
	body := pack(values...)
	return pack(id, setHeaderSize+len(body), body)
}

func v5(sequence uint32, records ...Record) []byte {
	b := pack(5, len(records), [12]byte{}, sequence, 0, 0)
	for _, r := range records {
		b = pack(b, r.Src, r.Dst, [8]byte{}, uint32(r.Packets), uint32(r.Bytes), [8]byte{}, r.SrcPort, r.DstPort, 0, r.Proto, [9]byte{})
	}
	return b
}

func v9(sequence uint32, sets ...[]byte) []byte {
	return pack(9, len(sets), [8]byte{}, sequence, uint32(1), slices.Concat(sets...))
}

func ipfix(sequence uint32, sets ...[]byte) []byte {
	body := slices.Concat(sets...)
	return pack(10, ipfixHeaderSize+len(body), uint32(0), sequence, uint32(1), body)
}

var (
	fields4 = pack(7, 8, 4, 12, 4, 7, 2, 11, 2, 4, 1, 2, 2, 1, 4)
	fields6 = pack(7, 27, 16, 28, 16, 7, 2, 11, 2, 4, 1, 2, 8, 1, 8)
	data4   = pack(web.Src, web.Dst, web.SrcPort, web.DstPort, web.Proto, uint16(web.Packets), uint32(web.Bytes))
	data6   = pack(web6.Src, web6.Dst, web6.SrcPort, web6.DstPort, web6.Proto, web6.Packets, web6.Bytes)
)

var cases = []struct {
	name      string
	datagrams [][]byte
	want      []Record
	stats     Stats
}{
	{"v5", [][]byte{v5(0, web, web)}, []Record{web, web}, Stats{}},
	{"v5 cut short", [][]byte{v5(0, web, web)[:100]}, []Record{web}, Stats{Malformed: 1}},
	{"v5 gap across the wrap", [][]byte{v5(1<<32-2, web), v5(3, web)}, []Record{web, web}, Stats{LostRecords: 4}},
	{"v5 overtaken", [][]byte{v5(7, web), v5(9, web), v5(8, web), v5(10)}, []Record{web, web, web}, Stats{}},
	{"v5 restarted", [][]byte{v5(700, web), v5(0, web), v5(1)}, []Record{web, web}, Stats{}},
	{
		"v9 with both versions of IP and padding",
		[][]byte{v9(0, set(0, 256, fields4, 257, fields6), set(256, data4, data4, 0), set(257, data6))},
		[]Record{web, web, web6}, Stats{},
	},
	{
		"v9 data before its template, then a gap",
		[][]byte{v9(0, set(256, data4)), v9(3, set(0, 256, fields4), set(256, data4))},
		[]Record{web}, Stats{NoTemplate: 1, LostDatagrams: 2},
	},
	{
		"v9 options are not flows",
		[][]byte{v9(0, set(1, 300, 4, 8, 1, 4, 8, 4, 34, 4, 0), set(300, uint32(5), web.Src, uint32(100)))},
		nil, Stats{},
	},
	{
		"v9 template redefined",
		[][]byte{v9(0, set(0, 256, fields4)), v9(1, set(0, 256, fields6), set(256, data6))},
		[]Record{web6}, Stats{},
	},
	{
		"a damaged template retires the old one",
		[][]byte{v9(0, set(0, 256, fields4)), v9(1, set(0, 256, fields6[:10]), set(256, data6))},
		nil, Stats{Malformed: 1, NoTemplate: 1},
	},
	{
		"IPFIX enterprise and variable-length fields",
		[][]byte{ipfix(0,
			set(2, 256, 10, 0x8001, 4, uint32(9), 96, variableLength, 97, variableLength, fields4[2:]),
			set(256, uint32(99), []byte("\x03abc"), uint8(255), 300, [300]byte{}, data4))},
		[]Record{web}, Stats{},
	},
	{
		"IPFIX with both kinds of address in a record",
		[][]byte{ipfix(0, set(2, 256, 9, 8, 4, 12, 4, fields6[2:]), set(256, [8]byte{}, data6))},
		[]Record{web6}, Stats{},
	},
	{
		"IPFIX numbers records, options too",
		[][]byte{
			ipfix(0, set(2, 256, fields4), set(3, 300, 1, 1, 149, 4), set(300, uint32(1)), set(256, data4)),
			ipfix(2, set(256, data4)), ipfix(8),
		},
		[]Record{web, web}, Stats{LostRecords: 5},
	},
	{
		"IPFIX numbers that leave out options",
		[][]byte{
			ipfix(0, set(2, 256, fields4), set(3, 300, 1, 1, 149, 4), set(300, uint32(1)), set(256, data4)),
			ipfix(1, set(300, uint32(1))), ipfix(1, set(300, uint32(1))), ipfix(4),
		},
		[]Record{web}, Stats{LostRecords: 3},
	},
	{
		"softflowd's IPFIX numbers include the message's own records",
		[][]byte{ipfix(1, set(2, 256, fields4), set(256, data4)), ipfix(4, set(256, data4, data4, data4)), ipfix(7, set(256, data4))},
		[]Record{web, web, web, web, web}, Stats{LostRecords: 2},
	},
	{"v1", [][]byte{pack(1, 2, [12]byte{}, v5(0, web, web)[v5HeaderSize:])}, []Record{web, web}, Stats{}},
	{"STUN is not v1", [][]byte{pack(1, 48, uint32(0x2112a442), [60]byte{})}, nil, Stats{Foreign: 1}},
	{"no addresses", [][]byte{ipfix(0, set(2, 256, 2, 10, 4, 1, 4), set(256, uint32(1), uint32(9)))}, nil, Stats{NoAddresses: 1}},
	{"IPFIX records with no template are not also lost", [][]byte{ipfix(0, set(256, data4)), ipfix(1)}, nil, Stats{NoTemplate: 1}},
	{
		"IPFIX withdrawal is ignored",
		[][]byte{ipfix(0, set(2, 256, fields4), set(2, 256, 0), set(256, data4))},
		[]Record{web}, Stats{},
	},
	{
		"no counts",
		[][]byte{ipfix(0, set(2, 256, 1, 8, 4), set(256, web.Src))},
		nil, Stats{NoCounts: 1},
	},
	{"impossible count", [][]byte{ipfix(0, set(2, 256, 2, 8, 4, 1, 8), set(256, web.Src, int64(-1)))}, nil, Stats{Impossible: 1}},
	{"records of no length", [][]byte{v9(0, set(0, 256, 1, 8, 0), set(256, 1, 2))}, nil, Stats{Malformed: 1, NoTemplate: 1}},
	{"set of no length", [][]byte{v9(0, pack(256, 0))}, nil, Stats{Malformed: 1}},
	{"other protocols", [][]byte{nil, []byte("GET / HTTP/1.1\r\nHost: example.com\r\n")}, nil, Stats{Foreign: 2}},
}

func TestDecode(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			d := NewDecoder()
			var got []Record
			for _, datagram := range c.datagrams {
				got = d.Decode(got, exporter, datagram)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
			if d.Stats != c.stats {
				t.Errorf("got %+v, want %+v", d.Stats, c.stats)
			}
		})
	}
}

func TestTemplatesBelongToTheirExporter(t *testing.T) {
	d := NewDecoder()
	otherPort, otherHost := netip.AddrPortFrom(exporter.Addr(), 1), netip.AddrPortFrom(exporter.Addr().Next(), 4000)
	got := d.Decode(nil, exporter, v9(0, set(0, 256, fields4)))
	got = d.Decode(got, otherHost, v9(0, set(256, data4)))
	got = d.Decode(got, otherPort, v9(0, set(256, data4), set(0, 256, fields6), set(256, data6)))
	got = d.Decode(got, exporter, v9(1, set(256, data4)))
	if want := []Record{web, web6, web}; !slices.Equal(got, want) || d.Stats.NoTemplate != 1 {
		t.Errorf("got %v and %+v, want %v", got, d.Stats, want)
	}
}

func TestLimits(t *testing.T) {
	d := NewDecoder()
	refused := func(template []byte) bool {
		before := d.Stats.Refused
		d.Decode(nil, exporter, ipfix(0, template))
		return d.Stats.Refused > before
	}
	for n := 1; n <= 257; n++ {
		if got := refused(set(2, firstDataSet+n-1, fields4)); got != (n > 256) {
			t.Errorf("template number %d is refused: %v", n, got)
		}
	}
	for _, n := range []int{64, 65} {
		if got := refused(set(2, 257, n, bytes.Repeat(pack(96, variableLength), n))); got != (n > 64) {
			t.Errorf("%d fields of variable length are refused: %v", n, got)
		}
	}
	for port := range uint16(1024) {
		d.Decode(nil, netip.AddrPortFrom(web.Src, port), v5(0))
		d.Decode(nil, exporter, ipfix(uint32(port), set(256, data4)))
	}
	if d.sessions.Len() != 512 || d.Stats.Displaced != 513 || d.Stats.NoTemplate != 0 {
		t.Errorf("%d sessions, %+v", d.sessions.Len(), d.Stats)
	}
}

func TestTemplatesOfAllExportersAreBounded(t *testing.T) {
	d := NewDecoder()
	from := func(port int) netip.AddrPort { return netip.AddrPortFrom(web.Src, uint16(port)) }
	for n := range 8192 {
		d.Decode(nil, from(n/256), ipfix(0, set(2, firstDataSet+n%256, fields4)))
	}
	if d.Stats != (Stats{}) {
		t.Errorf("at the limit: %+v", d.Stats)
	}
	d.Decode(nil, exporter, ipfix(0, set(2, firstDataSet, fields4)))
	for port, want := range []int{0, 1} {
		if got := d.Decode(nil, from(port), ipfix(0, set(firstDataSet, data4))); len(got) != want || d.Stats.Displaced != 1 {
			t.Errorf("exporter %d gave %v, with %+v", port, got, d.Stats)
		}
	}
}

func TestEmptyFieldsCostNothing(t *testing.T) {
	d := NewDecoder()
	const empty = 16000
	d.Decode(nil, exporter, v9(0, set(0, 256, empty+7, bytes.Repeat(pack(200, 0), empty), fields4[2:])))
	if steps := len(d.sessions.Peek(sessionKey{exporter, 1, versionV9}).templates[256].steps); steps != 8 {
		t.Errorf("the template has %d steps, want 8", steps)
	}
	datagram, records := v9(1, set(256, bytes.Repeat(data4, 3000))), make([]Record, 0, 3000)
	allocations := testing.AllocsPerRun(5, func() { records = d.Decode(records[:0], exporter, datagram) })
	if allocations != 0 || len(records) != 3000 {
		t.Errorf("%v allocations for %d records", allocations, len(records))
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range cases {
		f.Add(c.datagrams[0], c.datagrams[len(c.datagrams)-1])
	}
	for _, c := range exporterCases {
		f.Add(c.datagrams[0], c.datagrams[len(c.datagrams)-1])
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		d := NewDecoder()
		records := d.Decode(d.Decode(nil, exporter, first), exporter, second)
		if len(records) > (len(first)+len(second))/2 || d.Stats.LostRecords < 0 || d.Stats.LostDatagrams < 0 {
			t.Fatalf("%d records, %+v", len(records), d.Stats)
		}
		for _, r := range records {
			if !r.Src.IsValid() || r.Src.BitLen() != r.Dst.BitLen() || r.Packets < 0 || r.Bytes < 0 || max(r.Packets, r.Bytes) > maxCount {
				t.Fatalf("impossible record %v", r)
			}
		}
	})
}
