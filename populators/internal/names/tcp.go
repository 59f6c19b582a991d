package names

import (
	"bytes"

	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/reassembly"
	"github.com/hwcache/hwcache/tuple"
)

// A stream is one direction of a TCP connection. It is kept after its name is found, to tell retransmissions from new messages.
type stream struct {
	order   reassembly.Stream
	first   uint32 // the number of its first byte
	mode    mode
	request request
	hello   records
	message []byte // of DNS, with its length in front
}

type mode uint8

const (
	atMessageStart mode = iota // the next byte starts a message
	inRequest                  // of HTTP
	inHello                    // of TLS
	inResponse                 // of DNS
	outOfSync                  // in unknown data, until a segment opens a message
	nameFound                  // nothing more is wanted
)

func (s *stream) size() int {
	return s.order.Size() + s.request.size() + cap(s.hello.message) + cap(s.message)
}

func (s *stream) wantsNextSegment() bool { return s.mode < outOfSync }

// switchTo changes the mode, and frees the memory of the old one.
func (s *stream) switchTo(next mode) {
	s.mode, s.request, s.hello, s.message = next, request{}, records{}, nil
}

// Opens reports whether a segment could be the start of an HTTP request or a TLS hello.
func Opens(payload []byte) bool {
	return len(payload) > 0 && (opensHello(payload) || opensRequest(payload))
}

// MayOpen is a cheaper test that every payload that [Opens] passes. It must not be empty.
func MayOpen(payload []byte) bool { return payload[0] == recordHandshake || isCapital(payload[0]) }

// Segment reads a TCP segment, and reports whether the next in its flow is
// wanted. If not, the caller may skip all segments but SYNs and those that [Opens] accepts.
func (r *Reader) Segment(f *decode.Frame, now tuple.Time) (wanted bool) {
	if *r.readingCount(f.Key) == 0 && f.Flags&decode.SYN == 0 && f.Sport != dnsPort && !Opens(f.Payload) {
		return false
	}
	s, start := r.streamOf(f, now)
	if s == nil {
		return f.Sport == dnsPort
	}
	r.account(f.Key, s, -1)
	if s.request.isInChunks() && int64(s.order.Ahead(start)) > s.request.body && opensWholeRequest(f.Payload) {
		// A live capture copies only the start of a long body, and the sizes of its other chunks will never come.
		s.switchTo(outOfSync)
	}
	if s.mode == outOfSync && s.order.Ahead(start) > 0 {
		s.order.Next = start
	}
	before, hadHole := s.order.Next, s.order.Hole() > 0
	if s.mode != nameFound {
		if piece, ok := s.order.Add(reassembly.Piece{Start: start, Length: f.PayloadLength, Data: f.Payload}); ok {
			r.read(f.Key, s, piece)
		}
	}
	r.drain(f.Key, s, false)
	r.account(f.Key, s, 1)

	wanted = s.wantsNextSegment() || f.Sport == dnsPort
	if s.order.Hole() > 0 && (!hadHole || s.order.Next != before) {
		r.stalled.Add(f.Key, now)
	}
	for r.streamBytes > maxStreamBytes {
		r.streams.DropOldest()
	}
	return wanted
}

// account adds a stream to the reader's totals, or with a sign of -1 takes it out while it changes.
func (r *Reader) account(flow decode.Key, s *stream, sign int) {
	r.streamBytes += sign * s.size()
	if s.wantsNextSegment() {
		*r.readingCount(flow) += int16(sign)
	}
}

func (r *Reader) readingCount(flow decode.Key) *int16 {
	hash := (flow.Src.Low + flow.Dst.Low<<7 + uint64(flow.Sport)<<40) * 0x9e3779b97f4a7c15
	return &r.reading[hash>>32%uint64(len(r.reading))]
}

