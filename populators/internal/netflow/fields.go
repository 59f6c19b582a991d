package netflow

import "net/netip"

// A field is one of the things that a record is read for.
type field uint8

const (
	unused field = iota
	protocol
	srcPort
	dstPort
	srcIPv4
	dstIPv4
	srcIPv6
	dstIPv6

	natSrcPort
	natDstPort
	natSrcIPv4
	natDstIPv4
	natSrcIPv6
	natDstIPv6

	// Each count of bytes is followed by its count of packets.
	deltaBytes
	deltaPackets
	reverseDeltaBytes
	reverseDeltaPackets
	outBytes
	outPackets
	totalBytes
	totalPackets
	reverseTotalBytes
	reverseTotalPackets
	initiatorBytes
	initiatorPackets
	responderBytes
	responderPackets

	flowID
	startUptime // milliseconds since the exporter started
	startSeconds
	startMilliseconds
	startNTP
	endReason
	firewallEvent
	natEvent

	samplerID
	inputInterface
	outputInterface
	systemScope
	samplingInterval
	packetInterval
	packetSpace
	timeInterval
	timeSpace
	sampleSize
	samplePopulation
	sampleProbability

	sampledFrame
	sampledDatagram

	fieldCount
)

// ianaFields maps the information elements of IANA's registry, which NetFlow v9 shares.
var ianaFields = map[uint16]field{
	4: protocol,
	7: srcPort, 180: srcPort, 182: srcPort, // of any transport, of UDP, of TCP
	11: dstPort, 181: dstPort, 183: dstPort,
	8: srcIPv4, 12: dstIPv4, 27: srcIPv6, 28: dstIPv6,

	225: natSrcIPv4, 226: natDstIPv4, 227: natSrcPort, 228: natDstPort, 281: natSrcIPv6, 282: natDstIPv6,

	1: deltaBytes, 2: deltaPackets, 23: outBytes, 24: outPackets, 85: totalBytes, 86: totalPackets,
	231: initiatorBytes, 232: responderBytes, 298: initiatorPackets, 299: responderPackets,

	148: flowID, 22: startUptime, 150: startSeconds, 152: startMilliseconds, 154: startNTP, 156: startNTP,
	136: endReason, 233: firewallEvent, 230: natEvent,

	48: samplerID, 302: samplerID, 10: inputInterface, 14: outputInterface,
	34: samplingInterval, 50: samplingInterval, // systematic, random
	305: packetInterval, 306: packetSpace, 307: timeInterval, 308: timeSpace,
	309: sampleSize, 310: samplePopulation, 311: sampleProbability,

	313: sampledDatagram, 315: sampledFrame,

	// What a Cisco ASA sent in v9 before IANA had numbers for them.
	40001: natSrcIPv4, 40002: natDstIPv4, 40003: natSrcPort, 40004: natDstPort, 40005: firewallEvent,
}

// reverseEnterprise is the enterprise number under which RFC 5103 repeats each element for the other direction.
const reverseEnterprise = 29305

var reverseFields = map[uint16]field{1: reverseDeltaBytes, 2: reverseDeltaPackets, 85: reverseTotalBytes, 86: reverseTotalPackets}

// v9ScopeFields maps the scope types of a v9 options template, which have numbers of their own.
var v9ScopeFields = map[uint16]field{1: systemScope, 2: inputInterface}

// fits reports whether a length suits a field. Numbers may be sent in fewer bytes than their type has.
func (f field) fits(length uint16) bool {
	switch f {
	case srcIPv4, dstIPv4, natSrcIPv4, natDstIPv4:
		return length == 4
	case srcIPv6, dstIPv6, natSrcIPv6, natDstIPv6:
		return length == 16
	case sampleProbability:
		return length == 4 || length == 8
	case sampledFrame, sampledDatagram:
		return length > 0
	case systemScope: // its value says nothing, so some exporters give it no bytes
		return length <= 16
	default:
		return length >= 1 && length <= 8
	}
}

// values holds the bytes of each field of a record, or nil where it has none.
type values [fieldCount][]byte

func (v *values) has(f field) bool { return v[f] != nil }

// number returns 0 for a field that the record lacks.
func (v *values) number(f field) (n uint64) {
	for _, b := range v[f] {
		n = n<<8 | uint64(b)
	}
	return n
}

// counts returns a count of bytes, and the count of packets that goes with it.
func (v *values) counts(bytes field) counts { return counts{v.number(bytes), v.number(bytes + 1)} }

// isIPv6 allows for exporters that send both kinds of address in every record, and zero one kind.
func (v *values) isIPv6() bool {
	if !v.has(srcIPv4) || !v.has(srcIPv6) {
		return !v.has(srcIPv4)
	}
	return v.number(srcIPv4) == 0 && v.number(dstIPv4) == 0
}

// address returns the one of two fields that has the record's IP version, or that version's unspecified address.
func (v *values) address(ipv4, ipv6 field) netip.Addr {
	f, absent := ipv4, netip.IPv4Unspecified()
	if v.isIPv6() {
		f, absent = ipv6, netip.IPv6Unspecified()
	}
	if address, ok := netip.AddrFromSlice(v[f]); ok {
		return address
	}
	return absent
}

// ends are the protocol, addresses and ports of a flow.
type ends struct {
	src, dst netip.AddrPort
	proto    uint8
}

// ends returns those of a record as the exporter saw them, whatever NAT did afterwards.
func (v *values) ends() ends {
	return ends{
		src:   netip.AddrPortFrom(v.address(srcIPv4, srcIPv6), uint16(v.number(srcPort))),
		dst:   netip.AddrPortFrom(v.address(dstIPv4, dstIPv6), uint16(v.number(dstPort))),
		proto: uint8(v.number(protocol)),
	}
}

func (e ends) reverse() ends { return ends{e.dst, e.src, e.proto} }
