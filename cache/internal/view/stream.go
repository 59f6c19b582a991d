package view

import (
	"fmt"
	"math"
	"time"

	"github.com/hwcache/hwcache/cache/internal/reorder"
	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A Stream is the rows of a stream: those in its ring, and before them those in its archive.
type Stream struct {
	Name      string
	Ring      ring.View
	PollLimit tuple.Time // A poll sees no row at this time or later, since more such rows may come.
	Archive   Archive    // nil if it has none

	Held     reorder.View // the rows that wait for its watermark, which come after the ring's
	Warnings []Warning

	// The clock was last set forward over this span, so a window that reaches back into it goes on before it.
	SkippedFrom, SkippedTo tuple.Time
	MaxCarried             time.Duration // Longer windows do not.
}

// A Warning is for the scans whose spans overlap its own.
type Warning struct {
	From, To tuple.Time
	Text     string
}

// An Archive holds the rows that a stream's ring has dropped.
type Archive interface {
	// Scan visits the rows in span that came before the ring's row numbered end.
	Scan(span cql.Span, end uint64, warn func(string), visit func(*tuple.Batch) error) error
}

func (s *Stream) pin() accountant.Pin { return s.Ring.Pin }
func (s *Stream) discard()            { clear(s.Ring.Blocks) }

func (s *Stream) scan(v *View, span cql.Span, _ []bool, visit func(columnar.Run) error) error {
	for _, w := range s.Warnings {
		if w.From <= span.To && span.From <= w.To {
			v.warn(w.Text)
		}
	}
	if isRange := !span.Poll && span.To == math.MaxUint64; isRange && span.From < s.SkippedTo && v.now.Add(-s.MaxCarried) <= span.From {
		span.From -= min(span.From, s.SkippedTo-s.SkippedFrom)
	}
	if span.Poll { // Earlier rows may yet come among those that are held.
		return s.scanEvents(v, span, visit)
	}
	held := s.Held.Sorted(span.From, span.To)
	n := int64(held.Len())
	if n > 0 && n >= span.Last {
		return held.Scan(int(n-span.Last), asRuns(visit))
	}
	if span.Last < math.MaxInt64 {
		span.Last -= n
	}
	if err := s.scanEvents(v, span, visit); err != nil {
		return err
	}
	return held.Scan(0, asRuns(visit))
}

func (s *Stream) scanEvents(v *View, span cql.Span, visit func(columnar.Run) error) error {
	ring := s.Ring
	from, to := ring.Seek(span.From), ring.SeekAfter(span.To)
	if span.Poll {
		from, to = ring.Resume(max(span.From, 1)-1, v.now), min(to, ring.Seek(s.PollLimit))
	}
	to = max(from, to)
	switch {
	case uint64(span.Last) <= to-from:
		from = to - uint64(span.Last)
	case s.Archive == nil:
		if ring.Oldest > 1 && span.From <= min(ring.Dropped, span.To) {
			v.warn(fmt.Sprintf("%s no longer holds its rows up to %s, so the result may lack some", s.Name, ring.Dropped))
		}
	case from <= ring.Oldest:
		if span.Last < math.MaxInt64 {
			span.Last -= int64(to - from)
		}
		if err := s.Archive.Scan(span, ring.Oldest, v.warn, asRuns(visit)); err != nil {
			return err
		}
	}
	return visit(ring.Run(from, to))
}
