// Package offload deals with the two short cuts by which a router spares its processor.
//
// With GRO and TSO the kernel handles many packets of a flow as one large packet, which
// has one set of headers. [Segments] and [WireCounts] give the counts that the wire had.
//
// With a flowtable, a connection that the firewall has once allowed skips the firewall
// and the bridge from then on. [Flowtables] finds those, and a [Connections] takes connections back out of them.
package offload

// internetMTU is the size of nearly all large packets on a home's line.
const internetMTU = 1500

// Segments returns how many packets of the wire a merged one stands for, given its
// bytes of payload and those of a full segment. A packet that was not merged has a segment size of 0.
func Segments(payload, segmentSize int64) int64 {
	if segmentSize <= 0 || payload <= segmentSize {
		return 1
	}
	return (payload + segmentSize - 1) / segmentSize
}

// WireCounts corrects one flow's counts, where they were kept by a part of the kernel that takes a merged packet for
// one. It assumes that the segments were full, which is out by under 0.1% of the bytes on a PPPoE line.
func WireCounts(proto uint8, ipv6 bool, packets, bytes int64) (wirePackets, wireBytes int64) {
	const tcp, udp = 6, 17
	const ipv4Header, ipv6Header, tcpHeaderWithTimestamps, udpHeader = 20, 40, 32, 8
	if bytes <= packets*internetMTU || proto != tcp && proto != udp {
		return packets, bytes
	}
	headers := int64(ipv4Header)
	if ipv6 {
		headers = ipv6Header
	}
	if proto == tcp {
		headers += tcpHeaderWithTimestamps
	} else {
		headers += udpHeader
	}
	wirePackets = Segments(bytes-packets*headers, internetMTU-headers)
	return wirePackets, bytes + (wirePackets-packets)*headers
}
