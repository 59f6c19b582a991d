package copies

import (
	"slices"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

// A history is what the sightings of one packet have shown.
type history struct {
	first  sighting
	places [maxPlaces]place
	seen   int // how many of them are filled

	// The packet at its highest and lowest TTL: as it reached the router, and as it left.
	before, after       decode.Key
	beforeTTL, afterTTL uint8
}

func newHistory(s *sighting) history {
	return history{first: *s, places: [maxPlaces]place{s.place}, seen: 1, before: s.key, after: s.key, beforeTTL: s.ttl, afterTTL: s.ttl}
}

// A likeness says how sure it is that a sighting is a copy.
type likeness int

const (
	unrelated likeness = iota
	guessed            // it may be a duplicate on the same interface
	likely             // it is a copy, unless another held packet fits it exactly
	certain
)

// compare says whether a sighting that has the packet's fingerprint is a copy of it.
func (h *history) compare(s *sighting) likeness {
	first := &h.first
	whole := s.id == first.id && s.seq == first.seq && s.length == first.length
	if !whole && !first.contains(s) && !s.contains(first) || !within(s.time, first.time, window) {
		return unrelated
	}
	sameEnds := s.key == h.before || s.key == h.after
	switch isNew := !slices.Contains(h.places[:h.seen], s.place); {
	case isNew && sameEnds:
		return certain
	case isNew && h.isTranslation(s):
		return likely
	case !sameEnds || !s.place.ambiguous:
		return unrelated
	case s.place.outgoing && !first.place.outgoing:
		// A forwarded packet is leaving by the port of a bridge. A true duplicate would have come in again first.
		return likely
	case (whole || s.place.outgoing) && within(s.time, first.time, guessWindow): // segments are cut up only as they leave
		return guessed
	default:
		return unrelated
	}
}

// isTranslation reports whether a sighting with other ends is the packet one hop earlier or later.
func (h *history) isTranslation(s *sighting) bool {
	var known *decode.Key
	switch int(s.ttl) {
	case int(h.afterTTL) - 1:
		known = &h.after
	case int(h.beforeTTL) + 1:
		known = &h.before
	default:
		return false
	}
	// NAT changes both ends only in a hairpin, and then TCP's sequence number is the evidence.
	return s.key.Src == known.Src && s.key.Sport == known.Sport || s.key.Dst == known.Dst && s.key.Dport == known.Dport || s.seq != 0
}

// add notes a copy.
func (h *history) add(s *sighting) {
	// The place that shows one part of a segment will show the others too, so it stays new.
	if h.seen < maxPlaces && !h.first.contains(s) && !slices.Contains(h.places[:h.seen], s.place) {
		h.places[h.seen] = s.place
		h.seen++
	}
	if s.ttl > h.beforeTTL {
		h.before, h.beforeTTL = s.key, s.ttl
	}
	if s.ttl < h.afterTTL {
		h.after, h.afterTTL = s.key, s.ttl
	}
}

// trueEnds returns the packet's key with NAT undone.
func (h *history) trueEnds() decode.Key {
	ends := h.before
	ends.Dst, ends.Dport = h.after.Dst, h.after.Dport
	return ends
}
