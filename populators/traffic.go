package populators

import (
	"net/netip"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/names"
	"github.com/hwcache/hwcache/populators/internal/reassembly"
	"github.com/hwcache/hwcache/populators/internal/tables"
	"github.com/hwcache/hwcache/tuple"
)

// A Packet is a captured frame.
type Packet struct {
	Time     tuple.Time // 0 if it has none that can be believed
	LinkType int        // its number in capture files: 1 is Ethernet, and 101 raw IP
	Data     []byte     // what was captured
	Length   int        // what it had on the wire; 0 means len(Data)
}

// Traffic turns frames into rows. It fills Flows, Links, Urls, Dns
// and Leases, and while the sink wants them, Packets, FlowStarts, Neighbours and MdnsNames.
// It writes when a second ends, or when a table is full; its memory is bounded.
//
// One goroutine at a time may use it. Any error is the sink's, and is returned from
// then on: bad packets show in [Traffic.Stats].
type Traffic struct {
	sink  Sink
	rows  *tables.Set // holds the clock
	wants struct{ packets, starts, neighbours, mdns bool }
	stats Stats

	frame     decode.Frame
	decoder   decode.Decoder
	fragments *reassembly.Fragments
	names     *names.Reader // nil under NoBrowsing
	collector *collector    // takes all UDP, if not nil
}

// NewTraffic returns populators that write to sink, and advance it with each new second.
func NewTraffic(sink Sink, options Options) *Traffic {
	t := &Traffic{sink: sink, rows: tables.NewSet(sink), fragments: reassembly.NewFragments()}
	if !options.NoBrowsing {
		t.names = names.NewReader(t.rows)
	}
	if options.NetFlow {
		t.collector = newCollector(t.rows)
	}
	t.refreshWants()
	return t
}

// Add takes the next frame, and neither keeps nor changes its Data. One that
// has no time, or is older than the one before, takes the clock's time.
func (t *Traffic) Add(p Packet) error { return t.add(&p) }

func (t *Traffic) add(p *Packet) error {
	t.moveClock(p.Time)
	t.stats.Packets++

	f := &t.frame
	if !decode.Direct(p.LinkType, p.Data, f) {
		t.decoder.General(p.LinkType, p.Data, p.Length, f)
		t.addGeneral(f, p.LinkType)
	}
	if f.Kind == decode.IP {
		t.addDatagram(f)
	}
	return t.rows.Err
}

// moveClock moves the clock to a packet's time. It is small, so that the usual case is inlined.
func (t *Traffic) moveClock(to tuple.Time) {
	if to >= t.rows.Now && to < t.rows.SecondEnd {
		t.rows.Now = to
	} else {
		t.leaveSecond(to)
	}
}

// leaveSecond takes a packet's time that is not in what remains of the open second.
func (t *Traffic) leaveSecond(to tuple.Time) {
	switch {
	case to == 0:
		t.stats.Untimed++
	case to < t.rows.Now:
		t.stats.Late++
	default:
		t.openSecond(to)
	}
}

// addGeneral takes what only the general decoder finds.
func (t *Traffic) addGeneral(f *decode.Frame, link int) {
	if f.Radio.HasTransmitter {
		t.rows.Link(&f.Radio)
	}
	switch f.Kind {
	case decode.IP:
		if f.Proto == decode.ICMPv6 && t.wants.neighbours {
			t.rows.Advertisement(f)
		}
	case decode.ARP:
		t.stats.NotIP++
		if t.wants.neighbours {
			t.rows.ARP(f.Payload)
		}
	case decode.Other:
		t.stats.NotIP++
	case decode.UnknownProtocol:
		t.stats.countUnknownProtocol(f.EtherType)
	case decode.Malformed:
		t.stats.Malformed++
	case decode.BadChecksum:
		t.stats.BadChecksum++
	case decode.UnknownLink:
		t.stats.UnknownLink++
		t.stats.unknownLink = link
	}
}

