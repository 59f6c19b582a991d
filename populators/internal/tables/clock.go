package tables

import (
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// OpenSecond writes the second that has ended, and moves the clock to a time in another.
func (s *Set) OpenSecond(now tuple.Time) {
	start := now.Truncate(time.Second)
	s.Flush()
	if s.Err == nil {
		s.Err = s.sink.Advance(start)
	}
	s.Now, s.SecondEnd = now, start.Add(time.Second)
}

// IsSetBack reports whether a time is so far before the clock that the machine's must have been set back.
func (s *Set) IsSetBack(now tuple.Time) bool { return now.Add(setBack) < s.Now }

// Tick opens the second that holds now, if that is a later one or the clock was set back, and reports whether it did.
func (s *Set) Tick(now tuple.Time) (opened bool) {
	opened = now >= s.SecondEnd || s.IsSetBack(now)
	if opened {
		s.OpenSecond(now.Truncate(time.Second))
	}
	return opened
}

// lastInstant returns the time of a row that sums up the current second.
func (s *Set) lastInstant() tuple.Time {
	if s.Now == 0 {
		return 0
	}
	return s.SecondEnd - 1
}
