package continuous

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/tuple"
)

// slides drives a query that runs at each multiple of its slide.
//
// Rows from the next slide on wait here, so a tap only ever sees the rows of the
// slide in progress, and what it holds does not depend on how far the input ran ahead.
type slides struct {
	*Running
	result *result
	maxGap time.Duration

	next     tuple.Time // the end of the slide in progress
	lastSign tuple.Time // the latest watermark, or row taken
	err      error      // from a rewind, which cannot return one

	waiting      []queue[piece] // by input
	waitingBytes int64
	account      *exec.Account
}

// A piece is some rows of a batch.
type piece struct {
	rows     *tuple.Batch
	from, to int
	bytes    int64
}

func newSlides(r *Running, start Start) *slides {
	s := &slides{
		Running: r, result: newResult(r), maxGap: start.MaxGap, lastSign: start.Now,
		waiting: make([]queue[piece], len(r.plan.inputs)), account: r.c.NewAccount(),
	}
	s.next = s.after(max(start.Now, r.begin))
	return s
}

// after returns the first multiple of the slide after t.
func (s *slides) after(t tuple.Time) tuple.Time { return t.Truncate(s.plan.slide).Add(s.plan.slide) }

func (s *slides) due() (tuple.Time, bool) { return s.next, true }

func (s *slides) push(input int, rows *tuple.Batch, from, to int) (err error) {
	if s.waiting[input].count == 0 {
		from, err = s.take(input, piece{rows: rows, from: from, to: to})
	}
	if err = cmp.Or(s.err, err); err != nil || from == to {
		return err
	}
	const pieceBytes = 128
	p := piece{rows, from, to, pieceBytes + int64(rows.Size())*int64(to-from)/int64(rows.Len())}
	s.waiting[input].push(p)
	s.waitingBytes += p.bytes
	return s.account.Set(s.waitingBytes)
}

// take gives the taps the rows that come before the next slide, and returns where the others begin.
func (s *slides) take(input int, p piece) (int, error) {
	p.to = firstAt(p.rows, p.from, p.to, s.next)
	if p.from == p.to {
		return p.to, nil
	}
	s.lastSign = max(s.lastSign, p.rows.Time(p.to-1))
	for _, t := range s.taps {
		if t.input != input {
			continue
		}
		if err := s.deal(t, p); err != nil {
			return 0, err
		}
	}
	return p.to, nil
}

// deal cuts rows into panes. A window of time begins either where a slide does or
// at one other place within each, so a slide has at most two.
func (s *slides) deal(t *tap, p piece) error {
	w, begin := t.scan.Window, s.next.Add(-s.plan.slide)
	if !w.Timed() {
		return t.takePane(p.rows, p.from, p.to, 0)
	}
	cut := s.next.Add(-(w.Range % s.plan.slide))
	late, second := firstAt(p.rows, p.from, p.to, begin), firstAt(p.rows, p.from, p.to, cut)
	if w.Range >= s.plan.slide {
		return cmp.Or(t.takePane(p.rows, p.from, second, begin), t.takePane(p.rows, second, p.to, cut))
	}
	if w.Range == 0 {
		return nil
	}
	// The first pane lies between two windows.
	return cmp.Or(t.takePane(p.rows, p.from, late, cut), t.takePane(p.rows, second, p.to, cut))
}

// takeWaiting gives the taps the waiting rows that come before the next slide.
func (s *slides) takeWaiting() error {
	for input := range s.waiting {
		for waiting := &s.waiting[input]; waiting.count > 0; {
			p := waiting.at(0)
			from, err := s.take(input, *p)
			if err != nil {
				return err
			}
			if p.from = from; p.from < p.to {
				break
			}
			s.waitingBytes -= waiting.pop().bytes
		}
	}
	return s.account.Set(s.waitingBytes)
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
	s.lastSign = max(s.lastSign, watermark)
	return s.err
}

// silentUntil returns the end of a silence that is too long to slide through, once the windows are empty, or else 0.
func (s *slides) silentUntil(watermark tuple.Time) tuple.Time {
	end := watermark
	for input := range s.waiting {
		if s.waiting[input].count > 0 {
			p := s.waiting[input].at(0)
			end = min(end, p.rows.Time(p.from))
		}
	}
	if s.maxGap == 0 || end <= s.lastSign.Add(s.maxGap) || slices.ContainsFunc(s.taps, s.mayHoldRows) {
		return 0
	}
	return end
}

func (s *slides) mayHoldRows(t *tap) bool { return t.timed.items.count > 0 }

func (s *slides) evaluate() error {
	if err := cmp.Or(s.c.Tick(1), s.moveTo(s.next)); err != nil {
		return err
	}
	s.readTables()
	s.c.At(s.next)
	s.output.Time = s.next - 1
	if err := s.result.evaluate(); err != nil {
		return err
	}
	return s.output.Flush()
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
	// A query that lags may owe slides from before now. And rows that have been in all
	// their windows go first, or a tumbling window would count them twice.
	if s.err = s.advance(now); s.err == nil {
		s.err = s.moveTo(s.next)
	}
	before := now.Add(-1)
	for _, t := range s.taps {
		t.clamp(before)
	}
	s.next, s.lastSign = s.after(max(now, s.begin)), now
	for input := range s.waiting {
		for s.waiting[input].count > 0 {
			p := s.waiting[input].pop()
			s.waitingBytes -= p.bytes
			for _, t := range s.taps {
				if t.input == input && s.err == nil {
					s.err = t.takePane(p.rows, p.from, p.to, before)
					t.closePane()
				}
			}
		}
	}
}
