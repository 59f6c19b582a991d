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

// appendState writes the sketch, which may be empty, and then the exact hashes.
func (c *cardinality) appendState(b []byte) []byte {
	var sketch []byte
	if c.sketch != nil {
		sketch, _ = c.sketch.MarshalBinary() // marshaling a dense sketch cannot fail
	}
	return appendNumbers(append(appendNumbers(b, uint64(len(sketch))), sketch...), c.hashes...)
}

func (c *cardinality) mergeState(from *stateReader) {
	if encoded := from.bytes(); len(encoded) > 0 {
		sketch := new(hyperloglog.Sketch)
		from.require(len(encoded) > 1<<hllPrecision && sketch.UnmarshalBinary(encoded) == nil)
		if from.failed {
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
	b = appendReals(b, q.lowest, q.highest)
	for _, held := range q.bins {
		b = appendNumbers(b, uint64(uint32(held.index)), uint64(held.rows))
	}
	return b
}

func (q *quantile) mergeState(from *stateReader) {
	q.lowest, q.highest = min(q.lowest, from.real()), max(q.highest, from.real())
	for from.more() {
		b := bin{int32(from.number()), from.count()}
		from.require(-2*binOfOne <= b.index && b.index <= 2*binOfOne && b.rows <= math.MaxInt64-q.rows)
		if !from.failed {
			q.count(b)
		}
	}
}

func (h *heavyHitters) appendState(b []byte) []byte {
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

func (h *heavyHitters) mergeState(from *stateReader) {
	other := heavyHitters{overflow: from.number() != 0, taken: from.count()}
	for from.more() {
		other.counters = append(other.counters, counter{from.value(), from.count()})
	}
	if !from.failed {
		h.Merge(&other)
	}
}
