package simulation

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

const (
	internetHops = 9
	largestFrame = 44 * 1448 // bytes of payload, when a network card has merged segments
)

// A script writes episodes, one at a time from start to end, to a list of packets that are still to come.
type script struct {
	random  *rand.Rand
	now     tuple.Time
	packets []populators.Packet

	ownDomains bool
}

// hostOf returns the name by which a site is asked for from an address.
func (s *script) hostOf(site site, from netip.Addr) string {
	if !s.ownDomains {
		return site.name
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(site.name, "www."), ".")
	if from.Is6() {
		return "cdn." + name + ".example"
	}
	return "www." + name + ".example"
}

// between returns a number from low to high.
func (s *script) between(low, high int) int { return low + int(s.random.Int64N(int64(high-low+1))) }

func pick[T any](s *script, choices ...T) T { return choices[s.between(0, len(choices)-1)] }

// wait moves on by whole milliseconds, which keeps a saved capture small.
func (s *script) wait(least, most time.Duration) {
	s.now = s.now.Add(time.Duration(s.between(int(least.Milliseconds()), int(most.Milliseconds()))) * time.Millisecond)
}

func (s *script) emit(frame []byte, omitted int) { s.emitOn(craft.LinkEthernet, frame, omitted) }

func (s *script) emitOn(link int, frame []byte, omitted int) {
	s.packets = append(s.packets, populators.Packet{Time: s.now, LinkType: link, Data: frame, Length: len(frame) + omitted})
	s.now = s.now.Add(time.Millisecond)
}

func (s *script) ephemeral(ip netip.Addr) netip.AddrPort {
	return netip.AddrPortFrom(ip, uint16(s.between(32768, 60999)))
}

func (s *script) local(from, to Device, port uint16) craft.Ends {
	return craft.Ends{SrcMAC: from.MAC, DstMAC: to.MAC, Src: s.ephemeral(from.IPv4), Dst: netip.AddrPortFrom(to.IPv4, port)}
}

// remote looks up a site's address in the same version as from, and returns the ends of packets to it.
func (s *script) remote(d Device, site site, from netip.Addr, port uint16) craft.Ends {
	to := site.ipv4
	if from.Is6() {
		to = site.ipv6
	}
	resolver := s.local(d, router, 53)
	query, response := craft.DNS(resolver.Src.Port(), s.hostOf(site, from), 300, to)
	s.emit(resolver.UDP(query, 0), 0)
	s.wait(time.Millisecond, 30*time.Millisecond)
	s.emit(resolver.Reverse().UDP(response, 0), 0)
	return craft.Ends{SrcMAC: d.MAC, DstMAC: router.MAC, Src: s.ephemeral(from), Dst: netip.AddrPortFrom(to, port)}
}

// visit connects to a site, and sends an HTTP request or a TLS hello.
func (s *script) visit(d Device, site site, from netip.Addr) *connection {
	if site.pages != nil {
		c := s.connect(s.remote(d, site, from, 80), internetHops)
		c.client.send(craft.HTTPRequest(s.hostOf(site, from), pick(s, site.pages...)), 0)
		c.server.send([]byte("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"), 0)
		return c
	}
	c := s.connect(s.remote(d, site, from, 443), internetHops)
	var random [32]byte
	copy(random[:], fmt.Sprint(s.random.Uint32()))
	// With a post-quantum key, a hello takes two segments.
	for segment := range slices.Chunk(craft.HandshakeRecord(craft.ClientHello(s.hostOf(site, from), random, pick(s, 200, 1600))), 1400) {
		c.client.send(segment, 0)
	}
	return c
}

func (s *script) lease(d Device) {
	ask := craft.Ends{
		SrcMAC: d.MAC, DstMAC: craft.MAC{0xff, 0xff, 0xff, 0xff, 0xff, 0xff},
		Src: netip.MustParseAddrPort("0.0.0.0:68"), Dst: netip.MustParseAddrPort("255.255.255.255:67"),
	}
	grant := craft.Ends{SrcMAC: router.MAC, DstMAC: d.MAC, Src: netip.AddrPortFrom(router.IPv4, 67), Dst: netip.AddrPortFrom(d.IPv4, 68)}
	for _, kinds := range [][2]byte{{craft.Discover, craft.Offer}, {craft.Request, craft.Ack}} {
		s.emit(ask.UDP(craft.DHCP(kinds[0], d.MAC, d.IPv4, d.Name), 0), 0)
		s.emit(grant.UDP(craft.DHCP(kinds[1], d.MAC, d.IPv4, ""), 0), 0)
	}
}

