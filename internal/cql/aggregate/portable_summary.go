package aggregate

import (
	"math"

	"github.com/axiomhq/hyperloglog"
)

type portableSummary[S any] interface {
	Summary[S]
	appendState(b []byte) []byte
	mergeState(from *stateReader)
}

type portableSummaries[S portableSummary[S]] struct{ *summaries[S] }

func (s portableSummaries[S]) appendState(b []byte, i int) []byte { return s.at(i).appendState(b) }

func (s portableSummaries[S]) mergeState(i int, from *stateReader) {
	s.at(i).mergeState(from)
	s.recount(i)
}

// A cardinality is written as its sketch, which may be empty, and then its hashes.
func (c *cardinality) appendState(b []byte) []byte {
	var sketch []byte
	if c.sketch != nil {
		sketch, _ = c.sketch.MarshalBinary() // a dense one cannot fail
	}
	return appendNumbers(append(appendNumbers(b, uint64(len(sketch))), sketch...), c.hashes...)
}

func (c *cardinality) mergeState(from *stateReader) {
	if encoded := from.bytes(); len(encoded) > 0 {
		sketch := new(hyperloglog.Sketch)
		if from.require(len(encoded) > 1<<hllPrecision && sketch.UnmarshalBinary(encoded) == nil); from.failed {
			return
		}
		if c.sketch == nil {
			c.startSketch()
		}
		from.require(c.sketch.Merge(sketch) == nil)
	}
	for from.more() {
		c.add(from.number())
	}
}

func (q *quantile) appendState(b []byte) []byte {
	b = appendReals(b, q.least, q.most)
	for _, held := range q.bins {
		b = appendNumbers(b, uint64(uint32(held.index)), uint64(held.rows))
	}
	return b
}

func (q *quantile) mergeState(from *stateReader) {
	q.least, q.most = min(q.least, from.real()), max(q.most, from.real())
	for from.more() {
		b := bin{int32(from.number()), from.count()}
		if from.require(-2*binOfOne <= b.index && b.index <= 2*binOfOne && b.rows <= math.MaxInt64-q.rows); !from.failed {
			q.count(b)
		}
	}
}

func (h *hitters) appendState(b []byte) []byte {
	var overflow uint64
	if h.overflow {
		overflow = 1
	}
	b = appendNumbers(b, overflow, uint64(h.taken))
	for _, c := range h.counters {
		b = appendNumbers(appendValue(b, c.value), uint64(c.count))
	}
	return b
}

func (h *hitters) mergeState(from *stateReader) {
	other := hitters{overflow: from.number() != 0, taken: from.count()}
	for from.more() {
		other.counters = append(other.counters, counter{from.value(), from.count()})
	}
	if !from.failed {
		h.Merge(&other)
	}
}
