package names

import (
	"bytes"
	"net/netip"
	"regexp"
	"unicode/utf8"
)

// MDNSPort is the port from which multicast DNS answers.
const MDNSPort = 5353

// madeUpName matches the UUIDs under which browsers hide an address for WebRTC, and by which some players go.
var madeUpName = regexp.MustCompile(`^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$`)

// OwnName returns NAME if an mDNS response (RFC 6762) says that NAME.local has the sender's own address, and else nil.
// A reflector or a sleep proxy answers for other devices, so their records do not count.
func OwnName(message []byte, sender netip.Addr) []byte {
	const isResponse, opcode, typeA, typeAAAA = 0x8000, 0x7800, 1, 28
	c := cursor{rest: message}
	_, flags, questions, records := c.bytes(2), c.number(2), c.number(2), c.number(2)+c.number(2)+c.number(2)
	if flags&(isResponse|opcode) != isResponse {
		return nil
	}
	for ; questions > 0 && !c.overrun; questions-- {
		skipName(&c)
		c.bytes(4)
	}
	for ; records > 0 && !c.overrun; records-- {
		nameAt := len(message) - len(c.rest)
		skipName(&c)
		kind, _, ttl, data := c.number(2), c.bytes(2), c.bytes(4), c.vector(2)
		// A record with no time to live gives the name up.
		if address, _ := netip.AddrFromSlice(data); address != sender || string(ttl) == "\x00\x00\x00\x00" || kind != typeA && kind != typeAAAA {
			continue
		}
		name, next := labelAt(message, nameAt)
		domain, next := labelAt(message, next)
		if end, _ := labelAt(message, next); bytes.EqualFold(domain, []byte("local")) && len(end) == 0 && utf8.Valid(name) && !madeUpName.Match(name) {
			return name
		}
	}
	return nil
}

// labelAt returns the label at an offset, or the one that it points to, and the offset of the next. A bad one is empty.
func labelAt(message []byte, at int) (label []byte, next int) {
	const pointer, maxLabelBytes, maxPointers = 0xc0, 63, 4
	for range maxPointers {
		c := cursor{rest: message[min(at, len(message)):]}
		switch size := c.number(1); {
		case size >= pointer:
			at = (size-pointer)<<8 | c.number(1)
		case size > 0 && size <= maxLabelBytes:
			return c.bytes(size), at + 1 + size
		default:
			return nil, len(message)
		}
	}
	return nil, len(message)
}
