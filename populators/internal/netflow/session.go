package netflow

import (
	"maps"
	"net/netip"

	"github.com/hwcache/hwcache/populators/internal/recent"
)

// A sessionKey is the scope of template ids and sequence numbers.
type sessionKey struct {
	exporter netip.AddrPort
	domain   uint32
	version  uint8
}

type session struct {
	templates map[uint16]*template
	sequence  sequence
	charged   int // its templates, as Decoder.templates counts them
}

// session returns the session of a key, and makes it the last to be displaced.
func (d *Decoder) session(key sessionKey) *session {
	if d.sessions == nil {
		d.sessions = recent.New(maxSessions, func(_ sessionKey, s *session) {
			d.templates -= s.charged
			d.Stats.Displaced++
		})
	}
	s, added := d.sessions.Add(key, 0)
	if !added {
		return s
	}
	s.templates = map[uint16]*template{}
	if key.version == versionV9 {
		// A v9 exporter may change its port and keep its templates. Yet two on one
		// host may share a source id, so each port has a copy that it can redefine.
		for other, sibling := range d.sessions.All() {
			if sibling != s && other.version == versionV9 && other.domain == key.domain && other.exporter.Addr() == key.exporter.Addr() {
				maps.Copy(s.templates, sibling.templates)
				break
			}
		}
	}
	return s
}

// charge counts a session's templates after a message, and makes room for them.
func (d *Decoder) charge(s *session) {
	d.templates, s.charged = d.templates+len(s.templates)-s.charged, len(s.templates)
	for d.templates > maxAllTemplates {
		d.sessions.DropOldest()
	}
}

// define adds or replaces a template, if the limits allow.
func (s *session) define(id uint16, t *template) bool {
	delete(s.templates, id)
	if len(s.templates) == maxTemplates || t.variable > maxVariableFields {
		return false
	}
	s.templates[id] = t
	return true
}

// A sequence follows an exporter's sequence numbers, which wrap at 32 bits.
type sequence struct {
	known    bool
	next     uint32
	gapStart uint32 // the latest gap, which a datagram that was overtaken may still fill
	gapSize  uint32
	missing  uint32 // what is still missing from that gap
}

// observe notes that count items came, numbered from first. It returns how many
// were skipped, or a negative number if these were thought lost.
func (s *sequence) observe(first, count uint32) (lost int64) {
	switch ahead := first - s.next; {
	case !s.known || ahead == 0:
	case ahead <= maxSequenceGap:
		s.gapStart, s.gapSize, s.missing = s.next, ahead, ahead
		lost = int64(ahead)
	case first-s.gapStart < s.gapSize && count <= s.missing:
		s.missing -= count
		return -int64(count)
	default:
		s.gapSize = 0
	}
	s.known, s.next = true, first+count
	return lost
}

func (s *sequence) forget() { s.known = false }
