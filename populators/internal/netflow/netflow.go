// Package netflow decodes the datagrams of NetFlow v1, v5 and v9 (RFC 3954)
// and IPFIX (RFC 7011) into flow records.
//
// Exporters describe the same traffic in many ways, and a [Record] hides the differences. It has
// one direction (record.go), the addresses of the true ends (nat.go), only the traffic
// that is new (totals.go), and counts that are scaled up by the sampling rate (sampling.go).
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
	"time"

	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/recent"
)

// A Record is the traffic of one flow since its exporter last reported it.
type Record struct {
	Proto            uint8
	Src, Dst         netip.Addr
	SrcPort, DstPort uint16
	Packets, Bytes   int64
}

// A Decoder remembers what exporters have said. One goroutine at a time may use it.
type Decoder struct {
	Stats Stats

	// Age is how long the decoder has been listening, or 0 if it reads a recording. The first running
	// total of an older flow is not counted, since it would repeat what was counted before a restart.
	Age time.Duration

	sessions     *recent.Table[sessionKey, session]
	templates    int // of all sessions
	samplers     *recent.Table[samplerKey, float64]
	natAddresses *recent.Table[natAddress, struct{}]
	openFlows    *recent.Table[flowKey, flowState]
	endedFlows   *recent.Table[flowKey, traffic]
	frames       decode.Decoder
}

// NewDecoder returns a decoder that knows no exporter.
func NewDecoder() *Decoder {
	d := &Decoder{
		samplers:     recent.New[samplerKey, float64](maxSamplers, nil),
		natAddresses: recent.New[natAddress, struct{}](maxNATAddresses, nil),
		endedFlows:   recent.New[flowKey, traffic](maxEndedFlows, nil),
	}
	d.sessions = recent.New(maxSessions, func(_ sessionKey, s *session) {
		d.templates -= s.counted
		d.Stats.Displaced++
	})
	d.openFlows = recent.New(maxOpenFlows, func(_ flowKey, f *flowState) {
		if !f.ended {
			d.Stats.LostTotals++
		}
	})
	return d
}

const (
	versionV1    = 1
	versionV5    = 5
	versionV9    = 9
	versionIPFIX = 10

	v1HeaderSize    = 16
	v5HeaderSize    = 24
	v5RecordSize    = 48 // and v1's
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
	m, intact := message{Decoder: d, key: sessionKey{exporter: exporter}, records: records}, true
	switch {
	case isV1(datagram):
		m.readFixedRecords(datagram[v1HeaderSize:], 1)
	case len(datagram) >= v5HeaderSize && be16(datagram) == versionV5:
		intact = m.v5(datagram)
	case len(datagram) >= v9HeaderSize && be16(datagram) == versionV9:
		intact = m.v9(datagram)
	case len(datagram) >= ipfixHeaderSize && be16(datagram) == versionIPFIX:
		intact = m.ipfix(datagram)
	default:
		d.Stats.Foreign++
	}
	if !intact {
		d.Stats.Malformed++
	}
	return m.records
}

// A message is what is known of the datagram that is being read.
type message struct {
	*Decoder
	key     sessionKey
	session *session
	records []Record

	exportTime uint32 // in seconds since 1970, by the exporter's clock
	uptime     uint32 // of a v9 exporter, in milliseconds

	flowRecords, optionsRecords uint32
	skipped                     bool // some data had no template
}

func (m *message) openSession(version uint8, domain uint32) {
	m.key.version, m.key.domain = version, domain
	m.session = m.findSession(m.key)
}

func (m *message) isIPFIX() bool { return m.key.version == versionIPFIX }

// isV1 asks for an exact length, since other protocols, such as STUN, also begin with the number 1.
func isV1(datagram []byte) bool {
	return len(datagram) > v1HeaderSize && be16(datagram) == versionV1 && len(datagram) == v1HeaderSize+int(be16(datagram[2:]))*v5RecordSize
}

func (m *message) v5(datagram []byte) (intact bool) {
	count, body := int(be16(datagram[2:])), datagram[v5HeaderSize:]
	engine, samplingInterval := be16(datagram[20:]), be16(datagram[22:])&0x3fff
	m.openSession(versionV5, uint32(engine))
	m.Stats.LostRecords += m.session.sequence.observe(be32(datagram[16:]), uint32(count))
	m.readFixedRecords(body[:min(len(body), count*v5RecordSize)], float64(max(samplingInterval, 1)))
	return len(body) >= count*v5RecordSize
}

// readFixedRecords reads records of v1 or v5, which agree on all the fields that are needed.
func (m *message) readFixedRecords(body []byte, rate float64) {
	for ; len(body) >= v5RecordSize; body = body[v5RecordSize:] {
		e := ends{
			src:   netip.AddrPortFrom(netip.AddrFrom4([4]byte(body)), be16(body[32:])),
			dst:   netip.AddrPortFrom(netip.AddrFrom4([4]byte(body[4:])), be16(body[34:])),
			proto: body[38],
		}
		m.emit(e, traffic{{packets: uint64(be32(body[16:])), bytes: uint64(be32(body[20:]))}}, rate)
	}
}

// v9 ignores the header's count of records, which many exporters get wrong.
func (m *message) v9(datagram []byte) (intact bool) {
	m.openSession(versionV9, be32(datagram[16:]))
	m.uptime, m.exportTime = be32(datagram[4:]), be32(datagram[8:])
	m.Stats.LostDatagrams += m.session.sequence.observe(be32(datagram[12:]), 1)
	intact = m.readSets(datagram[v9HeaderSize:])
	m.countTemplates(m.session)
	return intact
}

// ipfix reads every message in the datagram. There should be just one.
func (m *message) ipfix(datagram []byte) (intact bool) {
	for len(datagram) >= ipfixHeaderSize && be16(datagram) == versionIPFIX {
		length := int(be16(datagram[2:]))
		if length < ipfixHeaderSize {
			break
		}
		m.openSession(versionIPFIX, be32(datagram[12:]))
		m.exportTime, m.flowRecords, m.optionsRecords, m.skipped = be32(datagram[4:]), 0, 0, false
		intact = m.readSets(datagram[ipfixHeaderSize:min(length, len(datagram))]) && length <= len(datagram)
		m.countTemplates(m.session)
		if m.skipped || !intact {
			m.session.ipfixSequence.forget() // the numbers depend on records that could not be counted
		} else {
			m.Stats.LostRecords += m.session.ipfixSequence.observe(be32(datagram[8:]), m.flowRecords, m.optionsRecords)
		}
		if !intact {
			return false
		}
		datagram = datagram[length:]
	}
	return isPadding(datagram)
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
	case m.isIPFIX() && (id == ipfixTemplateSet || id == ipfixOptionsSet):
		return m.readTemplates(set, id == ipfixOptionsSet)
	case !m.isIPFIX() && (id == v9TemplateSet || id == v9OptionsSet):
		return m.readTemplates(set, id == v9OptionsSet)
	default:
		return false
	}
}

func (m *message) readData(id uint16, set []byte) (intact bool) {
	t := m.session.templates[id]
	if t == nil {
		m.Stats.NoTemplate++
		m.skipped = true
		return true
	}
	var v values
	for len(set) >= t.minSize { // what is left over is padding
		set, intact = t.read(set, &v)
		if !intact {
			return false
		}
		if t.isOptions {
			m.optionsRecords++
		} else {
			m.flowRecords++
		}
		m.readRecord(t, &v)
	}
	return true
}

func isPadding(b []byte) bool {
	for _, c := range b {
		if c != 0 {
			return false
		}
	}
	return true
}
