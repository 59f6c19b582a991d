package netflow

import "net/netip"

// A natAddress is one that an exporter has put in place of a flow's source, such as that of its WAN interface.
type natAddress struct{ exporter, address netip.Addr }

// undoNAT returns the true ends of a flow, so that a device's traffic has the device's address in both directions.
//
// By IANA's definitions the true source is the one before NAT, and the true destination the one after. RouterOS
// and the ASA follow them, and repeat an end that was not translated. A FortiGate describes a reply by
// swapping the ends of the request, which puts the device before NAT and the WAN address after. It zeroes
// an end that was not translated.
func (m *message) undoNAT(v *values) ends {
	e := v.ends()
	if !v.has(natSrcIPv4) && !v.has(natDstIPv4) && !v.has(natSrcIPv6) && !v.has(natDstIPv6) {
		return e
	}
	src, srcIsZero := v.translated(e.src, natSrcIPv4, natSrcIPv6, natSrcPort)
	dst, dstIsZero := v.translated(e.dst, natDstIPv4, natDstIPv6, natDstPort)
	if dstIsZero {
		e.src = m.trueEnd(e.src, src)
	}
	if src.Addr() != e.src.Addr() {
		m.natAddresses.Add(natAddress{m.key.exporter.Addr(), src.Addr()}, 0)
	}
	if srcIsZero {
		e.dst = m.trueEnd(e.dst, dst)
	} else {
		e.dst = m.trueEnd(dst, e.dst)
	}
	return e
}

// translated returns an end after NAT, and whether the record has its address but sets that to zero.
func (v *values) translated(before netip.AddrPort, ipv4, ipv6, port field) (after netip.AddrPort, isZero bool) {
	address := v.address(ipv4, ipv6)
	if address.IsUnspecified() {
		return before, address.Is4() && v.has(ipv4) || address.Is6() && v.has(ipv6)
	}
	if number := uint16(v.number(port)); number != 0 {
		return netip.AddrPortFrom(address, number), false
	}
	return netip.AddrPortFrom(address, before.Port()), false
}

// trueEnd chooses between the two forms of an end. It takes the one that the exporter's
// convention suggests, unless the addresses themselves show that the other is the device.
func (m *message) trueEnd(suggested, other netip.AddrPort) netip.AddrPort {
	if suggested.Addr() == other.Addr() {
		return suggested
	}
	suggestedIsNAT, otherIsNAT := m.isNATAddress(suggested.Addr()), m.isNATAddress(other.Addr())
	if suggestedIsNAT && !otherIsNAT || suggestedIsNAT == otherIsNAT && privacy(other.Addr()) > privacy(suggested.Addr()) {
		return other
	}
	return suggested
}

func (m *message) isNATAddress(address netip.Addr) bool {
	return m.natAddresses.Find(natAddress{m.key.exporter.Addr(), address}, 0) != nil
}

// carrierNAT is the range from which a provider gives routers their WAN addresses (RFC 6598).
var carrierNAT = netip.MustParsePrefix("100.64.0.0/10")

// privacy ranks an address by how far inside NAT it usually lies.
func privacy(address netip.Addr) int {
	switch {
	case address.IsPrivate():
		return 2
	case carrierNAT.Contains(address):
		return 1
	default:
		return 0
	}
}