// streamOf finds or starts the stream of a segment, and returns the number of its first byte of data.
func (r *Reader) streamOf(f *decode.Frame, now tuple.Time) (s *stream, start uint32) {
	start, syn := f.Seq, f.Flags&decode.SYN != 0
	if f.Flags&decode.RST != 0 || syn && f.Flags&decode.ACK != 0 && f.Sport != dnsPort {
		return nil, 0
	}
	if syn {
		start++
	}
	s = r.streams.Find(f.Key, now)
	if s != nil {
		ahead := s.order.Ahead(start)
		if syn && start == s.first || !syn && -maxDistance < ahead && ahead < maxDistance {
			return s, start
		}
		r.streams.Drop(f.Key)
	}
	if !syn && f.Sport != dnsPort && !Opens(f.Payload) {
		return nil, 0
	}
	s, _ = r.streams.Add(f.Key, now)
	s.first, s.order.Next = start, start
	r.account(f.Key, s, 1)
	return s, start
}

// drain reads the held pieces that are now in order, and passes over holes that are not worth waiting for.
func (r *Reader) drain(flow decode.Key, s *stream, giveUp bool) {
	for {
		if piece, ok := s.order.Pop(); ok {
			r.read(flow, s, piece)
			continue
		}
		hole := s.order.Hole()
		if hole == 0 {
			return
		}
		if !s.request.skip(hole) && s.wantsNextSegment() {
			if !giveUp && !s.order.Full() {
				return
			}
			r.Abandoned++
			s.switchTo(outOfSync)
		}
		s.order.Next += uint32(hole)
	}
}

// read takes the next piece of a stream.
func (r *Reader) read(flow decode.Key, s *stream, piece reassembly.Piece) {
	data := piece.Data
	if s.mode == outOfSync && (Opens(data) || flow.Sport == dnsPort) {
		s.mode = atMessageStart
	}
	for len(data) > 0 && s.wantsNextSegment() {
		if s.mode == inRequest && s.request.finished() {
			s.mode = atMessageStart
		}
		switch s.mode {
		case atMessageStart:
			data = s.startMessage(flow, data)
		case inRequest:
			data = r.readRequest(flow, s, data)
		case inHello:
			r.readHello(flow, s, data)
			data = nil
		default:
			data = r.readResponse(flow, s, data)
		}
	}
	if missing := piece.Length - len(piece.Data); missing > 0 && s.wantsNextSegment() && !s.request.skip(missing) {
		r.reportTruncated(flow, s)
	}
}

// startMessage decides what kind of message starts with data.
func (s *stream) startMessage(flow decode.Key, data []byte) (rest []byte) {
	if flow.Sport == dnsPort {
		s.mode = inResponse
		return data
	}
	data = bytes.TrimLeft(data, "\r\n")
	switch {
	case len(data) == 0:
	case opensHello(data):
		s.mode = inHello
	case opensRequest(data):
		s.mode, s.request.state = inRequest, atRequestLine
	default:
		s.switchTo(outOfSync)
	}
	return data
}

// reportTruncated reports what there is of a message that a snap length cut.
func (r *Reader) reportTruncated(flow decode.Key, s *stream) {
	next := outOfSync
	switch name, found := serverName(s.hello.message); {
	case found:
		r.out.URL(flow, name, nil)
		next = nameFound
	case s.request.state == atHeader && s.request.hasHost:
		r.out.URL(flow, s.request.host, s.request.uri)
	case len(s.message) > 2 && r.response(flow, s.message[2:]):
	case s.unfinished():
		r.Cut++
	}
	s.switchTo(next)
}

// unfinished reports whether the stream is in a message that has yet to give its name.
func (s *stream) unfinished() bool {
	return len(s.hello.message) > 0 || len(s.message) > 0 || s.request.state == atHeader ||
		s.request.state == atRequestLine && bytes.Contains(s.request.line, []byte(" /"))
}

// endWait reads what a stream holds beyond a hole, if it still has one.
func (r *Reader) endWait(flow decode.Key, _ *struct{}) {
	if s := r.streams.Peek(flow); s != nil {
		r.account(flow, s, -1)
		r.drain(flow, s, true)
		r.account(flow, s, 1)
	}
}

func (r *Reader) dropStream(flow decode.Key, s *stream) {
	r.account(flow, s, -1)
	r.drain(flow, s, true)
	if s.unfinished() {
		r.Abandoned++
	}
}
