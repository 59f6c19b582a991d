package netflow

import (
	"maps"
	"net/netip"
	"slices"
)

// A sessionKey is the scope of template ids and sequence numbers.
type sessionKey struct {
	exporter netip.AddrPort
	domain   uint32
	version  uint8
}

type session struct {
	templates     map[uint16]*template
	sequence      sequence // of v5 and v9
	ipfixSequence ipfixSequence
	counted       int // its templates, as Decoder.templates last counted them
}

// findSession returns the session of a key, and makes it the last to be displaced.
func (d *Decoder) findSession(key sessionKey) *session {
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

// countTemplates counts a session's templates after a message, and makes room for them.
func (d *Decoder) countTemplates(s *session) {
	d.templates, s.counted = d.templates+len(s.templates)-s.counted, len(s.templates)
	for d.templates > maxAllTemplates {
		d.sessions.DropOldest()
	}
}

// define adds or replaces a template, if the limits allow.
func (s *session) define(id uint16, t *template) bool {
	if old := s.templates[id]; old != nil && slices.Equal(old.steps, t.steps) {
		t.reverseEvidence = old.reverseEvidence // exporters repeat their templates
	}
	delete(s.templates, id)
	if len(s.templates) == maxTemplates || t.variable > maxVariableFields {
		return false
	}
	s.templates[id] = t
	return true
}
