// Package names reads the unencrypted names in traffic: HTTP
// requests, the server names in TLS and QUIC hellos, and DNS answers.
//
// Nearly all packets hold no name, and are skipped at once. A TCP direction is
// followed only from its SYN, or from a segment that [Opens] a request or a
// hello, and only until it has given its name or turned out to be something else.
package names

import (
	"net/netip"

	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/recent"
	"github.com/hwcache/hwcache/tuple"
)

// An Output takes what a [Reader] finds. The slices are valid during the call.
type Output interface {
	// URL takes an HTTP request, or with an empty uri the name in a hello.
	URL(flow decode.Key, host, uri []byte)
	// Answer takes an address from a DNS response.
	Answer(flow decode.Key, name []byte, address netip.Addr, ttl uint32)
}

// Losses count the messages that could not be read to their ends.
type Losses struct {
	Cut       int64 // by a snap length
	Abandoned int64 // for a missing packet, or at a limit
}

// A Reader follows flows, for one goroutine at a time.
type Reader struct {
	Losses

	out            Output
	streams        *recent.Table[decode.Key, stream]
	streamBytes    int
	stalled        *recent.Table[decode.Key, struct{}] // streams, by when they began to wait at a hole
	handshakes     *recent.Table[decode.Key, handshake]
	handshakeBytes int
	scratch        scratch

	// reading counts the streams that want their next segment, by a hash of their flows. A zero
	// saves a bulk transfer the lookup in streams, which would miss the processor's cache.
	reading [4096]int16
}

// NewReader returns a reader that follows nothing yet.
func NewReader(out Output) *Reader {
	r := &Reader{out: out}
	r.streams = recent.New(maxStreams, r.dropStream)
	r.stalled = recent.New(maxStreams, r.endWait)
	r.handshakes = recent.New(maxHandshakes, r.dropHandshake)
	return r
}

// Datagram reads a UDP datagram.
func (r *Reader) Datagram(f *decode.Frame, now tuple.Time) {
	if f.Sport == dnsPort {
		if !r.response(f.Key, f.Payload) && len(f.Payload) < f.PayloadLength {
			r.Cut++
		}
	} else if len(f.Payload) > 0 && f.Payload[0]&longHeader != 0 {
		r.quic(f, now)
	}
}

// Expire stops waiting for segments that are long overdue, and forgets idle flows.
func (r *Reader) Expire(now tuple.Time) {
	r.stalled.Expire(now.Add(-holeWait))
	r.streams.Expire(now.Add(-idleTime))
	r.handshakes.Expire(now.Add(-idleTime))
}

// Close stops waiting for any segment, and forgets every flow.
func (r *Reader) Close() {
	r.stalled.Clear()
	r.streams.Clear()
	r.handshakes.Clear()
}
