package fleet

import (
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// After a crash, a stream with a TIME column and a named stream go on from their last save, and so give some events
// again, with the times that those had. Each message therefore says how far its lane has got, and the next run passes
// over the rows that the broker has.

// maxRepeatSpan is well above the time between two saves. A row that is further behind is no repeat: the clock has been set back.
const maxRepeatSpan = 15 * time.Second

// A progress is the place of a row in a lane: its time, and how many rows have had that time.
type progress struct {
	time tuple.Time
	rows int64
}

// after returns the progress at the next row.
func (p progress) after(t tuple.Time) progress {
	if t == p.time {
		return progress{t, p.rows + 1}
	}
	return progress{t, 1}
}

// includes reports whether a row of a new run is one that was sent on the way to p.
func (p progress) includes(row progress) bool {
	return row.time == p.time && row.rows <= p.rows || row.time < p.time && p.time <= row.time.Add(maxRepeatSpan)
}

// expectRepeats follows a run that was cut short.
func (e *exporter) expectRepeats() {
	isItsQuery := func(q cache.WorkerStatus) bool { return strings.EqualFold(q.Name, e.table.Name) }
	mayRepeat := e.table.Time != "" || slices.ContainsFunc(e.member.cache.Status().Queries, isItsQuery)
	for i := range e.lanes {
		e.lanes[i].mayRepeat = mayRepeat
	}
}

// dropRepeats takes from the start of a lane the rows that the last run has sent.
func (e *exporter) dropRepeats(s *session, l *lane) error {
	if !l.mayRepeat {
		return nil
	}
	if err := l.refresh(s); err != nil {
		return err
	}
	l.sent = progress{l.lastClock, l.last.row}
	for len(l.runs) > 0 {
		rows, repeats := l.runs[0].rows, 0
		for repeats < rows.Len() && l.sent.includes(l.repeated.after(rows.Time(repeats))) {
			l.repeated = l.repeated.after(rows.Time(repeats))
			repeats++
		}
		e.held.Add(-int64(repeats))
		if repeats < rows.Len() {
			l.runs[0].rows, l.mayRepeat = rows.Slice(repeats, rows.Len()), false
			break
		}
		l.runs = slices.Delete(l.runs, 0, 1)
	}
	return nil
}
