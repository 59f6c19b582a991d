package live

import (
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/household/firewall"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// A sharedSink lets a meter's two populators write to one sink. It takes Flows
// from one of them at a time, and corrects that for what throttles have dropped.
type sharedSink struct {
	mu       sync.Mutex
	sink     populators.Sink
	progress map[*sinkShare]tuple.Time // of each populator that has started
	open     bool                      // the meter has started, so the sink may be advanced
	drops    dropCorrector

	captureFrom, captureUntil tuple.Time // the span in which Flows is taken from capture
	handedOver                time.Time  // when that span was set
}

func newSharedSink(sink populators.Sink, drops func() []firewall.Drop) *sharedSink {
	return &sharedSink{sink: sink, progress: map[*sinkShare]tuple.Time{}, drops: dropCorrector{read: drops}, captureUntil: math.MaxUint64}
}

func (s *sharedSink) letCaptureCount(from, until tuple.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.captureFrom, s.captureUntil, s.handedOver = from, until, time.Now()
}

// captureCounts goes by a row's time only while rows from before a handover may still come, since the clock can be set back.
func (s *sharedSink) captureCounts(t tuple.Time) bool {
	const lateRows = 5 * time.Second
	if time.Since(s.handedOver) > lateRows {
		return s.captureUntil == math.MaxUint64
	}
	return s.captureFrom <= t && t < s.captureUntil
}

// advanceAlone keeps the sink's time moving, also while neither populator runs.
func (s *sharedSink) advanceAlone(now tuple.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = true
	return s.advance(now)
}

// advance promises only as much as the slowest populator has.
func (s *sharedSink) advance(t tuple.Time) error {
	if !s.open {
		return nil
	}
	return s.sink.Advance(slices.Min(append(slices.Collect(maps.Values(s.progress)), t)))
}

// A sinkShare is one populator's way to a sharedSink.
type sinkShare struct {
	*sharedSink
	isCapture bool
}

func (s *sinkShare) Insert(table string, rows *tuple.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if table == standard.Flows.Name && rows.Len() > 0 {
		if s.isCapture && !s.captureCounts(rows.Time(0)) { // all the rows are of one second
			return nil
		}
		s.drops.deductUploads(rows)
	}
	return s.sink.Insert(table, rows)
}

func (s *sinkShare) Advance(t tuple.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress[s] = t
	if isTheOneCounting := s.isCapture == s.captureCounts(t-1); isTheOneCounting {
		// The tracker has counted a download before the firewall sees it, and capture has not.
		if downloads := s.drops.endSecond(t - 1); downloads != nil && s.isCapture {
			if err := s.sink.Insert(standard.Flows.Name, downloads); err != nil {
				return err
			}
		}
	}
	return s.advance(t)
}

func (s *sinkShare) Wants(table string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sink.Wants(table)
}

func (s *sinkShare) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.progress, s)
}