// addDatagram is the path of nearly every packet, and most leave it after the count and a few tests.
func (t *Traffic) addDatagram(f *decode.Frame) {
	if t.collector != nil && f.Proto == decode.UDP {
		t.export(f)
		return
	}
	flow := t.rows.CountPacket(f)
	if t.wants.neighbours && flow.Packets == 1 {
		t.rows.Sender(f)
	}
	if t.wants.packets {
		t.rows.Packet(f, t.names != nil)
	}
	if t.wants.starts {
		t.rows.Start(f)
	}
	if f.IsFragment() {
		if !t.reassemble(f) {
			return
		}
		flow.Ignored = false
	}
	switch {
	case f.Proto == decode.UDP && tables.IsDHCP(&f.Key):
		t.rows.DHCP(f.Payload)
	case f.Proto == decode.UDP && f.Sport == names.MDNSPort && t.wants.mdns && isLinkMulticast(f):
		t.rows.OwnName(f, names.OwnName(f.Payload, f.Src.IP(f.Version)))
	case t.names == nil:
	case f.Proto == decode.UDP:
		t.names.Datagram(f, t.rows.Now)
	case f.Proto != decode.TCP:
	case f.Flags&decode.SYN != 0,
		f.PayloadLength > 0 && !flow.Ignored,
		len(f.Payload) > 0 && names.MayOpen(f.Payload) && names.Opens(f.Payload):
		flow.Ignored = !t.names.Segment(f, t.rows.Now)
	}
}

// isLinkMulticast reports whether a datagram is for a group that no router forwards to, so that it cannot be from the Internet.
func isLinkMulticast(f *decode.Frame) bool { return f.Dst.IP(f.Version).IsLinkLocalMulticast() }

// reassemble reports whether a fragment was the last that its datagram lacked, and if so makes f the whole.
func (t *Traffic) reassemble(f *decode.Frame) bool {
	if f.Version == 4 && f.Proto != decode.TCP && f.Proto != decode.UDP {
		return false
	}
	body := t.fragments.Add(f, t.rows.Now)
	if body != nil {
		t.decoder.Reassembled(f, body)
	}
	return body != nil
}

func (t *Traffic) export(f *decode.Frame) {
	if f.IsFragment() && !t.reassemble(f) {
		return
	}
	t.collector.datagram(netip.AddrPortFrom(f.Src.IP(f.Version), f.Sport), f.Payload)
}

// Tick tells the populators that no packet from before now is still to come, so
// that an idle link's last second is written. A time over 10 seconds before the
// clock means that the clock was set back, and is adopted.
func (t *Traffic) Tick(now tuple.Time) error {
	if t.rows.IsSetBack(now) {
		t.forget()
	}
	if t.rows.Tick(now) {
		t.everySecond()
	}
	return t.rows.Err
}

func (t *Traffic) openSecond(now tuple.Time) {
	t.rows.OpenSecond(now)
	t.everySecond()
}

// everySecond does what is due once in each second.
func (t *Traffic) everySecond() {
	t.refreshWants()
	t.rows.ExpireStarts()
	t.fragments.Expire(t.rows.Now)
	if t.names != nil {
		t.names.Expire(t.rows.Now)
	}
}

func (t *Traffic) refreshWants() {
	t.wants.packets = t.sink.Wants(standard.Packets.Name)
	t.wants.starts = t.sink.Wants(standard.FlowStarts.Name)
	t.wants.neighbours = t.sink.Wants(standard.Neighbours.Name)
	t.wants.mdns = t.sink.Wants(standard.MdnsNames.Name)
	if !t.wants.starts {
		t.rows.CloseStarts()
	}
	if !t.wants.neighbours {
		t.rows.ForgetNeighbours()
	}
}

// Flush ends the input: it stops waiting for missing packets and writes every
// row, without advancing the sink. Packets may follow, as a new input.
func (t *Traffic) Flush() error {
	t.forget()
	t.rows.Flush()
	return t.rows.Err
}

// forget ends all that is remembered of flows.
func (t *Traffic) forget() {
	t.fragments.Close()
	if t.names != nil {
		t.names.Close()
	}
	t.rows.CloseStarts()
	t.rows.ForgetNeighbours()
}

// Stats returns the counts so far.
func (t *Traffic) Stats() Stats {
	stats := t.stats
	stats.Unfinished = t.fragments.Abandoned
	if t.names != nil {
		stats.Unfinished += t.names.Abandoned
		stats.Snapped = t.names.Cut
	}
	if t.collector != nil {
		stats.others = t.collector.decoder.Stats.Losses()
	}
	return stats
}
