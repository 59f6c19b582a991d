// Package connections turns the running totals of Linux's connection tracker
// into traffic, counting each byte once.
//
// The totals come two ways: polls of the table, and a report when a connection
// ends, which is all that is seen of a short one. Other programs read the same
// counters, so they are never zeroed. Instead a ledger remembers how much of
// each connection has been counted.
package connections

import "net/netip"

// Counts is an amount of traffic.
type Counts struct{ Packets, Bytes int64 }

// A Flow is one direction of a connection, between its true ends: under NAT,
// the address on the LAN and not the router's.
type Flow struct {
	Proto    uint8
	Src, Dst netip.AddrPort
}

// A key names a connection. The kernel's id is a hash of its addresses and its
// place in memory, so it tells zones apart, but a later connection can have the same key.
type key struct {
	Flow // from the side that began it
	id   uint32
}

// A reading is a connection's totals at some moment: from the side that began it, and to that side.
type reading struct {
	key
	totals      [2]Counts
	hasCounters bool // it began while accounting was on
}

type entry struct {
	counted [2]Counts
	poll    int64 // when it was last heard of
	ended   bool
	old     bool // it was there at the first poll
}

type ledger struct {
	count   func(Flow, Counts)
	entries map[key]entry
	limit   int
	poll    int64 // the number of the next poll; the totals found by poll 0 predate the ledger, and are not counted
	stats   Stats
}

func newLedger(count func(Flow, Counts)) *ledger {
	return &ledger{count: count, entries: map[key]entry{}, limit: maxConnections}
}

// ended takes the report of a connection's end.
func (l *ledger) ended(r reading) {
	e, known := l.entries[r.key]
	if e.ended && e.counted != r.totals {
		// The kernel repeats a report that some listener missed. This one differs, so it is of a new connection.
		e, known = entry{}, false
	}
	l.settle(r, e, known)
	if len(l.entries) < l.limit || known {
		l.entries[r.key] = entry{counted: r.totals, poll: l.poll, ended: true}
	}
}

// polled takes the living connections of the table. All reports that were sent
// by the time the table had been read must have been given to ended first.
func (l *ledger) polled(table []reading) {
	var deferred int64
	for _, r := range table {
		e, known := l.entries[r.key]
		switch {
		case e.ended && e.poll == l.poll:
			continue // It was read just before its end, or it is a new connection that the next poll will find.
		case e.ended:
			e, known = entry{}, false
		case !known && len(l.entries) >= l.limit:
			deferred++
			continue
		}
		l.settle(r, e, known)
		l.entries[r.key] = entry{counted: r.totals, poll: l.poll, old: e.old || l.poll == 0}
	}
	l.stats.Deferred = max(l.stats.Deferred, deferred)

	for k, e := range l.entries {
		if age := l.poll - e.poll; age >= pollsMissing || e.ended && age >= pollsEnded {
			delete(l.entries, k)
			// By default the kernel reports only on connections that began while someone listened.
			if !e.ended && !e.old {
				l.stats.Unreported++
			}
		}
	}
	l.poll++
}

// settle counts what a reading adds to an entry.
func (l *ledger) settle(r reading, e entry, known bool) {
	if !known && !r.hasCounters {
		l.stats.Unaccounted++
	}
	if l.poll == 0 {
		return
	}
	if r.totals[0].less(e.counted[0]) || r.totals[1].less(e.counted[1]) {
		l.stats.Zeroed++
		e.counted = [2]Counts{}
	}
	for i, flow := range [2]Flow{r.Flow, {r.Proto, r.Dst, r.Src}} {
		if total, counted := r.totals[i], e.counted[i]; total != counted {
			l.count(flow, Counts{total.Packets - counted.Packets, total.Bytes - counted.Bytes})
		}
	}
}

func (c Counts) less(other Counts) bool { return c.Packets < other.Packets || c.Bytes < other.Bytes }
