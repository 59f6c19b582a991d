package populators

import (
	"github.com/hwcache/hwcache/internal/kernel/offload"
	"github.com/hwcache/hwcache/populators/internal/afpacket"
	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/tables"
	"github.com/hwcache/hwcache/populators/internal/taps"
	"github.com/hwcache/hwcache/tuple"
)

// This file counts what a live capture gets from the kernel: single packets, and the sums of flows.

func (c *liveCapture) addPacket(from *openTap, p *afpacket.Packet) error {
	t, f, linkType := c.traffic, &c.traffic.frame, from.ring.LinkType
	t.moveClock(c.order(tuple.Time(p.Time)))
	direct := decode.Direct(linkType, p.Data, f)
	if !direct {
		t.decoder.General(linkType, p.Data, p.Length, f)
	}
	if sighting := taps.Sight(&from.Tap, p.Outgoing, linkType, p.Data, f); !c.judge.Counts(&sighting, t.rows.Now) {
		// Rings are read in no set order, so the copy of an ACK that counted may have come before its request and the name in that.
		if sighting.IsChosen() && f.Kind == decode.IP && f.Proto == decode.UDP && tables.IsDHCP(&f.Key) {
			t.rows.DHCP(f.Payload)
		}
		return t.rows.Err
	}
	t.stats.Packets++
	if !direct {
		t.addGeneral(f, linkType)
	}
	if f.Kind != decode.IP {
		return t.rows.Err
	}
	key, headers, segments := f.Key, int64(f.Length-f.PayloadLength), segmentsOf(f, p.SegmentSize, from.Link.MTU)
	t.addDatagram(f)
	if segments > 1 { // Traffic has counted the first segment's headers, and all the payload
		t.rows.CountKey(&key, segments-1, (segments-1)*headers)
	}
	return t.rows.Err
}

// segmentsOf returns how many packets of the wire a datagram stands for. Where the
// kernel does not say, one that is too long for the link was merged from full segments.
func segmentsOf(f *decode.Frame, segmentSize, mtu int) int64 {
	if f.Proto != decode.TCP && f.Proto != decode.UDP || f.IsFragment() {
		return 1
	}
	if segmentSize == afpacket.UnknownSize {
		segmentSize = mtu - (f.Length - f.PayloadLength)
	}
	return offload.Segments(int64(f.PayloadLength), int64(segmentSize))
}

// addSums counts the last harvest's sums from one tap, in one direction.
func (c *liveCapture) addSums(from *openTap, outgoing bool) {
	rows := c.traffic.rows
	for i := range c.sums {
		sum := &c.sums[i]
		if sum.Link != from.Link.Index || sum.Outgoing != outgoing {
			continue
		}
		sighting := taps.Sighting{Tap: &from.Tap, Outgoing: sum.Outgoing, From: sum.From, To: sum.To, Flow: &sum.Key}
		if !c.judge.Counts(&sighting, rows.Now) {
			continue
		}
		if c.traffic.wants.neighbours {
			rows.Sender(&decode.Frame{Key: sum.Key, Sender: sum.From, TTL: sum.TTL})
		}
		rows.CountKey(&sum.Key, sum.Packets, sum.Bytes)
	}
}
