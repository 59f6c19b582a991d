package netflow

import (
	"maps"
	"net/netip"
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
	heard     int64 // Stats.Datagrams when it last sent one
}

func (d *Decoder) session(key sessionKey) *session {
	s := d.sessions[key]
	if s == nil {
		s = d.openSession(key)
	}
	s.heard = d.Stats.Datagrams
	return s
}

func (d *Decoder) openSession(key sessionKey) *session {
	var oldestKey sessionKey
	var oldest, sibling *session
	for k, s := range d.sessions {
		if oldest == nil || s.heard < oldest.heard {
			oldestKey, oldest = k, s
		}
		sameSource := k.version == key.version && k.domain == key.domain && k.exporter.Addr() == key.exporter.Addr()
		if sameSource && (sibling == nil || s.heard > sibling.heard) {
			sibling = s
		}
	}
	if len(d.sessions) == maxSessions {
		delete(d.sessions, oldestKey)
		d.Stats.Displaced++
	}
	s := &session{templates: map[uint16]*template{}}
	if sibling != nil && key.version == versionV9 {
		// A v9 exporter may change its port and keep its templates. Yet two on one
		// host may share a source id, so each port has a copy that it can redefine.
		maps.Copy(s.templates, sibling.templates)
	}
	if d.sessions == nil {
		d.sessions = map[sessionKey]*session{}
	}
	d.sessions[key] = s
	return s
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
