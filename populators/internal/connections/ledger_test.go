package connections

import (
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
)

var flow = Flow{6, netip.MustParseAddrPort("192.168.1.2:50000"), netip.MustParseAddrPort("203.0.113.2:443")}

func at(id uint32, bytes int64) reading {
	return reading{key{flow, id}, [2]Counts{{bytes, bytes}, {}}, bytes > 0}
}

func TestLedger(t *testing.T) {
	poll := func(l *ledger, table ...reading) { l.polled(table) }
	idle := func(l *ledger, polls int) {
		for range polls {
			poll(l)
		}
	}
	for _, c := range []struct {
		name  string
		story func(l *ledger)
		want  int64
		stats Stats
	}{
		{"history is not traffic", func(l *ledger) { l.ended(at(1, 70)); poll(l, at(2, 50)); poll(l, at(2, 53)) }, 3, Stats{}},
		{"a short connection", func(l *ledger) { poll(l); l.ended(at(1, 7)) }, 7, Stats{}},
		{"polled, then ended", func(l *ledger) { poll(l); poll(l, at(1, 5)); poll(l, at(1, 6), at(1, 6)); l.ended(at(1, 7)) }, 7, Stats{}},
		{"ended during a poll", func(l *ledger) { poll(l); l.ended(at(1, 7)); poll(l, at(1, 5)); poll(l) }, 7, Stats{}},
		{"a report that is late", func(l *ledger) { poll(l); poll(l, at(1, 5)); idle(l, 60); l.ended(at(1, 7)) }, 7, Stats{}},
		{"a report that is repeated", func(l *ledger) { poll(l); l.ended(at(1, 7)); poll(l); l.ended(at(1, 7)) }, 7, Stats{}},
		{"a key used again", func(l *ledger) { poll(l); l.ended(at(1, 7)); l.ended(at(1, 9)); poll(l, at(1, 20)); poll(l, at(1, 20)) }, 36, Stats{}},
		{"zeroed by another program", func(l *ledger) { poll(l); poll(l, at(1, 9)); poll(l, at(1, 2)) }, 11, Stats{Zeroed: 1}},
		{"never reported", func(l *ledger) { poll(l, at(2, 1)); poll(l, at(1, 5)); idle(l, pollsMissing) }, 5, Stats{Unreported: 1}},
		{"no counters", func(l *ledger) { poll(l, at(1, 0)); poll(l, at(1, 0)); l.ended(at(1, 0)) }, 0, Stats{Unaccounted: 1}},
		{"counters at zero, as after leaving a flowtable", func(l *ledger) { poll(l); poll(l, reading{key: at(1, 0).key, hasCounters: true}) }, 0, Stats{}},
		{"a full ledger", func(l *ledger) {
			l.limit = 1
			poll(l)
			poll(l, at(1, 5), at(2, 50))
			l.ended(at(2, 60))
		}, 65, Stats{Deferred: 1}},
	} {
		var got int64
		l := newLedger(func(_ Flow, c Counts) { got += c.Bytes })
		if c.story(l); got != c.want || l.stats != c.stats {
			t.Errorf("%s: counted %d with %+v, want %d with %+v", c.name, got, l.stats, c.want, c.stats)
		}
		if idle(l, pollsMissing+1); len(l.entries) > 0 {
			t.Errorf("%s: %d entries are never forgotten", c.name, len(l.entries))
		}
	}
}

// A model kernel sends and ends connections at random, also while its table is being read.
func TestEveryByteIsCountedOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sent, counted int64
	l := newLedger(func(_ Flow, c Counts) { counted += c.Bytes })
	l.polled(nil)
	var totals [8]int64 // few ids, so that they are used again
	var reports []reading
	end := func(id int) {
		if totals[id] > 0 {
			reports, totals[id] = append(reports, at(uint32(id), totals[id])), 0
		}
	}
	work := func() {
		for range random.IntN(4) {
			id, bytes := random.IntN(len(totals)), 1+random.Int64N(1<<40)
			totals[id] += bytes
			sent += bytes
			if random.IntN(3) == 0 {
				end(id)
			}
		}
	}
	for round := range 2001 {
		var table []reading
		for id := range totals {
			if round < 2000 {
				work()
			} else {
				end(id)
			}
			if totals[id] > 0 {
				table = append(table, at(uint32(id), totals[id]))
			}
		}
		for _, r := range reports {
			l.ended(r)
		}
		reports = nil
		l.polled(table)
	}
	if counted != sent || l.stats != (Stats{}) {
		t.Errorf("counted %d of %d bytes, with %+v", counted, sent, l.stats)
	}
}

func TestLimitOfConnections(t *testing.T) {
	l, table := newLedger(func(Flow, Counts) {}), make([]reading, 262_144+1)
	for id := range table {
		table[id] = at(uint32(id), 1)
	}
	l.polled(table)
	if got := l.stats.Losses().Sentences(); len(got) != 1 || !strings.HasSuffix(got[0], "beyond the 262144 that are followed, which count only when they end: 1") {
		t.Errorf("warned %q", got)
	}
}
