package replay

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/tuple"
)

// A part is rows for one table, in the order of their times. One with no rows moves the clock.
type part struct {
	table   string
	rows    rowfile.Rows // they have line numbers only if they come from a file of rows
	next    int          // the first row not yet inserted
	advance tuple.Time
	spares  chan<- *tuple.Batch // receives the batch for reuse once it is inserted, if there is room
}

func (p *part) time() tuple.Time {
	if p.rows.Batch == nil {
		return p.advance
	}
	return p.rows.Time(p.next)
}

// A chunk is the parts that cover one interval of a source's time. Its boundaries
// depend only on the data, which keeps the output deterministic.
type chunk []part

// A source is a file of rows, or all the captures of a run of data files.
type source struct {
	// decode runs on a goroutine of its own, and hands over what it decodes.
	decode func(ctx context.Context, send func(chunk) error) error
	// insert puts rows in the cache, or moves its clock.
	insert func(part) error
	// ended is given decode's result, after its last rows were inserted.
	ended func(error) error
	// stalled, unless it is nil, is called now and then while no chunk comes, with the time since the last call or chunk.
	stalled func(time.Duration) error

	chunks  chan chunk
	err     error // set before chunks is closed
	current chunk
}

func (s *source) start(ctx context.Context) {
	s.chunks = make(chan chunk, chunksAhead)
	go func() {
		defer close(s.chunks)
		s.err = s.decode(ctx, func(c chunk) error {
			select {
			case s.chunks <- c:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}()
}

// refill waits for the next chunk, unless the source has ended.
// It returns early if it has had to call stalled.
func (s *source) refill(ctx context.Context) error {
	var timeout <-chan time.Time
	if s.stalled != nil {
		timeout = time.After(maxPipeWait)
	}
	select {
	case <-timeout:
		return s.stalled(maxPipeWait)
	case c, ok := <-s.chunks:
		s.current = c
		if !ok {
			s.chunks = nil
			return s.ended(s.err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// merge inserts the rows of all sources in order of time. A tie goes to the earlier source, and a row
// with no time is inserted at once. It calls beforeChunk before waiting for each chunk.
func merge(ctx context.Context, sources []*source, beforeChunk func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, s := range sources {
		s.start(ctx)
	}
	for {
		for _, s := range sources {
			for len(s.current) == 0 && s.chunks != nil {
				if err := beforeChunk(); err != nil {
					return err
				}
				if err := s.refill(ctx); err != nil {
					return err
				}
			}
		}
		s, i, until := earliest(sources)
		if s == nil {
			return nil
		}
		if err := s.insertUntil(i, until); err != nil {
			return err
		}
	}
}

// earliest finds the part with the earliest next row, and the time up to which its rows precede all others.
func earliest(sources []*source) (first *source, index int, until tuple.Time) {
	until = math.MaxUint64
	var firstTime tuple.Time
	for _, s := range sources {
		for i := range s.current {
			switch t := s.current[i].time(); {
			case first == nil:
				first, index, firstTime = s, i, t
			case t < firstTime:
				first, index, firstTime, until = s, i, t, firstTime-1
			default:
				until = min(until, t)
			}
		}
	}
	return first, index, until
}

// insertUntil inserts the rows up to a time from one of the current parts.
func (s *source) insertUntil(i int, until tuple.Time) error {
	p := s.current[i]
	piece, end := p, 0
	if p.rows.Batch != nil {
		for end = p.next + 1; end < p.rows.Len() && p.rows.Time(end) <= until; {
			end++
		}
		if end-p.next < p.rows.Len() {
			piece = part{table: p.table, rows: p.rows.Slice(p.next, end)}
		}
	}
	if err := s.insert(piece); err != nil {
		return err
	}
	if p.rows.Batch != nil && end < p.rows.Len() {
		s.current[i].next = end
		return nil
	}
	s.current = slices.Delete(s.current, i, i+1)
	select {
	case p.spares <- p.rows.Batch:
	default:
	}
	return nil
}
