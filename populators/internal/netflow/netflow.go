// Package netflow decodes the datagrams of NetFlow v5, NetFlow v9 (RFC 3954)
// and IPFIX (RFC 7011) into flow records.
//
// Anyone who can reach a collector's port writes its input, so the work done for
// a datagram is linear in its length and all state is bounded. A template is
// compiled to the few fields that are read. A general decoder, which builds a
// value for every field, can be made to allocate gigabytes for one datagram by
// a template of empty fields.
package netflow

import (
	"encoding/binary"
	"net/netip"

	"github.com/hwcache/hwcache/populators/internal/recent"
)

// A Record is the traffic of one flow since its exporter last reported it.
type Record struct {
	Proto            uint8
	Src, Dst         netip.Addr
	SrcPort, DstPort uint16
	Packets, Bytes   int64
}

// A Decoder remembers the templates and sequence numbers of exporters. The zero
// value is ready for use by one goroutine.
type Decoder struct {
	Stats     Stats
	sessions  *recent.Table[sessionKey, session]
	templates int // of all sessions
}

const (
	versionV5    = 5
	versionV9    = 9
	versionIPFIX = 10

	v5HeaderSize    = 24
	v5RecordSize    = 48
	v9HeaderSize    = 20
	ipfixHeaderSize = 16
	setHeaderSize   = 4

	v9TemplateSet    = 0
	v9OptionsSet     = 1
	ipfixTemplateSet = 2
	ipfixOptionsSet  = 3
	firstDataSet     = 256
)

func be16(b []byte) uint16 { return binary.BigEndian.Uint16(b) }
func be32(b []byte) uint32 { return binary.BigEndian.Uint32(b) }

// Decode appends the flow records of a datagram to records. What it cannot
// decode is counted in d.Stats.
func (d *Decoder) Decode(records []Record, exporter netip.AddrPort, datagram []byte) []Record {
	intact := true
	switch {
	case len(datagram) >= v5HeaderSize && be16(datagram) == versionV5:
		records, intact = d.v5(records, exporter, datagram)
	case len(datagram) >= v9HeaderSize && be16(datagram) == versionV9:
		records, intact = d.v9(records, exporter, datagram)
	case len(datagram) >= ipfixHeaderSize && be16(datagram) == versionIPFIX:
		records, intact = d.ipfix(records, exporter, datagram)
	default:
		d.Stats.Foreign++
	}
	if !intact {
		d.Stats.Malformed++
	}
	return records
}

func (d *Decoder) v5(records []Record, exporter netip.AddrPort, datagram []byte) (_ []Record, intact bool) {
	count, body := int(be16(datagram[2:])), datagram[v5HeaderSize:]
	engine := uint32(be16(datagram[20:]))
	s := d.session(sessionKey{exporter, engine, versionV5})
	d.Stats.LostRecords += s.sequence.observe(be32(datagram[16:]), uint32(count))
	d.Stats.Sampling = max(d.Stats.Sampling, int64(be16(datagram[22:])&0x3fff))

	for ; count > 0 && len(body) >= v5RecordSize; count, body = count-1, body[v5RecordSize:] {
		records = append(records, Record{
			Src:     netip.AddrFrom4([4]byte(body)),
			Dst:     netip.AddrFrom4([4]byte(body[4:])),
			Packets: int64(be32(body[16:])),
			Bytes:   int64(be32(body[20:])),
			SrcPort: be16(body[32:]),
			DstPort: be16(body[34:]),
			Proto:   body[38],
		})
	}
	return records, count == 0
}

// v9 ignores the header's count of records, which many exporters get wrong.
func (d *Decoder) v9(records []Record, exporter netip.AddrPort, datagram []byte) (_ []Record, intact bool) {
	s := d.session(sessionKey{exporter, be32(datagram[16:]), versionV9})
	d.Stats.LostDatagrams += s.sequence.observe(be32(datagram[12:]), 1)
	m := message{stats: &d.Stats, session: s, records: records}
	intact = m.readSets(datagram[v9HeaderSize:])
	d.charge(s)
	return m.records, intact
}

// ipfix reads every message in the datagram. There should be just one.
func (d *Decoder) ipfix(records []Record, exporter netip.AddrPort, datagram []byte) (_ []Record, intact bool) {
	for len(datagram) >= ipfixHeaderSize && be16(datagram) == versionIPFIX {
		length := int(be16(datagram[2:]))
		if length < ipfixHeaderSize {
			break
		}
		s := d.session(sessionKey{exporter, be32(datagram[12:]), versionIPFIX})
		m := message{stats: &d.Stats, session: s, records: records, ipfix: true}
		intact = m.readSets(datagram[ipfixHeaderSize:min(length, len(datagram))]) && length <= len(datagram)
		records = m.records
		d.charge(s)
		d.Stats.LostRecords += s.sequence.observe(be32(datagram[8:]), m.dataRecords)
		if m.skipped || !intact {
			s.sequence.forget() // the next number depends on records that could not be counted
		}
		if !intact {
			return records, false
		}
		datagram = datagram[length:]
	}
	return records, isPadding(datagram)
}

// A message is a v9 or IPFIX message that is being read.
type message struct {
	stats       *Stats
	session     *session
	ipfix       bool
	records     []Record
	dataRecords uint32 // flow records and all others
	skipped     bool   // some data had no template
}

func (m *message) readSets(body []byte) (intact bool) {
	intact = true
	for len(body) >= setHeaderSize {
		id, length := be16(body), int(be16(body[2:]))
		if length < setHeaderSize {
			break
		}
		whole := length <= len(body)
		length = min(length, len(body))
		intact = m.readSet(id, body[setHeaderSize:length]) && whole && intact
		body = body[length:]
	}
	return intact && isPadding(body)
}

func (m *message) readSet(id uint16, set []byte) (intact bool) {
	switch {
	case id >= firstDataSet:
		return m.readData(id, set)
	case m.ipfix && (id == ipfixTemplateSet || id == ipfixOptionsSet):
		return m.readTemplates(set, id == ipfixOptionsSet)
	case !m.ipfix && (id == v9TemplateSet || id == v9OptionsSet):
		return m.readTemplates(set, id == v9OptionsSet)
	default:
		return false
	}
}

func (m *message) readData(id uint16, set []byte) (intact bool) {
	t := m.session.templates[id]
	if t == nil {
		m.stats.NoTemplate++
		m.skipped = true
		return true
	}
	intact = true
	for len(set) >= t.minSize { // what is left over is padding
		var v values
		rest, ok := t.read(set, &v)
		if !ok {
			return false
		}
		set = rest
		m.dataRecords++
		m.stats.Sampling = max(m.stats.Sampling, int64(min(v.number(samplingInterval), maxCount)))
		if !t.isFlow {
			continue
		}
		record, ok := v.record()
		if !ok {
			intact = false
			continue
		}
		if v[byteCount] == nil {
			m.stats.NoCounts++
		}
		m.records = append(m.records, record)
	}
	return intact
}

func isPadding(b []byte) bool {
	for _, c := range b {
		if c != 0 {
			return false
		}
	}
	return true
}
