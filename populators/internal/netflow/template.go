package netflow

import "net/netip"

// A field is one of the things that a record is read for.
type field uint8

const (
	unused field = iota
	byteCount
	packetCount
	protocol
	srcPort
	dstPort
	srcIPv4
	dstIPv4
	srcIPv6
	dstIPv6
	samplingInterval
	fieldCount
)

const (
	variableLength = 0xffff
	enterpriseBit  = 0x8000
)

// fieldOf maps an information element of IANA's registry to a field, if its
// length suits that field. Numbers may be sent in fewer bytes than their type has.
func fieldOf(element, length uint16) field {
	f, least, most := unused, uint16(1), uint16(8)
	switch element {
	case 1:
		f = byteCount
	case 2:
		f = packetCount
	case 4:
		f = protocol
	case 7, 180, 182: // of any transport, of UDP, of TCP
		f = srcPort
	case 11, 181, 183:
		f = dstPort
	case 8:
		f, least, most = srcIPv4, 4, 4
	case 12:
		f, least, most = dstIPv4, 4, 4
	case 27:
		f, least, most = srcIPv6, 16, 16
	case 28:
		f, least, most = dstIPv6, 16, 16
	case 34, 50: // systematic, random
		f = samplingInterval
	}
	if length < least || length > most {
		return unused
	}
	return f
}

// A template says how to read the records of a data set.
type template struct {
	steps    []step
	minSize  int // of a record
	variable int // the number of variable-length fields
	has      [fieldCount]bool
	isFlow   bool // its records have a source address, and are not options
}

// A step reads one field, or skips a run of fields.
type step struct {
	length   int32
	field    field
	variable bool
}

// add appends a field. Of one that is repeated the first counts, which belongs to the outermost header.
func (t *template) add(f field, length uint16) {
	if length == variableLength {
		t.steps = append(t.steps, step{variable: true})
		t.minSize++
		t.variable++
		return
	}
	if t.has[f] {
		f = unused
	}
	t.has[f] = true
	t.minSize += int(length)
	if last := len(t.steps) - 1; f == unused && last >= 0 && t.steps[last].field == unused && !t.steps[last].variable {
		t.steps[last].length += int32(length)
		return
	}
	t.steps = append(t.steps, step{length: int32(length), field: f})
}

// readTemplates learns the templates of a template set or an options template set.
func (m *message) readTemplates(set []byte, options bool) (intact bool) {
	for len(set) >= 4 && be16(set) != 0 { // what is left over is padding
		id, fields := be16(set), int(be16(set[2:]))
		set = set[4:]
		if fields == 0 && m.ipfix {
			continue // a withdrawal, which over UDP is to be ignored
		}
		if options {
			if len(set) < 2 {
				return false
			}
			if !m.ipfix { // v9 gives the bytes of scope and of options, where IPFIX gives the fields in all
				fields = (fields + int(be16(set))) / 4
			}
			set = set[2:]
		}
		t, rest, ok := m.readFields(set, fields)
		if !ok || id < firstDataSet || t.minSize == 0 {
			delete(m.session.templates, id) // its data must not be read by an older template
			return false
		}
		set = rest
		t.isFlow = !options && (t.has[srcIPv4] || t.has[srcIPv6])
		if !m.session.define(id, t) {
			m.stats.Refused++
		}
	}
	return true
}

func (m *message) readFields(set []byte, count int) (t *template, rest []byte, ok bool) {
	t = new(template)
	for range count {
		if len(set) < 4 {
			return nil, nil, false
		}
		element, length := be16(set), be16(set[2:])
		set = set[4:]
		if m.ipfix && element&enterpriseBit != 0 {
			if len(set) < 4 {
				return nil, nil, false
			}
			set = set[4:]
		}
		t.add(fieldOf(element, length), length)
	}
	return t, set, true
}

// values holds the bytes of each field of a record, or nil where it has none.
type values [fieldCount][]byte

// read takes one record from the front of data.
func (t *template) read(data []byte, v *values) (rest []byte, ok bool) {
	for _, s := range t.steps {
		length := int(s.length)
		if s.variable {
			switch {
			case len(data) >= 1 && data[0] < 255:
				length, data = int(data[0]), data[1:]
			case len(data) >= 3:
				length, data = int(be16(data[1:])), data[3:]
			default:
				return nil, false
			}
		}
		if length > len(data) {
			return nil, false
		}
		v[s.field], data = data[:length], data[length:]
	}
	return data, true
}

func (v *values) number(f field) (n uint64) {
	for _, b := range v[f] {
		n = n<<8 | uint64(b)
	}
	return n
}

func (v *values) record() (r Record, plausible bool) {
	packets, bytes := v.number(packetCount), v.number(byteCount)
	r = Record{
		Proto:   uint8(v.number(protocol)),
		SrcPort: uint16(v.number(srcPort)),
		DstPort: uint16(v.number(dstPort)),
		Packets: int64(packets),
		Bytes:   int64(bytes),
	}
	if v.isIPv6() {
		r.Src, r.Dst = v.address(srcIPv6, netip.IPv6Unspecified()), v.address(dstIPv6, netip.IPv6Unspecified())
	} else {
		r.Src, r.Dst = v.address(srcIPv4, netip.IPv4Unspecified()), v.address(dstIPv4, netip.IPv4Unspecified())
	}
	return r, packets <= maxCount && bytes <= maxCount
}

// isIPv6 allows for exporters that send both kinds of address in every record, and zero one kind.
func (v *values) isIPv6() bool {
	if v[srcIPv4] == nil || v[srcIPv6] == nil {
		return v[srcIPv4] == nil
	}
	return v.number(srcIPv4) == 0 && v.number(dstIPv4) == 0
}

func (v *values) address(f field, absent netip.Addr) netip.Addr {
	if address, ok := netip.AddrFromSlice(v[f]); ok {
		return address
	}
	return absent
}