func toAllNodes(mac craft.MAC, from netip.Addr) craft.Ends {
	return craft.Ends{
		SrcMAC: mac, DstMAC: craft.MAC{0x33, 0x33, 0, 0, 0, 1},
		Src: netip.AddrPortFrom(from, 0), Dst: netip.AddrPortFrom(netip.IPv6LinkLocalAllNodes(), 0),
	}
}

// announce tells the network a device's addresses.
func (s *script) announce(d Device) {
	const neighbourAdvertisement = 136
	override, targetMAC := []byte{0x20, 0, 0, 0}, []byte{2, 1}
	s.emit(craft.ARP(d.MAC, d.IPv4), 0)
	s.emit(toAllNodes(d.MAC, d.IPv6).NDP(neighbourAdvertisement, slices.Concat(override, d.IPv6.AsSlice(), targetMAC, d.MAC[:])), 0)
}

// advertise is the router giving out the IPv6 prefix, for a day.
func advertise(s *script) {
	const routerAdvertisement = 134
	header, day := []byte{64, 0, 0x07, 0x08, 0, 0, 0, 0, 0, 0, 0, 0}, []byte{0, 1, 0x51, 0x80}
	prefix := slices.Concat([]byte{3, 4, 64, 0xc0}, day, day, make([]byte, 4), Subnets()[1].Addr().AsSlice())
	s.emit(toAllNodes(router.MAC, netip.MustParseAddr("fe80::1")).NDP(routerAdvertisement, append(header, prefix...)), 0)
	s.announce(router)
}

// A connection is the two sides of a TCP connection.
type connection struct{ client, server side }

type side struct {
	script *script
	ends   craft.Ends
	next   uint32
	peer   *side
}

// connect shakes hands with a server that is some hops away.
func (s *script) connect(ends craft.Ends, hops uint8) *connection {
	c := &connection{}
	c.client = side{s, ends, s.random.Uint32(), &c.server}
	c.server = side{s, ends.Reverse(), s.random.Uint32(), &c.client}
	c.server.ends.Hops = hops
	c.client.signal(craft.SYN)
	s.wait(0, time.Duration(hops)*4*time.Millisecond)
	c.server.signal(craft.SYN | craft.ACK)
	c.client.signal(craft.ACK)
	return c
}

func (c *connection) close() {
	c.client.signal(craft.FIN | craft.ACK)
	c.server.signal(craft.FIN | craft.ACK)
	c.client.signal(craft.ACK)
}

// signal sends a segment without data.
func (e *side) signal(flags uint8) {
	segment := craft.Segment{Seq: e.next, Flags: flags}
	if flags&craft.ACK != 0 {
		segment.Ack = e.peer.next
	}
	e.script.emit(e.ends.TCP(segment), 0)
	if flags&(craft.SYN|craft.FIN) != 0 {
		e.next++
	}
}

func (e *side) send(payload []byte, omitted int) {
	segment := craft.Segment{Seq: e.next, Ack: e.peer.next, Flags: craft.PSH | craft.ACK, Payload: payload, Omitted: omitted}
	e.script.emit(e.ends.TCP(segment), omitted)
	e.next += uint32(len(payload) + omitted)
}

// pour sends bulk data at a rate in bytes a second.
func (e *side) pour(size, rate int) {
	pace := time.Second * largestFrame / time.Duration(rate)
	for sent := 1; size > 0; sent++ {
		e.send(nil, min(size, largestFrame))
		size -= largestFrame
		if size <= 0 || sent%8 == 0 {
			e.peer.signal(craft.ACK)
		}
		e.script.wait(pace, pace)
	}
}
