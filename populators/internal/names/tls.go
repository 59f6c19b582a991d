package names

import "github.com/hwcache/hwcache/populators/internal/decode"

const (
	recordHandshake   = 22
	recordHeaderBytes = 5
	clientHello       = 1
	helloHeaderBytes  = 4
)

// records joins the bodies of TLS handshake records.
type records struct {
	message []byte
	header  [recordHeaderBytes]byte
	filled  uint8 // bytes of header
	left    int   // bytes of the current record's body
}

// opensHello reports whether data is a record that starts a ClientHello, or the start of one.
func opensHello(data []byte) bool {
	return data[0] == recordHandshake && (len(data) < 2 || data[1] == 3) &&
		(len(data) <= recordHeaderBytes || data[recordHeaderBytes] == clientHello)
}

// add appends to the message what data holds of it. It returns false if data is not handshake records.
func (h *records) add(data []byte) bool {
	for len(data) > 0 && helloStatus(h.message) == helloPartial {
		if h.left > 0 {
			n := min(h.left, len(data))
			h.message, h.left, data = append(h.message, data[:n]...), h.left-n, data[n:]
			continue
		}
		n := copy(h.header[h.filled:], data)
		h.filled, data = h.filled+uint8(n), data[n:]
		if h.filled == recordHeaderBytes {
			if !opensHello(h.header[:]) {
				return false
			}
			h.filled, h.left = 0, int(h.header[3])<<8|int(h.header[4])
		}
	}
	return true
}

func (r *Reader) readHello(flow decode.Key, s *stream, data []byte) {
	sound := s.hello.add(data)
	switch status := helloStatus(s.hello.message); {
	case !sound || status == helloInvalid:
		s.switchTo(outOfSync)
	case status == helloWhole:
		if name, found := serverName(s.hello.message); found {
			r.out.URL(flow, name, nil)
		}
		s.switchTo(nameFound)
	}
}

type helloState uint8

const (
	helloPartial helloState = iota
	helloWhole
	helloInvalid
)

// helloStatus says how much of a ClientHello there is at the start of message.
func helloStatus(message []byte) helloState {
	if len(message) < helloHeaderBytes {
		return helloPartial
	}
	c := cursor{rest: message}
	switch kind, size := c.number(1), c.number(3); {
	case kind != clientHello || size > maxHelloBytes:
		return helloInvalid
	case size > len(c.rest):
		return helloPartial
	default:
		return helloWhole
	}
}

// serverName finds the name in a ClientHello, or in as much of one as there is.
func serverName(message []byte) (name []byte, found bool) {
	const serverNameExtension, hostName = 0, 0
	c := cursor{rest: message}
	if c.number(1) != clientHello {
		return nil, false
	}
	c.limit(c.number(3))
	c.bytes(2 + 32) // version and random
	c.vector(1)     // session
	c.vector(2)     // cipher suites
	c.vector(1)     // compression methods
	c.limit(c.number(2))
	for len(c.rest) > 0 {
		kind, extension := c.number(2), cursor{rest: c.vector(2)}
		if kind != serverNameExtension {
			continue
		}
		for list := (cursor{rest: extension.vector(2)}); len(list.rest) > 0; {
			if kind, name := list.number(1), list.vector(2); kind == hostName && len(name) > 0 {
				return name[:min(len(name), maxHostBytes)], true
			}
		}
	}
	return nil, false
}
