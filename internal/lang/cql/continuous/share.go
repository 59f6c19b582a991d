package continuous

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/tuple"
)

// Sliding aggregates that differ only in range, slide or one bound in WHERE are a family, and share their work on rows.
//
// The stream is cut into slices wherever a window of any member begins or ends. A member holds on to its rows until
// their slice is whole. The first to get there sums the slice up for all, and each then merges one partial result for
// each group. That gives the very rows, in the same order, that it would have given alone. So a member that finds no
// summary, for whatever reason, just adds its own rows, and none ever depends on another's progress.

// Shares is the families of the queries over one stream. The zero Shares is empty. It is safe for concurrent use.
type Shares struct {
	mu       sync.Mutex // guards the families too
	families map[string]*family
}

type family struct {
	members int
	bounds  map[int64]int  // counts the members that have each
	sorted  []int64        // those bounds, or nil if they have changed
	edges   map[edge]int   // counts the members that have each
	cut     [2]tuple.Time  // no edge falls after the first of these times and before the second
	kept    []*sharedSlice // oldest first
	bytes   int64
	account accountant.Account
}

// An edge is the times at which a member's windows begin, or end: offset before each multiple of the slide.
type edge struct{ slide, offset time.Duration }

// A sharedSlice is a summary that some members have yet to take.
type sharedSlice struct {
	id      sliceID
	takers  int
	bytes   int64
	done    chan struct{}
	summary *summary // nil if it was not worth making; set before done is closed
}

// A sliceID names some consecutive rows of a stream, by their numbers and their times.
type sliceID struct {
	first, end uint64
	from, to   tuple.Time
}

func (s *Shares) join(seat *seat, budget *accountant.Budget) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if seat.family = s.families[seat.key]; seat.family == nil {
		seat.family = &family{bounds: map[int64]int{}, edges: map[edge]int{}, account: accountant.Account{Budget: budget, Kind: accountant.Queries}}
		if s.families == nil {
			s.families = map[string]*family{}
		}
		s.families[seat.key] = seat.family
	}
	seat.family.count(seat, 1)
}

func (s *Shares) leave(seat *seat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := seat.family
	f.count(seat, -1)
	for f.members < minFamily && len(f.kept) > 0 {
		f.drop(f.kept[0])
	}
	if f.members == 0 {
		f.account.Close()
		delete(s.families, seat.key)
	}
}

func (f *family) count(seat *seat, change int) {
	f.members, f.sorted, f.cut = f.members+change, nil, [2]tuple.Time{}
	for _, e := range seat.edges {
		addCount(f.edges, e, change)
	}
	if seat.bound != nil {
		addCount(f.bounds, seat.bound.least, change)
	}
}

func addCount[K comparable](counts map[K]int, key K, change int) {
	if counts[key] += change; counts[key] == 0 {
		delete(counts, key)
	}
}

// largest returns the seat whose family has most members, and their number. The seat is nil if they are too few to share.
func (s *Shares) largest(seats []*seat) (_ *seat, members int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	best := slices.MaxFunc(seats, func(a, b *seat) int { return a.family.members - b.family.members })
	if best.family.members < minFamily {
		return nil, 0
	}
	return best, best.family.members
}

// cutAfter returns the first time after t at which a window of some member begins or ends.
func (s *Shares) cutAfter(f *family, t tuple.Time) tuple.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t < f.cut[0] || t >= f.cut[1] {
		f.cut = [2]tuple.Time{0, never}
		for e := range f.edges {
			last := t.Add(e.offset).Truncate(e.slide)
			f.cut = [2]tuple.Time{max(f.cut[0], last.Add(-e.offset)), min(f.cut[1], last.Add(e.slide-e.offset))}
		}
	}
	return f.cut[1]
}

// summary returns the summary of a slice, or nil. It calls summarise if no member has yet. The family keeps at most maxBytes.
func (s *Shares) summary(f *family, id sliceID, maxBytes int64, summarise func(bounds []int64) *summary) *summary {
	slice, bounds, isNew := s.claim(f, id)
	if slice == nil {
		return nil
	}
	if isNew {
		defer s.publish(f, slice, maxBytes) // also after a panic, since others may be waiting
		slice.summary = summarise(bounds)
	} else {
		<-slice.done
	}
	return slice.summary
}

func (s *Shares) claim(f *family, id sliceID) (_ *sharedSlice, bounds []int64, isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(f.kept, func(slice *sharedSlice) bool { return slice.id == id }); i >= 0 {
		slice := f.kept[i]
		if slice.takers--; slice.takers == 0 {
			f.drop(slice)
		}
		return slice, nil, false
	}
	if f.members < minFamily || len(f.kept) > 0 && id.end <= f.kept[0].id.first { // The others have left this member behind.
		return nil, nil, false
	}
	if f.sorted == nil {
		f.sorted = slices.Sorted(maps.Keys(f.bounds))
	}
	slice := &sharedSlice{id: id, takers: f.members - 1, done: make(chan struct{})}
	f.kept = append(f.kept, slice)
	return slice, f.sorted[:min(len(f.sorted), maxSharedBounds)], true
}

// publish lets the others have a slice's summary, and drops the oldest slices if there is no room for it.
func (s *Shares) publish(f *family, slice *sharedSlice, maxBytes int64) {
	close(slice.done)
	s.mu.Lock()
	defer s.mu.Unlock()
	if slice.summary != nil && slices.Contains(f.kept, slice) {
		slice.bytes = slice.summary.bytes
		f.bytes += slice.bytes
	}
	for len(f.kept) > 0 {
		if len(f.kept) <= maxKeptSlices && f.bytes <= maxBytes {
			if _, err := f.account.Resize(f.bytes); err == nil {
				return
			}
		}
		f.drop(f.kept[0])
	}
}

func (f *family) drop(slice *sharedSlice) {
	f.kept = slices.DeleteFunc(f.kept, func(other *sharedSlice) bool { return other == slice })
	if f.bytes -= slice.bytes; len(f.kept) == 0 {
		f.account.Force(0)
	}
}
