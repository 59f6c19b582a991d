package names

import (
	"encoding/binary"
	"math"
	"net/netip"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

const (
	dnsPort      = 53
	maxNameBytes = 255
)

// readResponse takes what data holds of one DNS message over TCP, where each follows its length.
func (r *Reader) readResponse(flow decode.Key, s *stream, data []byte) (rest []byte) {
	size := func() int {
		if len(s.message) < 2 {
			return 2
		}
		return 2 + int(binary.BigEndian.Uint16(s.message))
	}
	n := min(size()-len(s.message), len(data))
	s.message = append(s.message, data[:n]...)
	if len(s.message) == size() {
		r.response(flow, s.message[2:])
		s.message = s.message[:0]
	}
	return data[n:]
}

// response reports the addresses among a message's answers, under the name that
// was asked for. It returns false if the message ends before its answers do.
//
// gopacket's DNS layer is of no use here: it gives all of a message or none, and panics on some that are cut.
func (r *Reader) response(flow decode.Key, message []byte) (whole bool) {
	const isResponse, opcode, typeA, typeAAAA, internet = 0x8000, 0x7800, 1, 28, 1
	c := cursor{rest: message}
	_, flags, questions, answers, _ := c.bytes(2), c.number(2), c.number(2), c.number(2), c.bytes(4)
	if flags&(isResponse|opcode) != isResponse || questions == 0 || answers == 0 {
		return !c.overrun
	}
	name := r.scratch.packet[:0]
	for label := c.vector(1); len(label) > 0; label = c.vector(1) {
		// Nothing comes before the first question for a pointer to refer to.
		name = append(append(name, label...), '.')
		if len(label) > 63 || len(name) > maxNameBytes {
			return true
		}
	}
	r.scratch.packet, name = name, name[:max(len(name)-1, 0)]
	c.bytes(4)
	for ; questions > 1 && !c.overrun; questions-- {
		skipName(&c)
		c.bytes(4)
	}
	for ; answers > 0 && !c.overrun; answers-- {
		skipName(&c)
		kind, class := c.number(2), c.number(2)
		ttl, data := uint32(c.number(2))<<16|uint32(c.number(2)), c.vector(2)
		if ttl > math.MaxInt32 { // RFC 2181, section 8
			ttl = 0
		}
		if class == internet && (kind == typeA && len(data) == 4 || kind == typeAAAA && len(data) == 16) {
			address, _ := netip.AddrFromSlice(data)
			r.out.Answer(flow, name, address, ttl)
		}
	}
	return !c.overrun
}

func skipName(c *cursor) {
	const pointer = 0xc0
	for size := c.number(1); size != 0; size = c.number(1) {
		if size >= pointer {
			c.bytes(1)
			return
		}
		c.bytes(size)
	}
}
