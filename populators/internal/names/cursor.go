package names

import "math"

// A cursor reads the big-endian fields of TLS and QUIC. Once it has run out, all fields read as empty or zero.
type cursor struct {
	rest    []byte
	overrun bool
}

func (c *cursor) bytes(n int) []byte {
	if n > len(c.rest) {
		c.rest, c.overrun = nil, true
		return nil
	}
	field := c.rest[:n]
	c.rest = c.rest[n:]
	return field
}

// number reads an integer of up to three bytes.
func (c *cursor) number(width int) (n int) {
	for _, b := range c.bytes(width) {
		n = n<<8 | int(b)
	}
	return n
}

// vector reads bytes that follow their length.
func (c *cursor) vector(width int) []byte { return c.bytes(c.number(width)) }

// limit drops what lies more than n bytes ahead.
func (c *cursor) limit(n int) { c.rest = c.rest[:min(n, len(c.rest))] }

// varint reads QUIC's integer of variable length. Values too large to be of use are capped.
func (c *cursor) varint() int {
	first := c.number(1)
	n := uint64(first & 0x3f)
	for _, b := range c.bytes(1<<(first>>6) - 1) {
		n = n<<8 | uint64(b)
	}
	return int(min(n, math.MaxInt32))
}
