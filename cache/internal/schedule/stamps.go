package schedule

import "github.com/hwcache/hwcache/tuple"

// Stamps gives the rows of one commit their times, which never go back within a table.
type Stamps struct {
	// If Own is set, rows keep their own times if those lie from Floor to Ceiling. A row that
	// is too early takes Floor. One that is too late, or has no time, takes Next.
	Own            bool
	Floor, Ceiling tuple.Time

	// Sorted says that the rows have their times already, and that those are in order.
	Sorted bool

	// If neither is set, the first row takes Next, and each of the others is a nanosecond later.
	Next tuple.Time

	// Moved counts the rows that had a time and could not keep it.
	Moved int64
}

// Take returns the time for a row that came with the time own, and follows a row that got the time last.
func (s *Stamps) Take(own, last tuple.Time) tuple.Time {
	if !s.Own {
		s.Next++
		return max(s.Next-1, last)
	}
	t := own
	if own == 0 || own > s.Ceiling {
		t = s.Next
	}
	t = max(t, s.Floor, last)
	if t != own && own != 0 {
		s.Moved++
	}
	return t
}

// Stamp sets the times of some rows as [Stamps.Take] would, and returns the time of the last.
func (s *Stamps) Stamp(rows *tuple.Batch, from, to int, last tuple.Time) tuple.Time {
	if s.Sorted {
		return rows.Time(to - 1)
	}
	if next := s.Next; !s.Own && next >= last {
		for row := from; row < to; row, next = row+1, next+1 {
			rows.SetTime(row, next)
		}
		s.Next = next
		return next - 1
	}
	for row := from; row < to; row++ {
		last = s.Take(rows.Time(row), last)
		rows.SetTime(row, last)
	}
	return last
}
