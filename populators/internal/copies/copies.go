// Package copies removes from a capture the further copies of a packet that crossed
// several of its interfaces: a bridge and its port, a VLAN and its parent, or the
// interfaces by which a router received and forwarded it.
//
// A packet is a copy if it looks like one of the last half second that its own interface
// has not yet shown. So a packet that one interface shows twice still counts twice.
//
// Under NAT the true source is in the copy that has not yet been forwarded, and the true
// destination in the one that has. So a [Filter] holds each packet for that half second,
// and writes those addresses into it. One goroutine at a time may use a Filter.
package copies

import (
	"bytes"
	"hash/maphash"
	"time"

	"github.com/hwcache/hwcache/populators/internal/capfile"
	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/tuple"
)

// Stats count what a [Filter] has done.
type Stats struct {
	Copies     int64 // packets removed
	Guessed    int64 // those of them that only their times showed to be copies
	Overflowed int64 // packets passed on so early that a later copy may have been missed
}

// A Filter takes the packets of one capture, and gives back in order those that are not copies.
type Filter struct {
	Stats Stats

	// Packets are numbered from 1 as they are held. Those from oldest up to next
	// are in ring, each at its number modulo the ring's size, which is a power of two.
	ring         []heldPacket
	oldest, next uint64
	bytes        int        // of their data
	clock        tuple.Time // the latest time so far

	newest  [maxHeldPackets]uint64 // for each bucket of fingerprints, the number of its last packet
	seed    maphash.Seed
	decoder decode.Decoder
}

// A heldPacket is a packet that waits for its copies.
type heldPacket struct {
	packet   capfile.Packet
	arrived  tuple.Time // by the filter's clock
	previous uint64     // the number of the last packet before it in its bucket
	history
}

// NewFilter returns an empty filter.
func NewFilter() *Filter {
	return &Filter{ring: make([]heldPacket, 256), oldest: 1, next: 1, seed: maphash.MakeSeed()}
}

func (f *Filter) at(number uint64) *heldPacket { return &f.ring[number&uint64(len(f.ring)-1)] }

func (f *Filter) bucket(p fingerprint) *uint64 {
	return &f.newest[maphash.Comparable(f.seed, p)%maxHeldPackets]
}

// Put takes the next packet, from the file's interface with the given number, and keeps no
// reference to it. Between two calls, [Filter.Take] must be called until it returns false.
func (f *Filter) Put(p *capfile.Packet, fileInterface uint32) {
	f.clock = max(f.clock, p.Time)
	s, isIP := sight(&f.decoder, p, fileInterface)
	if isIP && f.merge(&s) {
		f.Stats.Copies++
		return
	}
	if int(f.next-f.oldest) == len(f.ring) {
		f.grow()
	}
	held := f.at(f.next)
	*held = heldPacket{packet: *p, arrived: f.clock}
	held.packet.Data = bytes.Clone(p.Data)
	if isIP {
		newest := f.bucket(s.fingerprint)
		held.history, held.previous = newHistory(&s), *newest
		*newest = f.next
	}
	f.next++
	f.bytes += len(p.Data)
}

func (f *Filter) grow() {
	old := f.ring
	f.ring = make([]heldPacket, 2*len(old))
	for number := f.oldest; number < f.next; number++ {
		*f.at(number) = old[number%uint64(len(old))]
	}
}

// merge reports whether a sighting is of a held packet, and if so adds it to that packet's history.
func (f *Filter) merge(s *sighting) bool {
	original, best := f.search(s, s.fingerprint)
	if best == unrelated && s.isData() {
		// The packet that this segment was cut from may begin in the block of sequence numbers before.
		earlier := s.fingerprint
		earlier.position -= sequenceBlock
		original, best = f.search(s, earlier)
	}
	if best == unrelated {
		return false
	}
	if best == guessed {
		f.Stats.Guessed++
	}
	original.add(s)
	return true
}

// search returns the held packet with a fingerprint that a sighting matches best; of equals, the newest.
func (f *Filter) search(s *sighting, p fingerprint) (original *heldPacket, best likeness) {
	number := *f.bucket(p)
	for tried := 0; number >= f.oldest && tried < maxCandidates && best != certain; tried++ {
		held := f.at(number)
		if held.first.fingerprint == p {
			if l := held.compare(s); l > best {
				original, best = held, l
			}
		}
		number = held.previous
	}
	return original, best
}

// Take fills p with the oldest packet, if that has waited long enough or the capture has ended.
func (f *Filter) Take(p *capfile.Packet, ended bool) bool {
	if f.oldest == f.next {
		return false
	}
	held := f.at(f.oldest)
	if !ended && f.clock <= held.arrived.Add(window) {
		if f.next-f.oldest < maxHeldPackets && f.bytes < maxHeldBytes {
			return false
		}
		if within(held.packet.Time, f.at(f.next-1).packet.Time, shortHold) {
			f.Stats.Overflowed++
		}
	}
	*p = held.packet
	if ends := held.trueEnds(); ends != held.first.key {
		f.decoder.SetEnds(p.LinkType, p.Data, p.Length, ends)
	}
	held.packet.Data = nil
	f.oldest++
	f.bytes -= len(p.Data)
	return true
}

// within reports whether two times are at most d apart, in either order: a
// capture of several interfaces is often written a batch from each at a time.
func within(a, b tuple.Time, d time.Duration) bool { return max(a, b) <= min(a, b).Add(d) }
