package continuous

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// slides drives a query that runs at each multiple of its slide.
//
// Rows that belong to later slides wait here. A tap therefore sees only the slide in
// progress, and its contents do not depend on how far the input has run ahead.
type slides struct {
	*Running
	maxGap time.Duration

	next         tuple.Time // the end of the slide in progress
	lastActivity tuple.Time // the latest watermark or row time seen
	err          error      // from a rewind, which cannot return one

	waiting backlog
}

func newSlides(r *Running) *slides {
	s := &slides{Running: r, maxGap: r.start.MaxGap, lastActivity: r.start.Now, waiting: newBacklog(r)}
	s.next = s.after(max(r.start.Now, r.begin))
	return s
}

// after returns the first multiple of the slide after t.
func (s *slides) after(t tuple.Time) tuple.Time { return t.Truncate(s.plan.slide).Add(s.plan.slide) }

func (s *slides) due() tuple.Time { return s.next }

func (s *slides) push(input int, p piece) (err error) {
	if s.waiting.pieces[input].Len() == 0 {
		p.from, err = s.take(input, p)
	}
	err = cmp.Or(s.err, err)
	if err != nil || p.from == p.to {
		return err
	}
	return s.waiting.add(input, p)
}

// take gives the taps the rows that come before the next slide, and returns where the others begin.
func (s *slides) take(input int, p piece) (int, error) {
	p.to = columnar.FirstAt(p.rows, p.from, p.to, s.next)
	if p.from == p.to {
		return p.to, nil
	}
	s.lastActivity = max(s.lastActivity, p.rows.Time(p.to-1))
	for _, t := range s.taps {
		if t.input != input {
			continue
		}
		if err := s.splitIntoPanes(t, p); err != nil {
			return 0, err
		}
	}
	return p.to, nil
}

// splitIntoPanes passes rows to a tap in panes, whose rows leave the window together. A time window starts
// either at a slide's boundary or at one fixed offset within it, so a slide has at most two panes.
func (s *slides) splitIntoPanes(t *tap, p piece) error {
	w, begin := t.scan.Window, s.next.Add(-s.plan.slide)
	if !w.Timed() {
		return t.takePane(p, 0)
	}
	cut := s.next.Add(-(w.Range % s.plan.slide))
	late, second := columnar.FirstAt(p.rows, p.from, p.to, begin), columnar.FirstAt(p.rows, p.from, p.to, cut)
	if w.Range >= s.plan.slide {
		return cmp.Or(t.takePane(p.part(p.from, second), begin), t.takePane(p.part(second, p.to), cut))
	}
	if w.Range == 0 {
		return nil
	}
	// The range is shorter than the slide, so the first pane falls between two windows.
	return cmp.Or(t.takePane(p.part(p.from, late), cut), t.takePane(p.part(second, p.to), cut))
}

// takeWaiting gives the taps the waiting rows that come before the next slide.
func (s *slides) takeWaiting() error {
	for input := range s.waiting.pieces {
		for waiting := &s.waiting.pieces[input]; waiting.Len() > 0; {
			p := waiting.At(0)
			from, err := s.take(input, p.piece)
			if err != nil {
				return err
			}
			p.from = from
			if p.from < p.to {
				break
			}
			s.waiting.pop(input)
		}
	}
	return s.waiting.charge()
}

func (s *slides) advance(watermark tuple.Time) error {
	for s.err == nil && s.next <= watermark && s.next < math.MaxUint64 {
		if err := s.evaluate(); err != nil {
			return err
		}
		s.next = s.after(max(s.next, s.silentUntil(watermark)))
		if err := s.takeWaiting(); err != nil {
			return err
		}
	}
	s.lastActivity = max(s.lastActivity, watermark)
	return s.err
}

// silentUntil returns the time to skip to if the windows are empty and the input
// has been idle for longer than maxGap. Otherwise it returns 0.
func (s *slides) silentUntil(watermark tuple.Time) tuple.Time {
	end := watermark
	for input := range s.waiting.pieces {
		if s.waiting.pieces[input].Len() > 0 {
			p := s.waiting.pieces[input].At(0)
			end = min(end, p.rows.Time(p.from))
		}
	}
	if s.maxGap == 0 || end <= s.lastActivity.Add(s.maxGap) || slices.ContainsFunc(s.taps, s.mayHoldRows) {
		return 0
	}
	return end
}

func (s *slides) mayHoldRows(t *tap) bool { return t.timed.items.Len() > 0 }

func (s *slides) evaluate() error {
	if err := cmp.Or(s.c.Tick(1), s.moveTo(s.next), s.charge()); err != nil {
		return err
	}
	s.c.At(s.next)
	s.output.Time = s.next - 1
	if s.readTables() {
		if err := s.syncTables(); err != nil {
			return err
		}
	}
	if err := s.emit(); err != nil {
		return err
	}
	return cmp.Or(s.charge(), s.output.Flush())
}

func (s *slides) finish() error {
	if s.err != nil {
		return s.err
	}
	err := s.evaluate()
	s.next = s.after(s.next)
	return err
}

func (s *slides) rewind(now tuple.Time) {
	// First run any slides that are still due before now. Then evict the rows that have
	// left their windows, or a tumbling window would count them twice.
	s.err = s.advance(now)
	if s.err == nil {
		s.err = s.moveTo(s.next)
	}
	before := now.Add(-1)
	for _, t := range s.taps {
		t.clamp(before)
	}
	s.next, s.lastActivity = s.after(max(now, s.begin)), now
	for input := range s.waiting.pieces {
		for s.waiting.pieces[input].Len() > 0 {
			p := s.waiting.pop(input)
			for _, t := range s.taps {
				if t.input == input && s.err == nil {
					s.err = cmp.Or(t.takePane(p.piece, before), t.member.flush())
					t.closePane()
				}
			}
		}
	}
}
