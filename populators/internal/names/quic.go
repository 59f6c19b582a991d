package names

import (
	"encoding/binary"

	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/reassembly"
	"github.com/hwcache/hwcache/tuple"
)

const longHeader = 0x80

// A handshake gathers the ClientHello from a QUIC client's Initial packets. Their
// keys derive from the connection ID in the first, so any observer can read them.
type handshake struct {
	keys    *initialKeys
	order   reassembly.Stream
	message []byte
	done    bool
	random  [32]byte // of the hello last read, which is sent again after a Retry
}

func (h *handshake) size() int { return h.order.Size() + cap(h.message) }

func (h *handshake) full() bool { return h.order.Full() || h.order.Held() > maxCryptoPieces }

// An initial is a protected Initial packet.
type initial struct {
	version      *quicVersion
	connectionID []byte
	packet       []byte
	numberAt     int
}

// quic reads each of the long-header packets that are coalesced in a datagram.
func (r *Reader) quic(f *decode.Frame, now tuple.Time) {
	for c := (cursor{rest: f.Payload}); len(c.rest) > 5 && c.rest[0]&longHeader != 0; {
		start := c.rest
		version := versionOf(binary.BigEndian.Uint32(start[1:]))
		if version == nil {
			return
		}
		const initialType, retryType = 0, 3
		kind := (start[0]>>4 - version.typeShift) & 3
		c.bytes(5)
		connectionID, _ := c.vector(1), c.vector(1)
		if kind == initialType {
			c.bytes(c.varint()) // the token
		}
		length := c.varint()
		numberAt := len(start) - len(c.rest)
		c.bytes(length)
		switch {
		case kind == initialType && c.overrun && len(f.Payload) < f.PayloadLength:
			r.Cut++
		case kind == retryType || c.overrun:
			return
		case kind == initialType:
			r.initial(f.Key, initial{version, connectionID, start[:numberAt+length], numberAt}, now)
		}
	}
}

func (r *Reader) initial(flow decode.Key, p initial, now tuple.Time) {
	h := r.handshakes.Find(flow, now)
	if h == nil && r.handshakes.Peek(flow.Reverse()) != nil {
		return // the server's
	}
	var frames []byte
	if h != nil {
		frames = h.keys.open(p, &r.scratch)
	}
	if frames == nil { // a new connection, or new keys after a Retry
		keys, err := deriveKeys(p.version, p.connectionID)
		if err != nil {
			r.Abandoned++
			return
		}
		frames = keys.open(p, &r.scratch)
		if frames == nil {
			return
		}
		h, _ = r.handshakes.Add(flow, now)
		r.handshakeBytes -= h.size()
		*h = handshake{keys: keys, random: h.random}
	}
	if h.done {
		return
	}

	r.handshakeBytes -= h.size()
	h.gather(frames)
	if status := helloStatus(h.message); status != helloPartial || h.full() {
		const randomAt = helloHeaderBytes + 2
		if name, found := serverName(h.message); found && [32]byte(h.message[randomAt:]) != h.random {
			h.random = [32]byte(h.message[randomAt:])
			r.out.URL(flow, name, nil)
		} else if status == helloPartial {
			r.Abandoned++
		}
		*h = handshake{keys: h.keys, random: h.random, done: true}
	}
	r.handshakeBytes += h.size()
	for r.handshakeBytes > maxHandshakeBytes {
		r.handshakes.DropOldest()
	}
}

// gather takes the CRYPTO frames of a packet, in whatever order they come.
func (h *handshake) gather(frames []byte) {
	const padding, ping, ack, ackWithCongestion, crypto = 0, 1, 2, 3, 6
	for c := (cursor{rest: frames}); len(c.rest) > 0 && !h.full(); {
		switch kind := c.varint(); kind {
		case padding, ping:
		case ack, ackWithCongestion:
			_, _, ranges := c.varint(), c.varint(), c.varint()
			fields := 1 + 2*min(ranges, len(frames))
			if kind == ackWithCongestion {
				fields += 3
			}
			for range fields {
				c.varint()
			}
		case crypto:
			offset := c.varint()
			data := c.bytes(c.varint())
			piece := reassembly.Piece{Start: uint32(offset), Length: len(data), Data: data}
			for next, ok := h.order.Add(piece); ok; next, ok = h.order.Pop() {
				h.message = append(h.message, next.Data...)
			}
		default:
			return
		}
	}
}

func (r *Reader) dropHandshake(_ decode.Key, h *handshake) {
	if h.size() > 0 {
		r.handshakeBytes -= h.size()
		r.Abandoned++
	}
}
