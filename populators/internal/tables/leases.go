package tables

import (
	"bytes"
	"net/netip"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

const dhcpServerPort, dhcpClientPort = 67, 68

// IsDHCP reports whether a UDP flow is between a DHCP server and a client or a relay. It asks
// that of both ports, or any host on the Internet could answer a device from port 67 with a lease.
func IsDHCP(flow *decode.Key) bool {
	return (flow.Sport == dhcpServerPort && (flow.Dport == dhcpClientPort || flow.Dport == dhcpServerPort) ||
		flow.Sport == dhcpClientPort && flow.Dport == dhcpServerPort) && flow.Version == 4
}

// Types of DHCP message.
const (
	dhcpDiscover = 1
	dhcpRequest  = 3
	dhcpDecline  = 4
	dhcpAck      = 5
	dhcpRelease  = 7
)

// A client is what DHCP has said of one MAC.
type client struct {
	asked    string // the host name in its last Discover or Request that had one
	ip       netip.Addr
	hostname string // as in its row of Leases
}

// DHCP reads a UDP payload, and updates Leases if it grants or ends a lease.
func (s *Set) DHCP(payload []byte) {
	m, ok := parseDHCP(payload)
	if !ok {
		return
	}
	switch m.kind {
	case dhcpDiscover, dhcpRequest:
		if len(m.hostname) > 0 {
			c, _ := s.clients.Add(m.mac, s.Now)
			if c.asked != string(m.hostname) {
				c.asked = string(m.hostname)
			}
		}
	case dhcpAck:
		if !m.offered.IsUnspecified() { // else it answers an Inform
			c, _ := s.clients.Add(m.mac, s.Now)
			c.ip, c.hostname = m.offered, c.asked
			s.lease(m.mac, c, "add")
		}
	case dhcpRelease, dhcpDecline:
		// Rows are replaced whole, so one that was never seen here is left as it is.
		if c := s.clients.Find(m.mac, s.Now); c != nil && c.ip.IsValid() {
			s.lease(m.mac, c, "del")
		}
	}
}

func (s *Set) lease(mac decode.MAC, c *client, action string) {
	b := &s.leases
	row := s.newRow(b)
	b.setMAC(row, 0, mac)
	b.setIP(row, 1, c.ip)
	b.SetText(row, 2, c.hostname)
	b.SetText(row, 3, action)
}

type dhcpMessage struct {
	kind     byte
	overload byte // which of the fixed fields hold more options
	mac      decode.MAC
	offered  netip.Addr
	hostname []byte
	label    []byte // the first of its fully qualified name
}

// parseDHCP stands in for gopacket's layer, which refuses a message that was cut and misses overloaded fields.
func parseDHCP(b []byte) (m dhcpMessage, ok bool) {
	const serverNameAt, fileAt, cookieAt, optionsAt, cookie = 44, 108, 236, 240, "\x63\x82\x53\x63"
	if len(b) < optionsAt || int(b[2]) != len(m.mac) || string(b[cookieAt:optionsAt]) != cookie {
		return m, false
	}
	m.mac, m.offered = decode.MAC(b[28:]), netip.AddrFrom4([4]byte(b[16:]))
	m.readOptions(b[optionsAt:])
	if m.overload&1 != 0 {
		m.readOptions(b[fileAt:cookieAt])
	}
	if m.overload&2 != 0 {
		m.readOptions(b[serverNameAt:fileAt])
	}
	if len(m.hostname) == 0 {
		m.hostname = m.label
	}
	return m, true
}

// firstLabel returns the host's own part of the name in a Client FQDN option (RFC 4702).
func firstLabel(option []byte) []byte {
	const nameAt, wireFormat = 3, 0x04
	if len(option) <= nameAt {
		return nil
	}
	name := option[nameAt:]
	if option[0]&wireFormat == 0 {
		if end := bytes.IndexAny(name, ".\x00"); end >= 0 {
			return name[:end]
		}
		return name
	}
	if length := int(name[0]); length < len(name) {
		return name[1 : 1+length]
	}
	return nil
}

func (m *dhcpMessage) readOptions(b []byte) {
	const pad, hostname, overload, messageType, fqdn, end = 0, 12, 52, 53, 81, 255
	for len(b) >= 2 && b[0] != end {
		if b[0] == pad {
			b = b[1:]
			continue
		}
		code, size := b[0], 2+int(b[1])
		if size > len(b) {
			return
		}
		switch value := b[2:size]; {
		case code == hostname:
			m.hostname, _, _ = bytes.Cut(value, []byte{0}) // some clients send a C string
		case code == fqdn && m.label == nil: // a long name continues in further options
			m.label = firstLabel(value)
		case code == overload && len(value) == 1:
			m.overload = value[0]
		case code == messageType && len(value) == 1:
			m.kind = value[0]
		}
		b = b[size:]
	}
}
