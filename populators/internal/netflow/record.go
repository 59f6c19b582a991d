package netflow

import (
	"math"
	"net/netip"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

// counts are the traffic in one direction of a flow.
type counts struct{ bytes, packets uint64 }

// traffic has the counts from a flow's source, and then those back to it.
type traffic [2]counts

// add adds counts that are possible, and stops far short of overflow.
func (t *traffic) add(more traffic) {
	for i, c := range more {
		t[i] = counts{min(t[i].bytes+c.bytes, maxCount), min(t[i].packets+c.packets, maxCount)}
	}
}

// isPossible reports whether the counts can be believed, once multiplied by a sampling rate.
func (t traffic) isPossible(rate float64) bool {
	return float64(max(t[0].bytes, t[0].packets, t[1].bytes, t[1].packets))*rate <= maxCount
}

// readRecord takes a record of a data set.
func (m *message) readRecord(t *template, v *values) {
	switch {
	case t.isOptions:
		m.learnRate(t, v)
	case v.has(srcIPv4) || v.has(srcIPv6):
		m.readFlow(t, v)
	case v.has(sampledFrame):
		m.readSample(v, decode.LinkEthernet, v[sampledFrame])
	case v.has(sampledDatagram):
		m.readSample(v, decode.LinkRaw, v[sampledDatagram])
	case v.has(deltaBytes) || v.has(outBytes) || v.has(totalBytes) || v.has(initiatorBytes):
		m.Stats.NoAddresses++
	}
}

// readFlow counts a flow record. Exporters often give the same traffic in several ways, so only one is read.
func (m *message) readFlow(t *template, v *values) {
	var fresh traffic
	switch {
	case v.has(deltaBytes) && v.has(reverseDeltaBytes):
		fresh = traffic{v.counts(deltaBytes), v.counts(reverseDeltaBytes)}
	case v.has(deltaBytes):
		fresh[0] = v.counts(deltaBytes)
		if v.has(outBytes) && t.outIsReverse(v) {
			fresh[1] = v.counts(outBytes)
		}
	case v.has(totalBytes):
		fresh = m.sinceLastTotal(v, totalBytes, reverseTotalBytes)
	case v.has(initiatorBytes) || v.has(responderBytes):
		fresh = m.connectionTraffic(v)
	case v.has(outBytes): // measured as the flow left
		fresh[0] = v.counts(outBytes)
	case v.has(firewallEvent) || v.has(natEvent): // such as a connection that began, or was denied
	default:
		m.Stats.NoCounts++
		fresh[0] = v.counts(deltaBytes) // it may have packets
	}
	m.emit(m.undoNAT(v), fresh, m.rate(v))
}

// outIsReverse reports whether elements 23 and 24 count the replies, as nProbe's do. A FortiGate
// copies elements 1 and 2 into them instead. Counts that are equal, as a ping's would
// be, are taken for such a copy unless most records of the template have had different ones.
func (t *template) outIsReverse(v *values) bool {
	const enough, most = 16, 256
	if v.counts(outBytes).bytes != v.counts(deltaBytes).bytes {
		t.reverseEvidence = min(t.reverseEvidence+1, most)
		return true
	}
	t.reverseEvidence = max(t.reverseEvidence-1, 0)
	return t.reverseEvidence >= enough
}

// readSample counts the one packet whose headers a PSAMP record holds (RFC 5476).
func (m *message) readSample(v *values, link int, data []byte) {
	var f decode.Frame
	m.frames.General(link, data, len(data), &f)
	switch f.Kind {
	case decode.IP:
		src, dst := netip.AddrPortFrom(f.Src.IP(f.Version), f.Sport), netip.AddrPortFrom(f.Dst.IP(f.Version), f.Dport)
		m.emit(ends{src, dst, f.Proto}, traffic{{uint64(f.Length), 1}}, m.rate(v))
	case decode.ARP, decode.Other:
	default:
		m.Stats.NoAddresses++
	}
}

// emit scales traffic by a sampling rate, and adds a record for each direction that had any.
func (m *message) emit(e ends, fresh traffic, rate float64) {
	if !fresh.isPossible(rate) {
		m.Stats.Impossible++
		return
	}
	scaled := func(n uint64) int64 { return int64(math.Round(float64(n) * rate)) } // exact, as maxCount fits in a float64
	for _, c := range fresh {
		if c != (counts{}) {
			m.records = append(m.records, Record{
				Proto: e.proto, Src: e.src.Addr(), Dst: e.dst.Addr(), SrcPort: e.src.Port(), DstPort: e.dst.Port(),
				Packets: scaled(c.packets), Bytes: scaled(c.bytes),
			})
		}
		e = e.reverse()
	}
}
